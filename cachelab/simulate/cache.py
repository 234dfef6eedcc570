"""A provider's prefix cache. Every simulated token count follows from it."""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate

Block = tuple[Hashable, int]  # A stretch of a prompt: anything that stands for its text, and its tokens.
Prompt = tuple[Block, ...]  # The tools, the system prompt, and then the messages.

_FIVE_MINUTES = timedelta(minutes=5)


class Cache:
    """Keep the prefixes of prompts until they expire.

    Args:
        automatic: Keep a prompt up to each of its blocks, as OpenAI does. Otherwise keep it up to its breakpoints, as
            Anthropic does: the end of the tools, of the system prompt and of the whole.
        minimum: A prefix with fewer tokens is not kept.

    >>> Cache(minimum=1024).send("a", (("tools", 100),), datetime(2026, 4, 6))
    (0, 0)
    """

    def __init__(self, *, automatic: bool = False, minimum: int = 0) -> None:
        self._automatic, self._minimum = automatic, minimum
        self.expiry: dict[int, datetime] = {}  # By the hash of a prefix.

    def send(
        self,
        model: str,
        prompt: Prompt,
        now: datetime,
        *,
        lifetime: timedelta = _FIVE_MINUTES,
        write: bool = True,
        breakpoints: Sequence[int] = (),
    ) -> tuple[int, int]:
        """Return the tokens read and written. Both then stay cached for the lifetime.

        `breakpoints` takes the place of the usual ones. Each is the number of blocks up to it.

        >>> cache, now, prompt = Cache(), datetime(2026, 4, 6), (("tools", 100), ("system", 20), ("hello", 3))
        >>> cache.send("a", prompt, now), cache.send("a", (*prompt, ("more", 4)), now)
        ((0, 123), (123, 4))
        """
        # Both lists are indexed by the number of blocks in a prefix.
        keys = list(accumulate(prompt, lambda key, block: hash((key, block)), initial=hash(model)))
        sizes = list(accumulate((tokens for _, tokens in prompt), initial=0))
        whole = len(prompt)
        hit = next(
            (end for end in range(whole, 0, -1) if keys[end] in self.expiry and now <= self.expiry[keys[end]]), 0
        )
        kept = [hit]
        if write:
            kept += range(1, whole + 1) if self._automatic else breakpoints or (min(1, whole), min(2, whole), whole)
        kept = [end for end in kept if sizes[end] >= self._minimum]
        self.expiry.update(dict.fromkeys((keys[end] for end in kept), now + lifetime))
        return sizes[hit], sizes[max(kept, default=0)] - sizes[hit]
