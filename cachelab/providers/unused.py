"""What `prices=` says to no effect, where that looks like a slip."""

from collections.abc import Iterable, Iterator

from cachelab.model.log import Problem
from cachelab.providers.names import alike, base_model
from cachelab.providers.prices import ModelKey, PriceTable
from cachelab.text.cleaning import clean


def problems(table: PriceTable, loaded: Iterable[ModelKey]) -> Iterator[Problem]:
    """Report unknown keys, and each unused entry that was probably meant for a loaded model."""
    for path in table.given.unknown_keys:
        yield Problem(None, f"The prices have an unknown key, {path}", "Left it unread", code="unused_price")
    taken = {key: table.entry_for(*key) for key in loaded}
    entries = [(seller, name) for seller, models in table.given.overrides.items() for name in models]
    for seller, name in (entry for entry in entries if entry not in taken.values()):
        meant = (key for key, entry in taken.items() if entry is None and _meant_for(seller, name, key, table))
        if key := next(meant, None):
            provider, model, served_model = key
            text = f"The prices for {clean(name)!r} of {clean(seller)!r} match no request"
            text += f", but the logs have {model or served_model!r} of {provider or 'no provider'!r}"
            yield Problem(None, text, "Left them unused", code="unused_price")


def _meant_for(seller: str, name: str, key: ModelKey, table: PriceTable) -> bool:
    """Another provider's entry for a model that has a price is no slip: the user may well use both."""
    provider, *names = key
    if not any(alike(base_model(name), base_model(each)) for each in names if each):
        return False
    return provider is None or alike(seller, provider) or not table.lookup(*key).rules
