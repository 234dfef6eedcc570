"""A stand-in is a poorer record of requests, such as the copies of a subagent's responses in its parent's log."""

from collections.abc import Sequence
from typing import NamedTuple

from cachelab.model.log import Log


class Summary(NamedTuple):
    """What it takes to tell whether a log makes a stand-in superfluous."""

    session_id: str
    stand_in: bool
    request_keys: set[str]
    entries: int


def summary(log: Log) -> Summary:
    """Summarise a log that has its entries."""
    keys = {entry.request_key for entry in log.entries if entry.request_key is not None}
    return Summary(log.session_id, log.stand_in, keys, len(log.entries))


def _rank(log: Summary) -> tuple[bool, int, int]:
    return log.stand_in, -len(log.request_keys), -log.entries


def superseded(logs: Sequence[Summary]) -> set[int]:
    """Return the positions of the stand-ins whose requests are all in one better log."""
    best_first = sorted(enumerate(logs), key=lambda numbered: _rank(numbered[1]))
    spare: set[int] = set()
    kept_ids: set[str] = set()
    kept_with_key: dict[str, list[set[str]]] = {}
    for position, (session_id, stand_in, keys, _) in best_first:
        holders = kept_with_key.get(min(keys, default=""), ())
        is_held = any(keys <= others for others in holders) if keys else session_id in kept_ids
        if stand_in and is_held:
            spare.add(position)
            continue
        kept_ids.add(session_id)
        for key in keys:
            kept_with_key.setdefault(key, []).append(keys)
    return spare
