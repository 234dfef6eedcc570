"""Copilot's `session-store.db`. It stands in for a session whose log is gone or lacks its requests."""

import sqlite3
from datetime import datetime

import msgspec
from msgspec import Struct

from cachelab.model.log import Count, Duration, Log, millis
from cachelab.read.agents.copilot.usage import Bill, Item, NanoAiu, Usage, add_request
from cachelab.read.chain import Chain, as_subagent
from cachelab.read.io import database
from cachelab.read.io.decode import REFUSALS, unreadable_values
from cachelab.read.wire.reconcile import Counted


class Row(Counted):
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
    token_details_json: str | None = None
    total_nano_aiu: NanoAiu | None = None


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
        try:
            items = msgspec.json.decode(row.token_details_json or "null", type=list[Item] | None)
        except REFUSALS:
            items, bad = None, [*bad, "token_details_json"]
        if bad:
            chains[key].log.problems.append(unreadable_values(line, bad))
        _add(chains[key], line, time, row, Bill(items, row.total_nano_aiu))
    return [
        as_subagent(chain.log, Log("copilot", session, projects.get(session))) if subagent else chain.log
        for (session, subagent), chain in chains.items()
    ]


def _add(chain: Chain, line: int, time: int | None, row: Row, bill: Bill) -> None:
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
        copilot_usage=bill,
        unread=row.unread,
    )
    entry = add_request(chain, line, time, usage)
    if row.initiator == "compaction":
        entry.type = entry.kind = "compaction"
