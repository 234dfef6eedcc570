"""The fields that we read of Pi's lines. Decoding skips the rest, which is most of a log."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from cachelab.model.log import Count, Dollars, Millis, Timestamp
from cachelab.read.wire.reconcile import Counted


class Cost(Struct, rename="camel", gc=False):
    input: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    output: Dollars | None = None
    total: Dollars | None = None
    total_from_provider: bool | None = None


class Lifetimes(Struct, gc=False):
    ephemeral5m: Count | None = None
    ephemeral1h: Count | None = 0


class Usage(Counted, rename="camel", gc=False):
    input: Count | None = None
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_1h: Count | None = msgspec.field(default=None, name="cacheWrite1h")
    cttl: Lifetimes | None = None  # The same, in oh-my-pi.
    output: Count | None = None
    reasoning: Count | None = None
    total_tokens: Count | None = None
    cost: Cost | None = None


class PlainUsage(Usage, forbid_unknown_fields=True, gc=False):
    """One with no other field, which so has no count that we do not read."""


class Message(Struct, rename="camel", gc=False):
    role: str | None = None
    timestamp: Millis | None = None
    provider: str | None = None
    model: str | None = None
    response_model: str | None = None
    api: str | None = None
    usage: msgspec.Raw = msgspec.Raw()
    stop_reason: str | None = None
    tool_name: str | None = None
    error_message: str | None = None
    duration_ms: float | None = None
    thinking_level: str | None = None
    content: msgspec.Raw = msgspec.Raw()
    added_tool_names: Any = None
    provenance: Any = None
    files: msgspec.Raw = msgspec.Raw()
    # Of an extension's message.
    custom_type: Any = None
    details: msgspec.Raw = msgspec.Raw()
    attribution: Any = None
    # Of a command that the user ran.
    command: msgspec.Raw = msgspec.Raw()
    code: msgspec.Raw = msgspec.Raw()
    output: msgspec.Raw = msgspec.Raw()
    exclude_from_context: Any = None
    sections: dict[str, str | None] | None = None
    tools_added: list[dict[str, Any]] | None = None
    tools_removed: list[dict[str, Any]] | None = None


class Block(Struct, rename="camel", gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    thinking_signature: msgspec.Raw = msgspec.Raw()
    data: msgspec.Raw = msgspec.Raw()
    name: str | None = None
    arguments: msgspec.Raw = msgspec.Raw()


class Line(Struct, rename="camel", gc=False):
    type: str | None = None
    id: str | None = None
    parent_id: Any = UNSET  # Any, because an unreadable parent must not pass for a root's null.
    timestamp: Timestamp | None = None
    message: Message | None = None
    system_message: Message | None = None
    usage: msgspec.Raw = msgspec.Raw()
    kind: str | None = None
    provider: str | None = None
    model: str | None = None
    model_id: str | None = None
    custom_type: str | None = None
    content: msgspec.Raw = msgspec.Raw()
    details: msgspec.Raw = msgspec.Raw()
    attribution: Any = None
    agent: Any = None  # The type of a subagent of oh-my-pi.
    thinking_level: str | None = None
    version: Count | None = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    simulated: bool | None = None
