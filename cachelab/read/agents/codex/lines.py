"""The fields that we read of Codex's lines. Decoding skips the rest, which is most of a log."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from cachelab.model.log import Count, Timestamp
from cachelab.read.wire.reconcile import Counted


class Usage(Struct, frozen=True, gc=False):
    """A running total, or the counts that tell one response from another."""

    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = 0
    output_tokens: Count | None = None


class Counts(Counted, gc=False):
    input_tokens: Count | None = None  # With the cached and the written ones.
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = 0
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None
    total_tokens: Count | None = None


class Window(Struct, gc=False):
    used_percent: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    window_minutes: Count | None = None


class Limits(Struct, gc=False):
    primary: Window | None = None
    secondary: Window | None = None


class Mode(Struct, gc=False):
    mode: str | None = None


class Settings(Struct, gc=False):
    service_tier: str | None = None


class Info(Struct, gc=False):
    last_token_usage: Raw = Raw()
    total_token_usage: Usage | None = None
    model_context_window: Count | None = None


class Link(Struct, gc=False):
    thread_id: str | None = None
    parent_thread_id: str | None = None
    agent_role: Any = None


class Subagent(Struct, gc=False):
    thread_spawn: Link | None = None
    other: Any = None  # The name of one that Codex starts by itself.


class Source(Struct, gc=False):
    subagent: str | Subagent | None = None


class Item(Struct, gc=False):
    type: str | None = None


class Failure(Struct, gc=False):
    codex_error_info: Any = None


class Payload(Failure, gc=False):
    error: Failure | str | None = None  # Of a turn that ended so.
    type: str | None = None
    # session_meta
    id: str | None = None
    timestamp: Timestamp | None = None
    cwd: str | None = None
    cli_version: str | None = None
    model_provider: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_base: Link | None = None
    source: str | Source | None = None
    simulated: bool | None = None
    agent_role: Any = None
    git: Any = None
    # turn_context
    model: str | None = None
    effort: str | None = None
    collaboration_mode: Mode | None = None
    current_date: str | None = None
    truncation_policy: Any = None
    # These are only compared with those of the turn before.
    approval_policy: Any = None
    sandbox_policy: Any = None
    permission_profile: Any = None
    personality: Any = None
    final_output_json_schema: Any = None
    user_instructions: Any = None
    developer_instructions: Any = None
    summary: Raw = Raw()  # Undecoded, because a reasoning item has its text under this name.
    # Events and items.
    role: str | None = None
    name: str | None = None
    call_id: str | None = None
    item: Item | None = None
    action: Any = None
    namespace: Any = None
    content: Raw = Raw()
    encrypted_content: Raw = Raw()
    arguments: Raw = Raw()
    input: Raw = Raw()
    output: Raw = Raw()
    tools: Raw = Raw()
    images: list[Raw] | None = None
    local_images: list[Raw] | None = None
    thread_settings: Settings | None = None
    rate_limits: Limits | None = None
    started_at: float | None = None
    model_context_window: Count | None = None
    num_turns: Count | None = None
    info: Info | UnsetType | None = UNSET
    # token_usage_record and compacted
    usage: Raw = Raw()
    thread_id: str | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None


class Line(Struct, gc=False):
    type: str | None = None
    timestamp: Timestamp | None = None
    payload: Payload | None = None
    metadata: Raw = Raw()
