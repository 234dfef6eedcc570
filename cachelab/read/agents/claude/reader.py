"""Claude Code's transcripts: a tree of lines, of which many can make one response."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

from msgspec import UNSET

from cachelab.model.log import Entry, Event, Log, Section, millis
from cachelab.model.vocabulary import Kind, ReportedCause, Type
from cachelab.read.agents.claude import events
from cachelab.read.agents.claude.lines import Call, Line, Message, Shape, Usage
from cachelab.read.lines import LineReader
from cachelab.text.labels import digest

# A file can hold nothing but these.
_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "permission-mode", "ai-title", "custom-title")
_CODE = re.compile(r"[a-z_]{1,40}")
_CAUSES: dict[str | None, ReportedCause] = {cause: cause for cause in get_args(ReportedCause)}
_BOUNDARIES: dict[str | None, Type] = {"compact_boundary": "compaction", "microcompact_boundary": "history_edit"}
_ITERATIONS: dict[str | None, tuple[Type, Kind]] = {
    None: ("assistant", "assistant"),
    "message": ("assistant", "assistant"),
    "fallback_message": ("assistant", "assistant"),
    "compaction": ("compaction", "compaction"),
}


@dataclass(slots=True)
class Step:
    """A user message or a response, with the lines that hang from it.

    Its entries form one chain, so parallel tool calls fork nothing and only a rewind makes a branch.
    """

    log: Log
    subagent: str | None
    tip: str | None = None  # Its last entry.
    due: tuple[str, ...] = ()  # The events that the next user message on this branch will be.
    time: datetime | None = None  # Of its latest line.
    calls: tuple[Entry, ...] = ()
    usage: Usage | None = None


class Reader(LineReader[Line]):
    """Read one transcript. Old versions keep subagents in it too, and each is a log of its own."""

    agent = "claude"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._steps: dict[str | None, Step] = {}  # By the uuid of each line.
        self._responses: dict[str, Step] = {}  # By message id.
        self._latest: dict[str | None, Step] = {}  # By subagent; None is the main conversation.
        self._sent: dict[str | None, Line] = {}
        self._pending: dict[str | None, list[str]] = {}  # Events of the process since its last request, by subagent.

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        linked = "parentUuid" in record and "uuid" in record
        return linked or "leafUuid" in record or record.get("type") in _BOOKKEEPING

    def logs(self) -> list[Log]:
        logs = [step.log for step in self._latest.values()] or [self.log]
        for log in logs:
            log.gaps |= self.lost_lines > 0  # Joined links would hide the loss.
        return [log for log in logs if log.entries or log.problems]

    def add(self, record: Line) -> None:
        if record.type != "assistant" and (record.type is None or (record.message and record.message.usage)):
            self.report("unknown_entry", "An entry has no type, or has usage and is no response", "Did not count it")
            self.lost_lines += 1
        if record.uuid is None or record.uuid in self._steps:
            if record.type != "assistant":
                return self._add_unlinked(record)
            if record.message and record.message.id in self._responses:  # Written again.
                return self._count(self._responses[record.message.id], record, record.message)
            self.report("missing_id", "A response has no id of its own", "Kept it under its line number")
            record.uuid = f"L{self.line}.{len(self._steps)}"
        step = self._parent(record)
        if record.session_id != step.log.session_id and record.session_id and not step.subagent:
            # A resumed session can begin with the lines of the one before it, under their old id.
            step.log.parent_session, step.log.session_id = step.log.session_id, record.session_id
        if record.type == "assistant":
            step = self._add_response(step, record, record.message or Message())
        elif record.type == "user":
            step = self._add_user(step, record)
        elif record.subtype in _BOUNDARIES:
            self._append(step, record, _BOUNDARIES[record.subtype])
        elif names := events.of_other(record):
            self._note(step, names)
        if record.timestamp and (step.time is None or record.timestamp > step.time):
            step.time = record.timestamp
        self._steps[record.uuid] = self._latest[step.subagent] = step
        return None

    def _add_unlinked(self, record: Line) -> None:
        if self.log.started is None:  # In a fork, only such a line can be newer than the copied ones.
            self.log.started = millis(record.timestamp)
        if record.type == "api-request" and record.id:
            self._sent[record.id] = record
        elif record.type == "api-request-shape" and record.shape and record.shape_hash:
            self.log.prefixes[digest(record.shape_hash)] = _sections(record.shape)
        elif record.type == "cost-state" and record.total_cost is not None:
            self.log.agent_cost = record.total_cost  # It is cumulative, over resumes too.

    def _parent(self, record: Line) -> Step:
        link = record.parent_uuid or record.logical_parent_uuid
        step = self._steps.get(link)
        if step and record.is_sidechain in (None, step.log.subagent):
            return step
        subagent = (record.agent_id or record.uuid) if record.is_sidechain else None
        if subagent and not record.agent_id and not step and (link or record.type != "user"):
            subagent = next(filter(None, reversed(self._latest)), subagent)
        latest = self._latest.get(subagent)
        if latest is None:
            return Step(self._begin(record, subagent), subagent)
        if link is None and record.type == "user" and not record.is_compact_summary:  # Rewound to the start.
            return Step(latest.log, subagent)
        if latest.tip is not None:
            self.report(
                "joined_link", "An entry's parent is not among the lines before it", "Joined it to the previous line"
            )
        return latest

    def _begin(self, record: Line, subagent: str | None) -> Log:
        log = Log(self.agent, self.log.session_id, prefixes=self.log.prefixes) if self._latest else self.log
        log.session_id, log.project = record.session_id or log.session_id, record.cwd
        log.started, log.simulated = log.started or millis(record.timestamp), bool(record.simulated)
        if subagent:  # Agent ids can be short enough to collide.
            log.subagent, log.parent_session, log.session_id = True, log.session_id, f"{subagent}@{log.session_id}"
        return log

    def _append(self, step: Step, record: Line, type: Type) -> Entry:
        entry = Entry(self.line, str(record.uuid), step.tip, type, millis(record.timestamp))
        step.log.entries.append(entry)
        step.tip = entry.entry_id
        return entry

    def _add_user(self, step: Step, record: Line) -> Step:
        content, names = record.message and record.message.content, events.of_user(record)
        is_result = isinstance(content, list) and any(block.type == "tool_result" for block in content)
        if is_result or "background_result" in names:
            self._append(step, record, "tool_result")
        elif not (record.is_meta or record.is_compact_summary):
            names += step.due
            step = Step(step.log, step.subagent, step.tip)
            self._append(step, record, "user")
        if names:
            self._note(step, names)
        return step

    def _note(self, step: Step, names: list[str]) -> None:
        for name in names:
            if name in events.OF_THE_PROCESS:
                self._pending.setdefault(step.subagent, []).append(name)
            elif step.tip is not None:
                step.log.events.append(Event(step.tip, name))
            if (due := events.NEXT_TURN.get(name)) and due not in step.due:
                step.due += (due,)

    def _add_response(self, parent: Step, record: Line, message: Message) -> Step:
        if message.model == "<synthetic>":
            self._note(parent, ["synthetic_reply"])
            return parent
        key = message.id or record.request_id or str(record.uuid)
        step = self._responses.get(key)
        if step is None:
            if (pending := self._pending.pop(parent.subagent, None)) and parent.tip is not None:
                parent.log.events += (Event(parent.tip, name) for name in dict.fromkeys(pending))
            step = self._responses[key] = Step(parent.log, parent.subagent, parent.tip, parent.due)
            entry = self._append(step, record, "assistant")
            step.calls = (entry,)
            entry.request_key, entry.version, entry.thinking = key, record.version, record.effort
            entry.start = millis(parent.time)
            if sent := self._sent.get(record.request_ref):
                entry.start = millis(sent.timestamp)
                if (prefix := digest(sent.shape_hash or "")) in self.log.prefixes:
                    entry.prefix = prefix
            source = record.forked_from.session_id if record.forked_from else record.request_session_id
            if source and source != record.session_id and not step.subagent:
                entry.inherited, step.log.parent_session = True, source
        self._count(step, record, message)
        if isinstance(message.content, list) and (names := events.of_response(message.content)):
            self._note(step, names)
        return step

    def _count(self, step: Step, record: Line, message: Message) -> None:
        """Take a response's usage from its fullest line, since the early ones hold running counts."""
        first, usage = step.calls[0], message.usage or Usage()
        if message.diagnostics and (reason := message.diagnostics.cache_miss_reason):
            first.reported_cause = _CAUSES.get(reason.type)
            if first.reported_cause is None and _CODE.fullmatch(reason.type or ""):
                first.reported_reason = reason.type
        if message.stop_reason is not UNSET and first.early_output is not False:
            first.early_output = message.stop_reason is None
        step.calls[-1].time = millis(record.timestamp) or first.time
        if usage == step.usage:
            return
        calls = usage.iterations if usage.iterations and len(usage.iterations) > 1 else (usage,)
        if step.usage and (len(calls), usage.output_tokens or 0) < (len(step.calls), step.usage.output_tokens or 0):
            return
        step.usage = usage
        for number in range(len(step.calls), len(calls)):
            entry = self._append(step, record, "usage")
            entry.entry_id = step.tip = f"{first.entry_id}.{number}"
            entry.request_key = f"{first.request_key}.{number}"
            entry.start, entry.version, entry.inherited = first.start, first.version, first.inherited
            entry.thinking, entry.prefix = first.thinking, first.prefix
            step.calls += (entry,)
        for entry, call in zip(step.calls, calls, strict=True):
            entry.type, entry.kind = _ITERATIONS.get(call.type, ("usage", "usage"))
            entry.model = model = call.model or message.model or entry.model
            entry.provider = "anthropic" if model and "claude" in model else None
            entry.speed = entry.mode = usage.speed or entry.speed
            entry.tier, entry.region = usage.service_tier or entry.tier, usage.inference_geo or entry.region
            self._fill(entry, call)
        if usage.server_tool_use:
            first.web_searches = usage.server_tool_use.web_search_requests
        if usage.output_tokens_details and len(calls) == 1:
            first.reasoning = usage.output_tokens_details.thinking_tokens

    def _fill(self, entry: Entry, call: Call) -> None:
        counts = call.input_tokens, call.cache_read_input_tokens, call.cache_creation_input_tokens
        if None in counts or call.output_tokens is None:
            self.report("unreadable_usage", "Usage lacks a valid input, cache or output count", "Treated as unknown")
        if None in counts:
            return
        entry.input, entry.cache_read, entry.cache_write = counts
        entry.output = call.output_tokens
        split = call.cache_creation
        if split and (split.ephemeral_5m_input_tokens or split.ephemeral_1h_input_tokens or not entry.cache_write):
            entry.cache_write_1h = split.ephemeral_1h_input_tokens


def _sections(shape: Shape) -> list[Section]:
    """Digest the system prompt and each tool. Deferred tools are not part of the prefix."""
    system = json.dumps(shape.system)
    tools = [tool for tool in shape.tools or () if isinstance(tool.get("name"), str) and not tool.get("defer_loading")]
    texts = {tool["name"]: json.dumps(tool) for tool in tools}
    return [
        Section("system", None, digest(system), len(system)),
        *(Section("tools", name, digest(text), len(text)) for name, text in texts.items()),
    ]
