"""Pi's session files, versions 1 to 3, and those of the agents built on it."""

import json
import re
from typing import Any

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from cachelab.model.log import Entry, Event, Log, Section, millis
from cachelab.model.vocabulary import Kind, Starter, Status, Type
from cachelab.read import names
from cachelab.read.agents.pi import content, flavours
from cachelab.read.agents.pi import usage as counts
from cachelab.read.agents.pi.lines import Line, Message, PlainUsage, Usage
from cachelab.read.io.decode import REFUSALS
from cachelab.read.io.lines import LineReader
from cachelab.read.io.raw_usage import raw_usage
from cachelab.read.waits import Waits
from cachelab.text.cleaning import digest

UNREADABLE_ID = "(unreadable)"
_TYPES: dict[str | None, Type] = {
    "compaction": "compaction",
    "branch_summary": "branch_summary",
    "usage": "usage",
    "context_edit": "history_edit",
}
_ROLES: dict[str | None, Type] = {"user": "user", "toolResult": "tool_result"}
# Pi's other types of entry and roles, which need no handling.
_BOOKKEEPING = ("model_change", "label", "session_info", "custom", "context_edit")
_QUIET_ROLES = ("user", "system", "bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
_STATUSES: dict[str | None, Status] = {"error": "error", "aborted": "cancelled"}
_EVENTS: dict[str | None, str] = {"aborted": "interruption", "error": "api_error"}
_AT_LIMIT = re.compile(r"^429\b|usage[ _]limit|rate[ _]limit", re.IGNORECASE)
_decode_usage = msgspec.json.Decoder(PlainUsage).decode


class State(Struct, frozen=True):
    """The settings in force after an entry."""

    thinking: str | None = None
    prefix: str | None = None
    started_by: Starter | None = None
    activity: str | None = None
    skill: bool = False  # The last user message loaded one.
    idle: bool = True  # The model has ended its turn, so that the next message begins one.
    # When the thinking level was set, and the state until then.
    since: int = 0
    before: "State | None" = None

    def thinking_at(self, start: int | None) -> str | None:
        """Return the level at a request's start: one set during a response is written before that response."""
        state = self
        while start is not None and state.since > start and state.before is not None:
            state = state.before
        return state.thinking


class Reader(LineReader[Line]):
    """Read one Pi session file."""

    agent = "pi"
    shape = Line
    holds_no_text = True

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.log.flavour = flavours.of_file(file)
        self._has_header = False
        self._is_tree: bool | None = None
        self._state = State()
        self._states: dict[str | None, State] = {}
        self._last_id: str | None = None
        self._last_response: Entry | None = None
        self._waits = Waits()

    def logs(self) -> list[Log]:
        self.log.gaps |= self.lost_lines > 0 and self._is_tree is False
        return self.with_passed_over([self.log])

    def add(self, record: Line) -> None:
        entry_id, parent, message = record.id, record.parent_id, record.message
        # Nearly every line is a message that follows the line before it, and speed matters for those alone.
        if not (self._is_tree and entry_id and parent and parent == self._last_id and message):
            if record.type == "session":
                return self._add_header(record)
            self.log.flavour = flavours.of_line(record) or self.log.flavour
            if record.type == "title" and entry_id is None:
                return None
            entry_id, parent = self._link(record)
        entry = Entry(self.line, entry_id, parent, "other", millis(record.timestamp))
        if message is None or record.type != "message":
            self._add_other(entry, record)
        elif message.role == "assistant":
            self._add_response(entry, message)
        else:
            self._add_message(entry, message)
        self._states[entry_id] = self._state
        self._last_id = entry_id
        return self.log.entries.append(entry)

    def _add_header(self, header: Line) -> None:
        if self._has_header:
            return self.report("extra_header", "A session header in the middle of the file", "Skipped the line")
        log = self.log
        self._has_header = True
        log.session_id = header.id or log.session_id
        log.project, log.started, log.simulated = header.cwd, millis(header.timestamp), bool(header.simulated)
        if parent := header.parent_session or header.branched_from:
            log.parent_session = re.split(r"[/\\_]", parent)[-1].removesuffix(".jsonl")  # From <time>_<id>.jsonl.
        if header.version is not None:
            self._is_tree = header.version > 1
        self._state = State(header.thinking_level)
        self.pass_over()
        return None

    def _link(self, record: Line) -> tuple[str, str | None]:
        """Return an entry's id and its parent's, and take up the state in force at that parent."""
        if not self._has_header:
            self.report(
                "missing_header", "No session header before the first entry", "Named the session after its file"
            )
            self._has_header = True
        if self._last_id is None:
            self._states[""] = self._state  # What every root starts from.
            if self._is_tree is None:
                self._is_tree = record.id is not None and record.parent_id is not UNSET
        entry_id, parent = record.id, record.parent_id
        if not self._is_tree:
            entry_id, parent = f"L{self.line}", self._last_id
            if entry_id in self._states:  # Two objects share the line.
                entry_id += f".{len(self.log.entries)}"
        elif not entry_id:
            self.report("missing_id", "An entry has no id", "Kept it under its line number, outside the tree")
            entry_id, parent = f"L{self.line}", UNREADABLE_ID
        elif parent is not None and not isinstance(parent, str):
            parent = UNREADABLE_ID
        if parent != self._last_id:
            self._state = self._states.get(parent, self._state if parent else self._states[""])
        return entry_id, parent

    def _add_message(self, entry: Entry, message: Message) -> None:
        entry.type = _ROLES.get(message.role, "other")
        if message.role == "user":
            self._add_prompt(entry, message)
            self._waits.ended(entry.time, "user")
        elif message.role == "toolResult":
            self._waits.ended(entry.time, "tool", message.tool_name)
            content.add_result(entry, message)
        elif message.role in ("custom", "hookMessage"):
            self._add_custom(entry, message)
        else:
            content.add_other(entry, message)
        if message.role == "bashExecution":
            self._note(entry, "shell_command")
        elif message.role == "system":
            if self._last_response and self._state.prefix:
                content.add_change(entry, message)
            self._patch_prefix(message, self._state.prefix)
        elif message.role == "toolResult" and message.usage:
            self._add_usage(entry, "tool", message.usage)
        elif message.role is None or message.usage:
            self._lose("A message has no role that we know")
        elif self._last_response is None and message.role not in _QUIET_ROLES:
            self.passed_over = self.passed_over or self.line

    def _add_prompt(self, entry: Entry, message: Message) -> None:
        blocks = content.blocks(message.content)
        if any(block.type == "image" for block in blocks):
            self._note(entry, "image")
        if self._state.skill:
            self._note(entry, "turn_after_skill")
        if skill := any(content.skill_in(block) is not None for block in blocks):
            self._note(entry, "skill")
        started_by, activity = content.add_prompt(entry, message, blocks)
        self._state = replace(self._state, started_by=started_by, activity=activity, skill=skill, idle=False)

    def _add_custom(self, entry: Entry, message: Message | Line) -> None:
        """An extension's message begins a turn if the model is idle, unless a user's message follows it."""
        self._note(entry, "extension_message")
        started_by, activity = content.add_custom(entry, message)
        if self._state.idle or started_by == "command":
            self._state = replace(self._state, started_by=started_by, activity=activity, idle=False)
        elif activity:
            self._state = replace(self._state, activity=activity)

    def _note(self, entry: Entry, name: str) -> None:
        self.log.events.append(Event(entry.entry_id, name))

    def _add_response(self, entry: Entry, message: Message) -> None:
        self._add_usage(entry, "assistant", message.usage, message.api)
        entry.type, self._last_response = "assistant", entry
        entry.start, entry.provider, entry.model = message.timestamp, message.provider, message.model
        entry.served_model = message.response_model
        entry.thinking = message.thinking_level or self._state.thinking_at(message.timestamp)
        entry.prefix = self._state.prefix
        entry.status = _STATUSES.get(message.stop_reason, "recorded")
        if message.stop_reason in ("stop", "aborted"):
            self._state = replace(self._state, idle=True)
        if message.stop_reason in _STATUSES:
            self._note(entry, _EVENTS[message.stop_reason])
        else:
            content.add_response(entry, message)
        if entry.status == "error" and (code := re.match(r"[45][0-9][0-9]\b", message.error_message or "")):
            entry.http_status = int(code[0])
        if message.duration_ms is not None and 0 <= message.duration_ms < 1e12:
            entry.duration_ms = round(message.duration_ms)
        self._end_wait(entry, message)

    def _end_wait(self, entry: Entry, message: Message) -> None:
        """A response that failed before its prompt was counted is part of the pause, and does not end it."""
        if entry.input or entry.cache_read or entry.cache_write:
            self._waits.sent(entry.start)
            self._waits.tell(entry)
        self._waits.ended(entry.time, "request")
        if entry.status == "error" and _AT_LIMIT.search(message.error_message or ""):
            self._waits.failed(entry.time, at_limit=True)
            self._note(entry, "usage_limit")

    def _add_other(self, entry: Entry, record: Line) -> None:
        entry.type = _TYPES.get(record.type, "other")
        state = self._state
        if record.type == "session_init":
            self.log.subagent_type = names.title(record.agent)
        if entry.type == "usage":
            self._add_usage(entry, "cache_warm" if record.kind == "cache_warm" else "usage", record.usage)
            entry.start, entry.provider, entry.model = entry.time, record.provider, record.model
            if sent := self._last_response:  # Warming sends the last request again, whatever was set since.
                entry.thinking, entry.prefix = sent.thinking, sent.prefix
        elif entry.type == "compaction" or entry.type == "branch_summary":
            if record.usage:
                self._add_usage(entry, entry.type, record.usage)
            if record.system_message is not None:
                self._patch_prefix(record.system_message, None)
        elif record.type == "thinking_level_change":
            self._state = replace(state, thinking=record.thinking_level, since=entry.time or 0, before=state)
        elif record.type == "custom_message" and not record.usage:
            self._add_custom(entry, record)
        elif record.type in (None, "message"):
            self._lose("An entry has no type or no message")
        elif record.usage or (record.message is not None and record.message.usage):
            self._lose("Usage on an entry of a type that we do not know")
        elif self._last_response is None:
            self._pass_over(record)

    def _pass_over(self, record: Line) -> None:
        """The programs that we know to be built on Pi have bookkeeping of their own."""
        if record.type not in _BOOKKEEPING and self.log.flavour is None and self.agent == "pi":
            self.passed_over = self.passed_over or self.line
        elif record.type != "custom" or record.custom_type:
            self.pass_over()

    def _lose(self, problem: str) -> None:
        self.report("unknown_entry", problem, "Kept it as bookkeeping; any usage in it is not counted")
        self.lost_lines += 1

    def _add_usage(self, entry: Entry, kind: Kind, given: msgspec.Raw, api: str | None = None) -> None:
        entry.kind = kind
        if kind != "cache_warm":  # A ping belongs to no turn.
            entry.started_by, entry.activity = self._state.started_by, self._state.activity
        try:
            usage: Usage = _decode_usage(given)
        except REFUSALS:
            path = "message.usage" if kind in ("assistant", "tool") else "usage"
            usage = raw_usage(given, Usage, path, self.line, self.problems)
        if usage.input is None or usage.cache_read is None or usage.cache_write is None:
            return self.report(
                "unreadable_usage",
                "Usage lacks a valid input, cacheRead or cacheWrite",
                "Kept the row with unknown counts",
            )
        return counts.fill(self.log, entry, usage, api)

    def _patch_prefix(self, message: Message, prefix: str | None) -> None:
        """Apply a system message to the sections and tools in force, keeping only their digests."""
        parts = {(part.category, part.name): part for part in self.log.prefixes.get(prefix or "", ())}
        if added := _text(message.content):  # It is appended to what earlier system messages said.
            old = parts.get(("system", "content"), Section("system", "content", "", 0))
            parts["system", "content"] = Section(
                "system", "content", digest(old.digest + added), old.length + len(added)
            )
        for name, text in (message.sections or {}).items():
            if text is None:
                parts.pop(("system", name), None)
            else:
                parts["system", name] = Section("system", name, digest(text), len(text))
        for tool in message.tools_removed or ():
            parts.pop(("tools", _name(tool)), None)
        for tool in message.tools_added or ():
            name, text = _name(tool), msgspec.json.encode(tool).decode()
            parts["tools", name] = Section("tools", name, digest(text), len(text))
        spelled = (f"({place}, {parts[place].spelled()})" for place in sorted(parts))
        key = digest(f"[{', '.join(spelled)}]")
        self.log.prefixes[key] = list(parts.values())
        self._state = replace(self._state, prefix=key)


def _name(tool: dict[str, Any]) -> str:
    return name if isinstance(name := tool.get("name"), str) else "(unnamed)"


def _text(content: msgspec.Raw) -> str:
    """Return the text of a string or of a list of text blocks."""
    try:
        value = json.loads(bytes(content).decode(errors="replace") or "null")
    except RecursionError:
        return ""
    if isinstance(value, list):
        return "".join(str(block.get("text", "")) for block in value if isinstance(block, dict))
    return value if isinstance(value, str) else ""
