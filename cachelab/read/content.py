"""Measure content that is parsed but not typed, so that a part of another shape costs only its own size."""

from typing import Any

from cachelab.read.io import lenient
from cachelab.read.pieces import IMAGE_CHARS

parsed = lenient.decoder(Any)

_MEDIA_TYPES = ("image", "image_url", "audio", "audio_url", "video_url", "document")
_MEDIA_KEYS = {"inlineData", "fileData", "blob"}


def listed(value: Any) -> list[Any]:
    """Return the parts of content that can also be a single part, or absent."""
    return value if isinstance(value, list) else [] if value is None else [value]


def size(value: Any, *, longest: int | None = None) -> int:
    """Count the characters of any JSON, with each text cut to `longest`, and each image as `IMAGE_CHARS`.

    >>> size("four"), size([{"type": "text", "text": "four"}]), size({"path": "a.py", "limit": 20})
    (4, 4, 15)
    """
    chars, waiting = 0, [value]
    while waiting:
        match waiting.pop():
            case str(text) | {"type": "text", "text": str(text)}:
                chars += min(len(text), longest or len(text))
            case list(items):
                waiting += items
            case dict(part) if part.get("type") in _MEDIA_TYPES or not _MEDIA_KEYS.isdisjoint(part):
                chars += IMAGE_CHARS
            case dict(part):
                waiting += (*part, *part.values())
            case other if other is not None:
                chars += len(str(other))
    return chars
