"""Kimi Code's `wire.jsonl`, of which each of a session's agents has one."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from cachelab.model.log import Count, Millis, Section, prefix_key
from cachelab.model.vocabulary import Type
from cachelab.read import names
from cachelab.read.agents.kimi import messages
from cachelab.read.chain import ChainReader
from cachelab.read.content import size
from cachelab.read.io import beside
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens
from cachelab.text.cleaning import digest

_UNNAMED_MODEL = "__kimi_env_model__"
_TYPES: dict[str, Type] = {
    "turn.prompt": "user",
    "context.apply_compaction": "compaction",
    "micro_compaction.apply": "history_edit",
    "context.undo": "history_edit",
    "context.clear": "history_edit",
}
_EVENTS = {
    "plan_mode.enter": "plan_mode",
    "plan_mode.exit": "plan_mode_exit",
    "turn.cancel": "interruption",
    "turn.steer": "queued_message",
    "permission.set_mode": "permissions_changed",
}


class Usage(Counted, rename="camel", gc=False):
    input_other: Count | None = None
    input_cache_read: Count | None = None
    input_cache_creation: Count | None = None
    output: Count | None = None


class Place(Struct):
    cwd: str | None = None


class Step(Struct, rename="camel", gc=False):
    type: str | None = None
    part: Any = None
    tool_call_id: Any = None
    name: Any = None
    args: Any = None
    result: Any = None


class Line(Struct, rename="camel", gc=False):
    type: str | None = None
    time: Millis | None = None
    usage: dict[str, Any] | None = None
    event: Step | None = None
    kind: str | None = None
    provider: str | None = None
    model: str | None = None
    thinking_effort: str | None = None
    system_prompt_hash: str | None = None
    tools_hash: str | None = None
    system_prompt: str | None = None
    tools: msgspec.Raw = msgspec.Raw()
    cwd: str | None = None
    environment_disclosure: Place | None = None
    profile_name: Any = None
    origin: Any = None
    message: Any = None


class Reader(ChainReader[Line]):
    """Read the log of one agent. Only its path names the session."""

    agent = "kimi"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._sent: Line | None = None  # The request that awaits its usage.
        self._system_length = self._tools_length = 0
        own, log = Path(file).parent, self.log
        if own.parent.name == "agents":
            session = own.parent.parent
            log.session_id, log.project = session.name, beside.record(log, session / "state.json", Place).cwd
            if own.name != "main":
                log.session_id, log.parent_session, log.subagent = f"{own.name}@{session.name}", session.name, True
        elif log.session_id == "wire":
            log.session_id = own.name or "wire"

    def add(self, record: Line) -> None:
        log, chain = self.log, self.main
        log.started = log.started or record.time
        if record.type == "turn.prompt":
            chain.transcript.release()
            messages.begin(chain.transcript, record.origin)
        if record.type in ("profile.bind", "config.update"):
            log.project = log.project or (record.environment_disclosure or record).cwd
            self._system_length = len(record.system_prompt or "") or self._system_length
            if log.subagent:
                log.subagent_type = names.title(record.profile_name) or log.subagent_type
        elif record.type == "llm.tools_snapshot":
            self._tools_length = len(record.tools or b"")
        elif record.type == "llm.request":
            if self._sent:
                chain.note("api_error")
            self._sent = record
        elif record.type == "usage.record":
            self._add_request(record)
        elif record.type == "forked":
            for entry in log.entries:
                entry.inherited = entry.kind is not None
        elif record.type is None:
            self.lose_unknown()
        elif record.type in _TYPES:
            chain.add(self.line, _TYPES[record.type], record.time)
        elif record.type in _EVENTS:
            chain.note(_EVENTS[record.type])
            self._sent = None if record.type == "turn.cancel" else self._sent
        elif record.event and record.event.type == "tool.result":
            chain.add(self.line, "tool_result", record.time)
        elif record.usage is not None and "." not in record.type:
            self.lose_unknown()
        else:
            self.pass_over()
        if record.type == "context.append_message":
            messages.add_appended(chain.transcript, record.message, self.line)
        elif record.event:
            self._add_step(record.event)

    def _add_step(self, event: Step) -> None:
        """A step's output and results can be logged before its usage."""
        transcript = self.main.transcript
        if event.type == "step.begin":
            transcript.await_usage()
        elif event.type == "content.part":
            messages.add_part(transcript, event.part, self.line)
        elif event.type == "tool.call":
            transcript.call(event.tool_call_id, event.name, size(event.args), self.line)
        elif event.type == "tool.result":
            transcript.result(event.tool_call_id, messages.size_of(event.result, "output", "note"), self.line)

    def _add_request(self, record: Line) -> None:
        usage, sent, self._sent = self.usage(record.usage or {}, Usage, "usage"), self._sent or Line(), None
        tokens = Tokens(usage.input_other, usage.input_cache_read, usage.input_cache_creation, usage.output)
        key = f"{record.time}:{tokens.key()}" if record.time else None
        if self.is_repeat(key):
            return
        entry = self.main.add_request(self.line, record.time, tokens, stated=Stated(unread=usage.unread))
        entry.start, entry.request_key, entry.thinking = sent.time or entry.start, key, sent.thinking_effort
        entry.provider = "moonshotai" if sent.provider == "kimi" else None  # The others name a protocol.
        entry.model = sent.model or (None if record.model == _UNNAMED_MODEL else record.model)
        if sent.kind == "compaction":
            entry.type, entry.kind = "usage", "compaction"
        elif sent.system_prompt_hash and sent.tools_hash:
            system = Section("system", None, digest(sent.system_prompt_hash), self._system_length)
            parts = [system, Section("tools", None, digest(sent.tools_hash), self._tools_length)]
            entry.prefix = prefix_key(parts)
            self.log.prefixes[entry.prefix] = parts
