"""Find each request's baseline: the one whose conversation it continues, or else the last like it from its site."""

from collections.abc import Hashable
from itertools import chain, islice

from cachelab.model.recording import Comparison, Request
from cachelab.observe.prefix import keys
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
        earlier = self._conversation(new, contrasts)
        sibling = self._sibling(new, earlier) if earlier else None
        baseline = sibling or earlier or self._of_site(new, contrasts)
        if sibling is not None:
            earlier = None
        if earlier is not None and earlier in self._open:
            self._open.remove(earlier)
            self._continued.add(earlier, keys.exact(earlier))
        self._open.add(new, chain(keys.exact(new), keys.loose(new)))
        for replaced in self._sites.latest(prompt := keys.of_prompt(new)):
            self._sites.remove(replaced)
        self._sites.add(new, [prompt, ("site", request.site), keys.of_repeat(new)])
        if baseline is None:
            return None
        return compare(baseline.request, request, contrasts, continues=earlier is not None)

    def answered(self, request: Request) -> None:
        """Note the `reply` and the `response` that a request has got since it was added."""
        for shelf in (self._open, self._continued):
            for seen in shelf.latest(("id", request.id)):
                shelf.add(seen, keys.of_answer(request))

    def _latest(self, key: Hashable) -> list[Seen]:
        return self._open.latest(key) + self._continued.latest(key)

    def _conversation(self, new: Seen, contrasts: Contrasts) -> Seen | None:
        request = new.request
        if request.outline.follows is not None:
            found = next(iter(self._latest(("response", request.outline.follows))), None)
        else:
            found = None if request.outline.held else self._by_messages(new, contrasts)
        if found is None and request.conversation is not None:
            return next(iter(self._open.latest(("named", request.conversation))), None)
        return found

    def _by_messages(self, new: Seen, contrasts: Contrasts) -> Seen | None:
        """Prefer a request that this one only appends to, unless an edited one has more of its messages."""
        starts = new.starts()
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
        sought: list[Hashable] = [("reply", name, request.outline.answer)]
        sought += [("turn", name, turn) for turn in dict.fromkeys([*new.turns[:1], *reversed(new.turns)])]
        alike = chain.from_iterable(self._open.latest(key, _FOR_A_KEY) for key in sought)
        return [*islice(alike, _CANDIDATES), *self._open.latest(("site", name, request.site), _CANDIDATES)]

    def _sibling(self, new: Seen, earlier: Seen) -> Seen | None:
        """Find a request that went on from the same place with the same change, and so has already paid for it."""
        if earlier.setup == new.setup or not new.answers:
            return None
        found = self._latest(keys.of_history(new))
        return next((seen for seen in found if seen.request.order > earlier.request.order), None)

    def _of_site(self, new: Seen, contrasts: Contrasts) -> Seen | None:
        """Each model has its own cache, and so has each system prompt, so the last request with both comes first."""
        site = new.request.site
        earlier = (
            self._sites.latest(keys.of_prompt(new))
            if site is None
            else self._sites.latest(("site", site), SITE_PROMPTS)
        )
        repeats = self._sites.latest(keys.of_repeat(new), _FOR_A_KEY)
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
    start = next((start for start in reversed(starts) if shelf.has(("messages", name, start))), None)
    return None if start is None else next(seen for key in keys.of_messages(new, start) for seen in shelf.latest(key))
