"""LiteLLM's logging payloads and the rows of its spend logs."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from cachelab.model.log import Count, Dollars, Log, Seconds
from cachelab.read.usage.calls import Call, CallReader, moment, sessions
from cachelab.read.wire.providers import Usage

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONVERSATIONAL = re.compile(r"completion|responses|messages|generate_content|pass_?through")


class Metadata(Struct, gc=False):
    usage_object: Usage | None = None
    additional_usage_values: Usage | None = None


class Response(Struct, gc=False):
    model: str | None = None
    service_tier: str | None = None
    usage: Usage | None = None


class Record(Struct, gc=False):
    id: str | None = None
    request_id: str | None = None
    trace_id: str | None = None
    session_id: str | None = None
    call_type: str | None = None
    status: str | None = None
    cache_hit: bool | str | None = None
    start: datetime | Seconds | None = field(default=None, name="startTime")
    end: datetime | Seconds | None = field(default=None, name="endTime")
    model: str | None = None
    custom_llm_provider: str | None = None
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    response_cost: Dollars | None = None
    spend: Dollars | None = None
    metadata: Metadata | str | None = None
    response: Response | str | list[Any] | None = None


def _cached_tokens(usage: Usage) -> int:
    tokens = usage.of_openai()
    return (tokens.cache_read or 0) + (tokens.cache_write or 0)


class Reader(CallReader[Record]):
    """Read payloads or rows."""

    agent = "litellm"
    shape = Record

    def add(self, record: Record) -> None:
        key, failed = record.request_id or record.id, record.status == "failure"
        answered_itself = str(record.cache_hit).lower() == "true" or "_cache_hit" in (key or "")
        if answered_itself or (failed and not record.prompt_tokens):
            return
        metadata = self.embedded(record.metadata, Metadata)
        response = record.response if isinstance(record.response, Response) else Response()
        found = [each for each in (metadata.usage_object, metadata.additional_usage_values, response.usage) if each]
        usage = max(found, key=_cached_tokens, default=None)
        is_conversational = _CONVERSATIONAL.search(record.call_type or "completion")
        if usage is None and is_conversational:  # Nothing says how much of the prompt was cached.
            usage = Usage()
        else:
            counts = {"prompt_tokens": record.prompt_tokens, "completion_tokens": record.completion_tokens}
            usage = replace(usage or Usage(), input_tokens=None, **counts)
        entry = self.request(key, usage.of_openai(), moment(record.start), moment(record.end))
        entry.provider, entry.model = record.custom_llm_provider or None, response.model or record.model or None
        entry.cache_write_1h, entry.reasoning = usage.one_hour_writes(), usage.reasoning()
        entry.tier, entry.speed = usage.service_tier or response.service_tier, usage.speed
        entry.total_cost = record.spend or record.response_cost or None
        entry.status = "error" if failed else "recorded"
        if not is_conversational:
            entry.type = entry.kind = "usage"
        self.keep(entry, record.session_id or record.trace_id)

    def logs(self) -> list[Log]:
        """A call whose caller named no session gets a fresh UUID, which no other call has."""
        sizes = Counter(name for _, name in self.calls.values())
        made_up = {name for name, size in sizes.items() if name and size == 1 and _UUID.fullmatch(name)}
        calls = (Call(entry, None if name in made_up else name) for entry, name in self.calls.values())
        return self.with_problems(sessions(self.log, calls))
