"""Goose's database, which has a ledger of requests."""

import sqlite3
from collections import defaultdict, deque
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from cachelab.model.log import MAX_MILLIS, Count, Dollars, Log
from cachelab.read.agents.goose.messages import Messages, of_sessions
from cachelab.read.chain import Chain, only_totals
from cachelab.read.io import database
from cachelab.read.io.database import columns
from cachelab.read.io.decode import unreadable_values
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens

_LAST_SECOND = MAX_MILLIS // 1000


class Session(Struct):
    id: str | None = None
    working_dir: str | None = None
    provider_name: str | None = None
    parent_session_id: str | None = None
    accumulated_input_tokens: Count | None = None
    accumulated_cache_read_tokens: Count | None = None
    accumulated_cache_write_tokens: Count | None = None
    accumulated_output_tokens: Count | None = None

    def totals(self) -> Tokens:
        read, write = self.accumulated_cache_read_tokens, self.accumulated_cache_write_tokens
        tokens = Tokens.of_prompt(self.accumulated_input_tokens, read or 0, write or 0, self.accumulated_output_tokens)
        return tokens._replace(cache_read=read, cache_write=write)


class Row(Counted):
    session_id: str | None = None
    created_timestamp: Annotated[int, Meta(ge=0, le=_LAST_SECOND)] | None = None
    model: str | None = None
    input_tokens: Count | None = None
    cache_read_tokens: Count | UnsetType | None = UNSET  # Null where the provider reports no caching.
    cache_write_tokens: Count | None = 0
    output_tokens: Count | None = None
    total_tokens: Count | None = None
    cost: Dollars | None = None
    cost_source: str | None = None
    is_compaction: int | None = 0

    def tokens(self) -> Tokens:
        """Gemini's thoughts can be in the total alone."""
        prompt, output = self.input_tokens, self.output_tokens
        if "gemini" in (self.model or "") and prompt is not None and output is not None:
            output = max(output, (self.total_tokens or 0) - prompt)
        read = 0 if self.cache_read_tokens is UNSET else self.cache_read_tokens
        return Tokens.of_prompt(prompt, read, self.cache_write_tokens, output)


Inputs = deque[tuple[int, int, bool]]  # A message's rowid, its second, and whether it is a tool's result.


def read(connection: sqlite3.Connection, tables: set[str]) -> list[Log]:
    """Return each session that has requests or totals."""
    sessions = {each.id: (line, each) for line, each, _ in database.rows(connection, "sessions", Session)}
    inputs, chains = _inputs(connection), dict[str | None, Chain]()
    ledger = list(database.rows(connection, "usage_ledger", Row))
    compacted = {row.session_id: row.created_timestamp or 0 for _, row, _ in ledger if row.is_compaction}
    messages = of_sessions(connection, compacted)
    for line, row, bad in ledger:
        _, session = sessions.get(row.session_id, (None, Session(row.session_id)))
        if row.session_id not in chains:
            chains[row.session_id] = Chain(_log(session))
        chain = chains[row.session_id]
        if bad:
            chain.log.problems.append(unreadable_values(line, bad))
        _add(chain, line, row, session, inputs[row.session_id], messages[row.session_id])
    logs = [chain.log for chain in chains.values()]
    for name, (line, session) in sessions.items():
        if name not in chains and session.accumulated_input_tokens:
            logs.append(log := _log(session))
            log.problems.append(only_totals(line, session.totals()))
    return logs


def _log(session: Session) -> Log:
    parent = session.parent_session_id or None
    return Log("goose", session.id or "unnamed", session.working_dir, parent, subagent=parent is not None)


def _inputs(connection: sqlite3.Connection) -> defaultdict[str | None, Inputs]:
    """Return when each session's model got input."""
    inputs: defaultdict[str | None, Inputs] = defaultdict(deque)
    if {"session_id", "role", "content_json", "created_timestamp"} <= columns(connection, "messages"):
        query = """SELECT session_id, rowid, created_timestamp, instr(content_json, '"toolResponse"') FROM messages
            WHERE role = 'user' AND typeof(created_timestamp) = 'integer' AND created_timestamp BETWEEN 0 AND ?
            ORDER BY created_timestamp, rowid"""
        for session, rowid, second, is_result in connection.execute(query, [_LAST_SECOND]):
            inputs[session].append((rowid, second, bool(is_result)))
    return inputs


def _add(chain: Chain, line: int, row: Row, session: Session, inputs: Inputs, messages: Messages) -> None:
    tokens = row.tokens()
    if row.cost_source == "carried_forward":
        chain.log.problems.append(only_totals(line, tokens))
        return
    while inputs and inputs[0][1] < (row.created_timestamp or 0):
        rowid, second, is_result = inputs.popleft()
        chain.add(rowid, "tool_result" if is_result else "user", second * 1000, f"M{rowid}")
    counts = None if row.is_compaction else (row.input_tokens, row.output_tokens)
    output = messages.add_before(chain.transcript, counts, row.created_timestamp or 0)
    time = None if row.created_timestamp is None else row.created_timestamp * 1000
    entry = chain.add_request(
        line, time, tokens, stated=Stated(row.total_tokens, row.unread, row.cache_read_tokens == 0)
    )
    for message in output:
        message.add_to(chain.transcript)
    entry.provider, entry.model, entry.total_cost = session.provider_name, row.model, row.cost or None
    chain.log.started = chain.log.entries[0].time
    if row.is_compaction:
        entry.type = entry.kind = "compaction"
