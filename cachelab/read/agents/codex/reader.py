"""Codex's rollouts: one chain of events, in which a response's usage can stand several times."""

import math
from datetime import datetime
from typing import NamedTuple

import msgspec

from cachelab.model.log import Entry, Log, Problem, millis
from cachelab.read import names
from cachelab.read.agents.codex import settings
from cachelab.read.agents.codex.content import Items
from cachelab.read.agents.codex.lines import (
    Counts,
    Failure,
    Info,
    Item,
    Limits,
    Line,
    Link,
    Payload,
    Source,
    Subagent,
    Usage,
)
from cachelab.read.chain import Chain, ChainReader
from cachelab.read.counting import count
from cachelab.read.io.raw_usage import is_given, raw_usage
from cachelab.read.waits import Waits
from cachelab.read.wire import tokens
from cachelab.read.wire.reconcile import Stated, fitting
from cachelab.text.cleaning import digest

# By the type of an item or event, or the name of the tool that it calls.
_EVENTS: dict[str | None, str] = {
    "turn_aborted": "interruption",
    "tool_search_call": "tool_search",
    "web_search_call": "server_tool",
    "view_image": "image",
    "spawn_agent": "subagent",
}


class Meta(NamedTuple):
    """What is kept of `session_meta`."""

    provider: str | None = None
    version: str | None = None
    is_fork: bool = False
    continues: bool = False  # It goes on from another file.


