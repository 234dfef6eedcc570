"""Find each request's baseline: the one whose conversation it continues, or else the last like it from its site."""

from collections.abc import Hashable, Iterator
from itertools import chain, islice

from cachelab.model.recording import Comparison, Request
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.observe.prefix.difference import Contrasts, compare
from cachelab.observe.prefix.kinship import Seen, has_same_prompt, is_edited, shares_block
from cachelab.observe.prefix.shelf import Shelf

OPEN_BLOCKS, OTHER_BLOCKS = 400_000, 50_000
SITE_PROMPTS = 32  # The different prompts of one site among which a baseline is sought.
_FOR_A_KEY, _CANDIDATES = 4, 16


class Baselines:
    """Take requests in the order of their answers. It needs no text, so a load finds what the recorder found."""

    def __init__(self) -> None:
        self._open = Shelf(OPEN_BLOCKS)  # The last request of each conversation.
        self._continued = Shelf(OTHER_BLOCKS)  # Those before, from which a conversation can branch.
        self._sites = Shelf(OTHER_BLOCKS)  # The last request with each prompt.

    def add(self, request: Request, contrasts: Contrasts | None = None) -> Comparison | None:
        """Compare a request with its baseline, if it has one. By default, texts are known by `request.contrasts`."""
        noted = {(each.old, each.new): each for each in request.contrasts}
        contrasts = contrasts or (lambda old, new: noted.get((old, new)))
        new = Seen(request)
        starts = new.starts()
        earlier = self._conversation(new, starts, contrasts)
        sibling = self._sibling(new, earlier, starts) if earlier else None
        baseline = sibling or earlier or self._of_site(new, starts, contrasts)
        if sibling is not None:
            earlier = None
        if earlier is not None and earlier in self._open:
            self._open.remove(earlier)
            self._continued.add(earlier, _keys(earlier, earlier.starts()))
        self._open.add(new, chain(_keys(new, starts), _loose_keys(new)))
        for replaced in self._sites.latest(prompt := _prompt(new)):
            self._sites.remove(replaced)
        self._sites.add(new, [prompt, ("site", request.site), *(("opening", start) for start in starts[-1:])])
        if baseline is None:
            return None
        return compare(baseline.request, request, contrasts, continues=earlier is not None)

    def answered(self, request: Request) -> None:
        """Note the `reply` and the `response` that a request has got since it was added."""
        for shelf in (self._open, self._continued):
            for seen in shelf.latest(("id", request.id)):
                shelf.add(seen, _answer_keys(request))

    def _conversation(self, new: Seen, starts: list[int], contrasts: Contrasts) -> Seen | None:
        request = new.request
        if request.outline.follows is not None:
            key = ("response", request.outline.follows)
            found = next(iter(self._open.latest(key) + self._continued.latest(key)), None)
        else:
            found = None if request.outline.held else self._by_messages(new, starts, contrasts)
        if found is None and request.conversation is not None:
            return next(iter(self._open.latest(("named", request.conversation))), None)
        return found

    def _by_messages(self, new: Seen, starts: list[int], contrasts: Contrasts) -> Seen | None:
        """Prefer a request that this one only appends to, unless an edited one has more of its messages."""
        growing = _longest(self._open, new, starts[:-1])
        if growing is not None and len(new.answers) <= len(growing.answers) + 1:
            return growing
        repeated = starts if new.answers else starts[:-1]  # The same first question starts another conversation.
        exact = [seen for shelf in (self._open, self._continued) if (seen := _longest(shelf, new, repeated))]
        best = max(exact, key=lambda seen: (len(seen.messages), seen.request.order), default=None)
        if not new.answers and best is None:
            return None
        digests = {block.digest for block in new.messages}
        shares = {seen: _shared(seen, digests) for seen in self._candidates(new)}
        for seen in sorted(shares, key=lambda seen: (shares[seen], seen.request.order), reverse=True):
            if best is not None and shares[seen] <= _shared(best, digests):
                break
            if is_edited(seen, new, contrasts):
                return seen
        return best

    def _candidates(self, new: Seen) -> list[Seen]:
        request, name = new.request, new.request.conversation
        keys: list[Hashable] = [("reply", name, request.outline.answer)]
        keys += [("turn", name, turn) for turn in dict.fromkeys([*new.turns[:1], *reversed(new.turns)])]
        alike = chain.from_iterable(self._open.latest(key, _FOR_A_KEY) for key in keys)
        return [*islice(alike, _CANDIDATES), *self._open.latest(("site", name, request.site), _CANDIDATES)]

    def _sibling(self, new: Seen, earlier: Seen, starts: list[int]) -> Seen | None:
        """Find a request that went on from the same place with the same change, and so has already paid for it."""
        if earlier in self._open or _setup(earlier) == _setup(new):
            return None
        found = [
            seen for key in _history_keys(new, starts) for seen in self._open.latest(key) + self._continued.latest(key)
        ]
        return next((seen for seen in found if seen.request.order > earlier.request.order), None)

    def _of_site(self, new: Seen, starts: list[int], contrasts: Contrasts) -> Seen | None:
        """Each model has its own cache, and so has each system prompt, so the last request with both comes first."""
        site = new.request.site
        earlier = self._sites.latest(_prompt(new)) if site is None else self._sites.latest(("site", site), SITE_PROMPTS)
        repeats = [seen for start in starts[-1:] for seen in self._sites.latest(("opening", start), _FOR_A_KEY)]
        related: dict[tuple[bool, bool], Seen] = {}
        for place, old in enumerate(earlier + repeats):
            is_repeat = old in repeats
            if _differs(old, new, "prompt_cache_key") and not is_repeat:  # A key for each conversation is no fault.
                continue
            same_prompt = has_same_prompt(old, new, contrasts, is_last=place == 0 or is_repeat)
            if same_prompt and not _differs(old, new, "model"):
                return old
            if same_prompt or (shares_block(old, new) and place < len(earlier)):
                related.setdefault((not same_prompt, _differs(old, new, "model")), old)
        return related[min(related)] if related else None


