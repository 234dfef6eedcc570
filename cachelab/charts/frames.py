"""Polars frames as Altair can write them into a chart."""

import re

import polars as pl

MAX_WHOLE = 5000  # Rows. A longer frame brings only the columns that its chart names.
_SHOWS_EVERY_COLUMN = '"content": "data"'


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """Give spans as seconds, and anything else that JSON lacks as a number or text.

    >>> from datetime import timedelta
    >>> plain(pl.DataFrame({"idle": [timedelta(minutes=5), None]}))["idle"].to_list()
    [300.0, None]
    """
    return frame.with_columns(
        _plain(pl.nth(place), dtype) for place, dtype in enumerate(frame.dtypes) if dtype not in (pl.Date, pl.Datetime)
    )


def _plain(column: pl.Expr, dtype: object) -> pl.Expr:
    match dtype:
        case pl.Duration():
            return column.dt.total_microseconds() / 1e6
        case pl.Decimal():
            return column.cast(pl.Float64)
        case pl.Date() | pl.Datetime() | pl.Time():
            return column.dt.to_string("iso:strict")
        case pl.Null():
            return column.cast(pl.String)
        case pl.List():
            return column.list.eval(_plain(pl.element(), dtype.inner))
        case pl.Struct():
            return column.struct.with_fields(_plain(pl.field(field.name), field.dtype) for field in dtype.fields)
    return column


def named_in(frame: pl.DataFrame, spec: str) -> pl.DataFrame:
    """Drop the columns of a long frame that a chart's JSON does not name. A name that it may have escaped stays."""
    if frame.height <= MAX_WHOLE or _SHOWS_EVERY_COLUMN in spec:
        return frame
    kept = [name for name in frame.columns if re.search(r"\W", name, re.ASCII) or re.search(rf"\b{name}\b", spec)]
    return frame[:, kept or frame.columns[:1]]
