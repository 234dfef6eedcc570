"""Put a request's counts into an agent's log, through the one check."""

from cachelab.model.log import Entry, Log, Problem
from cachelab.read.wire.reconcile import Stated, fill
from cachelab.read.wire.tokens import Tokens


def count(log: Log, entry: Entry, tokens: Tokens, line: int, stated: Stated | None = None) -> None:
    """Give an entry its counts, or report that they are unknown."""
    if fault := fill(entry, tokens, stated):
        code, problem, action = fault
        log.problems.append(Problem(line, problem, action, code=code))
        if code != "unreadable_usage":
            log.correct(entry)
