"""Put a request's counts into an agent's log, through the one check."""

from cachelab.model.log import Entry, Log
from cachelab.read.wire.reconcile import Stated, fill
from cachelab.read.wire.tokens import Tokens


def count(log: Log, entry: Entry, tokens: Tokens, line: int, stated: Stated | None = None) -> None:
    """Give an entry its counts, or report that they are unknown."""
    if fault := fill(entry, tokens, stated):
        log.problems.append(fault.at(line))
        if fault.code != "unreadable_usage":
            log.correct(entry)
