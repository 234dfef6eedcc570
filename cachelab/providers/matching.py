"""Find a model's entry in genai-prices, whose own matching is loose enough to hide a variant or another model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from typing import Any, NamedTuple

from cachelab.providers.names import CLOUD_PREFIX, VARIANT_SUFFIX, variants_in
from cachelab.providers.sellers import seller_of

# Models that only their makers host, so that a gateway's price for them is the maker's list price.
_HOSTED = re.compile(r"claude|gpt-\d|gemini|o[134]\b")
_EFFORTS = ("thinking", "minimal", "low", "medium", "high", "xhigh")
_EFFORT = re.compile(rf"[-:]({'|'.join(_EFFORTS)})\b")
# The words that a name can add to an entry's at no charge. Digits are dates and revisions.
_SAME_PRICE = {*_EFFORTS, "max", "none", "think", "reasoning", "latest", "default", "preview", "exp", "beta", "v"}
_SAME_PRICE |= {"instruct", "it", "customtools"}
_WINDOW = re.compile(r"\[1m\]|-(1m|200k)\b")
_FAR_REGION = re.compile(r"(?:^|/)(us-gov|eu|apac|au|jp|ca|in)\.")


class Match(NamedTuple):
    """A provider and a model of genai-prices, and the variants that the name adds to that model."""

    seller: Any
    info: Any
    named: tuple[str, ...] = ()


def match(provider: str | None, model: str) -> Match | None:
    """Find the entry for a whole name, or else for the name without its variants."""
    name = _WINDOW.sub("", model.lower())
    if found := _whole(provider, name):
        return found
    if suffixes := list(VARIANT_SUFFIX.finditer(name)):
        last = suffixes[-1]
        if found := match(provider, name[: last.start()] + name[last.end() :]):
            return found._replace(named=(*found.named, *variants_in(last[0])))
    return None


def spellings(clause: Any) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each of an entry's rules for matching."""
    for kind, value in vars(clause).items():
        if isinstance(value, str):
            yield kind, value.lower()
        else:
            for inner in value:
                yield from spellings(inner)


def _whole(provider: str | None, name: str) -> Match | None:
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot

    snapshot = DataSnapshot(providers, from_auto_update=False)
    for reference, seller_id in _attempts(provider, name, [each.id for each in providers]):
        with suppress(LookupError):
            seller, info = snapshot.find_provider_model(reference, None, seller_id, None)
            own = " ".join([info.id.lower(), *(text for _, text in spellings(info.match))])
            if re.search(r"\bft\b", info.id) or not _added(reference, own):  # A fine-tune adds its owner's name.
                region = _FAR_REGION.search(reference) if seller.id == "aws" else None
                return Match(seller, info, (region[1],) if region and f"{region[1]}." not in own else ())
    return None


def _attempts(provider: str | None, name: str, ids: list[str]) -> Iterator[tuple[str, str | None]]:
    seller = provider and (seller_of(provider, ids) or provider)
    last = name.rpartition("/")[2]
    prefix, _, rest = name.partition("/")
    yield name, seller
    if rest and seller and seller_of(prefix, ids) == seller:  # LiteLLM repeats the provider.
        yield rest, seller
    if CLOUD_PREFIX.match(last):
        yield last, "aws"
    if _HOSTED.match(last):
        yield last, None
        yield _EFFORT.sub("", last), None


def _added(name: str, own: str) -> set[str]:
    """Return the words that follow an entry's own in a name, and that may change the price."""
    known = set(re.findall(r"[a-z]+", own))
    words = re.findall(r"[a-z]+", name.rpartition("/")[2])
    return set(dropwhile(lambda word: word not in known, words)) - known - _SAME_PRICE
