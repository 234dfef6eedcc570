"""Cut ids short, so that they still differ from one another."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import count

_LEAST = 8  # Characters that a shortened id keeps.


def shortened(ids: Iterable[str]) -> dict[str, str]:
    """Keep the start of each id, or else its end, or else what follows their common start: as little as will do.

    >>> list(shortened(["74dda9ea-318a", "5f6cb838-11f6", "L13"]).values())
    ['74dda9ea…', '5f6cb838…', 'L13']
    >>> list(shortened(["msg_d88255805001Qj3Brb4B", "msg_d88256fe4001XL0DytsU"]).values())
    ['…Qj3Brb4B', '…XL0DytsU']
    """
    whole = list(dict.fromkeys(ids))
    shared = min((shared_length(whole[0], name) for name in whole), default=0)
    cuts = (
        {name: _cut(name, part, width) for name in whole}
        for width in count(_LEAST)
        for part in (slice(width), slice(-width, None), slice(shared, shared + width))
    )
    return next(cut for cut in cuts if len(set(cut.values())) == len(whole))


def shared_length(one: str, other: str) -> int:
    """Count the characters that both start with. Halving the range compares them in C."""
    return bisect_left(range(min(len(one), len(other))), True, key=lambda at: not other.startswith(one[: at + 1]))


def _cut(name: str, part: slice, width: int) -> str:
    start, stop, _ = part.indices(len(name))
    if len(name) <= width + 1 or start == stop:
        return name
    return f"{'…' if start else ''}{name[part]}{'…' if stop < len(name) else ''}"


def start_of(name: str, among: Iterable[str], least: int) -> str:
    """Return enough of an id's start to choose it by.

    >>> start_of("worker-2026-03-07-a", ["worker-2026-03-07-a", "worker-2026-03-19-a"], 13)
    'worker-2026-03-0'
    """
    shared = max((shared_length(name, other) for other in among if other != name), default=0)
    return name[: max(least, shared + 1)]
