"""Tables in files: users' own rows as CSV, JSON Lines or Parquet, and other tools' exports in those forms."""

import csv
import io
import re
from itertools import islice
from typing import IO, Any

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read.descriptor import Descriptor, Document
from cachelab.read.io.decode import MAX_LINE_BYTES, objects
from cachelab.read.io.lines import MAX_BAD_LINES, split
from cachelab.read.usage import wrapped

NEEDED = ("time", "input", "cache_read", "cache_write")
_HEADER_WITHIN_LINES = 50
_CSV = re.compile(
    rb"(?i)(?:\A|[\r\n])[^{}:\r\n]*(cache[ _-]?(read|write)|usage_?details|call_type)[^{}:\r\n]*(?:[\r\n]|\Z)"
)
_ROW = re.compile(rb'(?im)^(?:\xef\xbb\xbf)?\{[^{\n]*"cache_(read|write)"\s*:')
_EXPORTED = ({"usage_details"}, {"usageDetails"}, {"call_type", "startTime"})
_NUMERIC = re.compile(r"(prompt|completion)_tokens|spend|response_cost")
_HEAD_BYTES = 8192


def named(column: str) -> str:
    """Return our name for a column, however a spreadsheet's user wrote it.

    >>> named(" Cache Read"), named("Session-ID"), named("cacheWrite")
    ('cache_read', 'session_id', 'cache_write')
    """
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", column.strip()).lower()


def _is_csv(head: bytes) -> bool:
    return not head.startswith(b"{") and _CSV.search(head, 0, _HEAD_BYTES) is not None


def _is_rows(head: bytes) -> bool:
    start = head[:_HEAD_BYTES].lower()
    return (b'"cache_read"' in start or b'"cache_write"' in start) and _ROW.search(start) is not None


def _is_export(columns: list[str]) -> bool:
    return any(each <= set(columns) for each in _EXPORTED)


def _read_csv(file: str, stream: IO[bytes]) -> list[Log]:
    data = stream.read()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        _header(data[:_HEAD_BYTES].decode(errors="replace"))  # One that is not ours is refused as such.
        raise UnreadableError("unreadable_file", 'Not saved as UTF-8; in a spreadsheet, choose "CSV UTF-8"') from None
    delimiter, position, columns = _header(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    found: list[tuple[int, dict[str, Any]]] = []
    problems: list[Problem] = []
    limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        for cells in islice(reader, position + 1, None):
            if not any(cell.strip() for cell in cells) or cells == columns:
                continue
            if any(cells[len(columns) :]) or any(columns[len(cells) :]):
                problem = f"The row has {'more' if len(cells) > len(columns) else 'fewer'} cells than the header"
                problems.append(Problem(reader.line_num, problem, "Skipped the row", code="unreadable_line"))
            else:
                row = {name: cell.strip() or None for name, cell in zip(columns, cells, strict=False)}
                found.append((reader.line_num, row))
    finally:
        csv.field_size_limit(limit)
    return _exported(file, found) if _is_export(columns) else _own(file, columns, found, problems)


def _header(text: str) -> tuple[str, int, list[str]]:
    """Find the delimiter, and the position and cells of the first row that names our columns or an export's."""
    best: list[str] = []
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text[:_HEAD_BYTES], newline=""), delimiter=delimiter)
        for position, cells in enumerate(islice(rows, _HEADER_WITHIN_LINES)):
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


def _read_lines(file: str, stream: IO[bytes]) -> list[Log]:
    found: list[tuple[int, dict[str, Any]]] = []
    problems = []
    for number, line in enumerate(split(stream), 1):
        try:
            found.extend((number, row) for row in objects(line))
        except ValueError as error:
            problems.append(Problem(number, str(error), "Skipped the line", code="unreadable_line"))
        if len(problems) > MAX_BAD_LINES:
            raise UnreadableError("over_limit", f"More unreadable lines than the limit of {MAX_BAD_LINES:,}")
    return _own(file, list(dict.fromkeys(name for _, row in found for name in row)), found, problems)


def read_parquet(file: str, stream: IO[bytes]) -> list[Log]:
    """Read Parquet that is no archive file."""
    import polars as pl

    from cachelab.read.usage import rows

    data = stream.read()
    try:
        columns = list(pl.read_parquet_schema(io.BytesIO(data)))
        if _missing(columns) and not _is_export(columns):
            raise _lacking(columns)
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise UnreadableError("unreadable_file", "The Parquet file is cut short or damaged") from None
    if _is_export(columns):
        return _exported(file, list(enumerate(frame.iter_rows(named=True), 1)))
    rows.refuse_twins(columns)
    return rows.of_file(file, frame, range(1, frame.height + 1), [])


def _own(file: str, columns: list[str], found: list[tuple[int, dict[str, Any]]], problems: list[Problem]) -> list[Log]:
    from cachelab.read.usage import cells, rows

    if _missing(columns):
        raise _lacking(columns)
    rows.refuse_twins(columns)
    frame = cells.as_frame(columns, [row for _, row in found])
    return rows.of_file(file, frame, [line for line, _ in found], problems)


def _exported(file: str, found: list[tuple[int, dict[str, Any]]]) -> list[Log]:
    rows = ((line, {name: _restored(name, value) for name, value in row.items()}) for line, row in found)
    return wrapped.read(file, ((line, wrapped.encoded(row)) for line, row in rows))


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


DESCRIPTOR = Descriptor(
    name="rows",
    title="your own rows",
    documents=(
        Document(lambda head: head.startswith(b"PAR1"), read_parquet),
        wrapped.DOCUMENT,
        Document(_is_rows, _read_lines),
        Document(_is_csv, _read_csv),
    ),
    always=("start", "writes", "final_output"),
    sometimes=("cost", "one_hour_writes", "side_calls"),
)
