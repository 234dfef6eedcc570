"""Qwen Code's log, which has each request as an event and most of them again as a message."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from cachelab.model.log import Count, Entry, Log, Timestamp, millis
from cachelab.read.agents.qwen.providers import provider
from cachelab.read.agents.qwen.usage import Counts, Event, Usage
from cachelab.read.chain import Chain, ChainReader, as_subagent
from cachelab.read.counting import count
from cachelab.read.wire.gemini import tier
from cachelab.read.wire.tokens import Tokens

_SESSION_OF_PROMPT = re.compile(r"[0-9a-f-]{36}(?=#)")
_COMPRESSED = 1


class Compression(Struct, rename="camel"):
    compression_status: int | None = _COMPRESSED


class Payload(Struct, rename="camel", gc=False):
    ui_event: dict[str, Any] | None = None
    info: Compression | None = None
    # Of a `session_model` line.
    model_id: str | None = None
    base_url: str | None = None


class Origin(Struct, rename="camel", gc=False):
    session_id: str | None = None


class Line(Struct, rename="camel", gc=False):
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Timestamp | None = None
    type: str | None = None
    subtype: str | None = None
    cwd: str | None = None
    version: str | None = None
    model: str | None = None
    system_payload: Payload | None = None
    usage_metadata: dict[str, Any] | None = None
    context_window_size: Count | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    forked_from: Origin | None = None


class Reader(ChainReader[Line]):
    """Read a session with its subagents, or a subagent's own file, which stands in for its part of the session's."""

    agent = "qwen"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._sidechain: str | None = None
        self._leaves: dict[str | None, str | None] = {}  # The main conversation's leaf after each line.
        self._urls: dict[str | None, str | None] = {}  # Where each model was last set to be asked.
        self._of_events: dict[Tokens, Entry] = {}  # The requests that no message has repeated yet,
        self._of_messages: dict[Tokens, Entry] = {}  # and those that no event has.

    def add(self, record: Line) -> None:
        if self.is_repeat(record.uuid):
            return
        log, time, payload = self.log, millis(record.timestamp), record.system_payload or Payload()
        log.session_id, log.project = record.session_id or log.session_id, log.project or record.cwd
        log.started = log.started or time
        if record.forked_from:
            log.parent_session = record.forked_from.session_id
        if record.is_sidechain:
            self._sidechain = record.agent_id or Path(self.file).name.split(".")[0]
        if record.subtype == "rewind":
            self.main.leaf = self._leaves.get(record.parent_uuid)
            self.main.add(self.line, "other", time, record.uuid)
        elif payload.ui_event is not None:
            self._add_event(record, self.usage(payload.ui_event, Event, "systemPayload.uiEvent"))
        elif record.usage_metadata is not None:
            self._add_message(record, self.usage(record.usage_metadata, Usage, "usageMetadata"))
        elif record.type in ("user", "tool_result"):
            self.main.add(self.line, "user" if record.type == "user" else "tool_result", time, record.uuid)
        elif record.subtype == "chat_compression" and (payload.info or Compression()).compression_status == _COMPRESSED:
            self.main.add(self.line, "compaction", time, record.uuid)
        elif record.subtype == "slash_command":
            self.main.note("local_command")
        elif record.subtype == "session_model":
            self._urls[payload.model_id] = payload.base_url
        else:
            self.pass_over()
        if record.uuid:
            self._leaves[record.uuid] = self.main.leaf

    def _add_event(self, record: Line, event: Event) -> None:
        chain = self.chain(event.subagent_id or event.subagent_name)
        if event.name == "qwen-code.api_error":
            chain.note("api_error")
        elif event.name != "qwen-code.api_response":
            if event.input_token_count:
                self.lose_unknown()
        elif event.input_token_count == 0:  # The message has the counts, if anything does.
            self.passed_over = self.passed_over or self.line
        elif (entry := self._of_messages.pop(event.counts().identity(), None)) is not None:
            self._count_again(entry, event.counts())
        else:
            self._of_events[event.counts().identity()] = entry = self._add_request(chain, record, event.counts(), event)
            entry.reasoning = event.thoughts_token_count
            if (event.prompt_id or "").startswith("compress-"):
                entry.type, entry.kind = "usage", "compaction"

    def _add_message(self, record: Line, usage: Usage) -> None:
        counts = usage.counts()
        identity = counts.identity()
        if entry := self._of_events.pop(identity, None):
            entry.context_window = record.context_window_size
            self._count_again(entry, counts)
        elif None in identity and self._of_events:
            self.report("unreadable_usage", "A message's usage is incomplete", "Took the counts of its event")
        elif usage.prompt_token_count == 0:
            self.pass_over()
        else:
            self._of_messages[identity] = entry = self._add_request(
                self.main, record, counts, Event(model=record.model)
            )
        if entry:
            entry.tier = tier(usage.traffic_type, usage.service_tier)

    def _count_again(self, entry: Entry, counts: Counts) -> None:
        """The other form of a request can have a count that the first lacks."""
        if entry.input is not None and (counts.unread or counts.tokens().sum() != counts.total):
            count(self.log, entry, counts.tokens(), self.line, counts.stated())

    def _add_request(self, chain: Chain, record: Line, counts: Counts, event: Event) -> Entry:
        duration = None if event.duration_ms is None else round(event.duration_ms)
        time, tokens = millis(record.timestamp), counts.tokens()
        entry = chain.add_request(self.line, time, tokens, record.uuid, duration, counts.stated())
        if tokens != counts.identity():
            chain.log.correct(entry)
        entry.model, entry.version, entry.inherited = event.model, record.version, record.forked_from is not None
        entry.provider = provider(event.auth_type, event.model, self._urls.get(event.model))
        if chain is not self.main or record.is_sidechain:  # Both files have the counts, and no id in common.
            entry.request_key = f"{_first_session(record, event)}:{counts.identity().key()}"
        return entry

    def logs(self) -> list[Log]:
        main, *subagents = super().logs()
        if self._sidechain is None or not main.entries:
            return [main, *subagents]
        own = Log(self.agent, self._sidechain, entries=main.entries, problems=main.problems, stand_in=True)
        own.corrected = main.corrected
        return [as_subagent(own, main)]


def _first_session(record: Line, event: Event) -> str | None:
    """Name the session that made a request. A fork keeps it in the prompt's id, or writes its own there."""
    if record.forked_from is None:
        return record.session_id
    named = _SESSION_OF_PROMPT.match(event.prompt_id or "")
    return named[0] if named and named[0] != record.session_id else record.forked_from.session_id
