"""Gemini CLI's log, which is a list of messages with lines that edit it. An older one is a single document."""

from collections.abc import Set
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from cachelab.model.log import Count, Entry, Log, Problem, Timestamp, millis
from cachelab.read import content
from cachelab.read.agents.gemini import is_record, parts
from cachelab.read.chain import ChainReader, mentions
from cachelab.read.counting import count
from cachelab.read.io import beside, document
from cachelab.read.wire.gemini import tier
from cachelab.read.wire.reconcile import Counted, Stated, fitting
from cachelab.read.wire.tokens import Tokens, total
from cachelab.text.wording import plural


class Usage(Counted, rename="camel", gc=False):
    input: Count | None = None
    cached: Count | None = 0
    tool: Count | None = 0
    output: Count | None = None
    thoughts: Count | None = 0
    total: Count | None = None
    traffic_type: str | None = None
    service_tier: str | None = None

    def tokens(self) -> Tokens:
        """The total shows where the thoughts are within the output, as some versions of the API had them."""
        beside = Tokens.of_prompt(total(self.input, self.tool), self.cached, 0, total(self.output, self.thoughts))
        holds_thoughts = (self.output or 0) >= (self.thoughts or 0)
        return fitting(self.total, beside, beside._replace(output=self.output)) if holds_thoughts else beside


class ToolCall(Struct, gc=False):
    name: str | None = None
    timestamp: Timestamp | None = None  # When it ended.
    args: msgspec.Raw = msgspec.Raw()
    result: msgspec.Raw = msgspec.Raw()


class Message(Struct, rename="camel", gc=False):
    id: str | None = None
    type: str | None = None
    timestamp: Timestamp | None = None
    model: str | None = None
    tokens: dict[str, Any] | None = None
    content: msgspec.Raw = msgspec.Raw()
    display_content: msgspec.Raw = msgspec.Raw()  # What the user typed, if the model was sent something else.
    tool_calls: list[ToolCall] | None = None


class Edit(Struct, rename="camel", gc=False):
    session_id: str | None = None
    messages: list[Message] | None = None
    remove_ids: list[str] | None = None


