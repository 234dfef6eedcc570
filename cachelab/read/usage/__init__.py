"""Usage that people's own programs record, and what a program that calls Anthropic itself can change."""

import io
import re
from contextlib import suppress
from functools import partial
from typing import Any

from cachelab.model.settings import Model, Place, Setting
from cachelab.read.descriptor import Descriptor, Format
from cachelab.read.io.decode import objects
from cachelab.read.usage import columns

CSV_WORDS = r"(?i)cache|usage_?details|call_type"  # A table's header has one of these.

_HEAD_BYTES = 8192
_JSON_LINE = rb'"\s*:|\}\s*$'
_CACHE_KEY = rb'"cache[ _-]?(read|write)"\s*:'
_ROW = rb'(?m)^(?:\xef\xbb\xbf)?\{[^{\n]*"cache_(read|write)"\s*:'
_ROW_LIST = rb"(?i)(?:\xef\xbb\xbf)?\s*\[\s*\{(?:[^{}]|\{[^{}]*\})*?" + _CACHE_KEY
_WRAPPED = rb'(?:\xef\xbb\xbf)?\s*(\[\s*\{|\{\s*\n\s*"|\{\s*"data"\s*:\s*\[)'
_USAGE = (
    rb'"(usage(_?[mM]etadata|_?[dD]etails)?|call_type|custom_id|resource(Spans|Logs)|trace(_?[iI]d)?|observations)"'
)
_OF_GEMINI = {"candidates", "modelVersion", "model_version", "responseId", "response_id"}
_OPENAI = ("chat.completion", "chat.completion.chunk", "response")

# A one-hour breakpoint after a five-minute one is refused, so all must change together.
_EVERY = Place(
    "every cache breakpoint of your requests to Anthropic",
    "code",
    "Change those on the tools and the system prompt too.",
)
_LAST = Place("the last block that your next request to Anthropic repeats", "code")
_FIVE_MINUTES = {"type": "ephemeral"}


def _is_wrapped(head: bytes) -> bool:
    return bool(re.match(_WRAPPED, head) and re.search(_USAGE, head))


def _is_rows(head: bytes) -> bool:
    start = head[:_HEAD_BYTES].lower()
    if (b'"cache_read"' in start or b'"cache_write"' in start) and re.search(_ROW, start):
        return True
    first = io.BytesIO(head).readline()
    with suppress(ValueError):
        return b"cache" in first.lower() and len(columns.missing(next(objects(first), ()))) <= 1
    return False


def _is_row_list(head: bytes) -> bool:
    return re.match(_ROW_LIST, head[:_HEAD_BYTES]) is not None


def _is_csv(head: bytes) -> bool:
    if head.removeprefix(b"\xef\xbb\xbf").startswith(b"{") or re.search(rb'\n\{"\w', head):
        return False
    return any(re.search(CSV_WORDS.encode(), line) and not re.search(_JSON_LINE, line) for line in head.splitlines())


def _is_otel(record: dict[str, Any]) -> bool:
    is_flat_span = record.get("type") == "span" and {"traceId", "spanId", "attributes"} <= record.keys()
    return is_flat_span or "resourceSpans" in record or "resourceLogs" in record


def _is_litellm(record: dict[str, Any]) -> bool:
    return {"call_type", "startTime", "prompt_tokens"} <= record.keys()


def _is_langfuse(record: dict[str, Any]) -> bool:
    names = ({"trace_id", "start_time"}, {"traceId", "startTime"})
    held = record.get("observations")
    return any(
        isinstance(part, dict) and {"id", "type"} <= part.keys() and any(each <= part.keys() for each in names)
        for part in (record, *(held if isinstance(held, list) else ()))
    )


def _is_response(record: dict[str, Any]) -> bool:
    usage = record.get("usage")
    return (
        (record.get("type") == "message" and isinstance(usage, dict) and "input_tokens" in usage)
        or record.get("object") in _OPENAI
        or (bool(record.keys() & {"usageMetadata", "usage_metadata"}) and bool(record.keys() & _OF_GEMINI))
        or ("stopReason" in record and isinstance(usage, dict) and "inputTokens" in usage)
        or ("custom_id" in record and ("result" in record or "response" in record))
    )


def _is_anthropics(model: Model) -> bool:
    """A saved response names no provider, but Bedrock's name for a model shows that it was Bedrock."""
    return model.is_claude and model.provider in (None, "anthropic") and "anthropic.claude" not in (model.name or "")


_SETTINGS = tuple(
    Setting(subject=subject, place=place, values={"cache_control": control}, reaches=_is_anthropics)
    for subject, place, control in (
        ("retention_1h", _EVERY, _FIVE_MINUTES | {"ttl": "1h"}),
        ("retention_5m", _EVERY, _FIVE_MINUTES),
        ("never_cached", _LAST, _FIVE_MINUTES),
    )
)
_source = partial(Descriptor, is_program=True, settings=_SETTINGS)
_SOURCES = (
    _source(
        name="recording",
        title="your recordings",
        lines=(Format(lambda record: "cachelab_recording" in record, f"{__name__}.recorded:Reader"),),
        always=("start", "writes", "one_hour_writes", "final_output", "side_calls", "prefix", "edits", "failures"),
        sometimes=("cost", "miss_reason"),
    ),
    _source(
        name="rows",
        title="your own rows",
        documents=(
            Format(lambda head: head.startswith(b"PAR1"), f"{__name__}.tables:read_parquet", keeps=True),
            Format(_is_row_list, f"{__name__}.tables:read_list", keeps=True),
            Format(_is_wrapped, f"{__name__}.wrapped:read_document", keeps=True),
            Format(_is_rows, f"{__name__}.tables:read_lines", keeps=True),
            Format(_is_csv, f"{__name__}.tables:read_csv", keeps=True),
        ),
        always=("start", "writes", "final_output"),
        sometimes=("cost", "one_hour_writes", "side_calls"),
    ),
    _source(
        name="otel",
        title="OpenTelemetry",
        lines=(Format(_is_otel, f"{__name__}.otel.reader:Reader"),),
        always=("start", "final_output"),
        sometimes=("writes", "one_hour_writes"),
    ),
    _source(
        name="litellm",
        title="LiteLLM",
        lines=(Format(_is_litellm, f"{__name__}.litellm:Reader"),),
        always=("start", "cost", "final_output"),
        sometimes=("writes", "one_hour_writes"),
    ),
    _source(
        name="langfuse",
        title="Langfuse",
        lines=(Format(_is_langfuse, f"{__name__}.langfuse:Reader"),),
        always=("start", "final_output"),
        sometimes=("writes", "one_hour_writes"),
    ),
    _source(
        name="api",
        title="API responses",
        lines=(Format(_is_response, f"{__name__}.added:Reader", keeps=True),),
        always=("final_output",),
        sometimes=("start", "cost", "writes", "one_hour_writes", "side_calls", "miss_reason"),
    ),
)
SOURCES = {source.name: source for source in _SOURCES}
