"""Reduce one block or tool to what the provider reads of it."""

import json
from functools import lru_cache
from typing import Any

import msgspec

from cachelab.read.names import plain
from cachelab.text.cleaning import clean

Fields = dict[str, Any]

BILLING_HEADER = "x-anthropic-billing-header:"  # Claude Code's, which the API takes out of the prompt.
INSTRUCTING_ROLES = ("system", "developer")
TEXT_TYPES = ("text", "input_text", "output_text")

# These move about, or are what a response or an SDK notes beside the content.
_UNREAD = frozenset(
    {"cache_control", "prompt_cache_breakpoint"}
    | {"status", "annotations", "logprobs", "index", "parsed", "parsed_output", "parsed_arguments", "partMetadata"}
)
_DEFAULTS: Fields = {
    "is_error": False,
    "defer_loading": False,
    "disable_parallel_tool_use": False,
    "thought": False,
    "citations": [],
    "caller": {"type": "direct"},
    "detail": "auto",
    "clear_at": "never",
}
_BESIDE_ROLE = frozenset({"name", "phase", "output_config", "clear_at", "tools"})
_MEDIA_TYPES = (
    *("image", "image_url", "input_image", "computer_screenshot", "image_generation_call"),
    *("file", "input_file", "input_audio", "input_audio_file", "input_audio_url", "video_url"),
)
_encode = msgspec.json.Encoder().encode


def as_fields(value: object) -> Fields:
    """Return an object, or an empty one in place of anything else."""
    return value if type(value) is dict else {}


def as_list(value: object) -> list[Any]:
    """Return a list. A single value stands for a list of one."""
    if type(value) is list:
        return value
    return [] if value is None else [value]


def as_json(value: object) -> str:
    """Write compact JSON, with keys in the order that they have."""
    try:
        return _encode(value).decode()
    except (UnicodeEncodeError, TypeError):  # Half an emoji or a null key, which only the slower encoder takes.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_fields(block: Fields) -> Fields:
    """Keep the fields that the provider reads, in a fixed order. What is inside them stays as it is.

    >>> read_fields({"type": "tool_use", "input": {"b": 1, "a": None}, "caller": None, "cache_control": {}})
    {'input': {'b': 1, 'a': None}, 'type': 'tool_use'}
    """
    fields = {}
    for name in sorted(block, key=str):
        value = block[name]
        if value is not None and name not in _UNREAD and (name not in _DEFAULTS or value != _DEFAULTS[name]):
            fields[name] = value
    return fields


def has_breakpoint(block: Fields) -> bool:
    """Tell whether a block, a tool or a message asks for the prompt to be cached up to its end."""
    return block.get("cache_control") is not None or block.get("prompt_cache_breakpoint") is not None


def is_media(block: Fields) -> bool:
    """Tell an image, a recording or a file, whose characters say nothing about its tokens."""
    kind = block.get("type")
    if kind == "document":
        return as_fields(block.get("source")).get("type") not in ("text", "content")
    return kind in _MEDIA_TYPES or "inlineData" in block or "fileData" in block


def role_of(message: Fields) -> str:
    """Return a message's role, with whatever else the provider reads outside its content."""
    role = str(message.get("role"))
    if _BESIDE_ROLE.isdisjoint(message):
        return role
    beside = read_fields({name: message[name] for name in _BESIDE_ROLE.intersection(message)})
    return role + as_json(beside) if beside else role


def tool_name(value: object) -> str | None:
    """Return a tool's name in a form that is safe to keep, if it is one."""
    return _safe_name(value) if type(value) is str and len(value) < 256 else None


@lru_cache(maxsize=1024)
def _safe_name(value: str) -> str | None:
    return plain(value) and clean(value)
