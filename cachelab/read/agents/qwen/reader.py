"""Qwen Code's log, which has each request as an event and most of them again as a message."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from cachelab.model.log import Count, Entry, Log, Piece, Timestamp, UnreadableError, millis
from cachelab.read import names
from cachelab.read.agents.qwen.parts import Parts
from cachelab.read.agents.qwen.providers import provider
from cachelab.read.agents.qwen.usage import Counts, Event, Usage
from cachelab.read.chain import Chain, ChainReader, as_subagent
from cachelab.read.content import parsed
from cachelab.read.counting import count
from cachelab.read.io import beside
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
    # Of a `slash_command` line.
    raw_command: Any = None
    sent_to_model: Any = None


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
    agent_name: Any = None
    git_branch: Any = None
    message: Raw = Raw()
    forked_from: Origin | None = None


class Reader(ChainReader[Line]):
    """Read a session with its subagents, or a subagent's own file, which stands in for its part of the session's."""

    agent = "qwen"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._sidechain: str | None = None
        self._parts = Parts(self.main.transcript)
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
            log.subagent_type = names.title(record.agent_name) or log.subagent_type
        self.main.transcript.git_branch = names.branch(record.git_branch)
        if record.subtype == "rewind":
            self.main.rewind(self._leaves.get(record.parent_uuid), self.line, time, record.uuid)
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
            if payload.sent_to_model is True:
                self._parts.expect_command(payload.raw_command)
        elif record.subtype == "session_model":
            self._urls[payload.model_id] = payload.base_url
        else:
            self.pass_over()
        self._parts.add(record.type, record.subtype, parsed(record.message), self.line)
        if record.uuid:
            self._leaves[record.uuid] = self.main.leaf

    def _add_event(self, record: Line, event: Event) -> None:
        chain = self.chain(event.subagent_id or event.subagent_name)
        if chain is not self.main:
            chain.log.subagent_type = names.title(event.subagent_type or event.subagent_name)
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
            entry.context_window, self.main.transcript.response = record.context_window_size, entry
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
            return [main, *(self._with_own_file(main, log) for log in subagents)]
        own = Log(self.agent, self._sidechain, entries=main.entries, problems=main.problems, stand_in=True)
        own.corrected, own.subagent_type = main.corrected, main.subagent_type
        return [as_subagent(own, main)]

    def _with_own_file(self, main: Log, subagent: Log) -> Log:
        """Give a subagent's requests the pieces that only its own file has."""
        name = subagent.session_id.removesuffix(f"@{main.session_id}")
        if not (names.plain(name) and names.plain(main.session_id)):
            return subagent
        path = Path(self.file).parent.parent / "subagents" / main.session_id / f"agent-{name}.jsonl"
        found, reader = Log(self.agent, name), Reader(str(path))
        with suppress(UnreadableError):  # That file's problems are reported when it is read for itself.
            reader.feed(line.encode() for line in (beside.text(found, path) or "").split("\n"))
        entries = _with_pieces(subagent.entries, reader.log.entries)
        return replace(subagent, entries=entries, depends=subagent.depends | found.depends)


def _with_pieces(entries: list[Entry], own: list[Entry]) -> list[Entry]:
    """Put all that followed a request in the other file at that request, and on its line."""
    following: dict[str | None, list[Piece]] = {}
    key = None
    for entry in own:
        key = entry.request_key or key
        if key:
            following.setdefault(key, []).extend(entry.pieces or ())
    return [
        replace(entry, pieces=[replace(piece, line=entry.line) for piece in following.pop(entry.request_key)] or None)
        if entry.request_key in following
        else entry
        for entry in entries
    ]


def _first_session(record: Line, event: Event) -> str | None:
    """Name the session that made a request. A fork keeps it in the prompt's id, or writes its own there."""
    if record.forked_from is None:
        return record.session_id
    named = _SESSION_OF_PROMPT.match(event.prompt_id or "")
    return named[0] if named and named[0] != record.session_id else record.forked_from.session_id
