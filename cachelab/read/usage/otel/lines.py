"""The fields that we read of OTLP's JSON, and the attributes that conventions and libraries give to a model call."""

from typing import Any

from msgspec import Struct, field

from cachelab.model.log import MAX_MILLIS, Count, Duration


class Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | str | None = None
    double_value: float | None = None


class Attribute(Struct, gc=False):
    key: str | None = None
    value: Value | None = None


class Attributed(Struct, gc=False):
    attributes: list[Attribute] | None = None

    def values(self) -> dict[str, Any]:
        pairs = ((each.key, each.value) for each in self.attributes or () if each.key and each.value)
        return {key: first(value.string_value, value.int_value, value.double_value) for key, value in pairs}


class Status(Struct, gc=False):
    code: int | str | None = None


class Item(Attributed, rename="camel", gc=False):
    """A span or a log record."""

    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    name: str | None = None
    status: Status | None = None
    body: Value | None = None
    start_time_unix_nano: int | float | str | None = None
    end_time_unix_nano: int | float | str | None = None
    time_unix_nano: int | float | str | None = None
    observed_time_unix_nano: int | float | str | None = None


class Scope(Struct, gc=False):
    name: str | None = None


class Scoped(Struct, rename="camel", gc=False):
    scope: Scope | None = None
    spans: list[Item] | None = None
    log_records: list[Item] | None = None


class Resource(Struct, rename="camel", gc=False):
    resource: Attributed | None = None
    scope_spans: list[Scoped] | None = None
    scope_logs: list[Scoped] | None = None


class Line(Struct, rename="camel", gc=False):
    resource_spans: list[Resource] | None = None
    resource_logs: list[Resource] | None = None


class Counts(Struct):
    """A span's usage. `NAMES` has the attributes for each field."""

    input: Count | None = None
    cache_read: Count | None = 0  # Libraries leave out a zero.
    cache_write: Count | None = 0
    cache_write_1h: Count | None = None
    output: Count | None = None
    reasoning: Count | None = None
    provider: str | None = None
    model: str | None = None
    tier: str | None = None
    id: str | None = None


_GEN, _LLM = "gen_ai.usage.", "llm.token_count."
NAMES = {
    "input": (f"{_GEN}input_tokens", f"{_GEN}prompt_tokens", f"{_LLM}prompt"),
    "cache_read": (
        f"{_GEN}cache_read.input_tokens",
        f"{_GEN}cache_read_input_tokens",
        f"{_GEN}details.cache_read_tokens",
        f"{_LLM}prompt_details.cache_read",
        "ai.usage.cachedInputTokens",
    ),
    "cache_write": (
        f"{_GEN}cache_write.input_tokens",
        f"{_GEN}cache_creation.input_tokens",
        f"{_GEN}cache_creation_input_tokens",
        f"{_GEN}details.cache_write_tokens",
        f"{_LLM}prompt_details.cache_write",
    ),
    "cache_write_1h": ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",),
    "output": (f"{_GEN}output_tokens", f"{_GEN}completion_tokens", f"{_LLM}completion"),
    "reasoning": (f"{_GEN}reasoning.output_tokens", f"{_GEN}reasoning_tokens", f"{_LLM}completion_details.reasoning"),
    "provider": ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"),
    "model": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    "tier": ("anthropic.response.service_tier", "openai.response.service_tier"),
    "id": ("gen_ai.response.id",),
}
CONVERSATION = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id")


class ClaudeRequest(Struct):
    """The attributes of Claude Code's `api_request` event, and of the span that repeats it."""

    session: str | None = field(default=None, name="session.id")
    version: str | None = field(default=None, name="service.version")
    request_id: str | None = None
    query_source: str | None = None
    model: str | None = None
    speed: str | None = None
    effort: str | None = None
    input_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    cache_creation_1h_tokens: Count | None = None
    output_tokens: Count | None = None
    context_window_size: Count | None = None
    duration_ms: Duration | None = None


def first(*values: Any) -> Any:
    """Return the first value that is not None."""
    return next((value for value in values if value is not None), None)


def from_nanos(nanos: float | str | None) -> int | None:
    """Convert a time to epoch milliseconds. Zero means that it is not set."""
    if isinstance(nanos, str):
        nanos = int(nanos) if nanos.isdecimal() and len(nanos) < 30 else None
    return int(nanos // 1_000_000) if nanos and 0 < nanos <= MAX_MILLIS * 1_000_000 else None
