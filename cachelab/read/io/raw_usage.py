"""Type a usage straight from its JSON, for the agents whose logs are so large that a dict for each would show.

A log's usages differ in their numbers and hardly in their names, so each set of names is searched only once.
"""

import re
from contextlib import suppress
from functools import cache
from typing import Generic

import msgspec

from cachelab.model.log import Problem
from cachelab.read.io.decode import REFUSALS, Usage, objects, typed_usage, unreadable_values
from cachelab.read.wire import reconcile

_MAX_OUTLINES = 1000
_MAX_OUTLINE_BYTES = 10_000
_AS_COUNTS = bytes.maketrans(b"0.", b"11")  # Makes every number whole and above 0.


class _Decoder(Generic[Usage]):
    def __init__(self, shape: type[Usage]) -> None:
        self._decode, self._names = msgspec.json.Decoder(shape).decode, reconcile.names(shape)
        keys = {name.rpartition(".")[2] for name in self._names}
        self._with_digits = [f'"{key}"'.encode() for key in keys if re.search(r"\d", key)]
        self._harmless: set[tuple[object, ...]] = set()
        self._last: tuple[bytes, Usage | None] = b"", None  # A response can have many lines.

    def quickly(self, data: bytes) -> Usage | None:
        """Return the usage, unless one of its names could hide a cache count from us."""
        previous, usage = self._last
        if data == previous:
            return usage
        outline = (data.translate(None, b"0123456789"), *map(data.count, self._with_digits))
        if outline not in self._harmless:
            value = msgspec.json.decode(data.translate(_AS_COUNTS), type=dict)
            if len(data) > _MAX_OUTLINE_BYTES or reconcile.unread(value, self._names):
                return None
            if len(self._harmless) < _MAX_OUTLINES:
                self._harmless.add(outline)
        usage = self._decode(data)
        self._last = data, usage
        return usage


_decoder = cache(_Decoder)


def raw_usage(raw: msgspec.Raw, shape: type[Usage], path: str, line: int, problems: list[Problem]) -> Usage:
    """Do as `typed_usage` does. Of no usage, or a null one, nothing is known."""
    data = bytes(raw)
    try:
        if usage := _decoder(shape).quickly(data):
            return usage  # type: ignore[no-any-return]
    except REFUSALS:
        pass
    if is_given(raw):
        with suppress(ValueError):
            return typed_usage(next(objects(data)), shape, path, line, problems)
        problems.append(unreadable_values(line, [path]))
    return shape()


def is_given(raw: msgspec.Raw) -> bool:
    """Tell whether a field is there, and is not null."""
    return bool(raw) and bytes(raw) != b"null"
