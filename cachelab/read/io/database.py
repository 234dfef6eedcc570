"""Read a SQLite database that its agent may be writing to."""

import io
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path, PurePath
from typing import IO
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from cachelab.model.log import Log, UnreadableError
from cachelab.read.io.decode import Record, salvage
from cachelab.read.io.stamp import stamp
from cachelab.read.wire.reconcile import Counted, unread

DAMAGE = (sqlite3.Error, UnicodeDecodeError, MemoryError)  # A damaged page can cause each.
_CACHE_COLUMN = re.compile(r"(?![0-9])\w*cach\w*", re.IGNORECASE | re.ASCII)

Reader = Callable[[sqlite3.Connection, set[str]], list[Log]]


def read(file: str, stream: IO[bytes], reader: Reader) -> list[Log]:
    """Return the sessions that `reader` finds, given a connection and the names of its tables."""
    try:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            return _read_in_place(Path(file).resolve(), reader)
        with closing(sqlite3.connect(":memory:")) as connection:  # Remote or compressed.
            data = stream.read()
            connection.deserialize(data[:18] + b"\1\1" + data[20:])  # Memory has no write-ahead mode.
            return _read_tables(connection, reader)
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
    A usage also learns of the cache counts in other columns.
    """
    present, known = columns(connection, table), set(shape.__struct_encode_fields__)
    others = set(filter(_CACHE_COLUMN.fullmatch, present - known)) if issubclass(shape, Counted) else set()
    names = sorted(present & known | others)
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
        if others and isinstance(record, Counted):
            record.unread = unread(row, known)
        yield rowid, record, bad


def uri(path: PurePath) -> str:
    """Return a path as a URI for SQLite, which takes the server of a UNC path only as part of the path.

    >>> from pathlib import PureWindowsPath
    >>> uri(PureWindowsPath("//server/share/my logs/a.db")), uri(PureWindowsPath("C:/a.db"))
    ('file:////server/share/my%20logs/a.db', 'file:///C:/a.db')
    """
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _read_in_place(path: Path, reader: Reader) -> list[Log]:
    journal = f"{path}-wal"
    depends, before = {journal: stamp(journal)}, stamp(path)
    # With no journal, the agent is not running, and a plain read-only connection would create one in its folder.
    mode = "mode=ro" if depends[journal] else "immutable=1"
    with closing(sqlite3.connect(f"{uri(path)}?{mode}", uri=True)) as connection:
        logs = _read_tables(connection, reader)
    if not depends[journal] and stamp(path) != before:
        raise OSError(0, "it changed while it was read; load it again")
    return [replace(log, depends=log.depends | depends) for log in logs]


def _read_tables(connection: sqlite3.Connection, reader: Reader) -> list[Log]:
    connection.text_factory = lambda text: text.decode(errors="replace")
    connection.row_factory = sqlite3.Row
    connection.execute("BEGIN")  # One snapshot for all queries.
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return reader(connection, tables)
