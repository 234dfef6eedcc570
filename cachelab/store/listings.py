"""Remember list prices, since importing genai-prices takes longer than loading a warm index."""

import sys
from functools import cache
from importlib.util import find_spec

from cachelab.labels import digest
from cachelab.providers import listed
from cachelab.providers.listed import Listing
from cachelab.read.stamp import stamp
from cachelab.store import disk

_MAX_MODELS = 500


def listing(provider: str | None, model: str) -> Listing:
    """Answer as `listed.listing` does."""
    known = disk.recall("prices", _version(), dict[str, Listing]) or {}
    key = repr((provider, model))
    if key not in known or "genai_prices" in sys.modules:
        found = listed.listing(provider, model)
        if known.get(key) != found and len(known) < _MAX_MODELS:
            disk.remember("prices", _version(), known | {key: found})
        return found
    return known[key]


@cache
def _version() -> str:
    spec = find_spec("genai_prices")
    return digest(stamp(listed.__file__) + stamp((spec and spec.origin) or ""))
