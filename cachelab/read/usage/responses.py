"""The responses of the providers' APIs as programs save them, and the results of batches."""

from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from msgspec import Struct, field

from cachelab.model.log import Count, Duration, Entry, Log, Seconds, millis
from cachelab.read.io.decode import Record
from cachelab.read.usage.calls import Call, CallReader, moment, sessions
from cachelab.read.wire import anthropic
from cachelab.read.wire.gemini import GeminiUsage, WireGeminiUsage, tier
from cachelab.read.wire.providers import Usage


class Named(Struct, gc=False):
    id: str | None = None


class Diagnostics(Struct, gc=False):
    reason: str | None = None


class CacheOptions(Struct, gc=False):
    ttl: str | None = None


class Tier(Struct, gc=False):
    type: str | None = None


class Headers(Struct, gc=False):
    date: str | None = None


class Http(Struct, gc=False):
    headers: Headers | None = None
    boto_headers: Headers | None = field(default=None, name="HTTPHeaders")
    request_id: str | None = field(default=None, name="RequestId")

    def time(self) -> int | None:
        with suppress(ValueError, OverflowError):
            return millis(parsedate_to_datetime((self.headers or self.boto_headers or Headers()).date or ""))
        return None


class Metrics(Struct, rename="camel", gc=False):
    latency_ms: Duration | None = None


class Body(Struct, gc=False):
    """A response of any provider, or a line of a batch's results, which holds one."""

    id: str | None = None
    type: str | None = None
    object: str | None = None
    model: str | None = None
    usage: dict[str, Any] | None = None
    diagnostics: anthropic.Diagnostics | None = None
    # What a user can add to a response.
    session_id: str | int | None = None
    time: datetime | Seconds | None = None
    simulated: bool | None = None
    # OpenAI
    created: Seconds | None = None
    created_at: Seconds | None = None
    service_tier: str | None = None
    status: str | None = None
    conversation: Named | str | None = None
    previous_response_id: str | None = None
    prompt_cache_options: CacheOptions | None = None
    prompt_cache_diagnostics: Diagnostics | None = None
    # Gemini, from its Python SDK and on the wire
    usage_metadata: dict[str, Any] | None = None
    model_version: str | None = None
    response_id: str | None = None
    create_time: datetime | None = None
    sdk_http_response: Http | None = None
    wire_usage: dict[str, Any] | None = field(default=None, name="usageMetadata")
    wire_model: str | None = field(default=None, name="modelVersion")
    wire_id: str | None = field(default=None, name="responseId")
    wire_time: datetime | None = field(default=None, name="createTime")
    wire_http: Http | None = field(default=None, name="sdkHttpResponse")
    # Bedrock
    stop_reason: str | None = field(default=None, name="stopReason")
    model_id: str | None = field(default=None, name="modelId")
    boto: Http | None = field(default=None, name="ResponseMetadata")
    metrics: Metrics | None = None
    served: Tier | None = field(default=None, name="serviceTier")
    # Batches
    custom_id: str | None = None
    result: "Result | None" = None
    response: "Result | None" = None
    error: Any = None

    def has_usage(self) -> bool:
        return bool(self.usage_metadata or self.wire_usage) or self.usage is not None


class Result(Struct, gc=False):
    type: str | None = None
    message: Body | None = None
    status_code: Count | None = None
    body: Body | None = None


