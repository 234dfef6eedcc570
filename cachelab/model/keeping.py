"""The names that a user gives to `keep`: the further text columns, and added keys, that may leave their file."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from cachelab.errors import CachelabError
from cachelab.text.cleaning import MAX_NAME, clean

Keep = tuple[str, ...]


def keep_of(given: str | Iterable[str] | None) -> Keep:
    """Read a caller's argument.

    >>> keep_of("team"), keep_of(["team", " feature", "team"]), keep_of(None)
    (('team',), ('feature', 'team'), ())
    """
    names = (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for name in names:
        if not (isinstance(name, str) and name.strip() and clean(name) == name):
            raise CachelabError(
                f'keep takes names of 1 to {MAX_NAME} plain characters, as in ["team"], not {clean(repr(name))}.'
            )
    return tuple(sorted({name.strip() for name in names}))


@lru_cache(4096)
def named(column: str) -> str:
    """Return our spelling of a column's name, however a spreadsheet's user wrote it.

    >>> named(" Cache Read"), named("Session-ID"), named("cacheWrite")
    ('cache_read', 'session_id', 'cache_write')
    """
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", column.strip()).lower()


def matched(keep: Keep, columns: Collection[str]) -> dict[str, str]:
    """Map each column that is named to that name. A name stands for one column, and its own spelling goes first.

    >>> matched(("team", "user id"), ["Team", "team", "userId", "prompt"])
    {'team': 'team', 'userId': 'user id'}
    """
    found = {name: name for name in keep if name in columns}
    for name in keep:
        alike = (column for column in columns if column not in found and named(column) == named(name))
        if name not in columns and (column := next(alike, None)):
            found[column] = name
    return found


def how_to_keep(name: str) -> str:
    """Word the option for Python and for the command line."""
    quoted = name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'
    return f'keep=["{name}"] or --keep {quoted}'
