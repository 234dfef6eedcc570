"""Cline's documents."""

from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from cachelab.model.log import Count, Dollars, Log, Millis, Timestamp, millis
from cachelab.read import names
from cachelab.read.agents.cline import blocks
from cachelab.read.chain import ChainReader, mentions
from cachelab.read.content import parsed
from cachelab.read.io import beside, document
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens

_SUMMARY = "compaction_summary"


class Metrics(Counted, rename="camel", gc=False):
    input_tokens: Count | None = None
    cache_read_tokens: Count | None = 0
    cache_write_tokens: Count | None = 0
    output_tokens: Count | None = None
    cost: Dollars | None = None


class Model(Struct, gc=False):
    id: str | None = None
    provider: str | None = None


class Metadata(Struct, rename="camel", gc=False):
    kind: str | None = None
    generated_at: Millis | None = None
    display_only: Any = None
    display_role: Any = None
    user_run_span: Any = None


class Origin(Struct, rename="camel"):
    version: str | None = None
    parent_thread_id: str | None = None


class Record(Struct, rename="camel", gc=False):
    """The document without its messages, or one message."""

    session_id: str | None = None
    agent: str | None = None
    origin: Origin | None = None
    id: str | None = None
    role: str | None = None
    ts: Millis | None = None
    content: msgspec.Raw = msgspec.Raw()
    metrics: dict[str, Any] | None = None
    model_info: Model | None = None
    metadata: Metadata | None = None


class Manifest(Struct):
    cwd: str | None = None


class Compaction(Struct):
    """The latest compaction, which Cline keeps in a file of its own."""

    updated_at: Timestamp | None = None
    messages: list[Record] | None = None

    def time(self) -> int | None:
        summaries = (each.metadata for each in self.messages or () if each.metadata and each.metadata.kind == _SUMMARY)
        return next((summary.generated_at for summary in summaries), None) or millis(self.updated_at)


class Reader(ChainReader[Record]):
    """Read one document, message by message."""

    agent = "cline"
    shape = Record

    def __init__(self, file: str) -> None:
        super().__init__(file)
        path, name = Path(file), self.log.session_id
        self.log.project = beside.record(self.log, path.with_name(f"{path.parent.name}.json"), Manifest).cwd
        self._compacted = beside.record(self.log, path.with_name(f"{name}.compaction.json"), Compaction).time()
        self._version: str | None = None

    def add(self, record: Record) -> None:
        if record.agent or record.session_id:
            self._add_header(record, record.origin or Origin())
        elif not self.is_repeat(record.id and f"{record.id}:{record.ts}"):
            self._add_message(record)
            self._add_content(record, record.metadata or Metadata())

    def _add_header(self, header: Record, origin: Origin) -> None:
        log, parent = self.log, origin.parent_thread_id
        self._version, log.subagent, log.parent_session = origin.version, header.agent not in (None, "lead"), parent
        if parent is not None and header.session_id == parent:
            log.session_id = f"{log.session_id}@{parent}"
        else:
            log.session_id = header.session_id or log.session_id

    def _add_message(self, message: Record) -> None:
        chain, time = self.main, message.ts
        self.log.started = self.log.started or time
        if message.metadata and message.metadata.kind == _SUMMARY:
            chain.add(self.line, "compaction", time, message.id)
            self._compacted = None
        elif message.metrics is not None:
            self._add_request(message, self.usage(message.metrics, Metrics, "metrics"), message.model_info or Model())
        elif message.role == "user":
            chain.add(
                self.line, "tool_result" if mentions(message.content, b'"tool_result"') else "user", time, message.id
            )
            if mentions(message.content, b'"image"'):
                chain.note("image")
        elif message.role is None:
            self.lose_unknown()
        else:
            self.pass_over()

    def _add_content(self, message: Record, metadata: Metadata) -> None:
        if metadata.kind == _SUMMARY or metadata.display_only is True:
            return
        if message.role == "assistant":
            blocks.add_output(self.main.transcript, parsed(message.content), self.line)
        elif message.role == "user":
            is_added = metadata.display_role == "system" or metadata.user_run_span == 0
            kind = (names.plain(metadata.kind) or "reminder") if is_added else None
            blocks.add_input(self.main.transcript, parsed(message.content), kind, self.line)

    def _add_request(self, message: Record, metrics: Metrics, model: Model) -> None:
        if self._compacted and self._compacted <= (message.ts or 0):
            self.main.add(self.line, "compaction", self._compacted)
            self._compacted = None
        counts = metrics.input_tokens, metrics.cache_read_tokens, metrics.cache_write_tokens, metrics.output_tokens
        entry = self.main.add_request(
            self.line, message.ts, Tokens.of_prompt(*counts), message.id, stated=Stated(unread=metrics.unread)
        )
        entry.provider, entry.model, entry.version = model.provider, model.id, self._version
        entry.total_cost = metrics.cost or None


def _is_header(record: dict[str, Any]) -> bool:
    return {"sessionId", "agent", "messages"} <= record.keys()


def read_document(file: str, stream: IO[bytes]) -> list[Log]:
    """Read a whole document."""
    return document.read(Reader(file), stream, _is_header)
