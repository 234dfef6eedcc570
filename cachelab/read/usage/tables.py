"""Tables in files: users' own rows as CSV, JSON Lines or Parquet, and other tools' exports in those forms."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl

from cachelab.model.keeping import Keep
from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read.io import document
from cachelab.read.io.decode import MAX_LINE_BYTES
from cachelab.read.io.lines import MAX_BAD_LINES, Lines, split
from cachelab.read.io.results import FileResult
from cachelab.read.usage import CSV_WORDS, columns, delimited, rows, wrapped
from cachelab.read.usage.cells import Sheet, as_text
from cachelab.read.usage.columns import COUNTS, NEEDED

Numbered = tuple[int, dict[str, Any]]  # A row with its line.

_MAX_TITLE_LINES = 50
_EXPORTED = ({"usage_details"}, {"usageDetails"}, {"call_type", "startTime"})
_NUMERIC = re.compile(r"(prompt|completion)_tokens|spend|response_cost")


def _is_export(header: list[str]) -> bool:
    return any(each <= set(header) for each in _EXPORTED)


def read_csv(file: str, stream: io.BufferedReader, keep: Keep = ()) -> list[Log] | FileResult:
    """Read a table whose delimiter and header its first rows show."""
    problems: list[Problem] = []
    limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        delimiter, line, header = _header(stream.peek().decode("utf-8-sig", "replace"))
        with io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
            for _ in range(line - 1):
                next(text)
            found = _filled_rows(text, delimiter, line, header, problems)
            if _is_export(header):
                logs = _exported(file, found)
                return FileResult(file, logs, problems)
            sheet = Sheet()
            for line, row in found:
                sheet.add(line, row)
    except UnicodeDecodeError:
        raise UnreadableError("unreadable_file", 'Not saved as UTF-8; in a spreadsheet, choose "CSV UTF-8"') from None
    finally:
        csv.field_size_limit(limit)
    frame, lines = sheet.finished()
    return rows.of_file(file, frame, lines, problems, keep, untyped=frame.columns)


def _filled_rows(
    text: IO[str], delimiter: str, first: int, header: list[str], problems: list[Problem]
) -> Iterator[Numbered]:
    """Yield the rows of text that starts with the header, on line `first`."""
    ours = {} if _is_export(header) else columns.ours(header)
    names = [ours.get(name) for name in header]
    found = delimited.Rows(text, delimiter, names)
    keys = [f"{name}.{seen}" if name and (seen := header[:n].count(name)) else name for n, name in enumerate(header)]
    lengths = {len(header)}  # Of the rows that were taken.
    for line, cells in found:
        if cells is None:
            problem = "A quote is not closed"
        elif line == 1 or not "".join(cells).strip() or cells == header:
            continue
        elif any(cells[len(header) :]):
            problem = "The row has more cells than the header"
        elif len(cells) not in lengths and any(header[len(cells) :]) and _is_cut(names, len(cells), found.is_open):
            problem = "The row has fewer cells than the header"
        else:
            lengths.add(len(cells))
            yield first + line - 1, {name: cell.strip() or None for name, cell in zip(keys, cells, strict=False)}
            continue
        if len(problems) <= MAX_BAD_LINES:
            problems.append(Problem(first + line - 1, problem, "Skipped the row", code="unreadable_line"))


def _is_cut(names: list[str | None], length: int, is_open: bool) -> bool:
    """Tell a row that was cut short from one that only leaves out its last cells, as some writers do empty ones."""
    lacks = names[length:]
    return (
        not any(names)
        or any(name in NEEDED for name in lacks)
        or ("output" in lacks and len(lacks) > 1)
        or (is_open and names[length - 1] in (*COUNTS, "cost", "time"))
    )


def _header(text: str) -> tuple[str, int, list[str]]:
    """Find the delimiter, and the line and cells of the first row that names our columns or an export's."""
    best: list[str] = []
    for delimiter in ",;\t|":
        for line, cells in delimited.Rows(io.StringIO(text, newline=""), delimiter):
            if not cells or not re.search(CSV_WORDS, "".join(cells)):
                continue
            if columns.missing(cells) and not _is_export(cells):
                best = max(best, cells, key=lambda row: (columns.likeness(row), -len(columns.missing(row))))
            elif line - 1 > _MAX_TITLE_LINES:
                problem = f"The header is on line {line:,}, below more lines than the limit of {_MAX_TITLE_LINES}"
                raise UnreadableError("over_limit", problem)
            else:
                return delimiter, line, cells
    raise columns.lacking(best)


class _RowLines(Lines[dict[str, Any]]):
    shape = dict[str, Any]

    def __init__(self) -> None:
        super().__init__([])
        self._sheet = Sheet()
        self._texts: set[str] = set()

    def add(self, record: dict[str, Any]) -> None:
        self._texts.update(name for name, value in record.items() if value and isinstance(value, str))
        self._sheet.add(self.line, {name: as_text(value) or None for name, value in record.items()})

    def read(self, file: str, lines: Iterable[tuple[int, bytes]], keep: Keep) -> FileResult:
        """Read objects that start on the given lines."""
        try:
            for line, data in lines:
                self.feed_at(line, data)
        except UnreadableError as error:
            self.report(error.code, str(error), "Skipped the rest of the file")
        frame, numbers = self._sheet.finished(self._texts)
        if columns.missing(frame.columns):
            raise columns.lacking(frame.columns)
        return rows.of_file(file, frame, numbers, self.problems, keep, set(frame.columns) - self._texts)


def read_lines(file: str, stream: IO[bytes], keep: Keep = ()) -> FileResult:
    """Read a row from each line's JSON object."""
    return _RowLines().read(file, enumerate(split(stream), 1), keep)


def read_list(file: str, stream: IO[bytes], keep: Keep = ()) -> FileResult:
    """Read a row from each object of a JSON list. Where rows share a line, their positions stand for their lines."""
    text = stream.read().decode("utf-8-sig", "replace")
    items, end = document.items(text, text.index("[") + 1)
    if text[end:].strip() != "]":
        items.append((document.line_of(text, end), b"?"))
    if len(dict(items)) < len(items):
        items = list(enumerate((data for _, data in items), 1))
    return _RowLines().read(file, items, keep)


def read_parquet(file: str, stream: IO[bytes], keep: Keep = ()) -> list[Log] | FileResult:
    """Read Parquet that is no archive file."""
    data = stream.read()
    try:
        header = list(pl.read_parquet_schema(io.BytesIO(data)))
        if columns.missing(header) and not _is_export(header):
            raise columns.lacking(header)
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise UnreadableError("unreadable_file", "The Parquet file is cut short or damaged") from None
    if _is_export(header):
        return _exported(file, enumerate(frame.iter_rows(named=True), 1))
    return rows.of_file(file, frame, rows.positions(frame), [], keep)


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