def _shared(seen: Seen, digests: set[str]) -> tuple[int, int]:
    """Count the blocks that a request has of these. One that is repeated, such as "Go on", tells less."""
    found = [block.digest for block in seen.messages if block.digest in digests]
    return len(set(found)), len(found)


def _differs(old: Seen, new: Seen, setting: str) -> bool:
    return old.settings.get(setting) != new.settings.get(setting)


def _longest(shelf: Shelf, new: Seen, starts: list[int]) -> Seen | None:
    """Find the request whose messages are the longest of these starts. Of several, take one that was set up alike."""
    name = new.request.conversation
    for start in reversed(starts):
        if found := shelf.latest(("messages", name, start)):
            alike = shelf.latest((_setup(new), name, start)) or shelf.latest((_steady(new), name, start))
            return (alike or found)[0]
    return None


def _setup(seen: Seen) -> int:
    return hash((*(block.digest for block in seen.head), seen.request.outline.settings))


def _steady(seen: Seen) -> str:
    """Name the system prompt without its times, dates and ids."""
    return seen.request.sketch.steady if seen.request.sketch else seen.system


def _prompt(seen: Seen) -> Hashable:
    tools = hash(frozenset(block.digest for block in seen.head if block.level == "tools"))
    return "prompt", seen.request.site, tools, _steady(seen), seen.settings.get("model")


def _keys(seen: Seen, starts: list[int]) -> Iterator[Hashable]:
    request = seen.request
    yield "id", request.id
    yield from _answer_keys(request)
    if starts and not request.outline.held:
        yield from ((kind, request.conversation, starts[-1]) for kind in ("messages", _setup(seen), _steady(seen)))
        yield from _history_keys(seen, starts)


def _history_keys(seen: Seen, starts: list[int]) -> Iterator[Hashable]:
    """Name all of a request but its last question, if it has more than that."""
    if seen.answers:
        answered = max(at for at, block in enumerate(seen.messages) if block.source in OWN_SOURCES)
        yield "history", _setup(seen), seen.request.conversation, starts[answered]


def _answer_keys(request: Request) -> Iterator[Hashable]:
    if request.response is not None:
        yield "response", request.response
    if request.reply is not None:
        yield "reply", request.conversation, request.reply


def _loose_keys(seen: Seen) -> Iterator[Hashable]:
    """Yield what an edited conversation can be found by: its first turn, its last two, and where it was sent from."""
    name = seen.request.conversation
    yield from (("turn", name, turn) for turn in seen.turns[:1] + seen.turns[-2:])
    yield "site", name, seen.request.site
    if name is not None:
        yield "named", name
