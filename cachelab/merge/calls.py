"""Recorded calls have ids of their own, so they are pooled one by one, whatever logs hold them."""

from collections.abc import Sequence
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
        """Return those of the `given` labels that it is under, or else any that it has. The first counts."""
        carried = [log.label for log in self.copies if log.label is not None]
        return [label for label in given if label in carried] or carried[:1]


def pooled(logs: Sequence[tuple[str, Log]]) -> dict[str, Pooled]:
    """Return each call by its id. A recording goes before an archive, and before an earlier copy of itself."""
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
            calls.setdefault(name, call).copies.append(log)
    return calls
