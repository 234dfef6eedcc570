"""OpenCode's files: its SQLite database, which it may be writing to, and its exports."""

import json
import re
import sqlite3
from collections import defaultdict
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct, field

from cachelab.model.log import Log, Millis, UnreadableError
from cachelab.read.agents.opencode.messages import fill, lose
from cachelab.read.agents.opencode.records import Content, Message, Part, Row, Timed
from cachelab.read.io import document, lenient
from cachelab.read.io.database import DAMAGE, explain
from cachelab.read.io.decode import REFUSALS, Record, objects, salvage, unreadable_values

_INFO = re.compile(r'"info"\s*:\s*')
_decode_content = lenient.decoder(Content | None)


class Location(Struct):
    directory: str | None = None


class Session(Timed):
    """A row of the session table, or an export's `info`."""

    id: str | None = None
    version: str | None = None
    directory: str | None = None
    location: Location | None = None
    time_created: Millis | None = None
    parent_id: str | None = None
    exported_parent_id: str | None = field(default=None, name="parentID")
    fork_session_id: str | None = None
    simulated: bool | None = None


class Exported(Message, gc=False):
    """A message of version 2, or one of version 1 with its parts."""

    info: Message | None = None
    parts: list[Part] | None = None


def read_database(database: sqlite3.Connection, tables: set[str], agent: str = "opencode") -> list[Log]:
    """Return the sessions in a database of version 1 or 2."""
    sessions: dict[Any, dict[str, Any]] = {}
    for table in sorted(tables & {"session", "session_v2"}):
        sessions |= {row.get("id"): row for row in map(dict, database.execute(f"SELECT * FROM {table}"))}
    sources = sorted(tables & {"message", "session_message"})
    used = database.execute(" UNION ".join(f"SELECT DISTINCT session_id FROM {table}" for table in sources))
    return [_read_session(database, tables, agent, name, sessions.get(name, {})) for (name,) in used.fetchall()]


def _read_session(
    database: sqlite3.Connection, tables: set[str], agent: str, name: Any, columns: dict[str, Any]
) -> Log:
    log = Log(agent, str(name))
    version = _describe(log, _decode(log, None, json.dumps(columns, default=list).encode(), Session) or Session())
    rows: list[Row] = []
    try:
        if "message" in tables:
            parts = defaultdict(list)
            query = """SELECT part.rowid, message_id, CAST(part.data AS BLOB) FROM message
                JOIN part ON message_id = message.id WHERE message.session_id = ? ORDER BY message_id, part.id"""
            for line, message_id, data in database.execute(query, [name]):
                if part := _decode(log, line, data, Part):
                    parts[message_id].append(part)
            query = "SELECT rowid, id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY id"
            for line, message_id, data in database.execute(query, [name]):
                if message := _decode(log, line, data, Message):
                    message.id = str(message_id)
                    rows.append(Row(line, message, parts[message_id], version))
        if "session_message" in tables:
            version = None if rows else version  # That is the version which began the session.
            apart = _contents(database, name) if "session_part" in tables else {}
            query = "SELECT rowid, id, type, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY id"
            for line, message_id, type, data in database.execute(query, [name]):
                if message := _decode(log, line, data, Message):
                    message.id, message.type = str(message_id), str(type)
                    message.content = apart.get(message_id, message.content)
                    rows.append(Row(line, message, [], version))
    except DAMAGE as error:
        lose(log, None, "unreadable_file", explain(error), "Skipped the rest of the session")
    return fill(log, rows)


def _contents(database: sqlite3.Connection, session: Any) -> dict[Any, list[Content]]:
    """Return, by the message's id, the content that version 2 keeps in rows of its own."""
    contents: dict[Any, list[Content]] = {}
    query = "SELECT message_id, CAST(data AS BLOB) FROM session_part WHERE session_id = ? ORDER BY ordinal"
    for message_id, data in database.execute(query, [session]):
        if content := _decode_content(data):
            contents.setdefault(message_id, []).append(content)
    return contents


def read_export(file: str, stream: IO[bytes]) -> list[Log]:
    """Read message by message, so that damage costs one message and each has a line number."""
    text = stream.read().decode(errors="replace")
    log = Log("opencode", Path(file).name.split(".")[0] or "unnamed")
    messages = document.MESSAGES.search(text)
    if messages is None:
        raise UnreadableError("unreadable_file", "An OpenCode export with no list of messages")
    items, end = document.items(text, messages.end())
    found = [(line, item) for line, data in items if (item := _decode(log, line, data, Exported))]
    if text[end:].strip() in ("", "]"):
        last = document.line_of(text, end)
        lose(log, last, "unreadable_line", "The export is cut short or damaged", "Skipped the rest")
    info = _INFO.search(text, 0, messages.start()) or _INFO.search(text, end)
    data = text[info.end() : document.end_of(text, info.end()) or 0].encode() if info else b""
    version = _describe(log, _decode(log, 1, data, Session) or Session())
    return [fill(log, [Row(line, item.info or item, item.parts or [], version) for line, item in found])]


def _describe(log: Log, session: Session) -> str | None:
    """Give `log` the session's id, folder, start and parent, and return its version."""
    log.session_id, log.simulated = session.id or log.session_id, bool(session.simulated)
    log.project = session.location.directory if session.location else session.directory
    log.started = session.time.created if session.time else session.time_created
    spawner = session.parent_id or session.exported_parent_id
    log.subagent, log.parent_session = spawner is not None, spawner or session.fork_session_id
    return session.version


def _decode(log: Log, line: int | None, data: bytes | None, shape: type[Record]) -> Record | None:
    try:
        return msgspec.json.decode(data or b"", type=shape)
    except REFUSALS:
        bad: list[str] = []
    try:
        record = salvage(next(objects(data or b"")), shape, bad)
    except (ValueError, StopIteration):
        lose(log, line, "unreadable_line", "A record is not a valid JSON object", "Skipped the record")
        return None
    if bad:
        log.problems.append(unreadable_values(line, bad))
    return record
