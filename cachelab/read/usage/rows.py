"""Usage rows that people logged themselves."""

from collections.abc import Container
from typing import Any

import polars as pl
from msgspec.structs import replace

from cachelab.errors import CachelabError, NoLogsError
from cachelab.model.keeping import Keep
from cachelab.model.log import Problem, UnreadableError
from cachelab.read.io.batch import Batch, unpacked
from cachelab.read.io.lines import MAX_BAD_LINES
from cachelab.read.io.results import FileResult, pack
from cachelab.read.usage import cells, columns, extras, row_checks, row_sessions, sum_rows
from cachelab.read.usage.columns import COUNTS, NAMES, NEEDED, OURS

_REQUIRED = ("session_id", *NEEDED)
_READERS = dict.fromkeys(COUNTS, cells.count) | {"cost": cells.dollars, "time": cells.time}
_TAKES = dict.fromkeys(COUNTS, "whole numbers without thousands separators") | {
    "cost": "dollars such as 1234.50",
    "time": "times such as 2026-04-03 10:00:00, or epoch seconds with all their digits",
}


def as_polars(source: Any) -> pl.DataFrame:
    """Convert any library's frame. One of pandas goes column by column, since its Arrow stream needs PyArrow."""
    try:
        if type(source).__module__.startswith("pandas"):
            plain = source.astype(object).where(source.notna(), None)
            return pl.DataFrame({str(name): plain[name].tolist() for name in plain.columns}, strict=False)
        return source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source)
    except (pl.exceptions.PolarsError, TypeError, ValueError, AttributeError) as error:
        raise CachelabError(f"Cannot read this {type(source).__name__} as a frame: {type(error).__name__}.") from error


def read(frame: pl.DataFrame, keep: Keep = ()) -> Batch:
    """Make one chain of each session's rows, in time order. A row's line is its position, from 1."""
    _check(frame)
    return unpacked(*pack([_result(row_sessions.FRAME, frame, positions(frame), [], keep, ())]))


def positions(frame: pl.DataFrame) -> pl.Series:
    """Number the rows from 1."""
    return pl.int_range(1, frame.height + 1, eager=True)


def of_file(
    file: str, frame: pl.DataFrame, lines: pl.Series, problems: list[Problem], keep: Keep, untyped: Container[str] = ()
) -> FileResult:
    """Read a file's rows. The `untyped` columns are those of which the file does not say whether they are text."""
    if frame.is_empty():
        if not problems:
            raise UnreadableError("empty_file", "The table has no rows")
        return FileResult(file, problems=_limited(problems))
    frame = frame.rename(columns.ours(frame.columns))
    if frame["time"].dtype == pl.String and frame["time"].str.contains(cells.AMBIGUOUS_DATE).any():
        problem = "A time such as 03/04/2026 could be in March or April; write times like 2026-04-03 10:00:00"
        raise UnreadableError("unreadable_file", problem)
    return _result(file, frame, lines, problems, keep, untyped)


def _check(frame: pl.DataFrame) -> None:
    if missing := [name for name in _REQUIRED if name not in frame]:
        raise CachelabError(f"The frame has no column {', '.join(missing)}. It needs {', '.join(_REQUIRED)}.")
    for name, dtype in frame.schema.items():
        if name == "time" and not (dtype == pl.Datetime or dtype.is_numeric()):
            raise CachelabError(
                f"Column time is {dtype}, but must be a Datetime, or epoch seconds or milliseconds. "
                "Try .str.to_datetime()."
            )
        if name in (*COUNTS, "epoch", "cost") and not (dtype.is_numeric() or dtype == pl.Null):
            raise CachelabError(f"Column {name} is {dtype}, but must hold numbers.")
        if name in NAMES and not cells.is_plain(dtype):
            raise CachelabError(f"Column {name} is {dtype}, but must hold text.")
    if frame.is_empty():
        raise NoLogsError("The frame has no rows.")


def _result(
    file: str, frame: pl.DataFrame, lines: pl.Series, problems: list[Problem], keep: Keep, untyped: Container[str]
) -> FileResult:
    frame = pl.DataFrame({cells.literal(column.name): column for column in frame.iter_columns()})
    given = frame.with_columns(pl.lit(None).alias(name) for name in OURS if name not in frame)
    rows = pl.DataFrame(
        {
            "line": lines,
            **{name: read(given[name]) for name, read in _READERS.items()},
            **{name: cells.text(given[name]).replace("", None) for name in (*NAMES, "epoch")},
        }
    )
    if (is_sum := sum_rows.found(given, rows)).any():
        sums = lines.filter(is_sum).head(MAX_BAD_LINES + 1)
        problems += [Problem(line, "A row of totals", "Skipped the row", code="only_totals") for line in sums]
        given, rows = given.filter(~is_sum), rows.filter(~is_sum)
    if rows.is_empty():
        return FileResult(file, problems=_limited(problems))
    for name in _READERS:
        unread = rows["line"].filter(rows[name].is_null() & (given[name].is_not_null() | (name in NEEDED)))
        takes = f", which takes {_TAKES[name]}" if given[name].dtype == pl.String else ""
        problems += [
            Problem(line, f"Unreadable value in {name}{takes}", "Treated as unknown", code="unreadable_value")
            for line in unread.head(MAX_BAD_LINES + 1)
        ]
    rows, doubts = row_checks.reconciled(rows, given)
    further, left_out = extras.chosen(given, OURS, keep, untyped)
    result, problems = row_sessions.result(file, rows, further), _limited(problems + doubts)
    if file == row_sessions.FRAME:
        return replace(result, problems=problems + left_out)
    result.logs[0].problems = problems  # An archive keeps only the problems of sessions.
    return replace(result, problems=left_out)


def _limited(problems: list[Problem]) -> list[Problem]:
    """Keep the first problems of a table that has too many, and any that says where its reading stopped."""
    stops = [problem for problem in problems if problem.code == "over_limit"]
    if len(problems) - len(stops) <= MAX_BAD_LINES:
        return problems
    first = sorted((each for each in problems if each not in stops), key=lambda problem: problem.line or 0)
    problem = f"More problems with rows than the limit of {MAX_BAD_LINES:,}"
    action = "Treated the further ones alike, without listing them"
    return [
        *first[:MAX_BAD_LINES],
        *(stops or [Problem(first[MAX_BAD_LINES].line, problem, action, code="over_limit")]),
    ]
