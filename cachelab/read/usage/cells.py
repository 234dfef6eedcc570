"""Turn the cells of a file's rows into values. What could be read in two ways becomes null, never a guess."""

from array import array
from collections.abc import Container
from typing import Any

import polars as pl

from cachelab.model.log import MAX_COUNT, MAX_MILLIS

_CHUNK_ROWS = 20_000
_FIRST_SECOND = 100_000_000  # In 1973. A smaller number is more likely a spreadsheet's count of days.
_FIRST_MILLI = 10**12  # In 2001.
_ISO = r"^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?:\d\d))?"
_DOTTED = r"^(\d\d?)\.(\d\d?)\.(\d{4})"  # Everywhere that writes dots puts the day first.
_FORMATS = ("%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")
_NESTED = "\n"  # Stands for a list or an object, whose content we never keep.
_NUMBER = r"^-?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?$"
_COMPACT = r"^(20\d\d)(0[1-9]|1[0-2])([0-3]\d)T?(?:(\d\d)(\d\d)(\d\d)?)?(Z?)$"
_COMPACT_HOUR = r"^20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d$"  # Or epoch seconds from 2033 on.
_ROUNDED = r"^\d(\.\d{0,8})?[eE]"  # As a spreadsheet shows a long number, without the digits of its seconds.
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
        columns = {literal(name.encode(errors="replace").decode()): [row.get(name) for row in rows] for name in names}
        self._chunks.append(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))

    def finished(self, texts: Container[str] = ()) -> tuple[pl.DataFrame, pl.Series]:
        """Return the rows, and the line of each. The columns in `texts` are known to be no numbers."""
        self._flush()
        text = pl.concat(self._chunks, how="diagonal", rechunk=True)
        self._chunks = []
        columns = [
            column if column.name in texts else _narrowed(column) for column in text.get_columns() if column.name
        ]
        return pl.DataFrame(columns), pl.Series(self._lines, dtype=pl.Int64)


def literal(name: str) -> str:
    """Rename a column that Polars would take for a pattern of names."""
    return f"your_{name}" if name.startswith(("^", "*")) else name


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


def numbers(column: pl.Series) -> pl.Series:
    """Make numbers of text in which every cell is one, however it is padded. `007` is a name, and `1,234` unclear."""
    if column.dtype != pl.String or not column.str.contains(_NUMBER).all():
        return column
    values = _decimal(column)
    is_exact = column.str.contains("[.,eE]") | (values.abs() <= MAX_COUNT)
    return values if values.null_count() == column.null_count() and is_exact.all() else column


def as_text(value: Any) -> str | None:
    """Write a value of JSON as a table's cell would hold it."""
    if value is None:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _NESTED if isinstance(value, list | dict) else str(value).encode(errors="replace").decode()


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
        digits = _ungrouped(column)
        return _within(digits.str.extract(r"^(\d+)(?:[.,]00?)?$").cast(pl.Int64, strict=False), MAX_COUNT)
    number = _number(column)
    whole = column.cast(pl.Int64, strict=False) if column.dtype.is_numeric() else number.cast(pl.Int64)
    return _within(pl.select(pl.when(whole.cast(pl.Float64) == number).then(whole)).to_series(), MAX_COUNT)


def dollars(column: pl.Series) -> pl.Series:
    """Read amounts, which may have a dollar sign, thousands separators or a decimal comma."""
    if column.dtype == pl.String:
        amounts = _ungrouped(column.str.replace(r"^(US)?\$|^USD|(USD|(US)?\$)$", "").str.strip_chars())
        column = _decimal(amounts, is_american=bool(column.str.contains(r"^\$\d").any()))
    return _within(_number(column), 1e12)


def _ungrouped(text: pl.Series) -> pl.Series:
    """Take out the thousands separators that can be nothing else."""
    cell = pl.lit(text.str.replace_all(r"['’\s](\d{3})", "${1}"))
    has_commas = cell.str.contains(r"^[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)$")
    has_points = cell.str.contains(r"^[1-9]\d{0,2}(\.\d{3})+(\.\d{3}|,\d+)$")
    plain = pl.when(has_commas).then(cell.str.replace_all(",", "")).when(has_points)
    return pl.select(plain.then(cell.str.replace_all(".", "", literal=True)).otherwise(cell)).to_series()


def _decimal(text: pl.Series, *, is_american: bool = False) -> pl.Series:
    """Read numbers with either decimal mark. What the mark in `1,234` is, other cells show, or else a `$` before it."""
    unclear = text.str.contains(r"^-?[1-9]\d{0,2}[.,]\d{3}$")
    has_point, has_comma = (text.str.contains(rf"^-?\d*{mark}\d") for mark in (r"\.", ","))
    points, commas = (has_point & ~unclear).any(), (has_comma & ~unclear).any()
    points |= is_american and not commas
    in_doubt = unclear & ((has_comma & (points == commas)) | (has_point & commas & points))
    groups = unclear & ((has_comma & points) | (has_point & commas))
    digits = pl.when(groups).then(text.str.replace("[.,]", "")).otherwise(text.str.replace(",", "."))
    return pl.select(pl.when(~in_doubt).then(digits).cast(pl.Float64, strict=False).alias(text.name)).to_series()


def time(column: pl.Series) -> pl.Series:
    """Read times as epoch milliseconds. One without a zone is in UTC."""
    if column.dtype in (pl.Datetime, pl.Date):
        return _within(column.cast(pl.Datetime("ms", "UTC")).dt.epoch("ms"), MAX_MILLIS)
    if column.dtype == pl.String:
        written = column.str.strip_chars()
        number = written.cast(pl.Float64, strict=False).set(written.str.contains(_ROUNDED).fill_null(False), None)
    else:
        number = _number(column)
        written = number.cast(pl.Int64, strict=False).cast(pl.String)
    epoch = pl.when(~written.str.contains(_COMPACT_HOUR)).then(_of_epoch(pl.lit(number)))
    return _within(pl.select(pl.coalesce(*_of_dates(written), epoch)).to_series(), MAX_MILLIS)


def _of_dates(text: pl.Series) -> list[pl.Expr]:
    """Read the text in each of the ways to write a date."""
    plain = text.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}${7}").str.replace(r":+(Z?)$", "${1}")
    plain = plain.str.replace(_DOTTED, "${3}-${2}-${1}").str.replace(_ISO, "${1}-${2}-${3} ${4}")
    plain = plain.str.strip_chars().str.replace(r" ?(Z|UTC)$", "+00:00")
    dates = pl.when(plain.str.contains("-", literal=True)).then(plain)
    return [
        dates.str.to_datetime(each, time_unit="ms", time_zone="UTC", strict=False).dt.epoch("ms") for each in _FORMATS
    ]


def _of_epoch(number: pl.Expr) -> pl.Expr:
    """A number's size tells seconds, milliseconds, microseconds and nanoseconds apart."""
    of_seconds = pl.when(number.is_between(_FIRST_SECOND, MAX_MILLIS // 1000)).then(number * 1000)
    finer = (number / 1000**power for power in range(3))
    millis = pl.coalesce(of_seconds, *(pl.when(each.is_between(_FIRST_MILLI, MAX_MILLIS)).then(each) for each in finer))
    return millis.round().cast(pl.Int64)


def _number(column: pl.Series) -> pl.Series:
    return column.cast(pl.Float64) if column.dtype.is_numeric() else pl.Series(dtype=pl.Float64).clear(len(column))


def _within(numbers: pl.Series, most: float) -> pl.Series:
    return pl.select(pl.when(numbers.is_between(0, most)).then(numbers)).to_series()
