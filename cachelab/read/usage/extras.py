"""The further columns of users' own rows, such as `team`, which come through to the requests."""

import re

import polars as pl

from cachelab.model.log import Problem
from cachelab.read.io.batch import cleaned
from cachelab.read.usage.cells import is_plain, named
from cachelab.text.cleaning import MAX_NAME, clean

_MAX_EXTRAS = 64
_PRIVATE_NAME = re.compile(
    r"(.*_)?(prompts?|messages?|content|text|completion|response|question|answer|body|e?mail|ip|address|key|secret"
    r"|password|token|authorization)"
)
_PRIVATE_VALUE = r"\n|\S@\S+\.\w|(\S+ +){12}"  # Several lines, an address, or a sentence.


def chosen(further: pl.DataFrame) -> tuple[list[pl.Series], list[Problem]]:
    """Keep the columns that describe a row. One that may hold a prompt, an address or a key must reach no frame."""
    kept: list[pl.Series] = []
    problems = []
    for column in further.iter_columns():
        if not column.name.strip() or column.null_count() == len(column):
            continue
        is_number = column.dtype.is_integer() or column.dtype.is_float() or column.dtype == pl.Boolean
        if not is_number and is_plain(column.dtype):
            column = column.cast(pl.String)
        if len(kept) == _MAX_EXTRAS:
            why = f"is past the limit of {_MAX_EXTRAS} further columns"
        elif not is_number and _may_be_private(column):
            why = "may hold a prompt, an address or a key"
        else:
            kept.append((column if is_number else cleaned(column, MAX_NAME)).alias(clean(column.name.strip())))
            continue
        position = further.get_column_index(column.name) + 1
        name = column.name if re.fullmatch(r"[\w .-]{1,30}", column.name) else f"number {position}"
        problems.append(Problem(None, f"The further column {clean(name)} {why}", "Left it out", code="unused_column"))
    return list({column.name: column for column in kept}.values()), problems


def _may_be_private(column: pl.Series) -> bool:
    if column.dtype != pl.String or _PRIVATE_NAME.fullmatch(named(column.name)):
        return True
    return bool((column.str.contains(_PRIVATE_VALUE) | (column.str.len_chars() > MAX_NAME)).any())