class Line(Message, rename="camel", gc=False):
    session_id: str | None = None
    start_time: Timestamp | None = None
    kind: str | None = None
    messages: list[Message] | None = None
    set: Edit | None = field(default=None, name="$set")
    patch: Edit | None = field(default=None, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")


class Reader(ChainReader[Line]):
    """Read one session. A message that an edit drops stays in it, since its request was billed."""

    agent = "gemini"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._entries: dict[str, Entry] = {}
        self._live: dict[str, None] = {}  # The ids of the messages that no edit has dropped, in order.
        self._summarised = False  # A summary has come since the last response.
        self._open: Entry | None = None  # The response that is still written again as its tools finish.
        self._relisting = False
        chats = next((parent for parent in Path(file).parents if parent.name == "chats"), None)
        if chats and (root := beside.text(self.log, chats.with_name(".project_root"))):
            self.log.project = root.strip() or None

    def add(self, record: Line) -> None:
        if record.session_id:
            self._add_header(record)
        elif edit := record.set or record.patch:
            self._edit(edit)
        elif record.rewind_to is None:
            self._add_message(record)
        elif record.rewind_to in self._live:
            self._drop({record.rewind_to, *takewhile(record.rewind_to.__ne__, reversed(self._live))})

    def _add_header(self, header: Line) -> None:
        log, folder = self.log, Path(self.file).parent
        log.session_id, log.started = header.session_id or log.session_id, millis(header.start_time)
        log.subagent = header.kind == "subagent"
        if log.subagent and folder.parent.name == "chats":
            log.parent_session = folder.name
        for message in header.messages or ():
            self._add_message(message)

    def _edit(self, edit: Edit) -> None:
        if edit.session_id:
            self.main.note("restart")
        dropped = {name for name in edit.remove_ids or () if name in self._live}
        if edit.messages is not None:
            dropped = self._live.keys() - {message.id for message in edit.messages}
            self._summarised |= any(_is_summary(each) for each in edit.messages if each.id not in self._entries)
        self._drop(dropped)
        self._relisting = True
        for message in edit.messages or ():
            self._add_message(message)
        self._relisting = False
        if edit.messages is not None:
            self._summarised = False

    def _drop(self, names: Set[str]) -> None:
        """Dropping messages for a summary is a compaction, dropping the last ones a rewind, and the rest an edit."""
        if not names:
            return
        last = list(islice(reversed(self._live), len(names)))
        are_last = names == set(last)
        if self._summarised:
            self.main.add(self.line, "compaction", None)
        elif are_last:
            self.main.rewind(self._entries[last[-1]].parent_id, self.line, None)
        else:
            self.main.add(self.line, "history_edit", None)
        self._summarised, self._open = False, None
        for name in names:
            if are_last:
                self._live.popitem()  # Unlike `del`, this leaves no gap at the end to walk over.
            else:
                del self._live[name]

    def _add_message(self, message: Message) -> None:
        is_response = message.type == "gemini"
        if message.type is None or (message.tokens is not None and not is_response):
            return self.lose_unknown()
        entry = self._entries.get(message.id or "") or self._new_entry(message)
        if message.tokens is None:
            if is_response:
                self.passed_over = self.passed_over or self.line
            elif message.type != "user":
                self.pass_over()
        else:
            self._count(entry, message.id, self.usage(message.tokens, Usage, "tokens"))
        if is_response:
            entry.model = message.model or entry.model
        if entry is self._open and not (self._relisting and entry.pieces):
            self._add_output(entry, message)
        for call in message.tool_calls or ():
            self.main.ready = max(self.main.ready or 0, millis(call.timestamp) or 0) or None
        return None

    def _add_output(self, entry: Entry, message: Message) -> None:
        """Take a response's pieces from its latest copy. Its thoughts are sent again only as a call's signature."""
        transcript, leaf = self.main.transcript, self.main.transcript.leaf
        entry.pieces, transcript.leaf = None, entry
        if entry.reasoning and message.tool_calls:
            transcript.say("reasoning", None, 0, self.line)
        parts.add_output(transcript, content.parsed(message.content), self.line, calls=not message.tool_calls)
        for call in message.tool_calls or ():
            transcript.call(None, call.name, content.size(content.parsed(call.args)), self.line)
            if result := content.parsed(call.result):
                parts.add_result(transcript, call.name, result, self.line)
        transcript.leaf = leaf

    def _add_input(self, entry: Entry, message: Message) -> None:
        """Newer versions log each result twice: with its call, and then as the user's."""
        sent, response = content.parsed(message.content), self._open
        self._open = None
        if entry.type == "user":
            is_new = not (self._summarised or self._relisting)
            parts.add_prompt(self.main.transcript, sent, content.parsed(message.display_content), self.line, is_new)
        elif not (response and any(piece.source in ("tool_result", "skill") for piece in response.pieces or ())):
            parts.add_results(self.main.transcript, sent, self.line)

    def _count(self, entry: Entry, key: str | None, usage: Usage) -> None:
        tokens = usage.tokens()
        if tokens == Tokens(0, 0, 0, 0) and not (usage.total or usage.unread):
            return
        entry.type = entry.kind = "assistant"
        entry.provider, entry.request_key, entry.reasoning = "google", key, usage.thoughts
        entry.tier = tier(usage.traffic_type, usage.service_tier)
        count(self.log, entry, tokens, self.line, Stated(usage.total, usage.unread))
        if tokens.output != total(usage.output, usage.thoughts):
            self.log.correct(entry)

    def _new_entry(self, message: Message) -> Entry:
        chain, time, ready = self.main, millis(message.timestamp), self.main.ready
        entry = chain.add(self.line, "other", time, message.id)
        if message.type == "user":
            entry.type = "tool_result" if mentions(message.content, b'"functionResponse"') else "user"
            self._summarised |= _is_summary(message)
            if mentions(message.content, b'"inlineData"'):
                chain.note("image")
            self._add_input(entry, message)
        elif message.type == "error":
            chain.note("api_error")
        elif message.type == "gemini":
            entry.start = min(ready, time) if ready and time else None
            self._summarised &= message.tokens is None
            self._open = entry
            chain.transcript.answered(entry)
        else:
            chain.ready = ready  # A notice on the screen is no input to the model.
        self._entries[entry.entry_id] = entry
        self._live[entry.entry_id] = None
        return entry

    def logs(self) -> list[Log]:
        if lines := [entry.line for entry in self.log.entries if entry.model and not entry.kind]:
            self.passed_over = None
        (log,) = super().logs()
        if lines:
            problem = f"No usage is logged for {plural(len(lines), 'response')}"
            log = replace(log, problems=[*log.problems, Problem(lines[0], problem, "Left them out", code="no_usage")])
        return [log]


def _is_summary(message: Message) -> bool:
    return message.type == "user" and mentions(message.content, b"<state_snapshot>")


def read_document(file: str, stream: IO[bytes]) -> list[Log]:
    """Read a whole document."""
    return document.read(Reader(file), stream, is_record)
