"""An agent's telemetry. It stands in for the logs that are not at hand."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from cachelab.model.log import Entry, Log
from cachelab.read.usage.calls import session


class Request(NamedTuple):
    """A request with its session. `thread` is "main", "subagents", or "unknown" if the event names no source."""

    entry: Entry
    session: str | None
    thread: str


def sessions(file: Log, agent: str, requests: Iterable[Request]) -> list[Log]:
    """Make the logs of each session. Subagents that run at once cannot be told apart, so theirs is no conversation."""
    groups: dict[tuple[str | None, str], list[Entry]] = {}
    for entry, name, thread in requests:
        groups.setdefault((name, thread), []).append(entry)
    logs = []
    for (name, thread), entries in groups.items():
        log = replace(session(file, name, entries), agent=agent, stand_in=True)
        if name and thread != "main":
            log = replace(log, session_id=f"{thread}@{name}", parent_session=name, conversation=False)
        logs.append(replace(log, subagent=thread == "subagents"))
    return logs
