"""Read a SQLite database that its agent may be writing to."""

import io
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import IO, NamedTuple
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from cachelab.model.log import Log, UnreadableError, millis
from cachelab.read.io.decode import Record, salvage
from cachelab.read.io.stamp import stamp

MAGIC = b"SQLite format 3\0"
DAMAGE = (sqlite3.Error, UnicodeDecodeError, MemoryError)  # A damaged page can cause each.


class Database(NamedTuple):
    """One agent's database. Each function gets the names of its tables."""

    recognises: Callable[[set[str]], bool]
    read: Callable[[sqlite3.Connection, set[str]], list[Log]]
    confirms: Callable[[sqlite3.Connection, set[str]], bool] | None = None  # Where the names do not settle it.


def read(file: str, stream: IO[bytes], formats: Sequence[Database]) -> list[Log]:
    """Return the sessions that the first format to recognise the database finds in it."""
    try:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            return _read_in_place(Path(file).resolve(), formats)
        with closing(sqlite3.connect(":memory:")) as connection:  # Remote or compressed.
            data = stream.read()
            connection.deserialize(data[:18] + b"\1\1" + data[20:])  # Memory has no write-ahead mode.
            return _read_tables(connection, formats)
    except sqlite3.OperationalError as error:  # Such as a lock, which may be gone by the next load.
        raise OSError(0, explain(error)) from None
    except DAMAGE as error:
        raise UnreadableError("unreadable_file", explain(error)) from None


def explain(error: Exception) -> str:
    """Name the error by its code, because SQLite's message can quote the database."""
    return f"SQLite reports {getattr(error, 'sqlite_errorname', 'SQLITE_CORRUPT')}"


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """Return the names of a table's columns, and none if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])}


def rows(connection: sqlite3.Connection, table: str, shape: type[Record]) -> Iterator[tuple[int, Record, list[str]]]:
    """Yield each row's rowid, its record, and the fields that did not fit.

    Only the columns that `shape` names are read. One that is null, or that the table lacks, takes its default.
    """
    names = sorted(columns(connection, table) & set(shape.__struct_encode_fields__))
    if not names:
        return
    for rowid, *values in connection.execute(f"SELECT rowid, {', '.join(names)} FROM {table} ORDER BY rowid"):
        row = {name: value for name, value in zip(names, values, strict=True) if value is not None}
        bad: list[str] = []
        try:
            record = msgspec.convert(row, shape)
        except msgspec.ValidationError:
            # No field takes a blob, and JSON cannot hold one.
            record = salvage({name: [] if isinstance(v, bytes) else v for name, v in row.items()}, shape, bad)
        yield rowid, record, bad


def utc_millis(time: datetime | None) -> int | None:
    """Convert a time to epoch milliseconds. SQLite's own times name no zone, and are in UTC.

    >>> utc_millis(datetime(1970, 1, 1, 0, 0, 1))
    1000
    """
    return millis(time.replace(tzinfo=time.tzinfo or UTC)) if time else None


def uri(path: PurePath) -> str:
    """Return a path as a URI for SQLite, which takes the server of a UNC path only as part of the path.

    >>> from pathlib import PureWindowsPath
    >>> uri(PureWindowsPath("//server/share/my logs/a.db")), uri(PureWindowsPath("C:/a.db"))
    ('file:////server/share/my%20logs/a.db', 'file:///C:/a.db')
    """
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _read_in_place(path: Path, formats: Sequence[Database]) -> list[Log]:
    journal = f"{path}-wal"
    depends, before = {journal: stamp(journal)}, stamp(path)
    # With no journal, the agent is not running, and a plain read-only connection would create one in its folder.
    mode = "mode=ro" if depends[journal] else "immutable=1"
    with closing(sqlite3.connect(f"{uri(path)}?{mode}", uri=True)) as connection:
        logs = _read_tables(connection, formats)
    if not depends[journal] and stamp(path) != before:
        raise OSError(0, "it changed while it was read; load it again")
    return [replace(log, depends=log.depends | depends) for log in logs]


def _read_tables(connection: sqlite3.Connection, formats: Sequence[Database]) -> list[Log]:
    connection.text_factory = lambda text: text.decode(errors="replace")
    connection.row_factory = sqlite3.Row
    connection.execute("BEGIN")  # One snapshot for all queries.
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for each in formats:
        if each.recognises(tables) and (each.confirms is None or each.confirms(connection, tables)):
            return each.read(connection, tables)
    raise UnreadableError("foreign_file", "A SQLite database of no agent that cachelab reads")
