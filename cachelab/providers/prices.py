"""One answer per model: the user's `prices=` first, then list prices and published facts."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from typing import NamedTuple, TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from cachelab.providers.facts import Facts, facts
from cachelab.providers.listed import Listing, Rule, listing
from cachelab.providers.names import variants_in
from cachelab.providers.overrides import Cost, Override, Overrides, Prices, PromptCache, Tier, parse
from cachelab.providers.variants import Variant

__all__ = ["PriceTable", "Prices"]

ModelKey: TypeAlias = tuple[str | None, ...]  # The provider, the model and the served model.
_RATES = ("input", "cache_read", "cache_write", "output")
_TWELVE_HOURS, _TWELVE_HOUR_WRITE = 12 * 3600, 2.5  # Such a write costs this multiple of the input price.
_GPT_SEARCHES = 10.0  # Per thousand: the price of every GPT from 5 on that has one listed.
_T = TypeVar("_T")


class Model(NamedTuple):
    """All that is known of one model. It is unpriced if it has no rules."""

    priced_as: str | None
    price_source: str | None
    context_window: int | None
    facts: Facts
    rules: list[Rule]
    listed: Listing
    own: Override
    included: tuple[str, ...]  # The variants that the rules are the prices of already.

    def variant(self, speed: str | None, tier: str | None, region: str | None) -> Variant:
        """Tell how a request was served, from the log's words for that and from the model's name."""
        return Variant(speed, tier, region, self.listed.named)

    def rules_for(self, variant: Variant) -> list[Rule]:
        """Return the rules for requests that were served in some way."""
        return variant.rules(self.rules, self.listed, self.own.cost.variants, self.included)


class _Entry(NamedTuple):
    seller: str
    name: str
    override: Override


class PriceTable:
    """Look models up. Nothing touches the network."""

    def __init__(self, prices: Prices = None, listed: Callable[[str | None, str], Listing] = listing) -> None:
        self.given = parse(prices)
        self._listed = listed
        self._archived: Overrides = {}

    def of_session(self, archived: bytes) -> "PriceTable":
        """Return the table for one session: what `prices=` said when it was archived, under what it says now."""
        table = copy(self)
        table._archived = {}
        with suppress(msgspec.MsgspecError):  # A session that was never archived has no bytes.
            table._archived = msgspec.json.decode(archived, type=Overrides)
        return table

    def to_archive(self, used: Iterable[ModelKey]) -> bytes:
        """Encode what `prices=` says of the given providers and models, without which costs and causes would change."""
        kept: Overrides = {}
        for provider, model, served_model in sorted(used, key=str):
            names = _names(model, served_model)
            if entry := self._entry(provider, names):
                kept.setdefault(entry.seller, {})[entry.name] = entry.override
        return msgspec.json.encode(kept) if kept else b""

    def context_window(self, provider: str | None, model: str | None) -> int | None:
        """Return a model's context window in tokens, if it is known."""
        return self.lookup(provider, model).context_window

    def lookup(self, provider: str | None, model: str | None, served_model: str | None = None) -> Model:
        """Describe the model that served a request, or else the one that was asked for."""
        names = _names(model, served_model)
        seller, name, own = self._entry(provider, names) or _Entry("", "", Override())
        listed = self._listing(provider, names)
        known = next((each for each in map(facts, names) if each.source), Facts())
        # The user's rates for a name with a variant in it are that variant's, and so must be those that fill them up.
        stated = variants_in(name) if any(getattr(own.cost, rate) is not None for rate in _RATES) else ()
        base = Variant(named=[part for part in listed.named if part in stated]).rules(listed.rules, listed, {})
        rules = [_completed(rule, listed, known) for rule in _overlay(own.cost, base or [Rule()])]
        # A row that names no provider borrows any one's prices, but a gateway's lifetime is not the maker's.
        borrowed = provider is None and listed.seller not in (None, seller)
        if own.prompt_cache != PromptCache() and not borrowed:
            known = known._replace(
                lifetime=_first(own.prompt_cache.short, known.lifetime),
                long_lifetime=_first(own.prompt_cache.long, known.long_lifetime),
                min_tokens=_first(own.prompt_cache.min_tokens, known.min_tokens),
                source="prices",
            )
        window = own.context_window or listed.context_window
        priced_as, source = None, None
        if not any(getattr(rule, rate) for rule in rules for rate in _RATES):
            rules = []
        elif own.cost == Cost():
            priced_as, source = listed.id, listed.source
        else:
            priced_as, source = f"{seller}/{name}", "prices"
        return Model(priced_as, source, window, known, rules, listed, own, (*stated, *variants_in(listed.id or "")))

    def entry_for(self, provider: str | None, model: str | None, served_model: str | None) -> tuple[str, str] | None:
        """Return the provider and id of the entry in `prices=` that a model takes."""
        entry = self._find(self.given.overrides, provider, _names(model, served_model))
        return (entry.seller, entry.name) if entry else None

    def _listing(self, provider: str | None, names: list[str]) -> Listing:
        """The served name decides, though only the name that was asked for may have the variant."""
        found = [each for name in names if (each := self._listed(provider, name)).id]
        return next((each for each in found if each.named and each.id == found[0].id), found[0] if found else Listing())

    def _entry(self, provider: str | None, names: list[str]) -> _Entry | None:
        return self._find(self.given.overrides, provider, names) or self._find(self._archived, provider, names)

    def _find(self, overrides: Overrides, provider: str | None, names: list[str]) -> _Entry | None:
        """A row that names no provider takes the maker's entry, or else one on which all providers agree."""
        for name in names:
            entries = [_Entry(seller, name, models[name]) for seller, models in overrides.items() if name in models]
            if not entries:
                continue
            wanted = provider or self._listing(provider, names).seller
            if own := next((entry for entry in entries if entry.seller == wanted), None):
                return own
            if provider is None and all(_same(entry.override, entries[0].override) for entry in entries):
                return entries[0]
        return None


def _names(model: str | None, served_model: str | None) -> list[str]:
    return [name for name in (served_model, model) if name]


def _same(one: Override, other: Override) -> bool:
    return one.cost == other.cost and one.prompt_cache == other.prompt_cache


def _overlay(cost: Cost, listed: list[Rule]) -> list[Rule]:
    """Put the user's rates and tiers over the listed ones, which fill what the user left out."""
    rules = []
    for rule in listed:
        for tier in [Tier(input_tokens_above=-1), *sorted(cost.tiers, key=lambda tier: tier.input_tokens_above)]:
            rates = {rate: _first(*(getattr(layer, rate) for layer in (tier, cost, rule))) for rate in _RATES}
            one_hour = rule.cache_write_1h if _first(tier.input, cost.input) is None else None
            search, above = _first(cost.web_search, rule.web_search), max(rule.above, tier.input_tokens_above)
            rules.append(replace(rule, **rates, cache_write_1h=one_hour, web_search=search, above=above))
    return rules


def _completed(rule: Rule, listed: Listing, known: Facts) -> Rule:
    """Fill in two of OpenAI's prices that genai-prices lacks."""
    if known.long_lifetime == _TWELVE_HOURS and rule.input is not None:
        rule = replace(rule, cache_write_1h=_first(rule.cache_write_1h, _TWELVE_HOUR_WRITE * rule.input))
    if (listed.id or "").startswith(("openai/gpt-5", "openai/gpt-6")):
        rule = replace(rule, web_search=_first(rule.web_search, _GPT_SEARCHES))
    return rule


def _first(*values: _T | None) -> _T | None:
    return next((value for value in values if value is not None), None)
