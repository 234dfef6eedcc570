"""Anthropic's usage and diagnostics, as its API gives them and Claude Code logs them."""

import re
from typing import get_args

from msgspec import Struct

from cachelab.model.log import Count, Entry
from cachelab.model.vocabulary import ReportedCause
from cachelab.read.wire.reconcile import Counted
from cachelab.read.wire.tokens import Tokens

_CAUSES: dict[str | None, ReportedCause] = {cause: cause for cause in get_args(ReportedCause)}
_CODE = re.compile(r"[a-z_]{1,40}")


class Lifetimes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class Call(Counted, gc=False):
    """The counts of one call to a model."""

    type: str | None = None
    model: str | None = None
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: Lifetimes | None = None
    output_tokens: Count | None = None

    def tokens(self) -> Tokens:
        return Tokens(
            self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens, self.output_tokens
        )

    def one_hour_writes(self) -> int | None:
        """Return the writes that are kept for an hour. A split of zeros does not account for a write."""
        split = self.cache_creation or Lifetimes()
        is_split = split.ephemeral_5m_input_tokens or split.ephemeral_1h_input_tokens
        return split.ephemeral_1h_input_tokens if is_split or not self.cache_creation_input_tokens else None


class ServerTools(Struct, gc=False):
    web_search_requests: Count | None = None


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count | None = None


class Usage(Call, gc=False):
    """The usage of one response."""

    iterations: list[Call] | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    server_tool_use: ServerTools | None = None
    output_tokens_details: OutputDetails | None = None

    def calls(self) -> list[Call]:
        """Return the calls behind it. With several, its own counts leave out a compaction and other models."""
        return self.iterations if self.iterations and len(self.iterations) > 1 else [self]

    def describe(self, entries: list[Entry], model: str | None) -> None:
        """Give the entry of each call all but its counts. What this usage does not say stays as it was."""
        for entry, call in zip(entries, self.calls(), strict=True):
            if call.type in (None, "message", "fallback_message"):
                entry.type = entry.kind = "assistant"
            else:
                entry.type = entry.kind = "compaction" if call.type == "compaction" else "usage"
            entry.model = call.model or model or entry.model
            entry.provider = provider_of(entry.model)
            entry.speed, entry.tier = self.speed or entry.speed, self.service_tier or entry.tier
            entry.region = self.inference_geo or entry.region
            if (one_hour := call.one_hour_writes()) is not None:
                entry.cache_write_1h = one_hour
        if self.server_tool_use:
            entries[0].web_searches = self.server_tool_use.web_search_requests
        if self.output_tokens_details and len(entries) == 1:
            entries[0].reasoning = self.output_tokens_details.thinking_tokens


class Reason(Struct, gc=False):
    type: str | None = None


class Diagnostics(Struct, gc=False):
    cache_miss_reason: Reason | None = None

    def describe(self, entry: Entry) -> None:
        if self.cache_miss_reason:
            give_reason(entry, self.cache_miss_reason.type)


def give_reason(entry: Entry, reason: str | None) -> None:
    """Give a response the provider's reason for its miss: as one of our causes, or else as a code."""
    entry.reported_cause = _CAUSES.get(reason)
    if entry.reported_cause is None and _CODE.fullmatch(reason or ""):
        entry.reported_reason = reason


def provider_of(model: str | None) -> str | None:
    """Name the provider of a model that answered in Anthropic's shape, which others copy."""
    return "anthropic" if model and "claude" in model else None
