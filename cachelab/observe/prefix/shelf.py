"""Earlier requests, within a bound on memory."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from itertools import islice

from cachelab.observe.prefix.kinship import Seen

_OVERHEAD = 30  # A request and its keys take as much memory as so many blocks.


class Shelf:
    """Requests that can be looked up by several keys. Past so many blocks, the oldest are forgotten."""

    def __init__(self, blocks: int) -> None:
        self._room = blocks
        self._keys: OrderedDict[Seen, set[Hashable]] = OrderedDict()
        self._under: dict[Hashable, dict[Seen, None]] = {}

    def __contains__(self, seen: Seen) -> bool:
        return seen in self._keys

    def add(self, seen: Seen, keys: Iterable[Hashable]) -> None:
        """Keep a request, or give further keys to one that is kept."""
        if seen not in self._keys:
            self._keys[seen] = set()
            self._room -= _size(seen)
        for key in keys:
            self._keys[seen].add(key)
            self._under.setdefault(key, {})[seen] = None
        while self._room < 0 and len(self._keys) > 1:
            self.remove(next(iter(self._keys)))

    def remove(self, seen: Seen) -> None:
        for key in self._keys.pop(seen):
            del self._under[key][seen]
            if not self._under[key]:
                del self._under[key]
        self._room += _size(seen)

    def has(self, key: Hashable) -> bool:
        return key in self._under

    def latest(self, key: Hashable, count: int = 1) -> list[Seen]:
        """Return the last requests under a key, the latest first."""
        return list(islice(reversed(self._under.get(key, {})), count))


def _size(seen: Seen) -> int:
    return len(seen.request.outline.blocks) + _OVERHEAD
