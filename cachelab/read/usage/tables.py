"""Tables in files: users' own rows as CSV, JSON Lines or Parquet, and other tools' exports in those forms."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import polars as pl

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read.io.decode import MAX_LINE_BYTES
from cachelab.read.io.lines import Lines, split
from cachelab.read.io.results import FileResult
from cachelab.read.usage import HEAD_BYTES, rows, wrapped
from cachelab.read.usage.cells import Sheet, as_text, named
from cachelab.read.usage.rows import NEEDED

Numbered = tuple[int, dict[str, Any]]  # A row with its line.

_HEADER_WITHIN_LINES = 50
_EXPORTED = ({"usage_details"}, {"usageDetails"}, {"call_type", "startTime"})
_NUMERIC = re.compile(r"(prompt|completion)_tokens|spend|response_cost")


def _is_export(columns: list[str]) -> bool:
    return any(each <= set(columns) for each in _EXPORTED)


def read_csv(file: str, stream: io.BufferedReader) -> list[Log] | FileResult:
    """Read a table whose delimiter and header its first rows show."""
    delimiter, position, columns = _header(stream.peek().decode("utf-8-sig", "replace")[:HEAD_BYTES])
    problems: list[Problem] = []
    limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        with io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
            found = _filled_rows(csv.reader(text, delimiter=delimiter), position, columns, problems)
            if _is_export(columns):
                return _exported(file, found)
            rows.refuse_twins(columns)
            sheet = Sheet()
            for line, row in found:
                sheet.add(line, row)
    except UnicodeDecodeError:
        raise UnreadableError("unreadable_file", 'Not saved as UTF-8; in a spreadsheet, choose "CSV UTF-8"') from None
    finally:
        csv.field_size_limit(limit)
    return rows.of_file(file, *sheet.finished(), problems)


def _filled_rows(reader: Any, header: int, columns: list[str], problems: list[Problem]) -> Iterator[Numbered]:
    for cells in islice(reader, header + 1, None):
        if not "".join(cells).strip() or cells == columns:
            continue
        if any(cells[len(columns) :]) or any(columns[len(cells) :]):
            problem = f"The row has {'more' if len(cells) > len(columns) else 'fewer'} cells than the header"
            problems.append(Problem(reader.line_num, problem, "Skipped the row", code="unreadable_line"))
        else:
            yield reader.line_num, {name: cell.strip() or None for name, cell in zip(columns, cells, strict=False)}


def _header(text: str) -> tuple[str, int, list[str]]:
    """Find the delimiter, and the position and cells of the first row that names our columns or an export's."""
    best: list[str] = []
    for delimiter in ",;\t|":
        first = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for position, cells in enumerate(islice(first, _HEADER_WITHIN_LINES)):
            if not _missing(cells) or _is_export(cells):
                return delimiter, position, cells
            best = min(best, cells, key=lambda row: len(_missing(row)))
    raise _lacking(best)


def _missing(columns: list[str]) -> list[str]:
    return [name for name in NEEDED if name not in set(map(named, columns))]


def _lacking(columns: list[str]) -> UnreadableError:
    """With one column missing a table is taken to be ours, so that it is reported even in a folder."""
    missing = _missing(columns)
    problem = f"The table has no column {', '.join(missing)}; usage rows need {', '.join(NEEDED)}"
    return UnreadableError("unreadable_file" if len(missing) == 1 else "foreign_file", problem)


class _RowLines(Lines[dict[str, Any]]):
    shape = dict[str, Any]

    def __init__(self) -> None:
        super().__init__([])
        self.sheet = Sheet()

    def add(self, record: dict[str, Any]) -> None:
        self.sheet.add(self.line, {name: as_text(value) for name, value in record.items()})


def read_lines(file: str, stream: IO[bytes]) -> FileResult:
    """Read a row from each JSON object."""
    reader = _RowLines()
    reader.feed(split(stream))
    frame, lines = reader.sheet.finished()
    if _missing(frame.columns):
        raise _lacking(frame.columns)
    rows.refuse_twins(frame.columns)
    return rows.of_file(file, frame, lines, reader.problems)


def read_parquet(file: str, stream: IO[bytes]) -> list[Log] | FileResult:
    """Read Parquet that is no archive file."""
    data = stream.read()
    try:
        columns = list(pl.read_parquet_schema(io.BytesIO(data)))
        if _missing(columns) and not _is_export(columns):
            raise _lacking(columns)
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise UnreadableError("unreadable_file", "The Parquet file is cut short or damaged") from None
    if _is_export(columns):
        return _exported(file, enumerate(frame.iter_rows(named=True), 1))
    rows.refuse_twins(columns)
    return rows.of_file(file, frame, rows.positions(frame), [])


def _exported(file: str, found: Iterable[Numbered]) -> list[Log]:
    restored = ((line, {name: _restored(name, value) for name, value in row.items()}) for line, row in found)
    return wrapped.read(file, ((line, wrapped.encoded(row)) for line, row in restored))


def _restored(name: str, value: Any) -> Any:
    """Undo what a table did to a value: CSV makes text of numbers, and Parquet a list of pairs of a mapping."""
    if (
        isinstance(value, str)
        and _NUMERIC.fullmatch(name)
        and re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?(e-?[0-9]+)?", value)
    ):
        return int(value) if value.isdecimal() else float(value)
    if isinstance(value, list) and all(isinstance(pair, dict) and list(pair) == ["key", "value"] for pair in value):
        return {str(pair["key"]): pair["value"] for pair in value}
    return value
