"""Read a SQLite database that its agent may be writing to."""

import io
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

from msgspec.structs import replace

from cachelab.model.log import Log, UnreadableError
from cachelab.read.stamp import stamp

MAGIC = b"SQLite format 3\0"
DAMAGE = (sqlite3.Error, UnicodeDecodeError, MemoryError)  # A damaged page can cause each.


class Database(NamedTuple):
    """One agent's database. Both functions get the names of its tables."""

    recognises: Callable[[set[str]], bool]
    read: Callable[[sqlite3.Connection, set[str]], list[Log]]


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


def _read_in_place(path: Path, formats: Sequence[Database]) -> list[Log]:
    journal = f"{path}-wal"
    depends, before = {journal: stamp(journal)}, stamp(path)
    # With no journal, the agent is not running, and a plain read-only connection would create one in its folder.
    mode = "mode=ro" if depends[journal] else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as connection:
        logs = _read_tables(connection, formats)
    if not depends[journal] and stamp(path) != before:
        raise OSError(0, "it changed while it was read; load it again")
    return [replace(log, depends=depends) for log in logs]


def _read_tables(connection: sqlite3.Connection, formats: Sequence[Database]) -> list[Log]:
    connection.text_factory = lambda text: text.decode(errors="replace")
    connection.row_factory = sqlite3.Row
    connection.execute("BEGIN")  # One snapshot for all queries.
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for each in formats:
        if each.recognises(tables):
            return each.read(connection, tables)
    raise UnreadableError("unreadable_file", "A SQLite database of no agent that cachelab reads")