class Reader(ChainReader[Line]):
    """Read one rollout file."""

    agent = "codex"
    shape = Line
    holds_no_text = True

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._meta: Meta | None = None
        self._context = settings.of_turn(Payload())
        self._window: int | None = None
        self._tier: str | None = None
        self._searches = 0  # In the response under way.
        self._outcome: list[str] = []  # Its events, which belong after its entry.
        self._replaying = False  # In a fork, until its own first turn.
        self._turns: list[str | None] = []  # What each user message on the branch follows.
        # When the model last got input, and what that was at the first output of the response under way.
        self._ready: datetime | None = None
        self._asked: datetime | None = None
        self._responded = False
        self._waits = Waits()
        self._items = Items(self.main.transcript)
        self._tools: dict[str | None, str | None] = {}  # The name of each call's tool, by the call's id.
        self._total: Usage | None = None
        self._marks: set[tuple[datetime | str | None, Usage, Usage | None]] = set()
        # New versions write a usage record and a token_count for each response. These have had one of the two.
        self._recorded: dict[Usage, Entry] = {}
        self._counted: dict[Usage, Entry] = {}
        self._by_response: dict[str | None, Entry] = {}

    def logs(self) -> list[Log]:
        log, problems = self.log, []
        has_usage = any(entry.kind for entry in log.entries)
        if self._replaying and has_usage:
            problem = "A fork whose parent is not loaded may begin with copies of the parent's requests"
            problems.append(
                Problem(1, problem, "Counted them all", code="fork_without_parent", unless_loaded=log.parent_session)
            )
        unread = self._responded and not has_usage
        if unread:
            problems.append(
                Problem(self.line, "The log has responses but no usage", "Counted none of them", code="no_usage")
            )
        gaps = log.gaps or unread or self.lost_lines > 0
        return self.with_passed_over([msgspec.structs.replace(log, gaps=gaps, problems=log.problems + problems)])

    def add(self, record: Line) -> None:
        payload, time = record.payload or Payload(), record.timestamp
        if record.type == "session_meta":
            return self._add_meta(payload, time)
        if self._meta is None:
            self.report("missing_header", "No session_meta before the first entry", "Named the session after its file")
            self._meta = Meta()
        match record.type, payload.type:
            case "response_item", str(item):
                self._items.add(payload, record.metadata, self.line)
                if item.endswith("_output"):
                    self._ready = time
                    self._waits.ended(millis(time), "tool", self._tools.get(payload.call_id))
                elif payload.role not in (None, "assistant"):
                    self._ready = time
                else:
                    self._add_output(payload, time)
            case "event_msg", "token_count":
                if payload.info is not None:
                    self._add_count(payload.info or Info(), payload.rate_limits, time)
            case "event_msg", "thread_settings_applied" if payload.thread_settings:
                self._set_tier(payload.thread_settings.service_tier)
            case "event_msg", "error" | "stream_error":
                self._add_failure(payload, time)
            case "event_msg", "task_complete" | "turn_complete" if isinstance(payload.error, Failure):
                self._add_failure(payload.error, time)
            case "event_msg", event if event in _EVENTS:
                self.main.note(_EVENTS[event])
            case "token_usage_record", _:
                self._add_record(payload, time)
            case "turn_context", _:
                before, self._context = self._context, settings.of_turn(payload)
                self.main.note(*settings.changes(before, self._context))
                self._items.take_context(payload)
                self._await_request(time)
            case "event_msg", "task_started" | "turn_started":
                self._start_turn(payload, time)
            case "event_msg", event if event == "user_message" or payload.item == Item("UserMessage"):
                self._turns.append(self.main.add(self.line, "user", millis(time)).parent_id)
                self._items.prompted()
                if payload.images or payload.local_images:
                    self.main.note("image")
                self._waits.ended(millis(time), "user")
                self._await_request(time)
            case "event_msg", "thread_rolled_back":
                edit = self.main.add(self.line, "history_edit", millis(time))
                for _ in range(min(payload.num_turns or 0, len(self._turns))):
                    edit.parent_id = self._turns.pop()
            case "compacted", _:
                if summary := self._by_response.get(payload.compaction_response_id):
                    summary.type, summary.kind = "usage", "compaction"
                self.main.add(self.line, "compaction", millis(time))
                self._items.await_response()
                self._await_request(time)
            case line, event if line is None or (line, event) == ("event_msg", None) or payload.info:
                self.lose_unknown()
            case _ if payload.usage and is_given(payload.usage):
                self.lose_unknown()
            case _ if self._total is None and not self._by_response:
                self.pass_over()
        return None

    def _add_meta(self, meta: Payload, time: datetime | None) -> None:
        if self._meta is not None:  # A fork replays its parent's too.
            return
        log = self.log
        self._meta = Meta(meta.model_provider, meta.cli_version, bool(meta.forked_from_id), bool(meta.history_base))
        log.session_id, log.project, log.started = meta.id or log.session_id, meta.cwd, millis(meta.timestamp or time)
        subagent = meta.source.subagent if isinstance(meta.source, Source) else None
        spawn = subagent.thread_spawn if isinstance(subagent, Subagent) else None
        log.subagent, log.simulated = subagent is not None, bool(meta.simulated)
        log.parent_session = meta.forked_from_id or meta.parent_thread_id or (spawn or Link()).parent_thread_id
        if subagent is not None:
            own = subagent.other if isinstance(subagent, Subagent) else subagent
            log.subagent_type = names.title(meta.agent_role or (spawn or Link()).agent_role or own)
        self.main.transcript.git_branch = names.branch(meta.git.get("branch")) if isinstance(meta.git, dict) else None
        self._replaying = meta.forked_from_id is not None and meta.history_base is None

    def _start_turn(self, event: Payload, time: datetime | None) -> None:
        forked = self.log.started
        if self._replaying and forked is not None and (event.started_at or 0) >= forked // 1000:
            self.main.transcript.release()
            self._end_replay([])
            self._responded, self._outcome, self._searches = False, [], 0
        self._items.start_turn()
        self._window = event.model_context_window or self._window
        self._await_request(time)

    def _end_replay(self, own: list[Entry]) -> None:
        """Drop all entries but the fork's own."""
        log, kept = self.log, [entry.entry_id for entry in own]
        log.entries, log.events = own, [event for event in log.events if event.entry_id in kept]
        transcript = self.main.transcript
        transcript.leaf, transcript.response = own[-1] if own else None, None
        self.main, self._replaying, self.passed_over = Chain(log), False, None
        self.main.transcript = transcript
        self._counted = {usage: entry for usage, entry in self._counted.items() if entry.entry_id in kept}
        for entry in own:
            entry.parent_id, self.main.leaf = self.main.leaf, entry.entry_id
        self._turns = [entry.parent_id for entry in own if entry.type == "user"]

    def _end_replay_at_record(self, usage: Usage) -> None:
        """The fork's first own record ends a replay. Its `token_count` and its user message may have come before."""
        earlier, own = list(self.log.entries), list[Entry]()
        if earlier and earlier[-1] is self._counted.get(usage):
            own.append(earlier.pop())
        if earlier and earlier[-1].type == "user":
            own.insert(0, earlier.pop())
        for entry in earlier:
            self.log.correct(entry)
        self._end_replay(own)

    def _set_tier(self, tier: str | None) -> None:
        if (tier or "default") != (self._tier or "default"):
            self.main.note("tier_changed")
        self._tier = tier

    def _add_failure(self, error: Failure, time: datetime | None) -> None:
        at_limit = isinstance(error.codex_error_info, str) and error.codex_error_info.endswith("_limit_exceeded")
        self.main.note("api_error")
        if at_limit:
            self.main.note("usage_limit")
        self._waits.failed(millis(time), at_limit=at_limit)

    def _add_output(self, item: Payload, time: datetime | None) -> None:
        if item.type == "agent_message":  # From another agent, and so an input.
            self._ready = time
            self._waits.ended(millis(time), "background")
            return self.main.note("teammate_message")
        if self._asked is None:
            self._waits.sent(millis(self._ready))
        self._asked, self._responded = self._asked or self._ready, True
        self._waits.ended(millis(time), "request")
        if item.name:
            self._tools[item.call_id] = names.plain(item.name)
        if name := _EVENTS.get(item.name or item.type):
            self._outcome.append(name)
        action = item.action.get("type") if isinstance(item.action, dict) else "search"
        if item.type == "web_search_call" and action == "search":  # Opening a page is no search.
            self._searches += 1
        return None

    def _await_request(self, time: datetime | None) -> None:
        self._ready, self._asked = time, None

    def _add_count(self, info: Info, limits: Limits | None, time: datetime | None) -> None:
        counts = raw_usage(info.last_token_usage, Counts, "payload.info.last_token_usage", self.line, self.problems)
        usage, total = _identity(counts), info.total_token_usage
        previous, self._total = self._total, total
        self._window = info.model_context_window or self._window
        # A log that continues another file can open with the last count of that file.
        carried_over = self._meta and self._meta.continues and not (previous or self._responded or self._recorded)
        if (total and total == previous) or carried_over or not self._is_new(time, usage, total):
            return
        if (entry := self._recorded.pop(usage, None)) is None:
            entry = self._counted[usage] = self._add_request(counts, time)
        entry.context_window = self._window
        if limits and (windows := [w for w in (limits.primary, limits.secondary) if w and w.used_percent is not None]):
            shortest = min(windows, key=lambda window: window.window_minutes or math.inf)
            entry.limit_used, entry.limit_minutes = shortest.used_percent, shortest.window_minutes
        if not self.log.subagent or (self._meta and self._meta.is_fork):
            entry.replay_key = _replay_key(usage, total)

    def _add_record(self, record: Payload, time: datetime | None) -> None:
        counts = raw_usage(record.usage, Counts, "payload.usage", self.line, self.problems)
        usage = _identity(counts)
        if not self._is_new(record.response_id or time, usage, None):
            return
        if self._replaying and record.thread_id == self.log.session_id:
            self._end_replay_at_record(usage)
        if (entry := self._counted.pop(usage, None)) is None:
            entry = self._recorded[usage] = self._add_request(counts, time)
        entry.model = record.model or entry.model
        if record.response_id:
            self._by_response[record.response_id] = entry
            entry.request_key = f"{record.thread_id or self.log.session_id}:{record.response_id}"
            entry.replay_key = entry.replay_key or _replay_key(usage, record.response_id)

    def _is_new(self, mark: datetime | str | None, usage: Usage, total: Usage | None) -> bool:
        """Tell a request from a line written twice, and from the zeros that follow a compaction or an overflow."""
        known = (mark, usage, total) in self._marks
        self._marks.add((mark, usage, total))
        return not known and (usage.input_tokens, usage.output_tokens) != (0, 0)

    def _add_request(self, usage: Counts, time: datetime | None) -> Entry:
        self._items.counted()
        entry, meta = self.main.add(self.line, "assistant", millis(time)), self._meta or Meta()
        entry.kind, entry.provider, entry.version = "assistant", meta.provider or "openai", meta.version
        context = self._context
        entry.model, entry.thinking, entry.context_window = context.model, context.effort, self._window
        entry.mode = context.mode
        self.main.transcript.answered(entry)
        entry.tier, entry.web_searches = self._tier, self._searches or None
        self.main.note(*self._outcome)
        self._outcome, self._searches = [], 0
        if (start := millis(self._asked or self._ready)) and entry.time and start <= entry.time:
            entry.start = start
        if self._asked is None:
            self._waits.sent(start)
        self._waits.tell(entry)
        self._await_request(time)
        self._count(entry, usage)
        return entry

    def _count(self, entry: Entry, usage: Counts) -> None:
        """Some providers count reasoning beside the output. For a count that they do not give, Codex writes 0."""
        cached = usage.cached_input_tokens, usage.cache_write_input_tokens
        logged = tokens.Tokens.of_prompt(usage.input_tokens, *cached, usage.output_tokens)
        found = logged
        if usage.total_tokens != logged.sum():
            beside = logged._replace(output=tokens.total(usage.output_tokens, usage.reasoning_output_tokens))
            found = fitting(usage.total_tokens, logged, beside)
        count(self.log, entry, found, self.line, Stated(usage.total_tokens, usage.unread, entry.provider == "openai"))
        entry.reasoning = None if entry.input is None else usage.reasoning_output_tokens


def _identity(counts: Counts) -> Usage:
    """Return the counts that tell one response from another."""
    return Usage(counts.input_tokens, counts.cached_input_tokens, counts.cache_write_input_tokens, counts.output_tokens)


def _replay_key(usage: Usage, mark: Usage | str | None) -> str:
    """Digest a response's counts with the running total or its id. Archives hold these, so the text never changes."""
    return digest(f"({_spelled(usage)}, {_spelled(mark) if isinstance(mark, Usage) else repr(mark)})")


def _spelled(usage: Usage) -> str:
    return (
        f"Usage(input_tokens={usage.input_tokens}, cached_input_tokens={usage.cached_input_tokens}, "
        f"cache_write_input_tokens={usage.cache_write_input_tokens}, output_tokens={usage.output_tokens})"
    )
