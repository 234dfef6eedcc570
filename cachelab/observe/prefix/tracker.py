"""Compare each request's prefix with the one before it in the same scope."""

import hashlib
import os
from collections import OrderedDict, deque
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from cachelab.model.vocabulary import Category
from cachelab.observe.prefix.observation import CategoryStatus, Observation, PrefixStatus
from cachelab.observe.prefix.payload import CATEGORIES, Part, Prefix, read_prefix
from cachelab.observe.prefix.plain import NotPlainError, OversizeError

if TYPE_CHECKING:
    import polars as pl

MAX_SCOPES = 8
MAX_IDENTITY = 2048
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
    """

    def __init__(self) -> None:
        self._salt = os.urandom(16)
        self._enabled = True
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
        scope = (session, provider, api, model, endpoint)
        if not self._enabled or os.environ.get("CACHELAB_PREFIX_DIAGNOSTICS") == "0":
            self._scopes.clear()
            observation = Observation("disabled", reason="diagnostics are off")
        elif all(type(name) is str and 0 < len(name) <= MAX_IDENTITY for name in scope):
            observation = self._observe(payload, hashlib.blake2b(ascii(scope).encode(), key=self._salt).digest())
        else:
            self._scopes.clear()
            reason = f"session, provider, api, model and endpoint each need 1 to {MAX_IDENTITY:,} characters"
            observation = Observation("skipped", reason=reason)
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
        self._scopes: OrderedDict[bytes, Prefix] = OrderedDict()
        self._seen: deque[_Seen] = deque(maxlen=MAX_OBSERVATIONS)
        self._numbers = count(1)

    def disable(self) -> None:
        """Stop reading payloads, and forget what there was to compare with.

        >>> tracker = PrefixTracker()
        >>> tracker.disable()
        >>> tracker.observe({"instructions": "Hi"}).status
        'disabled'
        """
        self._enabled = False
        self._scopes.clear()

    def enable(self) -> None:
        """Read payloads again."""
        self._enabled = True

    def _observe(self, payload: object, scope: bytes) -> Observation:
        before = self._scopes.pop(scope, None)
        try:
            now = read_prefix(payload)
        except OversizeError:
            return Observation("skipped", reason="too many messages or fields")
        except (NotPlainError, ValueError, RuntimeError):  # Also a huge integer, or a change from another thread.
            return Observation("unknown", reason="not plain JSON data of the expected types")
        if now is None:
            return Observation("unknown", reason="not an OpenAI chat, OpenAI Responses or Anthropic request")
        if None in now.parts.values():
            categories = tuple(_describe(name, "skipped", now) for name in now.parts)
            return Observation("skipped", now.shape, categories, "over the size limit")
        observation = _baseline(now) if before is None else _compare(before, now)
        if observation.status == "unknown":
            return observation
        nameless: dict[Category, Part | None] = {
            name: part._replace(named=()) for name, part in now.parts.items() if part
        }
        self._scopes[scope] = Prefix(now.shape, nameless)
        if len(self._scopes) > MAX_SCOPES:
            self._scopes.popitem(last=False)
        return observation


def _baseline(now: Prefix) -> Observation:
    return Observation("baseline", now.shape, tuple(_describe(name, "baseline", now) for name in now.parts))


def _compare(before: Prefix, now: Prefix) -> Observation:
    categories = tuple(
        _describe(name, "stable" if _same(before.parts.get(name), now.parts.get(name)) else "changed", now)
        for name in CATEGORIES
        if name in before.parts or name in now.parts
    )
    if before.shape != now.shape:
        return Observation("changed", now.shape, categories, f"was {before.shape}")
    if not categories:
        return Observation("unknown", now.shape, reason="no instructions or tools to compare")
    changed = any(each.status == "changed" for each in categories)
    return Observation("changed" if changed else "stable", now.shape, categories)


def _same(before: Part | None, now: Part | None) -> bool:
    return before is not None and now is not None and before.digest == now.digest


def _describe(category: Category, status: PrefixStatus, prefix: Prefix) -> CategoryStatus:
    part = prefix.parts.get(category)
    if part is None:
        return CategoryStatus(category, status, "oversize" if category in prefix.parts else "missing")
    blocks = () if category == "tools" else tuple((name, block.length) for name, block in part.named)
    return CategoryStatus(category, status, "present" if part.length else "empty", part.length, part.items, blocks)
