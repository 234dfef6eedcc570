"""Find the model calls among spans and events. One call is often several spans."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cachelab.model.log import Entry, Log
from cachelab.read.usage.calls import Call, CallReader, sessions
from cachelab.read.usage.otel import attributes, claude_code, telemetry, vercel
from cachelab.read.usage.otel.attributes import ANTHROPIC_SDK, CONVERSATION, Counts
from cachelab.read.usage.otel.lines import Attributed, ClaudeRequest, Item, Line, Scope, first, from_nanos
from cachelab.read.wire.tokens import total
from cachelab.text.cleaning import digest

_PROVIDERS = {"aws.bedrock": "amazon-bedrock", "gcp.gemini": "google", "gcp.gen_ai": "google"}
Key = tuple[str | None, str | None]  # A trace and a span.


class Span(NamedTuple):
    parent: Key
    conversation: str | None
    entry: Entry | None  # If it has usage.
    from_sdk: bool
    of_copilot: bool
    is_tool: bool


class Reader(CallReader[Line]):
    """Read spans of the GenAI and OpenInference conventions, and the telemetry of Claude Code and Copilot."""

    agent = "otel"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._spans: dict[Key, Span] = {}
        self._of_claude: dict[str, telemetry.Request] = {}

    def add(self, record: Line) -> None:
        if record.type == "span":
            self._add_span(record.span(), record.values(), "")
        for resource in (*(record.resource_spans or ()), *(record.resource_logs or ())):
            shared = (resource.resource or Attributed()).values()
            for scoped in (*(resource.scope_spans or ()), *(resource.scope_logs or ())):
                for span in scoped.spans or ():
                    self._add_span(span, shared | span.values(), (scoped.scope or Scope()).name or "")
                for event in scoped.log_records or ():
                    values = shared | event.values()
                    if claude_code.is_request(event, values):
                        self._add_of_claude(event, values, is_event=True)

    def _add_span(self, span: Item, values: dict[str, Any], scope: str) -> None:
        if span.name == "claude_code.llm_request":
            if "input_tokens" in values or attributes.has_usage(values):
                self._add_of_claude(span, values, is_event=False)
            return
        conversation = first(*(values.get(name) or None for name in CONVERSATION))
        is_call = attributes.has_usage(values) and values.get("openinference.span.kind", "LLM") in ("LLM", "EMBEDDING")
        entry = self._entry(span, values, scope) if is_call else None
        key = span.trace_id, span.span_id or f"L{self.line}.{len(self._spans)}"
        parent = span.trace_id, span.parent_span_id
        self._spans[key] = Span(
            parent,
            conversation and str(conversation),
            entry,
            from_sdk=scope.startswith(ANTHROPIC_SDK),
            of_copilot=values.get("service.name") == "github-copilot",
            is_tool=values.get("gen_ai.operation.name") == "execute_tool",
        )

    def _counts(self, values: dict[str, Any]) -> Counts:
        counts = self.fit(attributes.fields(values), Counts)
        if isinstance(values.get(vercel.METADATA), str):
            vercel.complete(counts, self.usage(self.parsed(values[vercel.METADATA]), vercel.Metadata, vercel.METADATA))
        return counts

    def _entry(self, span: Item, values: dict[str, Any], scope: str) -> Entry:
        is_embedding = "embeddings" in (values.get("gen_ai.operation.name"), values.get("llm.request.type"))
        is_embedding |= values.get("openinference.span.kind") == "EMBEDDING"
        counts = self._counts(values)
        if is_embedding:
            counts.output = 0
        key = counts.id or (span.span_id and f"{span.trace_id}:{span.span_id}")
        start, end = from_nanos(span.start_time_unix_nano), from_nanos(span.end_time_unix_nano)
        entry = self.request(key, attributes.reading(counts, values, scope), start, end)
        provider = counts.provider and counts.provider.lower()
        entry.provider, entry.model, entry.tier = _PROVIDERS.get(provider or "", provider), counts.model, counts.tier
        entry.cache_write_1h, entry.reasoning = counts.cache_write_1h, counts.reasoning
        entry.speed, entry.region = counts.speed, counts.region
        if is_embedding:
            entry.type = entry.kind = "usage"
        return entry

    def _add_of_claude(self, item: Item, values: dict[str, Any], *, is_event: bool) -> None:
        about = self.fit(values, ClaudeRequest)
        if "input_tokens" in values or is_event:
            reading = claude_code.reading(about, values)
        else:
            reading = attributes.reading(self._counts(values), values, "")
        end = from_nanos(item.end_time_unix_nano) or from_nanos(item.time_unix_nano or item.observed_time_unix_nano)
        entry = self.request(about.request_id or f"{about.session}:{end}:{reading.tokens.key()}", reading, None, end)
        if is_event or entry.entry_id not in self._of_claude:
            self._of_claude[entry.entry_id] = claude_code.described(entry, about)

    def _ancestors(self, span: Span) -> Iterator[Key]:
        seen = set()
        while span.parent in self._spans and span.parent not in seen:
            seen.add(span.parent)
            yield span.parent
            span = self._spans[span.parent]

    def logs(self) -> list[Log]:
        """A request is a span with usage and no descendant with usage. Of two with one id, the SDK's counts."""
        used = {key: span for key, span in self._spans.items() if span.entry}
        sums = {key for span in used.values() for key in self._ancestors(span)}
        families: dict[Key, list[Key]] = {key: [key] for key in used if key not in sums}
        for key, span in self._spans.items():
            for ancestor in families.keys() & self._ancestors(span):
                families[ancestor].append(key)
        calls: dict[tuple[str, int | None], Call] = {}
        of_copilot: dict[tuple[str, int | None], telemetry.Request] = {}
        for key, span in sorted(used.items(), key=lambda item: not item[1].from_sdk):
            if span.entry is None or key in sums:
                continue
            line = [span, *(self._spans[each] for each in self._ancestors(span))]
            named = first(*(each.conversation for each in line))
            span.entry.span_family = " ".join(
                digest(f"{trace}:{own}") for trace, own in (line[-1].parent, *families[key])
            )
            if span.of_copilot:
                thread = "subagents" if any(each.is_tool for each in line) else "main"
                of_copilot[_mark(span.entry)] = telemetry.Request(span.entry, named, thread)
            else:
                entry, conversation = calls.get(_mark(span.entry), Call(span.entry))
                calls[_mark(entry)] = Call(entry, first(conversation, named))
        return self.with_problems(
            sessions(self.log, calls.values())
            + telemetry.sessions(self.log, "claude", self._of_claude.values())
            + telemetry.sessions(self.log, "copilot", of_copilot.values())
        )


def _mark(entry: Entry) -> tuple[str, int | None]:
    """Tell calls apart by more than their id, which a gateway may give to all of them."""
    return entry.entry_id, total(entry.input, entry.cache_read, entry.cache_write)
