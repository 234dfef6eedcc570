"""OpenClaw's database, whose events are the lines of a Pi log."""

import io
import sqlite3
from collections.abc import Iterator
from itertools import groupby

import msgspec
from msgspec import Struct

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read.agents.pi import lines, reader
from cachelab.read.io import database
from cachelab.read.io.compressed import inflated
from cachelab.read.io.database import columns
from cachelab.read.io.decode import REFUSALS
from cachelab.read.io.lines import split

_ARCHIVES = ("session_transcript_archives", "session_transcript_cold_archives")


class Line(lines.Line, rename="camel", gc=False):
    target_id: str | None = None
    data: msgspec.Raw = msgspec.Raw()


class Pruning(Struct, rename="camel"):
    pruned_tool_results: list[msgspec.Raw] = []


class Window(Struct):
    session_id: str | None = None
    session_key: str | None = None
    spawned_by: str | None = None
    parent_session_key: str | None = None


class Meta(Struct):
    app_version: str | None = None


class Reader(reader.Reader):
    """Turn OpenClaw's own entries into Pi's that mean the same."""

    agent = "openclaw"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._pruned: list[msgspec.Raw] = []

    def add(self, record: Line) -> None:  # type: ignore[override]
        if record.type == "reset":
            record.type = "compaction"
        elif record.type == "leaf":
            record.parent_id = record.target_id
        elif record.custom_type == "openclaw.cache-ttl" and self._prunes_more(record.data):
            record.type = "context_edit"
        elif record.message and record.message.provider == "openclaw":  # A delivery note, which no model wrote.
            record.type, record.message = "custom", None
        super().add(record)

    def _prunes_more(self, data: msgspec.Raw) -> bool:
        try:
            pruned = msgspec.json.decode(data, type=Pruning).pruned_tool_results
        except REFUSALS:
            return False
        before, self._pruned = self._pruned, pruned
        return bool(pruned) and pruned != before

    def feed_stored(self, rowid: int, data: bytes | None) -> None:
        """Take in a cell of the database, which holds one event or a whole session, and may be compressed."""
        try:
            for line in split(io.BytesIO(inflated(data or b"?"))):
                self.feed_at(rowid, line)
        except UnreadableError as error:
            self.log.problems.append(Problem(rowid, str(error), "Skipped the row", code=error.code))


def read(connection: sqlite3.Connection, tables: set[str]) -> list[Log]:
    """Return the current, deleted and cold sessions."""
    version = next((meta.app_version for _, meta, _ in database.rows(connection, "schema_meta", Meta)), None)
    windows = {
        window.session_id: window
        for table in (_ARCHIVES[0], "session_windows")
        for _, window, _ in database.rows(connection, table, Window)
    }
    by_key = {window.session_key: name for name, window in windows.items() if window.session_key}
    logs = []
    for name, cells in _sessions(connection):
        session = Reader(name)
        for rowid, data in cells:
            session.feed_stored(rowid, data)
        (log,) = session.logs()
        log.flavour = None  # It is an agent of its own here.
        window = windows.get(name, Window())
        if ":subagent:" in (window.session_key or ""):
            log.subagent, log.parent_session = True, by_key.get(window.spawned_by or window.parent_session_key or "")
        for entry in log.entries:
            entry.version = version if entry.kind else None
        logs.append(log)
    return logs


def _sessions(connection: sqlite3.Connection) -> Iterator[tuple[str, list[tuple[int, bytes | None]]]]:
    """Yield each session's id, with the rowid and content of its cells."""
    packed = "event_zstd" if "event_zstd" in columns(connection, "transcript_events") else "NULL"
    events = connection.execute(
        f"""SELECT session_id, rowid, CAST(coalesce(event_json, {packed}) AS BLOB) FROM transcript_events
        ORDER BY session_id, seq"""
    )
    for name, rows in groupby(events, lambda row: row[0]):
        yield str(name), [(rowid, data) for _, rowid, data in rows]
    for table in _ARCHIVES:
        if "archive_blob" in columns(connection, table):
            query = f"SELECT session_id, rowid, CAST(archive_blob AS BLOB) FROM {table} WHERE archive_blob NOT NULL"
            for name, rowid, data in connection.execute(query):
                yield str(name), [(rowid, data)]
