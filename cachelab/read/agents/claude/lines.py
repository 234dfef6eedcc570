"""The fields that we read of Claude Code's lines. Decoding skips the rest, which is most of a log."""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType, field

from cachelab.model.log import Count, Dollars, Timestamp
from cachelab.read.wire import anthropic
from cachelab.read.wire.anthropic import Diagnostics


class Usage(anthropic.Usage, gc=False):
    total_tokens: Count | None = None  # Only a gateway adds one.


class Typed(Struct, gc=False):
    type: str | None = None


class Part(Struct, gc=False):
    """A block within a tool's result."""

    type: str | None = None
    text: str | None = None


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    text: str | None = None
    content: Raw = Raw()  # A tool's result.
    is_error: Any = None
    input: Raw = Raw()
    thinking: Raw = Raw()
    signature: Raw = Raw()
    data: Raw = Raw()  # Of redacted thinking.


class Named(Struct, gc=False):
    """The names in a call's input, in Claude Code's own record of its result, or in a subagent's `.meta.json`."""

    skill: Any = None
    command: Any = None  # The skill, in old versions.
    subagent_type: Any = None
    prompt: Any = None
    agent_id: Any = field(default=None, name="agentId")
    agent_type: Any = field(default=None, name="agentType")


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | UnsetType | None = UNSET
    usage: Raw = Raw()
    diagnostics: Diagnostics | None = None

    def blocks(self) -> list[Block]:
        """Return the content as blocks, though it be one text."""
        return [Block("text", text=self.content)] if isinstance(self.content, str) else self.content or []


class Origin(Struct, rename="camel", gc=False):
    kind: str | None = None
    session_id: str | None = None


class Shape(Struct, gc=False):
    system: Any = None
    tools: list[dict[str, Any]] | None = None


class Detail(Struct, rename="camel", gc=False):
    """The `data` of a `progress` line."""

    type: str | None = None
    hook_event: str | None = None
    hook_name: str | None = None
    agent_id: str | None = None
    message: "Line | str | None" = None  # A copy of a subagent's line.


class Line(Struct, rename="camel", gc=False):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    timestamp: Timestamp | None = None
    session_id: str | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    cwd: str | None = None
    git_branch: Any = None
    attribution_skill: Any = None
    attribution_agent: Any = None
    version: str | None = None
    message: Message | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    error: Any = None  # A code on such a message, and an object on the line of a retry.
    origin: Origin | None = None
    effort: str | None = None
    simulated: bool | None = None
    request_id: str | None = None
    content: Any = None  # A system line's text.
    attachment: dict[str, Any] | None = None
    rendered: Any = None  # What was sent for the attachment.
    tool_use_result: Raw = Raw()  # Never sent.
    data: Detail | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")
    source_tool_use_id: str | None = field(default=None, name="sourceToolUseID")
    total_cost: Dollars | None = field(default=None, name="totalCostUSD")
    # On lines that a fork copied.
    forked_from: Origin | None = None
    request_session_id: str | None = None
    # New versions log each request as it is sent, and its system prompt and tools whenever they change.
    id: str | None = None
    request_ref: str | None = None
    shape_hash: str | None = None
    shape: Shape | None = None
