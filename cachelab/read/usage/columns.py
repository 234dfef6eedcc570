"""Tell our columns in a table's header. Nothing here needs Polars."""

import re
from collections.abc import Iterable

from cachelab.model.keeping import named
from cachelab.model.log import UnreadableError

NEEDED = ("time", "input", "cache_read", "cache_write")
COUNTS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
NAMES = ("session_id", "provider", "model", "project", "version")
OURS = (*COUNTS, "cost", "time", *NAMES, "epoch")

# The units that are ours anyway. With any other, such as `Time (CET)`, a column is not the one that we need.
_WITH_UNIT = re.compile(
    r"(time)_?[(\[](?:utc|gmt)[)\]]|(cost)_?[(\[](?:usd|us\$|\$)[)\]]|(input|output|cache_\w+?)_?[(\[]tokens[)\]]"
)
_LIKE_NEEDED = ("time|date|day|created|^ts$", "input|prompt", "cache.*(read|hit)|cached", "cache.*(writ|creat)")


def plain(column: str) -> str:
    """Return our spelling of a name, without a unit that goes without saying.

    >>> plain("Time (UTC)"), plain("Cache Read [tokens]"), plain("Cost (EUR)")
    ('time', 'cache_read', 'cost_(eur)')
    """
    found = _WITH_UNIT.fullmatch(named(column))
    return found[found.lastindex or 0] if found else named(column)


def ours(columns: list[str]) -> dict[str, str]:
    """Map the columns that are ours to our names for them. Refuse a table in which one could be either of two."""
    bare = {named(column) for column in columns}
    found = [(each, plain(each)) for each in columns if plain(each) == named(each) or plain(each) not in bare]
    found = [(column, name) for column, name in found if name in OURS]
    if len({name for _, name in found}) < len(found):
        raise UnreadableError("unreadable_file", "Two columns have the same name, apart from letter case or spaces")
    return dict(found)


def missing(columns: Iterable[str]) -> list[str]:
    """Name the needed columns that a header lacks."""
    names = set(map(plain, columns))
    return [name for name in NEEDED if name not in names]


def likeness(columns: Iterable[str]) -> int:
    """Count the needed columns that a header has something like."""
    names = list(map(named, columns))
    like = [{name for name in names if re.search(pattern, name)} for pattern in _LIKE_NEEDED]
    return min(sum(map(bool, like)), len(set().union(*like)))


def looks_like_usage(columns: Iterable[str]) -> bool:
    """Tell a table that is reported even in a folder, if it cannot be read."""
    return likeness(columns) >= len(NEEDED) - 1


def lacking(columns: list[str]) -> UnreadableError:
    """Word the refusal of a table without the needed columns."""
    problem = f"The table has no column {', '.join(missing(columns))}; usage rows need {', '.join(NEEDED)}"
    return UnreadableError("unreadable_file" if looks_like_usage(columns) else "foreign_file", problem)
