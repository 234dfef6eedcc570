"""Turn what `filter` and `compare` are given into a choice of requests, and into words."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from cachelab.errors import CachelabError
from cachelab.text.cleaning import clean, without_addresses

_SEVERAL = (list, tuple, set, frozenset)
_MAX_WORDS = 300
_SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def chosen(
    requests: pl.DataFrame,
    predicates: Sequence[Any],
    equal: Mapping[str, Any],
    hint: Callable[[str], str] = lambda _: "",
) -> pl.Series:
    """Tell which requests pass all predicates and equalities. `hint` words what else to say of an unknown name."""
    for name in columns(predicates, equal):
        if name not in requests.columns:
            raise CachelabError(
                f"Requests have no column {name!r}. Choose from {', '.join(requests.columns)}.{hint(name)}"
            )
    try:
        equalities = [_equals(name, value) for name, value in equal.items()]
        numbered = requests.with_row_index(" row")
        return numbered[" row"].is_in(numbered.filter(*predicates, *equalities)[" row"].implode())
    except (pl.exceptions.PolarsError, TypeError) as error:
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


def _equals(name: str, value: Any) -> pl.Expr:
    """Compare as Polars does. A list means any of its values, None means unknown, and a project can be a last part."""
    column = pl.col(name)
    if isinstance(value, _SEVERAL):
        return pl.any_horizontal(False, *(_equals(name, each) for each in value))
    if value is None:
        return column.is_null()
    if name == "project" and isinstance(value, str):
        path, wanted = column.str.strip_chars_end("/\\"), value.rstrip("/\\")
        return (path == wanted) | (path.str.extract(r"([^/\\]*)$") == wanted)
    equal: pl.Expr = column == value
    return equal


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
