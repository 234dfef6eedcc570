"""The further columns of users' own rows. Numbers and truth values come through, and text only where it is named."""

import re
from collections.abc import Container

import polars as pl

from cachelab.model.keeping import Keep, how_to_keep, matched
from cachelab.model.log import Problem
from cachelab.read.io.batch import cleaned
from cachelab.read.usage import cells
from cachelab.text.cleaning import MAX_NAME, clean
from cachelab.text.wording import listed

_MAX_EXTRAS = 64
_SHOWN_NAME = re.compile(r"[\w .-]{1,30}")  # Any other header may itself be private text.


def chosen(
    table: pl.DataFrame, ours: Container[str], keep: Keep, untyped: Container[str]
) -> tuple[list[pl.Series], list[Problem]]:
    """Return the columns that come through, and say which do not. The `untyped` ones may hold numbers as text."""
    further = [column for column in table.iter_columns() if column.name not in ours and column.name.strip()]
    names = matched(keep, [column.name for column in further])
    kept: dict[str, pl.Series] = {}
    text, nested, surplus = list[str](), list[str](), list[str]()
    for column in sorted(further, key=lambda column: column.name not in names):
        if column.null_count() == len(column):
            continue
        is_named, shown = column.name in names, _shown(table, column.name)
        values = _values(cells.numbers(column) if column.name in untyped and not is_named else column, is_named)
        if is_named and (values is None or values.null_count() > column.null_count()):
            nested.append(shown)
        if values is None:
            text += [] if is_named else [shown]
        elif len(kept) == _MAX_EXTRAS:
            surplus.append(shown)
        else:
            kept[column.name] = values.alias(names.get(column.name) or clean(column.name.strip()))
    columns = {kept[each.name].name: kept[each.name] for each in further if each.name in kept}
    example = next((name for name in text if name in table), "NAME")
    reasons = (
        (
            text,
            "Further columns with text that is not named in keep",
            f"Left them out; to keep one, give {how_to_keep(example)}",
        ),
        (nested, "Lists, objects, bytes and spans of time cannot be kept", "Left those values out"),
        (surplus, f"More further columns than the limit of {_MAX_EXTRAS}", "Left them out"),
    )
    return list(columns.values()), [
        Problem(None, f"{why}: {listed(which, _MAX_EXTRAS)}", action, code="unused_column")
        for which, why, action in reasons
        if which
    ]


def _values(column: pl.Series, is_named: bool) -> pl.Series | None:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64) if column.dtype.is_decimal() else column
    return cleaned(cells.text(column), MAX_NAME) if is_named and cells.is_plain(column.dtype) else None


def _shown(table: pl.DataFrame, name: str) -> str:
    return clean(name) if _SHOWN_NAME.fullmatch(name) else f"number {table.columns.index(name) + 1}"
