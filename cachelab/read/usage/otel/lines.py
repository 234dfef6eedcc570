"""The fields that we read of a line of spans or events."""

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


class FlatResource(Struct, gc=False):
    attributes: dict[str, Any] | None = None


class Line(Struct, rename="camel", gc=False):
    """A batch of OTLP, or one flat span as Copilot writes it."""

    resource_spans: list[Resource] | None = None
    resource_logs: list[Resource] | None = None
    type: str | None = None
    name: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    start_time: tuple[Count, Count] | None = None  # Seconds and nanoseconds.
    end_time: tuple[Count, Count] | None = None
    resource: FlatResource | None = None
    attributes: dict[str, Any] | None = None

    def span(self) -> Item:
        start, end = (time and time[0] * 10**9 + time[1] for time in (self.start_time, self.end_time))
        return Item(
            trace_id=self.trace_id,
            span_id=self.span_id,
            parent_span_id=self.parent_span_id,
            name=self.name,
            start_time_unix_nano=start or None,
            end_time_unix_nano=end or None,
        )

    def values(self) -> dict[str, Any]:
        values = ((self.resource or FlatResource()).attributes or {}) | (self.attributes or {})
        return {name: value for name, value in values.items() if isinstance(value, str | int | float)}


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
