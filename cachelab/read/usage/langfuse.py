"""Langfuse's observations, as its exports, its API and its SDK give them."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from cachelab.model.log import Log, millis
from cachelab.read.usage.calls import Call, CallReader, sessions
from cachelab.read.wire.tokens import Tokens

# Senders choose the keys of a usage. Those in one tuple mean the same.
_READ = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens", "prompt_cache_hit_tokens")
_WRITE = (
    "input_cache_creation",
    "cache_creation_input_tokens",
    "input_cache_write",
    "input_cache_write_tokens",
    "cache_write_tokens",
)
_SPLIT_WRITE = ("input_cache_creation_5m", "input_cache_creation_1h")  # Taken out of the write.
_PART_OF_WRITE = ("cache_creation_ephemeral_5m_input_tokens", "cache_creation_ephemeral_1h_input_tokens")
_LEFT_IN_INPUT = "cache_write.input_tokens"
_OTHER_INPUT = re.compile(r"input_(audio|image|video|text)(_tokens)?")
_COUNT = re.compile(r"[0-9]{1,14}")


class Observation(Struct, gc=False):
    """An observation or a trace, under the names of both the exports and the API."""

    id: str | None = None
    type: str | None = None
    level: str | None = None
    model: str | None = None
    trace_id: str | None = None
    session_id: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    provided_model_name: str | None = None
    usage_details: dict[str, Any] | str | None = None
    api_trace: str | None = field(default=None, name="traceId")
    api_session: str | None = field(default=None, name="sessionId")
    api_start: datetime | None = field(default=None, name="startTime")
    api_end: datetime | None = field(default=None, name="endTime")
    api_model: str | None = field(default=None, name="providedModelName")
    api_usage: dict[str, Any] | str | None = field(default=None, name="usageDetails")


def _first(usage: dict[str, int], *names: str) -> int:
    return next((usage[name] for name in names if usage.get(name)), 0)


def _tokens(usage: dict[str, int]) -> Tokens:
    read, write = _first(usage, *_READ), _first(usage, *_WRITE) + sum(usage.get(name, 0) for name in _SPLIT_WRITE)
    if "prompt_tokens" in usage:  # Langfuse did not unpack it, and dropped the nested counts.
        has_reads = any(name in usage for name in _READ)
        return Tokens.of_prompt(
            usage["prompt_tokens"], read if has_reads else None, write, usage.get("completion_tokens")
        )
    outputs = [count for name, count in usage.items() if name == "output" or name.startswith("output_")]
    output = sum(outputs) if outputs else None
    if "input" not in usage and "input_tokens" not in usage:
        return Tokens(None, read, write, output)
    uncached = _first(usage, "input", "input_tokens") + sum(
        usage[name] for name in filter(_OTHER_INPUT.fullmatch, usage)
    )
    if not write:
        write = usage.get(_LEFT_IN_INPUT, 0)
        uncached -= write
    # The keys are meant not to overlap. A total under their sum shows that the input still holds cached tokens.
    if total := _first(usage, "total", "total_tokens"):
        uncached -= min(read + write, max(0, uncached + read + write + (output or 0) - total))
    return Tokens(uncached if uncached >= 0 else None, read, write, output)


class Reader(CallReader[Observation]):
    """Read observations. One without a session takes that of its trace, if the file has the trace or a sibling."""

    agent = "langfuse"
    shape = Observation

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._traces: dict[str, str | None] = {}  # Of each call.
        self._sessions: dict[str | None, str] = {}  # Of each trace.

    def add(self, record: Observation) -> None:
        trace, session = record.trace_id or record.api_trace, record.session_id or record.api_session
        if session and (trace or record.id):
            self._sessions[trace or record.id] = session
        if record.type not in ("GENERATION", "EMBEDDING"):
            return
        details = record.usage_details or record.api_usage or {}
        usage = self._counts(self.parsed(details) if isinstance(details, str) else details)
        if usage is not None and not any(usage.values()):
            if record.level != "ERROR":
                self.report("no_usage", "A generation has no usage", "Did not count it")
            return
        usage = usage or {}
        start, end = millis(record.start_time or record.api_start), millis(record.end_time or record.api_end)
        entry = self.request(
            record.id, _tokens({"output": 0} | usage if record.type == "EMBEDDING" else usage), start, end
        )
        entry.model = record.provided_model_name or record.api_model or record.model or None
        entry.reasoning = _first(usage, "output_reasoning_tokens", "output_reasoning") or None
        if usage.keys() & {*_SPLIT_WRITE, *_PART_OF_WRITE}:
            entry.cache_write_1h = _first(usage, _SPLIT_WRITE[1], _PART_OF_WRITE[1])
        if record.type == "EMBEDDING":
            entry.type = entry.kind = "usage"
        self.keep(entry, session)
        self._traces[entry.entry_id] = trace

    def _counts(self, details: dict[str, Any]) -> dict[str, int] | None:
        given = {name: str(value).removesuffix(".0") for name, value in details.items() if value is not None}
        counts = {name: int(text) for name, text in given.items() if _COUNT.fullmatch(text)}
        if len(counts) < len(given):
            self.report("unreadable_value", "A count in the usage is no whole number", "Treated as unknown")
            return None
        return counts

    def logs(self) -> list[Log]:
        calls = (
            Call(entry, session or self._sessions.get(self._traces[entry.entry_id]))
            for entry, session in self.calls.values()
        )
        return self.with_problems(sessions(self.log, calls))
