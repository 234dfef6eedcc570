"""Turn the cells of a file's rows into values. What could be read in two ways becomes null, never a guess."""

import re
from array import array
from typing import Any

import polars as pl

from cachelab.model.log import MAX_COUNT, MAX_MILLIS

_CHUNK_ROWS = 20_000
_LAST_SECOND = MAX_MILLIS // 1000
_FIRST_SECOND = 100_000_000  # In 1973. A smaller number is more likely a spreadsheet's count of days.
_ISO = r"^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?:\d\d))?"
_DOTTED = r"^(\d\d?)\.(\d\d?)\.(\d{4})"  # Everywhere that writes dots puts the day first.
_FORMATS = ("%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")
_NESTED = "\n"  # Stands for a list or an object, whose content we never keep.
AMBIGUOUS_DATE = r"^\d\d?[/-]\d\d?[/-]\d{2,4}\b"


class Sheet:
    """Gather a file's rows as text. Only the latest few are Python objects at any time."""

    def __init__(self) -> None:
        self._rows: list[dict[str, str | None]] = []
        self._lines = array("q")
        self._chunks: list[pl.DataFrame] = []

    def add(self, line: int, row: dict[str, str | None]) -> None:
        self._rows.append(row or {"": None})  # A frame without columns would have no rows.
        self._lines.append(line)
        if len(self._rows) == _CHUNK_ROWS:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name.encode(errors="replace").decode(): [row.get(name) for row in rows] for name in names}
        self._chunks.append(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))

    def finished(self) -> tuple[pl.DataFrame, pl.Series]:
        """Return the rows, and the line of each."""
        self._flush()
        text = pl.concat(self._chunks, how="diagonal", rechunk=True)
        self._chunks = []
        return pl.DataFrame(list(map(_narrowed, text.get_columns()))), pl.Series(self._lines, dtype=pl.Int64)


def _narrowed(text: pl.Series) -> pl.Series:
    """Make a column of whole numbers, of numbers or of truth values where every cell is one."""
    if text.null_count() == len(text):
        return text
    if text.str.to_lowercase().is_in(["true", "false"]).all():
        return text.str.to_lowercase() == "true"
    for dtype in (pl.Int64, pl.Float64):
        numbers = text.cast(dtype, strict=False)
        if numbers.cast(pl.String).eq_missing(text).all():
            return numbers
    return text


def as_text(value: Any) -> str | None:
    """Write a value of JSON as a table's cell would hold it."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _NESTED if isinstance(value, list | dict) else str(value).encode(errors="replace").decode()


def named(column: str) -> str:
    """Return our name for a column, however a spreadsheet's user wrote it.

    >>> named(" Cache Read"), named("Session-ID"), named("cacheWrite")
    ('cache_read', 'session_id', 'cache_write')
    """
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", column.strip()).lower()


def is_plain(dtype: pl.DataType) -> bool:
    """Tell whether values of a type can be written as text."""
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration))


def text(column: pl.Series) -> pl.Series:
    """Read text."""
    if not is_plain(column.dtype):
        return pl.Series(dtype=pl.String).clear(len(column))
    return column.cast(pl.String).replace(_NESTED, None)


def count(column: pl.Series) -> pl.Series:
    """Read whole numbers. `9.000` and `9,000` are 9 to some and 9000 to others."""
    if column.dtype == pl.String:
        digits = column.str.replace_all(r"(\d)['’\s](\d{3})", "${1}${2}")
        return _within(digits.str.extract(r"^(\d+)(?:[.,]00?)?$").cast(pl.Int64, strict=False), MAX_COUNT)
    number = _number(column)
    whole = column.cast(pl.Int64, strict=False) if column.dtype.is_numeric() else number.cast(pl.Int64)
    return _within(pl.select(pl.when(whole.cast(pl.Float64) == number).then(whole)).to_series(), MAX_COUNT)


def dollars(column: pl.Series) -> pl.Series:
    """Read amounts, which may have a dollar sign or a decimal comma."""
    if column.dtype == pl.String:
        column = column.str.strip_chars("$ ").str.replace(r"^(\d+),(\d+)$", "${1}.${2}").cast(pl.Float64, strict=False)
    return _within(_number(column), 1e12)


def time(column: pl.Series) -> pl.Series:
    """Read times as epoch milliseconds. One without a zone is in UTC, and a number is seconds or milliseconds."""
    if column.dtype in (pl.Datetime, pl.Date):
        return _within(column.cast(pl.Datetime("ms", "UTC")).dt.epoch("ms"), MAX_MILLIS)
    text = column if column.dtype == pl.String else pl.Series(dtype=pl.String).clear(len(column))
    number = pl.lit(text.cast(pl.Float64, strict=False) if column.dtype == pl.String else _number(column))
    of_number = pl.when(number > _LAST_SECOND).then(number).when(number >= _FIRST_SECOND).then(number * 1000)
    plain = pl.lit(text).str.replace(_DOTTED, "${3}-${2}-${1}").str.replace(_ISO, "${1}-${2}-${3} ${4}")
    plain = plain.str.strip_chars().str.replace(r" ?(Z|UTC)$", "+00:00")
    of_text = (plain.str.to_datetime(each, time_unit="ms", time_zone="UTC", strict=False) for each in _FORMATS)
    millis = pl.coalesce(*(each.dt.epoch("ms") for each in of_text), of_number.round().cast(pl.Int64, strict=False))
    return _within(pl.select(millis).to_series(), MAX_MILLIS)


def _number(column: pl.Series) -> pl.Series:
    return column.cast(pl.Float64) if column.dtype.is_numeric() else pl.Series(dtype=pl.Float64).clear(len(column))


def _within(numbers: pl.Series, most: float) -> pl.Series:
    return pl.select(pl.when(numbers.is_between(0, most)).then(numbers)).to_series()
