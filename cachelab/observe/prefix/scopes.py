"""Compare each payload's instructions and tools with the last ones of the same scope."""

import hashlib
import os
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from cachelab.model.log import Section
from cachelab.model.recording import Request
from cachelab.model.vocabulary import Category
from cachelab.observe.prefix.difference import compare
from cachelab.observe.prefix.fingerprint import Fingerprint, fingerprint
from cachelab.observe.prefix.head import CATEGORIES, Shape, head_of, request_of
from cachelab.observe.prefix.observation import CategoryStatus, Observation, PrefixStatus
from cachelab.observe.prefix.plain import NotPlainError, OversizeError

MAX_SCOPES = 8
MAX_IDENTITY = 2048


class _Last(NamedTuple):
    shape: Shape
    digests: dict[Category, str]
    request: Request


class Scopes:
    """What `PrefixTracker` and the tap remember of the scopes used last. It holds no text and no name."""

    def __init__(self) -> None:
        self.enabled = True
        self.last: OrderedDict[bytes, _Last] = OrderedDict()
        self._salt = os.urandom(16)

    def observe(self, payload: object, scope: Sequence[object]) -> tuple[Observation, list[Section] | None]:
        """Compare a payload, and give its sections if it could be compared. Nothing in it raises."""
        if not self.enabled or os.environ.get("CACHELAB_PREFIX_DIAGNOSTICS") == "0":
            self.last.clear()
            return Observation("disabled", reason="diagnostics are off"), None
        if not all(type(name) is str and 0 < len(name) <= MAX_IDENTITY for name in scope):
            self.last.clear()
            reason = f"session, provider, api, model and endpoint each need 1 to {MAX_IDENTITY:,} characters"
            return Observation("skipped", reason=reason), None
        try:
            return self._observe(payload, hashlib.blake2b(ascii(scope).encode(), key=self._salt).digest())
        except OversizeError:
            return Observation("skipped", reason="too many messages or fields"), None
        except (NotPlainError, ValueError, RuntimeError):  # Also a huge integer, or a change from another thread.
            return Observation("unknown", reason="not plain JSON data of the expected types"), None

    def _observe(self, payload: object, scope: bytes) -> tuple[Observation, list[Section] | None]:
        before = self.last.pop(scope, None)
        head = head_of(payload)
        if head is None:
            return Observation("unknown", reason="not an OpenAI chat, OpenAI Responses or Anthropic request"), None
        prints = {name: fingerprint(name, places) for name, places in head.categories.items() if places}
        if None in head.categories.values():
            categories = tuple(_describe(name, "skipped", prints.get(name), "oversize") for name in head.categories)
            return Observation("skipped", head.shape, categories, "over the size limit"), None
        observation = _status(before, head.shape, prints)
        if observation.status == "unknown":
            return observation, None
        request = before.request if before and observation.status == "stable" else request_of(head)
        if before and observation.status == "changed" and before.shape == head.shape:
            broken = compare(before.request, request, lambda _old, _new: None, continues=True).broken
            observation = replace(observation, part=broken.part, change=broken.change) if broken else observation
        self.last[scope] = _Last(head.shape, {name: each.whole.digest for name, each in prints.items()}, request)
        if len(self.last) > MAX_SCOPES:
            self.last.popitem(last=False)
        return observation, [section for each in prints.values() for section in (each.whole, *each.named)]


def _status(before: _Last | None, shape: Shape, prints: dict[Category, Fingerprint]) -> Observation:
    if before is None:
        return Observation("baseline", shape, tuple(_describe(name, "baseline", each) for name, each in prints.items()))
    same = {name for name, each in prints.items() if before.digests.get(name) == each.whole.digest}
    categories = tuple(
        _describe(name, "stable" if name in same else "changed", prints.get(name))
        for name in CATEGORIES
        if name in before.digests or name in prints
    )
    if before.shape != shape:
        return Observation("changed", shape, categories, f"was {before.shape}")
    if not categories:
        return Observation("unknown", shape, reason="no instructions or tools to compare")
    return Observation("stable" if len(same) == len(categories) else "changed", shape, categories)


def _describe(
    category: Category,
    status: PrefixStatus,
    found: Fingerprint | None,
    absent: Literal["missing", "oversize"] = "missing",
) -> CategoryStatus:
    if found is None:
        return CategoryStatus(category, status, absent)
    length = found.whole.length
    blocks = () if category == "tools" else tuple((str(block.name), block.length) for block in found.named)
    return CategoryStatus(category, status, "present" if length else "empty", length, found.items, blocks)
