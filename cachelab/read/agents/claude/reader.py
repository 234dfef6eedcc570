"""Claude Code's transcripts: a tree of lines, of which many can make one response."""

import json
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from cachelab.model.log import Entry, Event, Log, Problem, Section, millis
from cachelab.model.vocabulary import Type
from cachelab.read.agents.claude import events
from cachelab.read.agents.claude.contents import Contents
from cachelab.read.agents.claude.lines import Line, Message, Named, Shape, Usage
from cachelab.read.agents.claude.responses import Response
from cachelab.read.agents.claude.steps import Step
from cachelab.read.io import beside
from cachelab.read.io.lines import LineReader
from cachelab.read.io.raw_usage import is_given, raw_usage
from cachelab.read.names import title
from cachelab.read.waits import Waits
from cachelab.text.cleaning import digest

_BOUNDARIES: dict[str | None, Type] = {"compact_boundary": "compaction", "microcompact_boundary": "history_edit"}
_KNOWN = ("user", "assistant", "system", "progress", "attachment", "api-request", "api-request-shape", "cost-state")


class Reader(LineReader[Line]):
    """Read one transcript. Old versions keep subagents in it too, and each is a log of its own."""

    agent = "claude"
    shape = Line
    holds_no_text = True

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._steps: dict[str | None, Step] = {}  # By the uuid of each line.
        self._responses: dict[tuple[str | None, str], Step] = {}  # The latest, by subagent and message id.
        self._latest: dict[str | None, Step] = {}  # By subagent; None is the main conversation.
        self._sent: dict[str | None, tuple[int | None, str]] = {}  # Each request's start and prefix, by its id.
        self._pending: dict[str | None, list[str]] = {}  # Events of the process since its last request, by subagent.
        # Fast mode changes the prefix when first used, and then no more until a compaction or a restart.
        self._fast: set[str | None] = set()
        self._left_fast: Response | None = None
        self._copies: dict[str, Reader] = {}  # By subagent.
        self._waits: defaultdict[str | None, Waits] = defaultdict(Waits)  # By subagent.
        self._contents = Contents()
        self._file = file

    def logs(self) -> list[Log]:
        logs = [step.log for step in self._latest.values()] or [self.log]
        for log in logs:
            log.gaps |= self.lost_lines > 0  # Joined links would hide the loss.
        copies = [_stand_in(reader.log) for reader in self._copies.values() if reader._responses]
        logs[0] = replace(self._with_meta(logs[0]), subagent_types=dict(self._contents.subagent_types))
        return [log for log in self.with_passed_over(logs + copies) if log.entries or log.problems]

    def _with_meta(self, log: Log) -> Log:
        """Take a subagent's type from the file beside its log. That can come late, so it is no part of our state."""
        path = Path(self._file)
        if not log.subagent or log.subagent_type or not path.name.startswith("agent-"):
            return log
        log = replace(log, problems=list(log.problems))
        meta = path.with_name(f"{path.name.partition('.jsonl')[0]}.meta.json")
        log.subagent_type = title(beside.record(log, meta, Named).agent_type)
        return log

    def add(self, record: Line) -> None:
        if record.type != "assistant" and (record.type is None or (record.message and is_given(record.message.usage))):
            self.report("unknown_entry", "An entry has no type, or has usage and is no response", "Did not count it")
            self.lost_lines += 1
        elif not self._responses and record.type not in _KNOWN:
            self.pass_over()
        if record.uuid is None or record.uuid in self._steps:
            if record.type != "assistant":
                return self._add_unlinked(record)
            known = self._steps.get(record.uuid)
            if known and record.message and record.message.model == "<synthetic>":
                return None
            if known and known.response and record.message and record.message.id == known.response.id:
                usage = self._usage(record.message)  # Written again.
                return self._count(known, known.response, record, record.message, usage)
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
            if record.subtype == "compact_boundary":
                self._fast.discard(step.subagent)
        elif record.data and isinstance(record.data.message, Line):
            self._add_copy(record, record.data.agent_id or record.parent_tool_use_id or "unnamed", record.data.message)
        elif names := events.of_other(record):
            self._note(step, names)
            if "api_error" in names:
                self._waits[step.subagent].failed(millis(record.timestamp), at_limit="usage_limit" in names)
        if record.attachment or record.subtype:
            self._contents.add_other(step, record, self.line)
        if record.timestamp and (step.time is None or record.timestamp > step.time):
            step.time = record.timestamp
        self._steps[record.uuid] = self._latest[step.subagent] = step
        return None

    def _add_unlinked(self, record: Line) -> None:
        if self.log.started is None:  # In a fork, only such a line can be newer than the copied ones.
            self.log.started = millis(record.timestamp)
        if record.type == "api-request" and record.id:
            self._sent[record.id] = millis(record.timestamp), digest(record.shape_hash or "")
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
        parent = step.tip.entry_id if step.tip else None
        entry = Entry(self.line, str(record.uuid), parent, type, millis(record.timestamp))
        if step.early and step.tip is None:
            entry.pieces = list(step.early)
        step.log.entries.append(entry)
        step.tip = entry
        return entry

    def _add_user(self, step: Step, record: Line) -> Step:
        blocks = record.message.blocks() if record.message else []
        names = events.of_user(record, blocks)
        results = [block for block in blocks if block.type == "tool_result"]
        waits = self._waits[step.subagent]
        if step.response:
            step.response.answered = True
        if results:
            tool = self._contents.call(results[-1].tool_use_id).tool
            waits.ended(self._append(step, record, "tool_result").time, "tool", tool)
        elif "background_result" in names:
            waits.ended(self._append(step, record, "tool_result").time, "background")
        elif not (record.is_meta or record.is_compact_summary):
            names += step.due
            step = Step(step.log, step.subagent, step.tip, turn=step.turn, early=step.early)
            waits.ended(self._append(step, record, "user").time, events.awaited(names))
        if names:
            self._note(step, names)
        for result in results:
            self._contents.add_result(step, record, result, self.line)
        if len(results) < len(blocks) or not results:
            self._contents.add_message(step, record, blocks, self.line, with_results=bool(results))
        return step

    def _note(self, step: Step, names: list[str]) -> None:
        for name in names:
            if name in events.OF_THE_PROCESS:
                self._pending.setdefault(step.subagent, []).append(name)
            elif step.tip is not None:
                step.log.events.append(Event(step.tip.entry_id, name))
            if (due := events.NEXT_TURN.get(name)) and due not in step.due:
                step.due += (due,)

    def _add_response(self, parent: Step, record: Line, message: Message) -> Step:
        if message.model == "<synthetic>":
            self._note(parent, ["synthetic_reply"])
            parent.turn = replace(parent.turn, running=False)
            if record.is_api_error_message:
                self._note(parent, names := events.of_failure(record))
                self._waits[parent.subagent].failed(millis(record.timestamp), at_limit="usage_limit" in names)
            return parent
        name = message.id or record.request_id or str(record.uuid)
        step = self._responses.get((parent.subagent, name))
        response, usage = step.response if step else None, self._usage(message)
        if not (step and response and response.goes_on_in(record, message, usage, adjacent=step is parent)):
            if response:
                response.repeated = True
                response.set_keys()
            response = Response(name, record.request_id, repeated=response is not None)
            step = self._responses[parent.subagent, name] = self._start_response(parent, record, response)
        response.answered = False
        self._count(step, response, record, message, usage)
        self._waits[step.subagent].ended(response.entries[-1].time, "request")
        blocks = message.blocks()
        self._contents.add_output(step, response, blocks, self.line)
        if names := events.of_response(blocks):
            self._note(step, names)
        return step

    def _start_response(self, parent: Step, record: Line, response: Response) -> Step:
        pending = self._pending.pop(parent.subagent, [])
        if pending and parent.tip is not None:
            parent.log.events += (Event(parent.tip.entry_id, name) for name in dict.fromkeys(pending))
        if "restart" in pending and parent.subagent in self._fast:
            self._fast.discard(parent.subagent)
            self._left_fast = response  # It was the restart that changed the prefix, so this has no mode to blame.
        step = Step(parent.log, parent.subagent, parent.tip, parent.due, parent.turn, parent.early, response=response)
        entry = self._append(step, record, "assistant")
        response.entries.append(entry)
        entry.version, entry.thinking, entry.start = record.version, record.effort, millis(parent.time)
        self._contents.start(step, record, entry)
        if record.request_ref in self._sent:
            entry.start, prefix = self._sent[record.request_ref]
            entry.prefix = prefix if prefix in self.log.prefixes else None
        waits = self._waits[step.subagent]
        waits.sent(entry.start)
        waits.tell(entry)
        source = record.forked_from.session_id if record.forked_from else record.request_session_id
        if source and source != record.session_id and not step.subagent:
            entry.inherited, step.log.parent_session = True, source
        return step

    def _usage(self, message: Message) -> Usage:
        return raw_usage(message.usage, Usage, "message.usage", self.line, self.problems)

    def _count(self, step: Step, response: Response, record: Line, message: Message, usage: Usage) -> None:
        entries, first = response.entries, response.entries[0]
        response.observe(message)
        entries[-1].time = millis(record.timestamp) or first.time
        if response.is_outdone_by(usage):
            for number in range(len(entries), len(usage.calls())):
                entry = self._append(step, record, "usage")
                entry.entry_id = f"{first.entry_id}.{number}"
                entry.start, entry.version, entry.inherited = first.start, first.version, first.inherited
                entry.thinking, entry.prefix = first.thinking, first.prefix
                entry.started_by, entry.activity, entry.git_branch = first.started_by, first.activity, first.git_branch
                entries.append(entry)
            response.count(step.log, self.line, usage, message.model)
            if usage.speed == "fast":
                self._fast.add(step.subagent)
            for entry in entries:
                entry.mode = "fast" if step.subagent in self._fast else entry.speed
                if response is self._left_fast and entry.mode != "fast":
                    entry.mode = None
        response.set_keys()

    def _add_copy(self, progress: Line, subagent: str, record: Line) -> None:
        """Pass a subagent's line, as its parent's `progress` line repeats it, to a reader of that subagent."""
        if subagent not in self._copies:
            self._copies[subagent] = Reader("")
        reader = self._copies[subagent]
        record.uuid, record.timestamp = record.uuid or progress.uuid, record.timestamp or progress.timestamp
        record.parent_uuid = next(reversed(reader._steps), None)
        record.session_id = progress.session_id or self.log.session_id
        record.is_sidechain, record.agent_id = True, subagent
        record.cwd, record.version, record.simulated = progress.cwd, progress.version, progress.simulated
        record.git_branch = progress.git_branch
        self._contents.spawned(record, subagent, self._contents.call(progress.parent_tool_use_id).subagent_type)
        reader.line = self.line
        reader.add(record)


def _stand_in(log: Log) -> Log:
    """Mark a subagent's copied lines as such. They leave out its last response, which calls no tool."""
    problem = Problem(
        log.entries[0].line,
        "A subagent's own log is not loaded",
        "Counted it from its parent's progress lines, which can lack its last request and most of its output",
        code="subagent_without_log",
    )
    return replace(log, stand_in=True, gaps=True, problems=[problem, *log.problems])


def _sections(shape: Shape) -> list[Section]:
    """Digest the system prompt and each tool. Deferred tools are not part of the prefix."""
    system = json.dumps(shape.system)
    tools = [tool for tool in shape.tools or () if isinstance(tool.get("name"), str) and not tool.get("defer_loading")]
    texts = {tool["name"]: json.dumps(tool) for tool in tools}
    return [
        Section("system", None, digest(system), len(system)),
        *(Section("tools", name, digest(text), len(text)) for name, text in texts.items()),
    ]
