"""The attributes that conventions and libraries give to a model call, and what their counts include."""

import re
from typing import Any

from msgspec import Struct

from cachelab.model.log import Count
from cachelab.read.wire import reconcile
from cachelab.read.wire.readings import Given, Reading, hides_thoughts
from cachelab.read.wire.tokens import total

ANTHROPIC_SDK = "com.anthropic.sdk"
CONVERSATION = (
    "gen_ai.conversation.id",
    "session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
)

_GEN, _LLM, _VERCEL = "gen_ai.usage.", "llm.token_count.", "ai.usage."
_NAMES = {
    "input": (f"{_GEN}input_tokens", f"{_GEN}prompt_tokens", f"{_LLM}prompt"),
    "cache_read": (
        f"{_GEN}cache_read.input_tokens",
        f"{_GEN}cache_read_input_tokens",
        f"{_GEN}cache_read_tokens",
        f"{_GEN}details.cache_read_tokens",
        f"{_GEN}details.cache_read_input_tokens",
        f"{_LLM}prompt_details.cache_read",
        f"{_VERCEL}inputTokenDetails.cacheReadTokens",
        f"{_VERCEL}cachedInputTokens",
    ),
    "cache_write": (
        f"{_GEN}cache_write.input_tokens",
        f"{_GEN}cache_creation.input_tokens",
        f"{_GEN}cache_creation_input_tokens",
        f"{_GEN}cache_write_tokens",
        f"{_GEN}details.cache_write_tokens",
        f"{_GEN}details.cache_creation_input_tokens",
        f"{_LLM}prompt_details.cache_write",
        f"{_VERCEL}inputTokenDetails.cacheWriteTokens",
    ),
    "uncached": (f"{_VERCEL}inputTokenDetails.noCacheTokens",),
    "cache_write_1h": ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",),
    "output": (f"{_GEN}output_tokens", f"{_GEN}completion_tokens", f"{_LLM}completion"),
    "reasoning": (
        f"{_GEN}reasoning.output_tokens",
        f"{_GEN}reasoning_tokens",
        f"{_LLM}completion_details.reasoning",
        "llm.usage.reasoning_tokens",
        f"{_VERCEL}reasoningTokens",
    ),
    "total": (f"{_GEN}total_tokens", f"{_LLM}total", "llm.usage.total_tokens", f"{_VERCEL}totalTokens"),
    "provider": ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"),
    "model": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    "tier": ("anthropic.response.service_tier", "openai.response.service_tier", "gen_ai.openai.response.service_tier"),
    "id": ("gen_ai.response.id",),
}
_USAGE = re.compile(r"(^|\.)(usage|token_count)\.")


class Counts(Struct):
    """A span's usage. `_NAMES` has the attributes for each field."""

    input: Count | None = None
    cache_read: Count | None = None
    cache_write: Count | None = None
    uncached: Count | None = None
    cache_write_1h: Count | None = None
    output: Count | None = None
    reasoning: Count | None = None
    total: Count | None = None
    provider: str | None = None
    model: str | None = None
    tier: str | None = None
    id: str | None = None
    # Only a provider's own metadata gives these.
    speed: str | None = None
    region: str | None = None
    excludes_cached: bool = False
    unread: dict[str, int] | None = None


def has_usage(values: dict[str, Any]) -> bool:
    """Tell whether a span counts tokens."""
    return any(name in values for name in (*_NAMES["input"], *_NAMES["output"]))


def fields(values: dict[str, Any]) -> dict[str, Any]:
    """Name a span's attributes as `Counts` does. Of two for one field, a zero gives way."""
    found = {field: [values[name] for name in names if name in values] for field, names in _NAMES.items()}
    return {field: next((one for one in each if one not in (0, "0")), 0) for field, each in found.items() if each}


def reading(counts: Counts, values: dict[str, Any], scope: str) -> Reading:
    """By the convention the input includes cached tokens. Bedrock's does not, nor can one that is less than they."""
    usage = {name: value for name, value in values.items() if _USAGE.search(name)}
    is_damaged = any(
        getattr(counts, field) is None and not values.keys().isdisjoint(_NAMES[field])
        for field in ("cache_read", "cache_write")
    )
    given = Given(
        input=None if is_damaged else counts.input,
        read=counts.cache_read,
        write=counts.cache_write,
        output=counts.output,
        total=counts.total,
        unread=reconcile.unread(usage, _NAMES["cache_write_1h"]) | (counts.unread or {}),
        other_output=total(counts.output, counts.reasoning),
        hides_thoughts=hides_thoughts(counts.model),
    )
    if counts.excludes_cached or counts.input == counts.uncached:
        return given.read_as("neither", certain=True)
    if counts.provider == "aws.bedrock" and not scope.startswith(("pydantic", "litellm", ANTHROPIC_SDK)):
        return given.read_as("neither")
    return given.read_as("both", "neither")
