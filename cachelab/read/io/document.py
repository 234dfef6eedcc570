"""Read a JSON document message by message, so that damage costs one message and each has a line number."""

import json
import re
from collections.abc import Callable
from typing import IO, Any

from cachelab.model.log import Log, UnreadableError
from cachelab.read.io.lines import MAX_BAD_LINES, LineReader

MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_GAP = re.compile(r"[\s,]*")
_LIST_END = re.compile(r"\]\s*([,}]|\Z)")
_INDENT = re.compile(r"\s*(\n[ \t]*)")
_SCAN = json.JSONDecoder(strict=False).raw_decode


def read(reader: LineReader[Any], stream: IO[bytes], is_header: Callable[[dict[str, Any]], bool]) -> list[Log]:
    """Feed a reader the document without its messages, and then each message."""
    text = stream.read().decode("utf-8-sig", "replace")
    found = MESSAGES.search(text)
    if found is None:
        raise UnreadableError("unreadable_file", "A JSON document with no list of messages")
    messages, end = items(text, found.end())
    before = text[: found.end()]
    try:
        header, is_whole = json.loads(before + text[end:], strict=False), True
    except (ValueError, RecursionError):
        is_whole = False
    if is_whole and not is_header(header):
        raise UnreadableError("foreign_file", "A JSON document of no agent that cachelab reads")
    reader.feed([(before + (text[end:] if is_whole else "]}")).encode()])
    for line, message in messages:
        reader.feed_at(line, message)
    if not is_whole:
        reader.line = line_of(text, end)
        reader.report("unreadable_line", "The document is cut short or damaged", "Kept the messages before that")
        reader.lost_lines += 1
    return reader.logs()


def items(text: str, start: int) -> tuple[list[tuple[int, bytes]], int]:
    """Return each item of the list with its first line, and where the list ends. A damaged item lasts to the next."""
    indent = _INDENT.match(text, start)
    found: list[tuple[int, bytes]] = []
    line, counted, damaged = 1, 0, 0
    while (gap := _GAP.match(text, start)) and (start := gap.end()) < len(text) and not _LIST_END.match(text, start):
        stop = end_of(text, start)
        if stop is None:
            damaged += 1
            following = text.find(indent[1] + "{", start) if indent and damaged <= MAX_BAD_LINES else -1
            stop = len(text) if following < 0 else following
        line, counted = line + text.count("\n", counted, start), start
        found.append((line, text[start:stop].encode()))
        start = stop
    return found, start


def end_of(text: str, start: int) -> int | None:
    """Return where the value at `start` ends, or None if it is damaged."""
    try:
        return _SCAN(text, start)[1]
    except (ValueError, RecursionError):
        return None


def line_of(text: str, position: int) -> int:
    """Return the line that a position is on."""
    return 1 + text.count("\n", 0, position)
