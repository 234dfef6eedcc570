"""Tell which entries of two copies of a session are the same, and lay the copies over each other."""

from collections import deque
from collections.abc import Callable, Hashable
from itertools import count

from msgspec.structs import asdict, replace

from cachelab.merge import further
from cachelab.model.log import Entry


def _prompt(entry: Entry) -> tuple[int | None, ...]:
    return entry.input, entry.cache_read, entry.cache_write


def _content(entry: Entry) -> Hashable:
    if entry.kind is None:
        return entry.time, entry.type
    return entry.time, entry.model, _prompt(entry), entry.output


def _one_request(one: Entry, other: Entry) -> bool:
    return one.request_key is not None and one.request_key == other.request_key


def _may_be_one_request(one: Entry, other: Entry) -> bool:
    return None in (one.request_key, other.request_key) or _one_request(one, other)


def _agree(one: Entry, other: Entry) -> bool:
    """Under one id, a response may still have been running in one copy, or have lost its usage."""
    if _one_request(one, other):
        return True
    same_time = None in (one.time, other.time) or one.time == other.time
    same_start = one.start is not None and one.start == other.start
    same_prompt = _prompt(one) == _prompt(other) or not any(_prompt(one)) or not any(_prompt(other))
    return (same_time or same_start) and same_prompt


# Surest first: what two entries must share, and what else must hold. Ids alone will not do, since some are line
# numbers and an agent may give new ones when it rewrites a log.
_WAYS: tuple[tuple[Callable[[Entry], Hashable], Callable[[Entry, Entry], bool]], ...] = (
    (lambda entry: (entry.entry_id, _content(entry)), _agree),
    (_content, _may_be_one_request),
    (lambda entry: entry.request_key and (entry.request_key, _prompt(entry)), _one_request),
    (lambda entry: entry.entry_id, _agree),
)


class Alignment:
    """The entries of an `early` copy, matched with those of a `late` one. Each is matched at most once."""

    def __init__(self, late: list[Entry], early: list[Entry]) -> None:
        self._late, self._early = late, early
        self.matches: dict[int, int] = {}  # From a position in `early` to one in `late`.
        for key, holds in _WAYS:
            self._match(key, holds)

    def _match(self, key: Callable[[Entry], Hashable], holds: Callable[[Entry, Entry], bool]) -> None:
        taken = set(self.matches.values())
        free: dict[Hashable, deque[int]] = {}
        for place, entry in enumerate(self._late):
            if place not in taken and (shared := key(entry)):
                free.setdefault(shared, deque()).append(place)
        for position, entry in enumerate(self._early):
            if position not in self.matches and (places := free.get(key(entry))):
                match = next((place for place in places if holds(self._late[place], entry)), None)
                if match is not None:
                    places.remove(match)
                    self.matches[position] = match

    @property
    def overlaps(self) -> bool:
        """Whether the copies share a request or an id, or one goes on from an entry of the other."""
        pairs = ((self._early[position], self._late[place]) for position, place in self.matches.items())
        if any(early.kind or early.entry_id == late.entry_id for early, late in pairs):
            return True
        return bool(self._late) and any(entry.entry_id == self._late[0].parent_id for entry in self._early)

    @property
    def conflicts(self) -> bool:
        """Whether the copies have different entries under one id at the same point."""
        taken = set(self.matches.values())
        unmatched, after = set(), -1
        for place, entry in enumerate(self._late):
            if place in taken:
                after = place
            else:
                unmatched.add((after, entry.entry_id))
        return any(
            (after, self._early[position].entry_id) in unmatched
            for after, positions in self._only_early().items()
            for position in positions
        )

    def _only_early(self) -> dict[int, list[int]]:
        """Group the entries that `late` lacks by the one of its own that they follow, or -1."""
        groups: dict[int, list[int]] = {}
        after = -1
        for position in range(len(self._early)):
            if position in self.matches:
                after = self.matches[position]
            else:
                groups.setdefault(after, []).append(position)
        return groups

    def overlaid(self, *, late_is_older: bool) -> tuple[list[Entry], dict[str, str]]:
        """Return every entry once, and the id that each id of `early` has among them.

        A request keeps the version of the older copy, since some agents record only the version that they now have.
        """
        ids = self._ids()
        names = {entry.entry_id: name for entry, name in zip(self._early, ids, strict=True)}
        early = [
            replace(entry, entry_id=name, parent_id=entry.parent_id and names.get(entry.parent_id, entry.parent_id))
            for entry, name in zip(self._early, ids, strict=True)
        ]
        partners = {place: early[position] for position, place in self.matches.items()}
        only_early = self._only_early()
        entries = [early[position] for position in only_early.get(-1, ())]
        restored = {entry.entry_id for entry in entries}
        seen = set(restored)
        for place, entry in enumerate(self._late):
            parent = entry.parent_id
            if partner := partners.get(place):
                # A reader joins or drops a link whose other end its file lacks. The other copy knows better.
                if partner.parent_id in restored or (parent not in seen and partner.parent_id in seen):
                    parent = partner.parent_id
                older, newer = (entry, partner) if late_is_older else (partner, entry)
                version = older.version or newer.version
                entry = replace(_fuller(entry, partner), line=entry.line, parent_id=parent, version=version)
            following = [early[position] for position in only_early.get(place, ())]
            entries += [entry, *following]
            restored.update(each.entry_id for each in following)
            seen.update(each.entry_id for each in (entry, *following))
        return entries, names

    def _ids(self) -> list[str]:
        """Give each entry of `early` its partner's id, or else one that `late` does not use."""
        of_late = {entry.entry_id for entry in self._late}
        used = of_late | {entry.entry_id for entry in self._early}
        ids = []
        for position, entry in enumerate(self._early):
            name = entry.entry_id
            if position in self.matches:
                name = self._late[self.matches[position]].entry_id
            elif name in of_late:
                name = next(other for number in count(2) if (other := f"{name}~{number}") not in used)
            ids.append(name)
        return ids


def _fuller(late: Entry, early: Entry) -> Entry:
    """Take the copy with more output, and from the other whatever it does not say."""
    if late == early:
        return late
    best, other = (early, late) if (early.output or 0) > (late.output or 0) else (late, early)
    lacking = {name: getattr(other, name) for name, value in asdict(best).items() if value is None}
    if late.extras and early.extras and late.extras != early.extras:
        lacking["extras"] = further.merged([late.extras, early.extras])
    return replace(best, **lacking)
