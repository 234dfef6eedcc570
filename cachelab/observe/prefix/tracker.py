"""Let a program hand in its payloads, and keep what each one showed."""

from collections import deque
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from cachelab.observe.prefix.observation import Observation
from cachelab.observe.prefix.scopes import Scopes

if TYPE_CHECKING:
    import polars as pl

MAX_OBSERVATIONS = 10_000


class _Seen(NamedTuple):
    number: int
    time: datetime
    observation: Observation


class PrefixTracker:
    """Tell which part of a request's prefix changed: system, developer, instructions or tools.

    It keeps digests and lengths, never text. `CACHELAB_PREFIX_DIAGNOSTICS=0` turns it off.

    >>> tracker = PrefixTracker()
    >>> scope = dict(session="s", provider="anthropic", api="messages", model="m", endpoint="https://example.com")
    >>> tracker.observe({"system": "It is 9:00.", "messages": []}, **scope).status
    'baseline'
    >>> print(tracker.observe({"system": "It is 9:01.", "messages": []}, **scope))
    Prefix changed (anthropic)
      system: changed (11 characters in 1 block)
    >>> tracker.latest.part, tracker.latest.change
    ('system[0]', 'text_changed')
    """

    def __init__(self) -> None:
        self._scopes = Scopes()
        self._frame: pl.DataFrame | None = None
        self._framed: list[_Seen] = []  # The observations in `_frame`.
        self.reset()

    def observe(
        self,
        payload: object,
        *,
        session: str | None = None,
        provider: str | None = None,
        api: str | None = None,
        model: str | None = None,
        endpoint: str | None = None,
    ) -> Observation:
        """Compare a request body with the last one of the same session, provider, API, model and endpoint.

        The payload is never changed, and nothing in it raises. Without all five names the status is `skipped`.

        >>> scope = dict(session="s", provider="openai", api="responses", model="m", endpoint="https://example.com")
        >>> tracker = PrefixTracker()
        >>> [tracker.observe({"instructions": text}, **scope).status for text in ("a", "a", "b")]
        ['baseline', 'stable', 'changed']
        """
        observation, _ = self._scopes.observe(payload, (session, provider, api, model, endpoint))
        self._seen.append(_Seen(next(self._numbers), datetime.now(UTC), observation))
        return observation

    @property
    def latest(self) -> Observation | None:
        """The last observation, or None before the first."""
        return self._seen[-1].observation if self._seen else None

    @property
    def observations(self) -> "pl.DataFrame":
        """The last 10,000 observations, one row per category. `category` is null where none was read.

        >>> tracker = PrefixTracker()
        >>> _ = tracker.observe({"instructions": "Hi"}, session="s", provider="p", api="a", model="m", endpoint="e")
        >>> tracker.observations.select("status", "category", "length").rows()
        [('baseline', 'instructions', 2)]
        """

        from cachelab.model.schemas import Observations, checked, from_rows

        observed = list(self._seen)
        if self._frame is None or observed != self._framed:
            rows = []
            for number, time, seen in observed:
                head = {"observation": number, "time": time, "status": seen.status, "shape": seen.shape}
                rows += [asdict(each) | head | {"category_status": each.status} for each in seen.categories] or [head]
            self._frame, self._framed = checked(Observations, from_rows(Observations, rows)), observed
        return self._frame.clone()

    def reset(self) -> None:
        """Forget every observation, so that the next one is a baseline."""
        self._scopes.last.clear()
        self._seen: deque[_Seen] = deque(maxlen=MAX_OBSERVATIONS)
        self._numbers = count(1)

    def disable(self) -> None:
        """Stop reading payloads, and forget what there was to compare with.

        >>> tracker = PrefixTracker()
        >>> tracker.disable()
        >>> tracker.observe({"instructions": "Hi"}).status
        'disabled'
        """
        self._scopes.enabled = False
        self._scopes.last.clear()

    def enable(self) -> None:
        """Read payloads again."""
        self._scopes.enabled = True
