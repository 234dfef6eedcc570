"""Copilot's `session-store.db`. It stands in for a session whose log is gone or lacks its requests."""

import sqlite3
from datetime import datetime

from msgspec import Struct

from cachelab.model.log import Count, Duration, Log, millis
from cachelab.read.agents.copilot.reader import Usage, add_request
from cachelab.read.chain import Chain, as_subagent
from cachelab.read.io import database
from cachelab.read.io.decode import unreadable_values


class Row(Struct):
    session_id: str | None = None
    agent_id: str | None = None
    model: str | None = None
    input_tokens: Count | None = None
    cache_read_tokens: Count | None = 0
    cache_write_tokens: Count | None = 0
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    duration_ms: Duration | None = None
    initiator: str | None = None
    reasoning_effort: str | None = None
    created_at: datetime | None = None


class Session(Struct):
    id: str | None = None
    cwd: str | None = None


def read(connection: sqlite3.Connection, tables: set[str]) -> list[Log]:
    """Return each session and subagent that has a request."""
    projects = {session.id: session.cwd for _, session, _ in database.rows(connection, "sessions", Session)}
    chains: dict[tuple[str, str | None], Chain] = {}
    for line, row, bad in database.rows(connection, "assistant_usage_events", Row):
        session, time = row.session_id or "unnamed", millis(row.created_at)
        key = session, row.agent_id or None
        if key not in chains:
            log = Log("copilot", row.agent_id or session, projects.get(session), started=time, stand_in=True)
            chains[key] = Chain(log)
        if bad:
            chains[key].log.problems.append(unreadable_values(line, bad))
        _add(chains[key], line, time, row)
    return [
        as_subagent(chain.log, Log("copilot", session, projects.get(session))) if subagent else chain.log
        for (session, subagent), chain in chains.items()
    ]


def _add(chain: Chain, line: int, time: int | None, row: Row) -> None:
    if row.initiator == "user":
        chain.add(line, "user", None, f"U{line}")
    usage = Usage(
        model=row.model,
        input_tokens=row.input_tokens,
        cache_read_tokens=row.cache_read_tokens,
        cache_write_tokens=row.cache_write_tokens,
        output_tokens=row.output_tokens,
        reasoning_tokens=row.reasoning_tokens,
        duration=row.duration_ms,
        reasoning_effort=row.reasoning_effort,
    )
    entry = add_request(chain, line, time, usage)
    if row.initiator == "compaction":
        entry.type = entry.kind = "compaction"
