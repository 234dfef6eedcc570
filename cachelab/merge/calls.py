"""Recorded calls have ids of their own, so they are pooled one by one, whatever logs hold them."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from cachelab.merge import snapshots
from cachelab.model.log import Entry, Log, Problem
from cachelab.model.recording import call_of


class Pooled(NamedTuple):
    """One call, as the best of the logs that hold it has it."""

    entries: list[Entry]  # The first is under the call's id. Any others are further iterations of its response.
    problems: list[Problem]
    file: str
    copies: list[Log]  # Best first.

    def labels(self, given: Sequence[str] = ()) -> list[str]:
        """Return those of the `given` labels that it is under. The first counts."""
        return [label for label in given if any(log.label == label for log in self.copies)]

    def label(self, given: Sequence[str] = ()) -> str | None:
        """Return the label that it counts under. One that is `given` goes before one that was archived."""
        return next(filter(None, chain(self.labels(given), (log.label for log in self.copies))), None)


def pooled(logs: Sequence[tuple[str, Log]]) -> dict[str, Pooled]:
    """Return each call by its id. A recording goes before an archive, and before an earlier copy of itself.

    Where damage cost a call its request or its counts, a copy that has them is better.
    """
    calls: dict[str, Pooled] = {}
    for file, log in sorted(logs, key=lambda each: (snapshots.rank(each[1]), -len(each[1].entries), each[0])):
        own: dict[str, Pooled] = {}
        for entry in log.entries:
            if entry.kind:
                name = call_of(entry)
                own.setdefault(name, Pooled([], [], file, [])).entries.append(entry)
        for problem in log.problems:
            if problem.call in own:
                own[problem.call].problems.append(problem)
        for name, call in own.items():
            known = calls.setdefault(name, call)
            known.copies.append(log)
            if _soundness(call) > _soundness(known):
                calls[name] = call._replace(copies=known.copies)
    return calls


def _soundness(call: Pooled) -> int:
    return (call.entries[0].recorded is not None) + (call.entries[0].input is not None)
