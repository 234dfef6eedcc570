"""A program's records in another wrapping than one on each line: a list, pages of an API, or a table's rows."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from cachelab.errors import CachelabError
from cachelab.model.keeping import Keep
from cachelab.model.log import Log, UnreadableError
from cachelab.read.io import document
from cachelab.read.io.decode import objects
from cachelab.read.io.lines import LineReader
from cachelab.read.usage import SOURCES

LIST = "(list)"
_LIST = re.compile(r"\s*\[")


def read(file: str, lines: Iterable[tuple[int, bytes]], keep: Keep = ()) -> list[Log]:
    """Read records that are each one JSON object, on the given lines."""
    lines = list(lines)
    formats = [each for source in SOURCES.values() for each in source.lines]
    found = (each for _, data in lines for record in _objects(data) for each in formats if each.recognises(record))
    kind = next(found, None)
    if kind is None:
        raise UnreadableError("foreign_file", "Holds no response, span or other usage record that cachelab reads")
    reader: LineReader[Any] = kind.load(keep)(file)
    for line, data in lines:
        reader.feed_at(line, data)
    return reader.logs()


def is_record(value: Any) -> bool:
    """Tell a dict or an SDK's object from the name of a file."""
    return isinstance(value, dict) or hasattr(value, "model_dump")


def of_list(values: Sequence[Any], keep: Keep = ()) -> list[Log]:
    """Read records that are in memory. A record's line is its position, from 1."""
    if not all(map(is_record, values)):
        raise CachelabError("The list mixes responses with other things. Give only dicts or SDK objects.")
    try:
        return read(LIST, enumerate(map(encoded, values), 1), keep)
    except UnreadableError as error:
        raise CachelabError(f"Cannot load the list. {error}. Give your own rows as a frame.") from None


def encoded(record: Any) -> bytes:
    """Return a record as JSON. It may be an SDK's object, and may hold times and bytes."""
    if hasattr(record, "model_dump"):
        record = record.model_dump(mode="json")
    return json.dumps(record, default=str, skipkeys=True).encode()


def _objects(data: bytes) -> list[dict[str, Any]]:
    try:
        return list(objects(data))
    except ValueError:
        return []


def _unwrapped(text: str) -> Iterator[tuple[int, bytes]]:
    """Yield each record with its line. What cannot be split into records comes as it is, and is then reported."""
    opening = _LIST.match(text)
    items, end = document.items(text, opening.end() if opening else 0)
    for line, item in items:
        page = next(iter(_objects(item)), {}).get("data") if b'"data"' in item else None
        if isinstance(page, list):
            yield from ((line, encoded(record)) for record in page)
        else:
            yield line, item
    if text[end:].strip() != ("]" if opening else ""):
        yield document.line_of(text, end), b"?"


def read_document(file: str, stream: IO[bytes], keep: Keep = ()) -> list[Log]:
    """Read a list of records, or the pages of an API."""
    return read(file, _unwrapped(stream.read().decode("utf-8-sig", "replace")), keep)
