"""One answer per model: the user's `prices=` first, then list prices and published facts."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from cachelab.providers.facts import Facts, facts
from cachelab.providers.listed import Listing, Rule, listing
from cachelab.providers.overrides import Cost, Override, Overrides, Prices, Tier, parse

__all__ = ["PriceTable", "Prices"]

_RATES = ("input", "cache_read", "cache_write", "output")
_T = TypeVar("_T")


class Model(NamedTuple):
    """All that is known of one model. It is unpriced if it has no rules."""

    priced_as: str | None
    price_source: str | None
    context_window: int | None
    facts: Facts
    rules: list[Rule]


class PriceTable:
    """Look models up. Nothing touches the network."""

    def __init__(self, prices: Prices = None, listed: Callable[[str | None, str], Listing] = listing) -> None:
        self.overrides = parse(prices)
        self._listed = listed

    def add_archived(self, stored: Iterable[bytes]) -> None:
        """Add what `prices=` said when sessions were archived, oldest first, under what it says now."""
        for encoded in reversed(dict.fromkeys(filter(None, stored))):
            with suppress(msgspec.MsgspecError):  # Only a file made by other means can fail here.
                for provider, models in msgspec.json.decode(encoded, type=Overrides).items():
                    self.overrides[provider] = models | self.overrides.get(provider, {})

    def to_archive(self, used: Iterable[tuple[str | None, ...]]) -> bytes:
        """Encode what `prices=` says of the given providers and models, without which costs and causes would change."""
        kept: Overrides = {}
        for provider, model, served_model in sorted(used, key=str):
            seller, name, own = self._override(provider, [name for name in (served_model, model) if name])
            if name:
                kept.setdefault(seller, {})[name] = own
        return msgspec.json.encode(kept) if kept else b""

    def _override(self, provider: str | None, names: list[str]) -> tuple[str, str, Override]:
        """Where a log names no provider, any provider's entry for the model will do."""
        sellers = [seller for seller in self.overrides if provider in (None, seller)]
        found = ((s, name, self.overrides[s][name]) for name in names for s in sellers if name in self.overrides[s])
        return next(found, ("", "", Override()))

    def context_window(self, provider: str | None, model: str | None) -> int | None:
        """Return a model's context window in tokens, if it is known."""
        return self.lookup(provider, model).context_window

    def lookup(self, provider: str | None, model: str | None, served_model: str | None = None) -> Model:
        """Describe the model that served a request, or else the one that was asked for."""
        names = [name for name in (served_model, model) if name]
        seller, name, own = self._override(provider, names)
        listed = next((found for name in names if (found := self._listed(provider, name)).id), Listing())
        published = next((each for each in map(facts, names) if each.source), Facts())
        cache = own.prompt_cache
        merged = Facts(
            _first(cache.short, published.lifetime),
            _first(cache.long, published.long_lifetime),
            _first(cache.min_tokens, published.min_tokens),
            published.source if cache == Override().prompt_cache else "prices",
        )
        window = own.context_window or listed.context_window
        rules = _overlay(own.cost, listed.rules or (Rule(),))
        if not any(getattr(rule, rate) for rule in rules for rate in _RATES):
            return Model(None, None, window, merged, [])
        if own.cost == Cost():
            return Model(listed.id, "genai-prices", window, merged, rules)
        return Model(f"{seller}/{name}", "prices", window, merged, rules)


def _overlay(cost: Cost, listed: tuple[Rule, ...]) -> list[Rule]:
    """Put the user's rates and tiers over the listed ones, which fill what the user left out."""
    rules = []
    for rule in listed:
        for tier in [Tier(input_tokens_above=-1), *sorted(cost.tiers, key=lambda tier: tier.input_tokens_above)]:
            rates = {rate: _first(*(getattr(layer, rate) for layer in (tier, cost, rule))) for rate in _RATES}
            one_hour = rule.cache_write_1h if _first(tier.input, cost.input) is None else None
            rules.append(
                replace(rule, **rates, cache_write_1h=one_hour, above=max(rule.above, tier.input_tokens_above))
            )
    return rules


def _first(*values: _T | None) -> _T | None:
    return next((value for value in values if value is not None), None)
