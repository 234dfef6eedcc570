"""Turn what `by=` is given into columns. They have a prefix until the end, so that no name can clash with ours."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis.aggregate.summary import KEYS
from cachelab.analysis.enrich import periods
from cachelab.errors import CachelabError

DERIVED = ("week", "month", "hour", "session")  # The keys that are no columns of `requests`.


class Keyed(NamedTuple):
    """Rows with their keys, and the name that the caller knows for each key that has a prefix."""

    rows: pl.DataFrame
    keys: list[pl.Expr]
    public: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [key.meta.output_name() for key in self.keys]

    def as_named(self, groups: pl.DataFrame, own: Collection[str]) -> pl.DataFrame:
        """Give the keys their names. One that a sum has gets `by_` before it, or `your_` if it is one of `own`."""
        taken, names = set(groups.columns) - set(self.public), {}
        for key, name in self.public.items():
            free = name
            while free in taken or (free != name and free in self.public.values()):
                free = f"{'your' if name in own else 'by'}_{free}"
            taken.add(free)
            names[key] = free
        return groups.rename(names)


def listed(by: Any) -> list[Any]:
    """Make a list of one key or several, each name once. An expression that only names a column is that name."""
    keys: list[Any] = []
    for given in [by] if isinstance(by, str) or not isinstance(by, Sequence) else by:
        key = given.meta.output_name() if isinstance(given, pl.Expr) and given.meta.is_column() else given
        if not isinstance(key, str):
            keys.append(key)
        elif (name := "session" if key == "session_id" else key) not in names_in(keys):
            keys.append(name)
    return keys


def names_in(by: Iterable[Any]) -> list[str]:
    """Return the keys that are given by name."""
    return [key for key in by if isinstance(key, str)]


def with_derived(requests: pl.DataFrame, names: Iterable[str], tz: tzinfo | None) -> pl.DataFrame:
    """Add the derived keys that are among some names."""
    wanted = set(names) & set(DERIVED)
    if "hour" in wanted:
        requests = requests.with_columns(hour=periods.hours(requests["time"], tz))
    return requests.with_columns(KEYS[name].alias(name) for name in sorted(wanted))


def keyed(
    rows: pl.DataFrame,
    by: Sequence[Any],
    ready: Mapping[str, pl.Expr],
    columns: Callable[[Any], pl.DataFrame],
) -> Keyed:
    """Add to the rows each key that is not `ready`, as `columns` works it out for them."""
    keys: dict[str, pl.Expr] = {}
    public: dict[str, str] = {}
    for place, key in enumerate(by):
        if isinstance(key, str) and key in ready:
            found = {ready[key].meta.output_name(): ready[key]}
        else:
            frame = columns(key)
            own = {f"key {place} {number}": name for number, name in enumerate(frame.columns)}
            rows = rows.with_columns(frame[name].alias(each) for each, name in own.items())
            found, public = {name: pl.col(each) for each, name in own.items()}, public | own
        if twice := keys.keys() & found.keys():
            raise CachelabError(f"Two keys have the name {min(twice)!r}. Give one of them another with .alias().")
        keys |= found
    return Keyed(rows, list(keys.values()), public)


def evaluated(key: Any, requests: pl.DataFrame, also: Sequence[str], hint: Callable[[object], str]) -> pl.DataFrame:
    """Work out a key, which must have one plain value for each request. `also` names further keys, for errors."""
    for name in key.meta.root_names() if isinstance(key, pl.Expr) else [key]:
        if name in also:
            raise CachelabError(f"An expression can use only the columns of requests. Give {name!r} by its name.")
        if not isinstance(name, str) or name not in requests:
            choices = ", ".join(dict.fromkeys([*KEYS, *also, *requests.select(pl.exclude("events")).columns]))
            raise CachelabError(f"Cannot summarise by {name!r}. Choose from {choices}.{hint(name)}")
    try:
        found = requests.select(key)
    except pl.exceptions.PolarsError as error:
        raise CachelabError(f"Cannot summarise by that expression: {str(error).splitlines()[0]}") from None
    if isinstance(key, pl.Expr) and key.meta.is_literal(allow_aliasing=True) and found.height == 1:
        found = found.select(pl.all().gather(pl.repeat(0, requests.height)))
    if found.height != requests.height:
        raise CachelabError(
            "A key needs one value for each request, which that expression does not give. To group by an aggregate, "
            'spread it over the requests, as in pl.col("cost").sum().over("session_id").'
        )
    for name, dtype in found.schema.items():
        if dtype.is_nested() or dtype == pl.Object:
            raise CachelabError(
                f"Cannot summarise by {name!r}, since it holds no single value for each request. "
                'Use an expression such as pl.col("events").list.contains("skill").'
            )
    return found
