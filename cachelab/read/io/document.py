"""Read a JSON document message by message, so that damage costs one message and each has a line number."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from cachelab.model.log import Log, UnreadableError
from cachelab.read.io.lines import LineReader

_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_MORE_LINES = re.compile(rb"[^\n]*\}\r?\n\{")  # A log of lines can start with a whole document.
_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{((?:[^{}]|\{[^{}]*\})*?)"messages"\s*:\s*\[')
_OPENING_BYTES = 4096
_GAP = re.compile(r"[\s,]*")
_LIST_END = re.compile(r"\]\s*([,}]|\Z)")
_INDENT = re.compile(r"\s*(\n[ \t]*)")
_SCAN = json.JSONDecoder(strict=False).raw_decode


def opens_with(*keys: bytes, marker: bytes) -> Callable[[bytes], bool]:
    """Return a test for a document with a list `messages`, which follows these keys or holds the pattern `marker`.

    >>> has_id = opens_with(b'"id"', marker=b'"mine"')
    >>> has_id(b'{"id": 1, "messages": []}'), has_id(b'{"messages": ["mine"]}'), has_id(b'{"id": 1}\\n{"messages": []}')
    (True, True, False)
    """

    def recognises(head: bytes) -> bool:
        start = head[:_OPENING_BYTES]
        found = _OPENING.match(start) if b'"messages"' in start else None
        if found is None or _MORE_LINES.match(head):
            return False
        return all(key in found[1] for key in keys) or re.search(marker, head) is not None

    return recognises


def read_with(reader: type[LineReader[Any]]) -> Callable[[str, IO[bytes]], list[Log]]:
    """Return a function that feeds a reader the document without its messages, and then each message."""
    return lambda file, stream: _read(reader(file), stream)


def _read(reader: LineReader[Any], stream: IO[bytes]) -> list[Log]:
    text = stream.read().decode("utf-8-sig", "replace")
    found = _MESSAGES.search(text)
    if found is None:
        raise UnreadableError("unreadable_file", "A JSON document with no list of messages")
    spans, end = items(text, found.end())
    before = text[: found.end()]
    is_whole = _is_json(before + text[end:])
    if is_whole and not reader.recognises(json.loads(before + text[end:], strict=False)):
        raise UnreadableError("foreign_file", "A JSON document of no agent that cachelab reads")
    reader.feed([(before + (text[end:] if is_whole else "]}")).encode()])
    for line, item in numbered(text, spans):
        reader.line = line - 1
        reader.feed([item])
    if not is_whole:
        reader.line = 1 + text.count("\n", 0, end)
        reader.report("unreadable_line", "The document is cut short or damaged", "Kept the messages before that")
        reader.lost_lines += 1
    return reader.logs()


def numbered(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, bytes]]:
    """Yield each span's first line and its content."""
    line, counted = 1, 0
    for start, stop in spans:
        line, counted = line + text.count("\n", counted, start), start
        yield line, text[start:stop].encode()


def items(text: str, start: int) -> tuple[list[tuple[int, int]], int]:
    """Return where each item of the list lies, and where the list ends. A damaged item lasts until the next."""
    indent = _INDENT.match(text, start)
    spans = []
    while (gap := _GAP.match(text, start)) and (start := gap.end()) < len(text) and not _LIST_END.match(text, start):
        try:
            stop = _SCAN(text, start)[1]
        except (ValueError, RecursionError):
            following = text.find(indent[1] + "{", start) if indent else -1
            stop = len(text) if following < 0 else following
        spans.append((start, stop))
        start = stop
    return spans, start


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
