"""One session can be at hand several times: as a log, a backup, and in archives of different ages.

Copies that agree are merged into one. Only the fields named here have a rule of their own, so that a new field of
`Entry` or `Log` needs no change: a value that one copy lacks is taken from the other.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from cachelab.merge.alignment import Alignment
from cachelab.merge.corrections import corrected
from cachelab.model.log import Entry, Event, Log


class Merged(NamedTuple):
    """A session, and the positions of the copies that went into it. The first of them reaches furthest."""

    log: Log
    copies: list[int]


def rank(log: Log) -> tuple[bool, int]:
    """Sort the copy that was read from the agent's own file first, then the one that was archived last."""
    return log.revision is not None, -(log.revision or 0)


def merged(copies: Sequence[Log]) -> list[Merged]:
    """Merge the copies of one session id that agree. They come in the order in which their values count."""
    sessions = _reduced([Merged(log, [position]) for position, log in enumerate(copies)])
    return [
        Merged(with_settings(log, [copies[position] for position in sorted(positions)]), positions)
        for log, positions in sessions
    ]


def _reduced(sessions: list[Merged]) -> list[Merged]:
    """Merge each half first, so that a session in hundreds of parts is not gone through once for each."""
    if len(sessions) > 2:
        half = len(sessions) // 2
        sessions = _reduced(sessions[:half]) + _reduced(sessions[half:])
    while joined := _first_pair(sessions):
        first, second, session = joined
        sessions[first] = session
        del sessions[second]
    return sessions


def _first_pair(sessions: list[Merged]) -> tuple[int, int, Merged] | None:
    for first, second in combinations(range(len(sessions)), 2):
        late, early = sessions[first], sessions[second]
        if _goes_further(early.log.entries, late.log.entries):
            late, early = early, late
        if log := _joined(late.log, early.log):
            return first, second, Merged(log, late.copies + early.copies)
    return None


def _goes_further(entries: list[Entry], others: list[Entry]) -> bool:
    """Tell by the times, and where they do not differ, by whether one copy goes on after the other's last entry."""
    if not entries or not others:
        return bool(entries)
    end, other_end = (max(entry.time or 0 for entry in each) for each in (entries, others))
    if end and other_end and end != other_end:
        return end > other_end
    if entries == others:
        return False
    return Alignment(entries, others).matches.get(len(others) - 1, len(entries)) < len(entries) - 1


def _joined(late: Log, early: Log) -> Log | None:
    """Make one log of two, unless they contradict each other or nothing shows that they are one session."""
    late, early = corrected(late, early), corrected(early, late)
    if not early.entries or late.entries == early.entries:
        return with_header(late, early)
    if (late.stand_in, late.in_parts) != (early.stand_in, early.in_parts):
        return None
    alignment = Alignment(late.entries, early.entries)
    # A program's own usage comes in parts, such as a file a day, and is ordered by time alone.
    in_parts = late.in_parts
    one_source = late.agent == early.agent and (None in (late.label, early.label) or late.label == early.label)
    if in_parts and not (alignment.overlaps or one_source):
        return None
    if not in_parts and (alignment.conflicts or not alignment.overlaps):
        return None
    entries, names = alignment.overlaid(late_is_older=rank(late) > rank(early))
    events = [Event(names.get(event.entry_id, event.entry_id), event.name) for event in early.events]
    log = with_header(replace(late, entries=entries), replace(early, events=events))
    if len(entries) == len(late.entries):
        return log
    known = set(late.problems)
    return replace(
        log,
        entries=_in_time_order(entries) if in_parts else entries,
        started=min((each.started for each in (late, early) if each.started is not None), default=None),
        gaps=late.gaps or early.gaps,
        problems=late.problems + [problem for problem in early.problems if problem not in known],
    )


def _in_time_order(entries: list[Entry]) -> list[Entry]:
    """Make one chain. An entry without a time stays behind the one before it."""
    moments, moment = [], 0
    for entry in entries:
        moment = entry.time or moment
        moments.append(moment)
    ordered = [entries[position] for position in sorted(range(len(entries)), key=moments.__getitem__)]
    parents = [None, *(entry.entry_id for entry in ordered[:-1])]
    return [replace(entry, parent_id=parent) for entry, parent in zip(ordered, parents, strict=True)]


def with_header(log: Log, other: Log) -> Log:
    """Add to a log what only another copy, whose entries it holds, says about the session."""
    fields: dict[str, Any] = {}
    for name, value in asdict(log).items():
        if value is None:
            fields[name] = getattr(other, name)
        elif isinstance(value, dict):
            fields[name] = getattr(other, name) | value
    known = set(log.events)
    fields["events"] = log.events + [event for event in other.events if event not in known]
    return replace(log, **fields)


def with_settings(log: Log, copies: Sequence[Log]) -> Log:
    """Give a log the label, and each model's prices, of the first copy that has them."""
    label = next((copy.label for copy in copies if copy.label is not None), None)
    return replace(log, label=label, prices=layered([copy.prices for copy in copies]))


def layered(prices: Sequence[bytes]) -> bytes:
    """Combine values of `Log.prices`. For each model, the first that names it counts."""
    distinct = list(dict.fromkeys(filter(None, prices)))
    if len(distinct) < 2:
        return b"".join(distinct)
    providers: dict[str, dict[str, Any]] = {}
    for encoded in reversed(distinct):
        with suppress(msgspec.MsgspecError):  # Only a damaged file of format 1 can fail here.
            for provider, models in msgspec.json.decode(encoded, type=dict[str, dict[str, Any]]).items():
                providers.setdefault(provider, {}).update(models)
    return msgspec.json.encode(providers)
