"""How a request was served (fast mode, service tier, batch, region), and what that does to its price."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec.structs import replace

from cachelab.providers.listed import RATES, Listing, Rule

STANDARD = "standard"
_ORDINARY = {"", STANDARD, "default", "auto", "normal", "none", "global", "not_available", "on_demand", "unspecified"}
_REGIONS = {"us", "us-gov", "eu", "apac", "au", "jp", "ca", "in"}
_GOOGLES_PREFIX = re.compile(r"^((traffic_?type|service_?tier)[_.]|on_demand_)+")
_GPT = r"openai/gpt-(5|5\.[124]|5\.3-codex|5\.4-mini|5\.6-(luna|sol|terra)|6-(astra|luna|sol)|6\.1-(sol|terra))"

# Multiples that the makers publish, for the models and dates for which genai-prices has none. Its tiers and batches
# mostly start in October 2026, long after they were first sold. The first pattern that is a whole entry's id wins.
_PRIORITY = {r"openai/gpt-5\.5": 2.5, r"openai/gpt-5-mini": 1.8, _GPT: 2.0}
_PUBLISHED = {
    "fast": {r"anthropic/claude-opus-4-[67]": 6.0, **_PRIORITY},
    "priority": _PRIORITY,
    "flex": {r"openai/(gpt-[56].*|o3|o4-mini)": 0.5},
    "batch": {r"(anthropic|openai)/.*": 0.5},
    "us": {r"anthropic/claude-(3-.*|\w+-4-[015])": 1.0, r"anthropic/.*": 1.1},  # Dearer from Claude 4.6 on.
}
# Google halves input and output for these. What a read then costs differs by model, and only the list can say.
_HALVED_BY_GOOGLE = Rule(input=0.5, cache_write=0.5, output=0.5)
_WITHDRAWN = {("fast", "anthropic/claude-opus-4-8"): date(2026, 12, 1)}


class Variant:
    """A way of serving a request, from a log's own words for it.

    `named` are the variants in the model's name.

    >>> Variant("fast", "standard", "US").name, Variant(None, "default", "not_available").name
    ('fast+us', 'standard')
    >>> Variant(tier="ON_DEMAND_FLEX").name, Variant("fast", named=["fast"]).name
    ('flex', 'fast')
    """

    def __init__(
        self, speed: str | None = None, tier: str | None = None, region: str | None = None, named: Sequence[str] = ()
    ) -> None:
        self._services = _unusual(speed, tier, *(part for part in named if part not in _REGIONS))
        self._regions = _unusual(region, *(part for part in named if part in _REGIONS))
        self.name = "+".join(self._services + self._regions) or STANDARD

    def rules(
        self, standard: Sequence[Rule], listed: Listing, own: Mapping[str, float], included: Collection[str] = ()
    ) -> list[Rule]:
        """Scale the standard rules, but not by the variants that they have `included`.

        Where the variant's price is not known, no rule holds or its rates are None.
        """
        if self.name in own and not included:
            return _scaled(standard, [_every_rate(own[self.name])])
        services = self._services
        if listed.seller == "openai" and set(services) == {"fast", "priority"}:  # Two names of one tier.
            services = ["fast"]
        if len(services) > 1:  # Only a region is known to stack.
            return []
        rules = list(standard)
        for part in services + self._regions:
            if part not in included:
                rules = _scaled(rules, [_every_rate(own[part])] if part in own else _multiples(part, listed))
        return rules


def _unusual(*values: str | None) -> list[str]:
    words = dict.fromkeys(_GOOGLES_PREFIX.sub("", (value or "").strip().lower()) for value in values)
    return [word for word in words if word not in _ORDINARY]


def _multiples(part: str, listed: Listing) -> list[Rule]:
    published = (value for pattern, value in _PUBLISHED.get(part, {}).items() if re.fullmatch(pattern, listed.id or ""))
    is_halved = part in ("flex", "batch") and (listed.id or "").startswith("google/gemini-")
    multiples = [_HALVED_BY_GOOGLE if is_halved else _every_rate(next(published, None)), *listed.variants.get(part, ())]
    if withdrawn := _WITHDRAWN.get((part, listed.id or "")):
        multiples.append(Rule(since=withdrawn))
    return multiples


def _every_rate(multiple: float | None) -> Rule:
    return Rule(input=multiple, cache_read=multiple, cache_write=multiple, cache_write_1h=multiple, output=multiple)


def _scaled(rules: Sequence[Rule], multiples: Sequence[Rule]) -> list[Rule]:
    """Pair every rule with every multiple, in an order in which the last pair that holds is the last of each."""
    scaled = []
    for rule in rules:
        for multiple in multiples:
            rates: dict[str, Any] = {rate: _product(getattr(rule, rate), getattr(multiple, rate)) for rate in RATES}
            since = max(filter(None, (rule.since, multiple.since)), default=None)
            scaled.append(replace(rule, **rates, above=max(rule.above, multiple.above), since=since))
    return scaled


def _product(rate: float | None, multiple: float | None) -> float | None:
    return None if rate is None or multiple is None else rate * multiple