class BodyReader(CallReader[Record]):
    """Read records that each hold a response of any provider."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._previous: dict[str, str] = {}  # The response that each goes on from.

    def entries(self, body: Body) -> list[Entry]:
        """Make an entry for each call behind a response that has usage."""
        if body.usage_metadata:
            return [self._of_gemini(body, self.usage(body.usage_metadata, GeminiUsage, "usage_metadata"))]
        if body.wire_usage:
            return [self._of_gemini(body, self.usage(body.wire_usage, WireGeminiUsage, "usageMetadata"))]
        usage = self.usage(body.usage or {}, Usage, "usage")
        if body.stop_reason or usage.uncached is not None:
            return [self._of_bedrock(body, usage)]
        is_openais = body.object or usage.prompt_tokens is not None or usage.input_tokens_details
        entries = [self._of_openai(body, usage)] if is_openais else self._of_anthropic(body, usage)
        if all(count is None for count in usage.writes().values()):
            entries[0].omits_writes = True
        return entries

    def _of_anthropic(self, body: Body, usage: Usage) -> list[Entry]:
        entries = [
            self.request(f"{body.id}.{number}" if body.id and number else body.id, reading)
            for number, reading in enumerate(usage.of_anthropic())
        ]
        usage.describe(entries, body.model)
        if body.diagnostics:
            body.diagnostics.describe(entries[0])
        return entries

    def _of_openai(self, body: Body, usage: Usage) -> Entry:
        entry = self.request(body.id, usage.of_openai(body.model), moment(body.created or body.created_at))
        entry.model, entry.tier = body.model, body.service_tier
        usage.add_to(entry)
        if entry.cache_write_1h is None and body.prompt_cache_options and body.prompt_cache_options.ttl == "12h":
            entry.cache_write_1h = entry.cache_write
        if (body.id or "").startswith("gen-"):  # Many providers copy the shape, so it alone names none.
            entry.provider, entry.total_cost = "openrouter", None if usage.is_byok else usage.cost
        elif usage.prompt_cache_hit_tokens is not None:
            entry.provider = "deepseek"
        if body.prompt_cache_diagnostics:
            anthropic.give_reason(entry, body.prompt_cache_diagnostics.reason)
        if body.id and body.previous_response_id:
            self._previous[body.id] = body.previous_response_id
        return entry

    def _of_gemini(self, body: Body, usage: GeminiUsage) -> Entry:
        end = (body.sdk_http_response or body.wire_http or Http()).time()
        start = millis(body.create_time or body.wire_time)
        entry = self.request(body.response_id or body.wire_id, usage.reading(), start, end)
        entry.provider, entry.model = "google", body.model_version or body.wire_model
        entry.reasoning, entry.tier = usage.thoughts_token_count, tier(usage.traffic_type, usage.service_tier)
        return entry

    def _of_bedrock(self, body: Body, usage: Usage) -> Entry:
        http, latency = body.boto or Http(), (body.metrics or Metrics()).latency_ms
        end = http.time()
        start = max(0, end - round(latency)) if end and latency else None
        entry = self.request(http.request_id, usage.of_bedrock(), start, end)
        entry.cache_write_1h, entry.tier = usage.one_hour_writes(), (body.served or Tier()).type
        entry.provider, entry.model = "amazon-bedrock", body.model_id or body.model
        return entry


class Reader(BodyReader[Body]):
    """Read responses of any mix of providers."""

    agent = "api"
    shape = Body

    def add(self, record: Body) -> None:
        self.log.simulated |= bool(record.simulated)
        outcome = record.result or record.response or Result()
        if record.custom_id is None and outcome == Result():
            self._add_body(record, record, None)
        elif outcome.type == "succeeded" or outcome.status_code == 200:
            self._add_body(outcome.message or outcome.body or Body(), record, "batch")
        elif outcome.message or (outcome.body and outcome.body.usage):
            self.lose_unknown()

    def _add_body(self, body: Body, line: Body, served_as: str | None) -> None:
        if not body.has_usage():
            self._report_no_usage(body)
            return
        named = body.conversation.id if isinstance(body.conversation, Named) else body.conversation
        for entry in self.entries(body):
            entry.tier = served_as or entry.tier
            if line.time is not None:
                entry.time = entry.start = moment(line.time)
            self.keep(entry, named if line.session_id is None else str(line.session_id))

    def _report_no_usage(self, body: Body) -> None:
        is_unfinished = body.status in ("queued", "in_progress", "failed") or body.object == "chat.completion.chunk"
        if not (is_unfinished or body.error or body.type == "error"):
            self.report("no_usage", "A response has no usage", "Did not count it")
            self.lost_lines += 1

    def logs(self) -> list[Log]:
        """A chain of responses is a conversation, which has the name of its first."""
        roots: dict[str, str] = {}
        for name in self._previous:
            path = {name: None}
            while name not in roots and name in self._previous and self._previous[name] not in path:
                name = self._previous[name]
                path[name] = None
            roots |= dict.fromkeys(path, roots.get(name, name))
        calls = [Call(entry, named or roots.get(entry.entry_id)) for entry, named in self.calls.values()]
        logs = sessions(self.log, calls)
        for log in logs:
            earlier: set[str] = set()
            for entry in log.entries:  # Two responses that go on from the same one are branches.
                if (previous := self._previous.get(entry.entry_id)) in earlier:
                    entry.parent_id = previous
                earlier.add(entry.entry_id)
        return self.with_problems(logs)
