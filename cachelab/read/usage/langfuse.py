"""Langfuse's observations, as its exports, its API and its SDK give them."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from cachelab.model.log import Log, millis
from cachelab.read.usage import langfuse_keys
from cachelab.read.usage.calls import Call, CallReader, sessions

_NO_CALLS = ("SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "GUARDRAIL")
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
    # A downloaded trace holds these. The API's list of traces has only the ids of observations.
    trace: "Observation | None" = None
    observations: "list[Observation | str] | None" = None


class Reader(CallReader[Observation]):
    """Read observations. One without a session takes that of its trace, if the file has the trace or a sibling."""

    agent = "langfuse"
    shape = Observation

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._traces: dict[str, str | None] = {}  # Of each call.
        self._sessions: dict[str | None, str] = {}  # Of each trace.

    def add(self, record: Observation) -> None:
        for part in (record.trace, *(record.observations or ())):
            if isinstance(part, Observation):
                self.add(part)
        trace, session = record.trace_id or record.api_trace, record.session_id or record.api_session
        if session and (trace or record.id):
            self._sessions[trace or record.id] = session
        kind, details = (record.type or "").upper(), record.usage_details or record.api_usage or {}
        if kind not in ("GENERATION", "EMBEDDING"):
            if kind not in _NO_CALLS and details not in ({}, "{}"):
                self.lose_unknown()
            return
        usage = self._counts(self.parsed(details) if isinstance(details, str) else details)
        if usage is not None and not any(usage.values()):
            if record.level != "ERROR":
                self.report("no_usage", "A generation has no usage", "Did not count it")
            return
        keys = langfuse_keys.Keys({"output": 0} | usage if usage and kind == "EMBEDDING" else usage or {})
        model = record.provided_model_name or record.api_model or record.model or None
        start, end = millis(record.start_time or record.api_start), millis(record.end_time or record.api_end)
        entry = self.request(record.id, keys.reading(model), start, end)
        entry.model, entry.tier = model, keys.tier
        entry.reasoning, entry.cache_write_1h = keys.reasoning(), keys.one_hour_writes()
        if kind == "EMBEDDING":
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
