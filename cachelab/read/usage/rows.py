"""Usage rows that people logged themselves."""

from typing import Any

import polars as pl
from msgspec.structs import replace

from cachelab.errors import CachelabError, NoLogsError
from cachelab.model.log import Problem, UnreadableError
from cachelab.read.io.batch import Batch, unpacked
from cachelab.read.io.results import FileResult, pack
from cachelab.read.usage import cells, extras, row_sessions
from cachelab.read.usage.cells import named

NEEDED = ("time", "input", "cache_read", "cache_write")
_REQUIRED = ("session_id", *NEEDED)
_COUNTS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
_NAMES = ("session_id", "provider", "model", "project", "version")
_READERS = dict.fromkeys(_COUNTS, cells.count) | {"cost": cells.dollars, "time": cells.time}
_NO_ROWS = "The table has no rows with a session_id and usage"
_TOTAL = r"(?i)^(grand |sub)?(totals?|summe?|gesamt)\b"
_OURS = (*_READERS, *_NAMES, "epoch")


def as_polars(source: Any) -> pl.DataFrame:
    """Convert any library's frame. One of pandas goes column by column, since its Arrow stream needs PyArrow."""
    try:
        if type(source).__module__.startswith("pandas"):
            plain = source.astype(object).where(source.notna(), None)
            return pl.DataFrame({str(name): plain[name].tolist() for name in plain.columns}, strict=False)
        return source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source)
    except (pl.exceptions.PolarsError, TypeError, ValueError, AttributeError) as error:
        raise CachelabError(f"Cannot read this {type(source).__name__} as a frame: {type(error).__name__}.") from error


def read(frame: pl.DataFrame) -> Batch:
    """Make one chain of each session's rows, in time order. A row's line is its position, from 1."""
    _check(frame)
    return unpacked(*pack([_result(row_sessions.FRAME, frame, positions(frame))]))


def positions(frame: pl.DataFrame) -> pl.Series:
    """Number the rows from 1."""
    return pl.int_range(1, frame.height + 1, eager=True)


def refuse_twins(columns: list[str]) -> None:
    """Refuse a table in which one of our columns could be either of two."""
    ours = [name for name in map(named, columns) if name in _OURS]
    if len(set(ours)) < len(ours):
        raise UnreadableError("unreadable_file", "Two columns have the same name, apart from letter case or spaces")


def of_file(file: str, frame: pl.DataFrame, lines: pl.Series, problems: list[Problem]) -> FileResult:
    """Read a file's rows. Where it has no column `session_id`, they are no conversation."""
    if frame.is_empty():
        raise UnreadableError("empty_file", _NO_ROWS)
    ours = {name: named(name) for name in frame.columns if named(name) in _OURS}
    frame = frame.rename(ours)
    if frame["time"].dtype == pl.String and frame["time"].str.contains(cells.AMBIGUOUS_DATE).any():
        problem = "A time such as 03/04/2026 could be in March or April; write times like 2026-04-03 10:00:00"
        raise UnreadableError("unreadable_file", problem)
    named_total = pl.any_horizontal(False, pl.col(pl.String).str.contains(_TOTAL))
    is_sum = frame.select(named_total & cells.time(frame["time"]).is_null()).to_series().fill_null(False)
    problems += [
        Problem(line, "A row of totals", "Skipped the row", code="only_totals") for line in lines.filter(is_sum)
    ]
    frame, lines = frame.filter(~is_sum), lines.filter(~is_sum)
    result = _result(file, frame, lines)
    if not result.logs:
        raise UnreadableError("empty_file", _NO_ROWS)
    result.logs[0].problems = problems + result.problems  # An archive keeps only the problems of sessions.
    return replace(result, problems=[])


def _check(frame: pl.DataFrame) -> None:
    if missing := [name for name in _REQUIRED if name not in frame]:
        raise CachelabError(f"The frame has no column {', '.join(missing)}. It needs {', '.join(_REQUIRED)}.")
    for name, dtype in frame.schema.items():
        if name == "time" and not (dtype == pl.Datetime or dtype.is_numeric()):
            raise CachelabError(
                f"Column time is {dtype}, but must be a Datetime, or epoch seconds or milliseconds. "
                "Try .str.to_datetime()."
            )
        if name in (*_COUNTS, "epoch", "cost") and not (dtype.is_numeric() or dtype == pl.Null):
            raise CachelabError(f"Column {name} is {dtype}, but must hold numbers.")
        if name in _NAMES and not cells.is_plain(dtype):
            raise CachelabError(f"Column {name} is {dtype}, but must hold text.")
    if frame.is_empty():
        raise NoLogsError("The frame has no rows.")


def _result(file: str, frame: pl.DataFrame, lines: pl.Series) -> FileResult:
    given = frame.with_columns(pl.lit(None).alias(name) for name in _OURS if name not in frame)
    rows = pl.DataFrame(
        {
            "line": lines,
            **{name: read(given[name]) for name, read in _READERS.items()},
            **{name: cells.text(given[name]) for name in (*_NAMES, "epoch")},
        }
    )
    problems = [
        _unreadable(line, name, given[name].dtype)
        for name in dict.fromkeys((*NEEDED, *_READERS))
        for line in rows.filter(rows[name].is_null() & (given[name].is_not_null() | (name in NEEDED)))["line"]
    ]
    further, left_out = extras.chosen(frame.drop(_OURS, strict=False))
    found = row_sessions.result(file, rows, further)
    return replace(found, problems=problems + left_out)


def _unreadable(line: int, name: str, dtype: pl.DataType) -> Problem:
    problem = f"Unreadable value in {name}"
    if name in _COUNTS and dtype == pl.String:
        problem += ", which takes whole numbers without thousands separators"
    return Problem(line, problem, "Treated as unknown", code="unreadable_value")
