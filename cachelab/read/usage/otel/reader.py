"""Find the model calls among spans and events. One call is often several spans."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cachelab.model.log import Entry, Log
from cachelab.read.usage.calls import Call, CallReader, sessions
from cachelab.read.usage.otel import claude_code
from cachelab.read.usage.otel.lines import (
    CONVERSATION,
    NAMES,
    Attributed,
    ClaudeRequest,
    Counts,
    Item,
    Line,
    Scope,
    first,
    from_nanos,
)
from cachelab.read.wire.tokens import Tokens, total

_ANTHROPIC_SDK = "com.anthropic.sdk"
_PROVIDERS = {"aws.bedrock": "amazon-bedrock", "gcp.gemini": "google", "gcp.gen_ai": "google"}
Key = tuple[str | None, str | None]  # A trace and a span.


class Span(NamedTuple):
    parent: Key
    conversation: str | None
    entry: Entry | None  # If it has usage.
    from_sdk: bool


class Reader(CallReader[Line]):
    """Read spans of the GenAI and OpenInference conventions, and Claude Code's events."""

    agent = "otel"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._spans: dict[Key, Span] = {}
        self._of_claude: dict[str, claude_code.Request] = {}

    def add(self, record: Line) -> None:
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
            if "input_tokens" in values or NAMES["input"][0] in values:
                self._add_of_claude(span, values, is_event=False)
            return
        conversation = first(*(values.get(name) or None for name in CONVERSATION))
        has_usage = any(name in values for name in (*NAMES["input"], *NAMES["output"]))
        is_call = has_usage and values.get("openinference.span.kind", "LLM") in ("LLM", "EMBEDDING")
        entry = self._entry(span, values, scope) if is_call else None
        key = span.trace_id, span.span_id or f"L{self.line}.{len(self._spans)}"
        parent = span.trace_id, span.parent_span_id
        self._spans[key] = Span(parent, conversation and str(conversation), entry, scope.startswith(_ANTHROPIC_SDK))

    def _counts(self, values: dict[str, Any], scope: str) -> tuple[Counts, Tokens]:
        found = {
            field: next(values[name] for name in names if name in values)
            for field, names in NAMES.items()
            if any(name in values for name in names)
        }
        counts = self.fit(found, Counts)
        given = counts.input, counts.cache_read, counts.cache_write, counts.output
        # By the convention the input includes cached tokens. Bedrock's does not, nor can one that is less than they.
        from_bedrock = counts.provider == "aws.bedrock" and not scope.startswith(("pydantic", _ANTHROPIC_SDK))
        split = Tokens.of_prompt(*given)
        return counts, Tokens(*given) if from_bedrock or split.input is None else split

    def _entry(self, span: Item, values: dict[str, Any], scope: str) -> Entry:
        is_embedding = "embeddings" in (values.get("gen_ai.operation.name"), values.get("llm.request.type"))
        is_embedding |= values.get("openinference.span.kind") == "EMBEDDING"
        counts, tokens = self._counts(values, scope)
        key = counts.id or (span.span_id and f"{span.trace_id}:{span.span_id}")
        start, end = from_nanos(span.start_time_unix_nano), from_nanos(span.end_time_unix_nano)
        entry = self.request(key, tokens._replace(output=0) if is_embedding else tokens, start, end)
        provider = counts.provider and counts.provider.lower()
        entry.provider, entry.model, entry.tier = _PROVIDERS.get(provider or "", provider), counts.model, counts.tier
        entry.cache_write_1h, entry.reasoning = counts.cache_write_1h, counts.reasoning
        if is_embedding:
            entry.type = entry.kind = "usage"
        return entry

    def _add_of_claude(self, item: Item, values: dict[str, Any], *, is_event: bool) -> None:
        about = self.fit(values, ClaudeRequest)
        if "input_tokens" in values or is_event:
            tokens = Tokens(
                about.input_tokens, about.cache_read_tokens, about.cache_creation_tokens, about.output_tokens
            )
        else:
            tokens = self._counts(values, "")[1]
        end = from_nanos(item.end_time_unix_nano) or from_nanos(item.time_unix_nano or item.observed_time_unix_nano)
        entry = self.request(about.request_id or f"{about.session}:{end}:{tokens.key()}", tokens, None, end)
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
        calls: dict[tuple[str, int | None], Call] = {}
        for key, span in sorted(used.items(), key=lambda item: not item[1].from_sdk):
            if span.entry and key not in sums:
                names = (span.conversation, *(self._spans[each].conversation for each in self._ancestors(span)))
                entry, conversation = calls.get(_mark(span.entry), Call(span.entry))
                calls[_mark(entry)] = Call(entry, first(conversation, *names))
        of_claude = claude_code.sessions(self.log, self._of_claude.values())
        return self.with_problems(sessions(self.log, calls.values()) + of_claude)


def _mark(entry: Entry) -> tuple[str, int | None]:
    """Tell calls apart by more than their id, which a gateway may give to all of them."""
    return entry.entry_id, total(entry.input, entry.cache_read, entry.cache_write)
