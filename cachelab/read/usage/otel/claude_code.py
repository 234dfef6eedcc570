"""Claude Code's telemetry."""

import re
from typing import Any

from cachelab.model.log import Entry
from cachelab.read.usage.otel.lines import ClaudeRequest, Item
from cachelab.read.usage.otel.telemetry import Request
from cachelab.read.wire import reconcile
from cachelab.read.wire.anthropic import provider_of
from cachelab.read.wire.readings import Reading
from cachelab.read.wire.tokens import Tokens

_MAIN = ("repl_main_thread", "sdk", "main")
_SUBAGENT = ("agent", "subagent")
_CACHE_COUNT = re.compile(r"cache(?!_miss).*_tokens")  # What a miss lost is its verdict, and no usage.


def is_request(event: Item, values: dict[str, Any]) -> bool:
    """Tell whether a log record reports a finished request."""
    named = event.body is not None and event.body.string_value == "claude_code.api_request"
    return named or (values.get("event.name") == "api_request" and "cache_creation_tokens" in values)


def reading(about: ClaudeRequest, values: dict[str, Any]) -> Reading:
    """Return the counts of an event, whose input is without cached tokens."""
    tokens = Tokens(about.input_tokens, about.cache_read_tokens, about.cache_creation_tokens, about.output_tokens)
    usage = {name: value for name, value in values.items() if _CACHE_COUNT.fullmatch(name)}
    return Reading(tokens, reconcile.Stated(unread=reconcile.unread(usage, reconcile.names(ClaudeRequest)), reads=True))


def described(entry: Entry, about: ClaudeRequest) -> Request:
    """Complete an entry. Calls for a title, a summary and the like are side calls of the main conversation."""
    entry.model, entry.speed, entry.thinking, entry.version = about.model, about.speed, about.effort, about.version
    entry.provider = provider_of(about.model)
    entry.cache_write_1h, entry.context_window = about.cache_creation_1h_tokens, about.context_window_size
    entry.request_id = about.request_id
    if entry.time and about.duration_ms is not None:
        entry.duration_ms = round(about.duration_ms)
        entry.start = max(0, entry.time - entry.duration_ms)
    source = about.query_source
    if source is None or source.startswith(_SUBAGENT):
        return Request(entry, about.session, "subagents" if source else "unknown")
    if source == "compact":
        entry.type = entry.kind = "compaction"
    elif not source.startswith(_MAIN):
        entry.type = entry.kind = "usage"
    return Request(entry, about.session, "main")
