"""The fields that we read of Codex's lines. Decoding skips the rest, which is most of a log."""

from msgspec import UNSET, Struct, UnsetType

from cachelab.model.log import Count, Timestamp


class Usage(Struct, frozen=True, gc=False):
    input_tokens: Count | None = None  # With the cached and the written ones.
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = 0
    output_tokens: Count | None = None


class Info(Struct, gc=False):
    last_token_usage: Usage | None = None
    total_token_usage: Usage | None = None
    model_context_window: Count | None = None


class Link(Struct, gc=False):
    thread_id: str | None = None
    parent_thread_id: str | None = None


class Subagent(Struct, gc=False):
    thread_spawn: Link | None = None


class Source(Struct, gc=False):
    subagent: str | Subagent | None = None


class Item(Struct, gc=False):
    type: str | None = None


class Payload(Struct, gc=False):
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
    # turn_context
    model: str | None = None
    effort: str | None = None
    # Events and items.
    role: str | None = None
    item: Item | None = None
    started_at: float | None = None
    model_context_window: Count | None = None
    num_turns: Count | None = None
    info: Info | UnsetType | None = UNSET
    # token_usage_record and compacted
    usage: Usage | None = None
    thread_id: str | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None


class Line(Struct, gc=False):
    type: str | None = None
    timestamp: Timestamp | None = None
    payload: Payload | None = None
