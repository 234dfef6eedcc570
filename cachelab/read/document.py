"""Read a JSON document message by message, so that damage costs one message and each has a line number."""

import json
import re
from typing import IO, Any

from cachelab.model.log import Log, UnreadableError
from cachelab.read.lines import LineReader

_MESSAGES = re.compile(r'"messages"\s*:\s*\[|\A\s*\[')
_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{((?:[^{}]|\{[^{}]*\})*?)"messages"\s*:\s*\[')
_OPENING_BYTES = 4096
_GAP = re.compile(r"[\s,]*")
_LIST_END = re.compile(r"\]\s*([,}]|\Z)")
_INDENT = re.compile(r"\s*(\n[ \t]*)")
_SCAN = json.JSONDecoder(strict=False).raw_decode


def opening(head: bytes) -> bytes:
    """Return the members of a file's first object that come before its list `messages`, if it has one.

    >>> opening(b'{"id": 1, "messages": []}'), opening(b'{"id": 1}\\n{"messages": []}')
    (b'"id": 1, ', b'')
    """
    start = head[:_OPENING_BYTES]
    found = _OPENING.match(start) if b'"messages"' in start else None
    return found[1] if found else b""


def read(reader: LineReader[Any], stream: IO[bytes]) -> list[Log]:
    """Feed a reader the document without its messages, and then each message. A bare list is messages alone."""
    text = stream.read().decode("utf-8-sig", "replace")
    found = _MESSAGES.search(text)
    if found is None:
        raise UnreadableError("unreadable_file", "A JSON document with no list of messages")
    spans, end = _items(text, found.end())
    before, is_list = text[: found.end()], found.start() == 0
    is_whole = _is_json(before + text[end:])
    if not is_list:
        reader.feed([(before + (text[end:] if is_whole else "]}")).encode()])
    line, counted = 1, 0
    for start, stop in spans:
        line, counted = line + text.count("\n", counted, start), start
        reader.line = line - 1
        reader.feed([text[start:stop].encode()])
    if not is_whole:
        reader.line = line + text.count("\n", counted, end)
        reader.report("unreadable_line", "The document is cut short or damaged", "Kept the messages before that")
        reader.lost_lines += 1
    return reader.logs()


def _items(text: str, start: int) -> tuple[list[tuple[int, int]], int]:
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
