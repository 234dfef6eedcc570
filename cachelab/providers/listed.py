"""List prices, from the data that ships inside genai-prices."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

# Models that only their makers host, so that a gateway's price for them is the maker's list price.
_HOSTED = re.compile(r"claude|gpt-\d|gemini|o[134]\b")
_DAY_SECONDS = 86_400


class Rule(Struct, frozen=True):
    """Dollars per million tokens, and when they hold. Of a model's rules, the last that holds wins."""

    input: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    output: float | None = None
    above: int = -1  # Prompt tokens.
    since: date | None = None
    opens: int = 0  # The UTC second of the day from which it holds,
    lasts: int = _DAY_SECONDS  # and for how many seconds.


class Listing(Struct, frozen=True):
    """One model's entry."""

    id: str | None = None
    context_window: int | None = None
    rules: tuple[Rule, ...] = ()


def listing(provider: str | None, model: str) -> Listing:
    """Return the entry that matches a model, or an empty one."""
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ConditionalPrice

    name = model.rpartition("/")[2]
    attempts = [(model, provider)]
    if _HOSTED.match(name.lower()):
        attempts.append((name, None))
    for reference, provider_id in attempts:
        with suppress(LookupError):
            seller, info = DataSnapshot(providers, from_auto_update=False).find_provider_model(
                reference, None, provider_id, None
            )
            periods = info.prices if isinstance(info.prices, list) else [ConditionalPrice(prices=info.prices)]
            rules = (rule for period in periods for rule in _rules(period.prices, period.constraint))
            return Listing(f"{seller.id}/{info.id}", info.context_window, tuple(rules))
    return Listing()


def _rules(prices: Any, constraint: Any) -> Iterator[Rule]:
    when: dict[str, Any] = {"since": getattr(constraint, "start_date", None)}
    if hasattr(constraint, "start_time"):
        opens, closes = _second(constraint.start_time), _second(constraint.end_time)
        when = {"opens": opens, "lasts": (closes - opens) % _DAY_SECONDS}
    write = prices.input_mtok if prices.cache_write_mtok is None else prices.cache_write_mtok
    parts = (prices.input_mtok, prices.cache_read_mtok, write, prices.cache_write_1h_mtok, prices.output_mtok)
    for above in sorted({-1, *(tier.start for part in parts for tier in getattr(part, "tiers", ()))}):
        rates: list[Any] = [_at(part, above) for part in parts]
        yield replace(Rule(*rates), above=above, **when)


def _at(price: Any, above: int) -> float | None:
    if hasattr(price, "tiers"):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
    return None if price is None else float(price)


def _second(moment: time) -> int:
    return int(datetime.combine(date(2000, 1, 2), moment, moment.tzinfo or UTC).timestamp()) % _DAY_SECONDS
