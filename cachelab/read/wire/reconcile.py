"""The one check of our counts against all else that a record says of its usage. Every reader ends here."""

import re
from collections.abc import Container, Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct, field
from msgspec.structs import fields

from cachelab.model.log import Entry, Problem
from cachelab.model.vocabulary import Code
from cachelab.read.wire.tokens import Tokens


class Fault(NamedTuple):
    """Why a request's counts are unknown."""

    code: Code
    what: str

    def at(self, line: int) -> Problem:
        return Problem(line, self.what, "Kept the row with unknown counts", code=self.code)


_MAX_PATH = 200  # Characters. It keeps a search of nested values within the recursion limit.
_UNKNOWN = Fault("unreadable_usage", "Usage lacks a valid input, cache or output count")
# These take names in snake case.
_NO_COUNT = re.compile(
    r"(?<![a-z])(costs?|price|usd|dollars|discount|savings?|ttl|seconds|ms|duration|rate|ratio|pct|percent(age)?"
    r"|id|key)(?![a-z])(?!.*tokens$)"
)
_UNCACHED = re.compile(r"(?<![a-z])(un|no|non|not)[_.-]?cache|cache[_.-]?miss")
_PART = re.compile(r"(?<![a-z])(text|audio|image|video|document|modality|cached?_tokens_details|\d+_?m)(?![a-z])")
_LONG_LIVED = re.compile(r"\d_?h(?![a-z])|hour")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_WHOLE = re.compile(r"[1-9][0-9]{0,15}(\.0)?")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.]{1,80}")


class Counted(Struct, gc=False):
    """A record's usage. `Lines.usage` makes one, and notes what it has no field for."""

    unread: dict[str, int] | None = field(default=None, name="(unread)")
    unreadable: list[str] | None = field(default=None, name="(unreadable)")  # The values that did not fit.


class Stated(Struct, frozen=True, gc=False):
    """What a record says beside the counts that we read."""

    total: int | None = None  # Of all four counts. A 0 is what writers put for a total that they lack.
    unread: Mapping[str, int] | None = None  # Its cache counts under names that we do not know.
    reads: bool = False  # It gives a count of reads, which it would leave out if the provider had given none.


def fill(entry: Entry, tokens: Tokens, stated: Stated | None = None) -> Fault | None:
    """Give an entry its counts, or none if they are in doubt. Return what is to be reported."""
    doubt = _doubt(tokens, stated) if stated else None
    if doubt or None in (tokens.input, tokens.cache_read, tokens.cache_write):
        tokens = Tokens(None, None, None, None)
    entry.input, entry.cache_read, entry.cache_write, entry.output = tokens
    entry.stated_zero = True if stated and stated.reads and tokens.cache_read == 0 else None
    return doubt or (_UNKNOWN if None in tokens else None)


def fitting(total: int | None, *readings: Tokens) -> Tokens:
    """Of the ways in which a format is known to be written, take the first that adds up to the total, or the first."""
    return next((reading for reading in readings if total and reading.sum() == total), readings[0])


def _doubt(tokens: Tokens, stated: Stated) -> Fault | None:
    for name, count in (stated.unread or {}).items():
        if not _repeats(name, count, tokens):
            return unread_count(name)
    if stated.total and (added := tokens.sum()) not in (None, stated.total):
        return wrong_total(added or 0, stated.total)
    return None


def unread_count(name: str) -> Fault:
    """Word the fault of a cache count that we do not read."""
    shown = name if _PLAIN_NAME.fullmatch(name) else "a name"
    return Fault("unread_count", f"Usage has a cache count under {shown}, which cachelab does not read")


def wrong_total(added: int, total: int) -> Fault:
    """Word the fault of counts that differ from their total."""
    return Fault("wrong_total", f"The counts add up to {added:,}, but their total is given as {total:,}")


def meaning(name: str) -> Literal["uncached", "long_lived", "part", "whole"]:
    """Tell which tokens a name that says cache stands for."""
    name = _snake(name)
    if _UNCACHED.search(name):
        return "uncached"
    return "long_lived" if _LONG_LIVED.search(name) else "part" if _PART.search(name) else "whole"


def _repeats(name: str, count: int, tokens: Tokens) -> bool:
    """Tell whether a count only says again what we have read, as gateways do, or is a part of that."""
    means, cached = meaning(name), (tokens.cache_read or 0, tokens.cache_write or 0)
    if means == "uncached":
        return tokens.input is not None and count in (tokens.input, tokens.input + cached[1])
    if means == "long_lived":  # Such writes have a price of their own.
        return False
    return count <= max(cached) if means == "part" else count in cached


def _snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def unread(usage: Mapping[str, Any], known: Container[str]) -> dict[str, int]:
    """Find the counts above 0 whose names say cache and are not known. A nested name has dots.

    >>> unread({"cached": 5, "cache": {"hits": 3, "ttl": 300}, "cache_new": 0, "other": 9}, {"cached"})
    {'cache.hits': 3}
    """
    return dict(_unread(usage, known, ""))


def _unread(usage: Mapping[str, Any], known: Container[str], path: str) -> Iterator[tuple[str, int]]:
    for key, value in usage.items():
        if not value or (name := path + key) in known:
            continue
        if isinstance(value, dict | list) and len(name) < _MAX_PATH:
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, dict):
                    yield from _unread(part, known, f"{name}.")
        elif "cach" in name.lower() and isinstance(value, int | float | str) and _is_count(name, value):
            yield name, int(float(value))


def _is_count(name: str, value: Any) -> bool:
    return bool(_WHOLE.fullmatch(str(value))) and not _NO_COUNT.search(_snake(name))


@cache
def names(shape: type[Struct]) -> frozenset[str]:
    """Name the values that a struct reads. One of a type that is no struct covers all that it holds."""
    found: set[str] = set()
    for each in fields(shape):
        inner = {f"{each.encode_name}.{name}" for part in _structs(each.type) for name in names(part)}
        found |= inner or {each.encode_name}
    return frozenset(found)


def _structs(annotation: Any) -> list[type[Struct]]:
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return [annotation]
    return [found for option in get_args(annotation) for found in _structs(option)]
