"""Turn what `filter` and `compare` are given into a choice of requests, and into words."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta, tzinfo
from itertools import product
from typing import Any

import polars as pl

from cachelab.analysis.aggregate import keys
from cachelab.analysis.enrich import periods
from cachelab.analysis.names import is_named
from cachelab.errors import CachelabError
from cachelab.model import period
from cachelab.text.cleaning import clean, without_addresses

_SEVERAL = (list, tuple, set, frozenset)
_MAX_WORDS = 300
_CALENDAR = ("hour", "day", "week", "month")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def chosen(
    requests: pl.DataFrame,
    predicates: Sequence[Any],
    equal: Mapping[str, Any],
    tz: tzinfo | None,
    hint: Callable[[str], str],
) -> pl.Series:
    """Tell which requests pass all predicates and equalities. `hint` words what else to say of an unknown name."""
    choices = ", ".join([*requests.columns, *keys.DERIVED])
    requests = keys.with_derived(requests, columns(predicates, equal), tz)
    for name in columns(predicates, equal):
        if name not in requests.columns:
            raise CachelabError(f"Requests have no column {name!r}. Choose from {choices}.{hint(name)}")
    try:
        equalities = [_equals(name, requests[name].dtype, value, tz) for name, value in equal.items()]
        numbered = requests.with_row_index(" row")
        return numbered[" row"].is_in(numbered.filter(*predicates, *equalities)[" row"].implode())
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise CachelabError(f"Cannot filter so: {str(error).splitlines()[0]}") from None


def as_shown(value: Any) -> Any:
    """Redact the e-mail addresses in a value to compare with, as they are in the frames."""
    if isinstance(value, _SEVERAL):
        return list(map(as_shown, value))
    return without_addresses(value) if isinstance(value, str) else value


def columns(predicates: Sequence[Any], equal: Mapping[str, Any]) -> list[str]:
    """Name the columns that a filter looks at."""
    used = [name for each in predicates if isinstance(each, pl.Expr) for name in each.meta.root_names()]
    return [*used, *equal, *(each for each in predicates if isinstance(each, str))]


def each_of(value: Any) -> list[Any]:
    """Return the values that an equality accepts."""
    return [one for each in value for one in each_of(each)] if isinstance(value, _SEVERAL) else [value]


def _equals(name: str, dtype: pl.DataType, value: Any, tz: tzinfo | None) -> pl.Expr:
    """Compare as Polars does, and read a value as people type it. A list means any of its values, and None unknown."""
    column = pl.col(name)
    if isinstance(value, _SEVERAL):
        return pl.any_horizontal(False, *(_equals(name, dtype, each, tz) for each in value))
    if value is None:
        return column.is_null()
    if isinstance(value, pl.Expr | pl.Series):
        return column == value
    if dtype in (pl.Date, pl.Datetime):
        return column.is_between(*_ends(name, value, tz))
    if dtype == pl.List:
        return column.list.contains(value)
    if dtype == pl.String and isinstance(value, str):
        return is_named(name, value)
    equal: pl.Expr = column == _typed(name, dtype, value)
    return equal


def _ends(name: str, value: Any, tz: tzinfo | None) -> tuple[Any, ...]:
    """Return a column's first and last value at some time. Any day of a week, say, stands for that week."""
    ends = period.extent(name, value, tz)
    if name not in _CALENDAR:
        return ends
    time = pl.Series("time", ends)
    return tuple(keys.with_derived(time.to_frame().with_columns(day=periods.days(time, tz)), [name], tz)[name])


def _typed(name: str, dtype: pl.DataType, value: Any) -> Any:
    """Read a truth value, a span or a number from text."""
    try:
        if dtype == pl.Duration and not isinstance(value, timedelta):
            return period.length(str(value))
        if not isinstance(value, str):
            return value
        if dtype == pl.Boolean:
            return _TRUTH[value.strip().lower()]
        number = re.sub(r",(?=\d{3}\b)", "", value.strip())
        return int(number) if number.isdecimal() else float(number)
    except (KeyError, ValueError, OverflowError):
        wanted = {pl.Duration: "a span such as '5m' or '1h'", pl.Boolean: "True or False"}.get(type(dtype), "a number")
        raise CachelabError(
            f"Cannot read {name}={clean(str(value))!r}. Give {wanted}, or else a Polars predicate."
        ) from None


def described(predicates: Iterable[Any], equal: Mapping[str, Any]) -> tuple[str, ...]:
    """Word each predicate and equality.

    >>> described([pl.col("prompt_tokens") > 100_000], {"agent": "pi", "model": ["a", "b"]})
    ('prompt_tokens > 100000', 'agent = pi', 'model = a or b')
    """
    words = [_condition(each) for each in predicates]
    for name, value in equal.items():
        words.append(f"{name} = {' or '.join(map(str, value)) if isinstance(value, _SEVERAL) else value}")
    return tuple(clean(each, _MAX_WORDS) for each in words)


def _condition(predicate: Any) -> str:
    """Word a comparison of a column with a value, which is found by building it again. Of others, name the columns."""
    names = dict.fromkeys(columns([predicate], {}))
    operands = predicate.meta.pop() if isinstance(predicate, pl.Expr) and len(names) == 1 else []
    for name, value, sign in product(names, operands, _SIGNS):
        if value.meta.is_literal() and predicate.meta.eq(_SIGNS[sign](pl.col(name), value)):
            values = pl.select(value).to_series().to_list()
            if len(values) == 1:
                return f"{name} {sign} {values[0]}"
    return f"a condition on {', '.join(names)} holds" if names else "a condition holds"
