"""LiteLLM's logging payloads and the rows of its spend logs."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from cachelab.model.log import Count, Dollars, Entry, Log, Seconds
from cachelab.read.usage.calls import Call, CallReader, moment, sessions
from cachelab.read.wire.providers import Usage
from cachelab.read.wire.readings import filled_in
from cachelab.read.wire.tokens import total

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONVERSATIONAL = re.compile(r"completion|responses|messages|generate_content|pass_?through")


class Metadata(Struct, gc=False):
    usage_object: dict[str, Any] | None = None
    additional_usage_values: dict[str, Any] | None = None


class Response(Struct, gc=False):
    model: str | None = None
    service_tier: str | None = None
    usage: dict[str, Any] | None = None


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
    total_tokens: Count | None = None
    response_cost: Dollars | None = None
    spend: Dollars | None = None
    metadata: Metadata | str | None = None
    response: Response | str | list[Any] | None = None


def _cached_tokens(usage: Usage) -> int:
    return sum(filled_in(*counts.values()) or 0 for counts in (usage.reads(), usage.writes()))


def _merged(record: Record, found: list[Usage]) -> Usage:
    """Take the cache counts of the usage that has most, and the other counts from the record itself."""
    usage = max(found, key=_cached_tokens, default=Usage())
    return replace(
        usage,
        input_tokens=None,
        prompt_tokens=record.prompt_tokens,
        completion_tokens=record.completion_tokens,
        total_tokens=record.total_tokens or usage.total_tokens,
        unread={name: count for each in found for name, count in (each.unread or {}).items()},
    )


class Reader(CallReader[Record]):
    """Read payloads or rows."""

    agent = "litellm"
    shape = Record

    def __init__(self, file: str) -> None:
        super().__init__(file)
        # A prompt that is too small for its writes shows a LiteLLM that leaves them out, and did so until then.
        self._left_out_until = 0
        self._in_doubt: set[str] = set()  # The calls of that form whose prompt is large enough.

    def add(self, record: Record) -> None:
        key, failed = record.request_id or record.id, record.status == "failure"
        answered_itself = str(record.cache_hit).lower() == "true" or "_cache_hit" in (key or "")
        if answered_itself or (failed and not record.prompt_tokens):
            return
        metadata = self.embedded(record.metadata, Metadata)
        response = record.response if isinstance(record.response, Response) else Response()
        found = self._usages(metadata, response)
        is_conversational = _CONVERSATIONAL.search(record.call_type or "completion")
        # Without a usage object, nothing says how much of a conversation's prompt was cached.
        usage = _merged(record, found) if found or not is_conversational else Usage()
        model = response.model or record.model or None
        entry = self.request(key, usage.of_openai(model), moment(record.start), moment(record.end))
        entry.provider, entry.model, entry.tier = record.custom_llm_provider or None, model, response.service_tier
        for each in reversed(found):
            each.add_to(entry)
        entry.total_cost = record.spend or record.response_cost or entry.total_cost
        if usage.may_leave_writes_out() and entry.input is not None:
            if total(entry.input, entry.cache_read) == record.prompt_tokens:
                self._left_out_until = max(self._left_out_until, entry.start or 0)
            else:
                self._in_doubt.add(entry.entry_id)
        entry.status = "error" if failed else "recorded"
        if not is_conversational:
            entry.type = entry.kind = "usage"
        self.keep(entry, record.session_id or record.trace_id)

    def _usages(self, metadata: Metadata, response: Response) -> list[Usage]:
        places = {
            "metadata.usage_object": metadata.usage_object,
            "metadata.additional_usage_values": metadata.additional_usage_values,
            "response.usage": response.usage,
        }
        return [self.usage(value, Usage, path) for path, value in places.items() if value is not None]

    def _settled(self, entry: Entry) -> Entry:
        if entry.entry_id in self._in_doubt and entry.start and entry.start <= self._left_out_until:
            return replace(entry, input=total(entry.input, entry.cache_write))
        return entry

    def logs(self) -> list[Log]:
        """A call whose caller named no session gets a fresh UUID, which no other call has."""
        sizes = Counter(name for _, name in self.calls.values())
        made_up = {name for name, size in sizes.items() if name and size == 1 and _UUID.fullmatch(name)}
        calls = (Call(self._settled(entry), None if name in made_up else name) for entry, name in self.calls.values())
        return self.with_problems(sessions(self.log, calls))
