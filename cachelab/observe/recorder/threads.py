"""Sort recorded calls into conversations, by comparing them as the recording process did. Nothing here needs Polars."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

import msgspec

from cachelab.merge.calls import Pooled, pooled
from cachelab.model.log import Log
from cachelab.model.recording import Block, Comparison, Request, is_answered
from cachelab.model.vocabulary import Type
from cachelab.observe.prefix.baselines import Baselines
from cachelab.observe.recorder.sent import Sent


class _Head(msgspec.Struct, gc=False):
    order: int


_decode, _decode_head = msgspec.json.Decoder(Request).decode, msgspec.json.Decoder(_Head).decode


@dataclass(eq=False)
class Turn:
    """One call in its place."""

    call: Pooled
    label: str | None
    key: str | None = None
    began_with: Type | None = None  # The user's message or a tool's result.
    parent: "Turn | None" = None  # In the same thread.
    comparison: Comparison | None = None
    sent: Sent | None = None
    attempts: list["Turn"] = field(default_factory=list)  # The failures of the same request before it.

    @property
    def id(self) -> str:
        return self.call.entries[0].entry_id


class Thread(NamedTuple):
    """A conversation, with its calls in the order in which they were answered."""

    name: str
    label: str | None
    turns: list[Turn]


class _Threads:
    """Take in calls in their order. Each label, and each secret, has baselines of its own."""

    def __init__(self) -> None:
        self._threads: dict[tuple[str, str | None], Thread] = {}
        self._baselines: dict[Hashable, Baselines] = {}
        self._placed: dict[str, tuple[Thread, Turn]] = {}
        self._failed: dict[tuple[str | None, Hashable], list[Turn]] = {}

    def add(self, turn: Turn) -> None:
        first = turn.call.entries[0]
        if first.recorded is None:
            self._thread(turn.id, turn.label).turns.append(turn)
            return
        request = _decode(first.recorded)
        turn.key, turn.began_with = request.key, _last_message(request.outline.blocks)
        is_unanswered = first.http_status is None and first.status in ("cancelled", "error")
        if is_unanswered or not is_answered(first.http_status):
            self._failed.setdefault(_attempt(turn, request), []).append(turn)
            return
        if self._failed:
            turn.attempts = self._failed.pop(_attempt(turn, request), [])
        if (turn.label, turn.key) not in self._baselines:
            self._baselines[turn.label, turn.key] = Baselines()
        baselines = self._baselines[turn.label, turn.key]
        turn.comparison = baselines.add(request)
        baselines.answered(request)
        self._place(turn, request)
        turn.sent = Sent(request.outline, turn.call.entries, turn.parent.sent if turn.parent else None)

    def _place(self, turn: Turn, request: Request) -> None:
        continued, baseline = None, None
        if turn.comparison and turn.comparison.continues:
            continued, baseline = self._placed[turn.comparison.baseline]
        name = request.conversation or (continued.name if continued else (turn.attempts or [turn])[0].id)
        thread = self._thread(name, turn.label)
        if thread is continued:
            turn.parent = baseline
        elif thread.turns and thread.turns[-1].key != turn.key:  # Only its name and its usage can be compared.
            turn.parent = thread.turns[-1]
        thread.turns.append(turn)
        self._placed[turn.id] = thread, turn

    def _thread(self, name: str, label: str | None) -> Thread:
        return self._threads.setdefault((name, label), Thread(name, label, []))

    def finished(self) -> list[Thread]:
        """A request that never got through is a conversation of its own, unless it named one."""
        for (named, _), turns in self._failed.items():
            *attempts, last = turns
            thread = self._thread(named or turns[0].id, last.label)
            place = bisect_right(thread.turns, _order(last), key=_order)
            last.attempts, last.parent = attempts, thread.turns[place - 1] if place else None
            thread.turns.insert(place, last)
        return list(self._threads.values())


def _last_message(blocks: tuple[Block, ...]) -> Type:
    last = takewhile(lambda block: block.index == blocks[-1].index, reversed(blocks))
    return "tool_result" if any(block.source == "tool_result" for block in last) else "user"


def _attempt(turn: Turn, request: Request) -> tuple[str | None, Hashable]:
    return request.conversation, (turn.label, request.key, request.site, hash(request.outline.blocks))


def _order(turn: Turn) -> tuple[int, str]:
    first = turn.call.entries[0]
    return _decode_head(first.recorded).order if first.recorded else 0, turn.id


def threads(logs: Sequence[tuple[str, Log]], labels: Sequence[str] = ()) -> list[Thread]:
    """Pool the calls in logs, each given with its file. A name that is under several labels gets each added."""
    turns = (Turn(call, call.label(labels)) for call in pooled(logs).values())
    found = _Threads()
    for turn in sorted(turns, key=_order):
        found.add(turn)
    finished = found.finished()
    names = Counter(thread.name for thread in finished)
    return [
        each._replace(name=f"{each.name}@{each.label}") if each.label and names[each.name] > 1 else each
        for each in finished
    ]
