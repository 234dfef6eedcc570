"""Kimi CLI's `wire.jsonl`."""

import hashlib
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from cachelab.model.log import Count, Log, Seconds
from cachelab.model.vocabulary import Type
from cachelab.read import names
from cachelab.read.agents.kimi import messages
from cachelab.read.chain import Chain, ChainReader
from cachelab.read.content import size
from cachelab.read.io import beside
from cachelab.read.transcript import Transcript
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens

_TYPES: dict[str, Type] = {"TurnBegin": "user", "ToolResult": "tool_result", "CompactionEnd": "compaction"}
_EVENTS = {"StepInterrupted": "interruption", "SteerInput": "queued_message", "StepRetry": "api_error"}


class Usage(Counted, gc=False):
    input_other: Count | None = None
    input_cache_read: Count | None = 0
    input_cache_creation: Count | None = 0
    output: Count | None = None


class Payload(Struct, gc=False):
    token_usage: dict[str, Any] | None = None
    message_id: str | None = None
    max_context_tokens: Count | None = None
    agent_id: str | None = None
    task_tool_call_id: str | None = None  # What older versions name a subagent by.
    event: "Message | None" = None
    subagent_type: Any = None
    # What was said.
    user_input: Any = None
    text: Any = None
    think: Any = None
    id: Any = None
    function: Any = None
    arguments_part: Any = None
    tool_call_id: Any = None
    return_value: Any = None


class Message(Struct, gc=False):
    type: str | None = None
    payload: Payload | None = None


class Line(Struct, gc=False):
    type: str | None = None
    timestamp: Seconds | None = None
    message: Message | None = None


class WorkDir(Struct):
    path: str | None = None


class Settings(Struct):
    work_dirs: list[WorkDir] | None = None


class Instance(Struct):
    subagent_type: str | None = None


class Reader(ChainReader[Line]):
    """Read a session or a subagent. What a session repeats of its subagents stands in for their own logs."""

    agent = "kimi"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        log, session = self.log, Path(file).parent
        if session.parent.name == "subagents":
            name, session = session.name, session.parent.parent
            log.session_id, log.parent_session, log.subagent = f"{name}@{session.name}", session.name, True
            log.subagent_type = names.title(
                beside.record(log, Path(file).with_name("meta.json"), Instance).subagent_type
            )
        elif log.session_id == "wire":
            log.session_id = session.name or "wire"
        if (sessions := session.parent.parent).name == "sessions":
            folders = beside.record(log, sessions.with_name("kimi.json"), Settings).work_dirs or ()
            log.project = next((each.path for each in folders if _md5(each.path or "") == session.parent.name), None)

    def add(self, record: Line) -> None:
        if record.type == "metadata":
            return
        time = None if record.timestamp is None else round(record.timestamp * 1000)
        self.log.started = self.log.started or time
        chain, message = self.main, record.message or Message()
        while message.payload and message.payload.event:
            chain = self.chain(message.payload.agent_id or message.payload.task_tool_call_id or "subagent")
            chain.log.subagent_type = names.title(message.payload.subagent_type) or chain.log.subagent_type
            message = message.payload.event
        if message.type in ("TurnBegin", "CompactionEnd"):
            chain.transcript.release()
        if message.payload and message.payload.token_usage is not None:
            usage = self.usage(message.payload.token_usage, Usage, "message.payload.token_usage")
            self._add_request(chain, time, message.payload, usage)
        elif message.type is None:
            self.lose_unknown()
        elif message.type == "StepBegin":
            chain.ready = time
        elif message.type in _TYPES:
            chain.add(self.line, _TYPES[message.type], time)
        elif message.type in _EVENTS:
            chain.note(_EVENTS[message.type])
        else:
            self.pass_over()
        self._add_content(chain.transcript, message.type, message.payload or Payload())

    def _add_content(self, transcript: Transcript, type: str | None, payload: Payload) -> None:
        """A step's output, and any quick result, is logged before its usage."""
        if type == "TurnBegin":
            messages.add_typed(transcript, payload.user_input, self.line)
        elif type == "SteerInput":
            transcript.put("user", None, size(payload.user_input), self.line)
        elif type in ("StepBegin", "StepRetry"):
            transcript.await_usage()
        elif type == "ContentPart":
            messages.add_part(transcript, {"text": payload.text, "think": payload.think}, self.line)
        elif type == "ToolCall" and isinstance(call := payload.function, dict):
            transcript.call(payload.id, call.get("name"), size(call.get("arguments")), self.line)
        elif type == "ToolCallPart":
            transcript.extend_call(size(payload.arguments_part))
        elif type == "ToolResult":
            chars = messages.size_of(payload.return_value, "output", "message")
            transcript.result(payload.tool_call_id, chars, self.line)

    def _add_request(self, chain: Chain, time: int | None, payload: Payload, usage: Usage) -> None:
        tokens = Tokens(usage.input_other, usage.input_cache_read, usage.input_cache_creation, usage.output)
        # A subagent's request has a slightly later time in its parent's log.
        is_subagent = chain is not self.main or self.log.subagent
        moment = (self.log.parent_session or self.log.session_id) if is_subagent else time
        key = f"{payload.message_id or moment}:{tokens.key()}"
        if not self.is_repeat(key if payload.message_id else f"{time}:{key}"):
            entry = chain.add_request(self.line, time, tokens, stated=Stated(unread=usage.unread))
            entry.request_key, entry.context_window = key, payload.max_context_tokens

    def logs(self) -> list[Log]:
        main, *subagents = super().logs()
        return [main, *(replace(log, stand_in=True) for log in subagents)]


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
