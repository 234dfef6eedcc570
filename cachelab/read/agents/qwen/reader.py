"""Qwen Code's log, which has each request as an event and most of them again as a message."""

import re
from pathlib import Path

from msgspec import Struct, field

from cachelab.model.log import Count, Duration, Entry, Log, Timestamp, millis
from cachelab.read.chain import Chain, ChainReader, as_subagent
from cachelab.read.wire.tokens import Tokens

_SESSION_OF_PROMPT = re.compile(r"[0-9a-f-]{36}(?=#)")
_COMPRESSED = 1


class Event(Struct, gc=False):
    name: str | None = field(default=None, name="event.name")
    model: str | None = None
    prompt_id: str | None = None
    duration_ms: Duration | None = None
    input_token_count: Count | None = None
    cached_content_token_count: Count | None = 0
    total_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    subagent_id: str | None = None
    subagent_name: str | None = None


class Compression(Struct, rename="camel"):
    compression_status: int | None = _COMPRESSED


class Payload(Struct, rename="camel", gc=False):
    ui_event: Event | None = None
    info: Compression | None = None


class Usage(Struct, rename="camel", gc=False):
    prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = 0
    total_token_count: Count | None = None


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
    usage_metadata: Usage | None = None
    context_window_size: Count | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    forked_from: Origin | None = None


def _tokens(prompt: int | None, read: int | None, total: int | None) -> Tokens:
    output = total - prompt if prompt is not None and total is not None and total >= prompt else None
    return Tokens.of_prompt(prompt, read, 0, output)


class Reader(ChainReader[Line]):
    """Read a session with its subagents, or a subagent's own file, which stands in for its part of the session's."""

    agent = "qwen"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._sidechain: str | None = None
        self._leaves: dict[str | None, str | None] = {}  # The main conversation's leaf after each line.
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
        elif payload.ui_event:
            self._add_event(record, payload.ui_event)
        elif record.usage_metadata:
            self._add_message(record, record.usage_metadata)
        elif record.type in ("user", "tool_result"):
            self.main.add(self.line, "user" if record.type == "user" else "tool_result", time, record.uuid)
        elif record.subtype == "chat_compression" and (payload.info or Compression()).compression_status == _COMPRESSED:
            self.main.add(self.line, "compaction", time, record.uuid)
        elif record.subtype == "slash_command":
            self.main.note("local_command")
        if record.uuid:
            self._leaves[record.uuid] = self.main.leaf

    def _add_event(self, record: Line, event: Event) -> None:
        chain = self.chain(event.subagent_id or event.subagent_name)
        if event.name == "qwen-code.api_error":
            chain.note("api_error")
        elif event.name != "qwen-code.api_response":
            if event.input_token_count:
                self.lose_unknown()
        elif event.input_token_count != 0:  # With zeros, the message has the counts if anything does.
            tokens = _tokens(event.input_token_count, event.cached_content_token_count, event.total_token_count)
            if self._of_messages.pop(tokens, None) is None:
                self._of_events[tokens] = entry = self._add_request(chain, record, tokens, event)
                entry.reasoning = event.thoughts_token_count
                if (event.prompt_id or "").startswith("compress-"):
                    entry.type, entry.kind = "usage", "compaction"

    def _add_message(self, record: Line, usage: Usage) -> None:
        tokens = _tokens(usage.prompt_token_count, usage.cached_content_token_count, usage.total_token_count)
        if entry := self._of_events.pop(tokens, None):
            entry.context_window = record.context_window_size
        elif None in tokens and self._of_events:
            self.report("unreadable_usage", "A message's usage is incomplete", "Took the counts of its event")
        elif usage.prompt_token_count != 0:
            self._of_messages[tokens] = self._add_request(self.main, record, tokens, Event(model=record.model))

    def _add_request(self, chain: Chain, record: Line, tokens: Tokens, event: Event) -> Entry:
        duration = None if event.duration_ms is None else round(event.duration_ms)
        entry = chain.add_request(self.line, millis(record.timestamp), tokens, record.uuid, duration)
        entry.model, entry.version, entry.inherited = event.model, record.version, record.forked_from is not None
        if chain is not self.main or record.is_sidechain:  # Both files have the counts, and no id in common.
            session = record.session_id
            if record.forked_from:
                named = _SESSION_OF_PROMPT.match(event.prompt_id or "")
                session = named[0] if named else record.forked_from.session_id
            entry.request_key = f"{session}:{tokens.key()}"
        return entry

    def logs(self) -> list[Log]:
        main, *subagents = super().logs()
        if self._sidechain is None or not main.entries:
            return [main, *subagents]
        own = Log(self.agent, self._sidechain, entries=main.entries, problems=main.problems, stand_in=True)
        return [as_subagent(own, main)]
