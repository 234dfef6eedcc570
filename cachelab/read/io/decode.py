"""JSON to typed records: a fast strict path, and a tolerant one for only what that refuses."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from cachelab.model.log import Problem, UnreadableError
from cachelab.read.wire import reconcile

Record = TypeVar("Record", bound=msgspec.Struct)
Usage = TypeVar("Usage", bound=reconcile.Counted)

MAX_LINE_BYTES = 256 << 20
MAX_OBJECTS = 10_000
REFUSALS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)
_SPACE = re.compile(r"[\s\ufeff]*")


def _number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() else value


# NaN and infinity stay strings, which no numeric field accepts.
_TOLERANT = json.JSONDecoder(parse_float=_number, parse_constant=str, strict=False)


def objects(data: bytes) -> Iterator[dict[str, Any]]:
    """Yield each JSON object in `data`, then raise ValueError, with a reason to show, if anything else follows."""
    if len(data) > MAX_LINE_BYTES:
        raise UnreadableError("over_limit", f"A line is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
    text = data.decode("utf-8", "replace")
    position = 0
    for number in count():
        if (space := _SPACE.match(text, position)) and (position := space.end()) == len(text):
            return
        if number == MAX_OBJECTS:
            raise ValueError(f"More objects on one line than the limit of {MAX_OBJECTS:,}")
        try:
            value, position = _TOLERANT.raw_decode(text, position)
        except RecursionError:
            raise ValueError("JSON nested deeper than Python's recursion limit") from None
        except ValueError:
            raise ValueError("Not valid JSON: torn, overwritten or still being written") from None
        if not isinstance(value, dict):
            raise ValueError("Not a JSON object")
        yield value


def salvage(value: dict[str, Any], shape: type[Record], bad: list[str], path: str = "") -> Record:
    """Build `shape` from a parsed object. A field that does not fit becomes None, and its path joins `bad`.

    Every field of `shape` needs a default.
    """
    fields = {
        field.name: fit(value[field.encode_name], field.type, bad, path + field.encode_name)
        for field in _fields(shape)
        if field.encode_name in value
    }
    return shape(**fields)


def typed_usage(value: dict[str, Any], shape: type[Usage], path: str, line: int, problems: list[Problem]) -> Usage:
    """Build a record's usage as `salvage` does, and note its cache counts that `shape` has no field for."""
    try:
        usage = msgspec.convert(value, shape)
    except msgspec.ValidationError:
        bad: list[str] = []
        usage = salvage(value, shape, bad, f"{path}.")
        if bad:
            usage.unreadable = bad
            problems.append(unreadable_values(line, bad))
    usage.unread = reconcile.unread(value, reconcile.names(shape))
    return usage


def unreadable_values(line: int | None, bad: list[str]) -> Problem:
    """Report the fields that `salvage` could not use."""
    problem = f"Unreadable value in {', '.join(dict.fromkeys(bad))}"
    return Problem(line, problem, "Treated as unknown", code="unreadable_value")


_fields = cache(msgspec.structs.fields)


def fit(value: Any, annotation: Any, bad: list[str], path: str) -> Any:
    """Type one parsed value as `salvage` types a field."""
    options = get_args(annotation) if NoneType in get_args(annotation) else (annotation,)
    for option in options:
        if isinstance(value, dict) and isinstance(option, type) and issubclass(option, msgspec.Struct):
            return salvage(value, option, bad, f"{path}.")
        if isinstance(value, list) and get_origin(option) is list:
            items = (fit(item, get_args(option)[0], bad, f"{path}[]") for item in value)
            return [item for item in items if item is not None]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        # Through JSON again, so that both paths type a value alike. Half an emoji becomes a question mark.
        return msgspec.json.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"), type=annotation)
    except REFUSALS:
        bad.append(path)
        return None
