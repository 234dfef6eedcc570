"""List prices, nearly all from the data that ships inside genai-prices."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from cachelab.providers import alibaba
from cachelab.providers.matching import match

_DAY_SECONDS = 86_400
_VARIANT_KEYS = {"speed", "service_tier", "processing"}
RATES = ("input", "cache_read", "cache_write", "cache_write_1h", "output")


class Rule(Struct, frozen=True):
    """Dollars per million tokens, and when they hold. Of a model's rules, the last that holds wins."""

    input: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    output: float | None = None
    web_search: float | None = None  # Dollars per thousand.
    above: int = -1  # Prompt tokens.
    since: date | None = None
    opens: int = 0  # The UTC second of the day from which it holds,
    lasts: int = _DAY_SECONDS  # and for how many seconds.


class Listing(Struct, frozen=True):
    """One model's entry."""

    id: str | None = None
    context_window: int | None = None
    rules: tuple[Rule, ...] = ()
    variants: dict[str, tuple[Rule, ...]] = {}  # Their rates are multiples of the standard ones.
    named: tuple[str, ...] = ()  # The variants that the name adds to the entry's own.
    source: str = "genai-prices"

    @property
    def seller(self) -> str | None:
        """The provider whose list it is in."""
        return self.id.partition("/")[0] if self.id else None


def listing(provider: str | None, model: str) -> Listing:
    """Return the entry that matches a model, or an empty one."""
    from genai_prices.types import ConditionalPrice

    if name := alibaba.entry(provider, model):
        tiers = alibaba.PRICES[name].items()
        own = (Rule(*rates[:3], output=rates[3], above=size or -1) for size, rates in tiers)
        return Listing(f"alibaba/{name}", rules=tuple(own), source="cachelab")
    found = match(provider, model)
    if found is None:
        return Listing()
    seller, info, named = found
    periods = info.prices if isinstance(info.prices, list) else [ConditionalPrice(prices=info.prices)]
    rules = (rule for period in periods for rule in _rules(period.prices, period.constraint))
    borrowed = not any(info is own for own in seller.models)  # The maker's variants are not this seller's.
    variants = {} if borrowed else _variants(info)
    return Listing(f"{seller.id}/{info.id}", info.context_window, tuple(rules), variants, named)


def _rules(prices: Any, constraint: Any) -> Iterator[Rule]:
    when: dict[str, Any] = {"since": getattr(constraint, "start_date", None)}
    if hasattr(constraint, "start_time"):
        opens, closes = _second(constraint.start_time), _second(constraint.end_time)
        when = {"opens": opens, "lasts": (closes - opens) % _DAY_SECONDS}
    search = _at(prices.web_searches_kcount, -1)
    for above in _thresholds(prices):
        yield replace(Rule(**_rates(prices, above)), web_search=search, above=above, **when)


def _variants(info: Any) -> dict[str, tuple[Rule, ...]]:
    """Give each variant rules from its first start date only: before it, genai-prices answers the standard price."""
    starts: dict[tuple[str, str], list[date]] = {}
    for variant in info.price_variants or ():
        if len(variant.when) == 1 and variant.when.keys() <= _VARIANT_KEYS:
            starts.setdefault(next(iter(variant.when.items())), []).append(_start(variant))
    changes = [_start(period) for period in info.prices] if isinstance(info.prices, list) else []
    variants = {}
    for (key, name), own in starts.items():
        days = sorted(day for day in {*own, *changes} if day >= min(own))
        variants[name] = tuple(rule for day in days for rule in _multiples(info, {key: name}, day))
    return variants


def _multiples(info: Any, context: dict[str, str], day: date) -> Iterator[Rule]:
    moment = datetime.combine(day, time(), UTC)
    standard, served = info.get_prices(moment), info.get_prices(moment, context)
    for above in _thresholds(standard, served):
        usual, actual = _rates(standard, above), _rates(served, above)
        multiples = {rate: actual[rate] / usual[rate] for rate in RATES if usual[rate] and actual[rate] is not None}
        rates: dict[str, Any] = {rate: multiples.get(rate, multiples.get("input")) for rate in RATES}
        yield Rule(**rates, above=above, since=None if day == date.min else day)


def _start(conditional: Any) -> date:
    return getattr(conditional.constraint, "start_date", date.min)


def _parts(prices: Any) -> tuple[Any, ...]:
    write = prices.input_mtok if prices.cache_write_mtok is None else prices.cache_write_mtok
    return prices.input_mtok, prices.cache_read_mtok, write, prices.cache_write_1h_mtok, prices.output_mtok


def _rates(prices: Any, above: int) -> dict[str, Any]:
    return {rate: _at(part, above) for rate, part in zip(RATES, _parts(prices), strict=True)}


def _thresholds(*lists: Any) -> list[int]:
    tiers = (tier for prices in lists for part in _parts(prices) for tier in getattr(part, "tiers", ()))
    return sorted({-1, *(tier.start for tier in tiers)})


def _at(price: Any, above: int) -> float | None:
    if hasattr(price, "tiers"):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
    return None if price is None else float(price)


def _second(moment: time) -> int:
    return int(datetime.combine(date(2000, 1, 2), moment, moment.tzinfo or UTC).timestamp()) % _DAY_SECONDS
