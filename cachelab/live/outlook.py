"""How long a session's cache has left, and what its prompt will cost to send before and after that."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from msgspec.structs import replace

from cachelab.model.log import Entry
from cachelab.providers.facts import traits
from cachelab.providers.listed import Rule
from cachelab.providers.prices import Model, PriceTable

_HOUR, _DAY = 3600, 86_400


class Announced(NamedTuple):
    """What a running agent says of its next request, which its log does not show yet."""

    provider: str | None = None
    model: str | None = None
    context_window: int | None = None
    speed: str | None = None
    cold: bool = False  # Nothing is cached any more.
    expires_at: float | None = None
    lifetime: float | None = None
    tokens: int | None = None  # What a cold cache would have to take in again.


@dataclass(frozen=True)
class Outlook:
    """When the cache expires, in epoch seconds, and the dollars for sending its `tokens` again before and after.

    What the next request adds to the prompt, and its output, are in neither cost. None means unknown.

    >>> outlook = Outlook(1000, "lifetime", lifetime=300, tokens=100_000, warm_cost=0.05, cold_cost=0.625)
    >>> outlook.seconds_left(now=880), outlook.seconds_left(now=2000)
    (120, 0)
    """

    expires_at: float | None
    basis: Literal["agent", "lifetime", "typical lifetime", "model changed"] | None
    lifetime: float | None
    tokens: int | None
    warm_cost: float | None
    cold_cost: float | None

    def seconds_left(self, now: float | None = None) -> float | None:
        """Return how long the cache has left at `now`, by default the present: 0 once it has expired."""
        if self.expires_at is None:
            return None
        return max(0, self.expires_at - (time.time() if now is None else now))


def outlook_of(entries: Sequence[Entry], table: PriceTable, announced: Announced) -> Outlook | None:
    """Look ahead from the last request with a prompt. Return None if no cache was seen, or a compaction followed.

    >>> entry = Entry(1, "a", None, "assistant", kind="assistant", start=60_000, model="claude-opus-4-5")
    >>> entry.input, entry.cache_read, entry.cache_write = 0, 90_000, 10_000
    >>> outlook = outlook_of([entry], PriceTable(), Announced())
    >>> outlook.expires_at, outlook.warm_cost, outlook.cold_cost
    (360.0, 0.05, 0.625)
    """
    last = _last_request(entries)
    if last is None:
        if announced.expires_at is None and announced.tokens is None:
            return None
        last = Entry(0, "", None, "assistant")
    used = table.lookup(last.provider, last.model, last.served_model)
    upcoming = _upcoming(last, used, table, announced)
    model = table.lookup(upcoming.provider, upcoming.model, upcoming.served_model)
    write = next((e for e in reversed(entries) if e.cache_write and _leaves_prefix(e) and e.model == last.model), None)
    long = announced.lifetime >= _HOUR if announced.lifetime else bool(write and write.cache_write_1h)
    lifetime = announced.lifetime or ((model.facts.long_lifetime or _HOUR) if long else model.facts.lifetime)

    tokens = announced.tokens or prompt_tokens(last)
    read, paid = _unit_prices(upcoming, _rule(upcoming, model, tokens or 0), long=long, writes=write is not None)
    known = lifetime, tokens, _cost(tokens, read), _cost(tokens, paid)
    started = last.start or last.time
    if last.model and upcoming.model != last.model:
        return Outlook(0, "model changed", *known)
    if announced.cold:
        return Outlook(min(announced.expires_at or 0, time.time()), "agent", *known)
    if announced.expires_at is not None:
        return Outlook(announced.expires_at, "agent", *known)
    if started is None or lifetime is None:
        return Outlook(None, None, *known)
    is_exact = model.facts.source == "prices" or not traits(upcoming.model or "").best_effort
    return Outlook(started / 1000 + lifetime, "lifetime" if is_exact else "typical lifetime", *known)


def prompt_tokens(entry: Entry) -> int | None:
    """Add up a request's input, reads and writes, if all are known."""
    if entry.input is None or entry.cache_read is None or entry.cache_write is None:
        return None
    return entry.input + entry.cache_read + entry.cache_write


def _leaves_prefix(entry: Entry) -> bool:
    return entry.kind in ("assistant", "cache_warm") and bool(prompt_tokens(entry))


def _last_request(entries: Sequence[Entry]) -> Entry | None:
    if not any(entry.cache_read or entry.cache_write for entry in entries):
        return None
    for entry in reversed(entries):
        if entry.type in ("compaction", "branch_summary"):
            return None
        if _leaves_prefix(entry):
            return entry
    return None


def _upcoming(last: Entry, used: Model, table: PriceTable, announced: Announced) -> Entry:
    """Describe the next request: like the last, but for what the agent has announced."""
    upcoming = last
    if announced.speed and (announced.speed == "fast") != (last.speed == "fast"):
        upcoming = replace(last, speed=announced.speed, input_cost=None, read_cost=None, write_cost=None)
    provider = announced.provider or last.provider
    # A name that is not in the table may be a gateway's alias of the same model.
    chosen = table.lookup(provider, announced.model)
    differs = (chosen.priced_as, chosen.listed.named) != (used.priced_as, used.listed.named)
    if chosen.priced_as and (last.model is None or used.priced_as) and announced.model != last.model and differs:
        return Entry(0, "", None, "assistant", provider=provider, model=announced.model, speed=announced.speed)
    return upcoming


def _rule(request: Entry, model: Model, tokens: int) -> Rule:
    """Return the table's prices for such a request, if it were sent now."""
    now = time.time()
    today = datetime.fromtimestamp(now, UTC).date()
    for rule in reversed(model.rules_for(model.variant(request.speed, request.tier, request.region))):
        if tokens > rule.above and today >= (rule.since or today) and (now - rule.opens) % _DAY < rule.lasts:
            return rule
    return Rule()


def _unit_prices(request: Entry, rule: Rule, *, long: bool, writes: bool) -> tuple[float | None, float | None]:
    """Return the dollars for a million tokens that are read, and that are not. The log's own costs go first."""
    read = _reported(request.read_cost, request.cache_read) or rule.cache_read
    plain = _reported(request.input_cost, request.input) or rule.input
    if not writes and request.cache_write is not None:
        return read, plain
    if written := _reported(request.write_cost, request.cache_write):
        return read, written
    if long:
        return read, rule.cache_write_1h or (None if plain is None else 2 * plain)
    return read, plain if rule.cache_write == 0 else rule.cache_write


def _reported(cost: float | None, tokens: int | None) -> float | None:
    return 1e6 * cost / tokens if cost and tokens else None


def _cost(tokens: int | None, per_million: float | None) -> float | None:
    return None if tokens is None or per_million is None else tokens * per_million / 1e6
