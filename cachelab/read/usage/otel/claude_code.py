"""Claude Code's telemetry. It stands in for the transcripts that are not at hand."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from cachelab.model.log import Entry, Log
from cachelab.read.usage.calls import session
from cachelab.read.usage.otel.lines import ClaudeRequest, Item
from cachelab.read.wire.anthropic import provider_of

_MAIN = ("repl_main_thread", "sdk", "main")
_SUBAGENT = ("agent", "subagent")


class Request(NamedTuple):
    """A request with its session. `thread` is "main", "subagents", or "unknown" if the event names no source."""

    entry: Entry
    session: str | None
    thread: str


def is_request(event: Item, values: dict[str, Any]) -> bool:
    """Tell whether a log record reports a finished request."""
    named = event.body is not None and event.body.string_value == "claude_code.api_request"
    return named or (values.get("event.name") == "api_request" and "cache_creation_tokens" in values)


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


def sessions(file: Log, requests: Iterable[Request]) -> list[Log]:
    """Make the logs of each session. Subagents that run at once cannot be told apart, so theirs is no conversation."""
    groups: dict[tuple[str | None, str], list[Entry]] = {}
    for entry, name, thread in requests:
        groups.setdefault((name, thread), []).append(entry)
    logs = []
    for (name, thread), entries in groups.items():
        log = replace(session(file, name, entries), agent="claude", stand_in=True)
        if name and thread != "main":
            log = replace(log, session_id=f"{thread}@{name}", parent_session=name, conversation=False)
        logs.append(replace(log, subagent=thread == "subagents"))
    return logs
