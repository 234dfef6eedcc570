"""Remember list prices, since importing genai-prices takes longer than loading a warm index."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from cachelab.providers import listed
from cachelab.providers.listed import Listing
from cachelab.read.io.stamp import stamp
from cachelab.store import disk
from cachelab.text.cleaning import digest

_MAX_MODELS = 500


def known() -> dict[str, Listing]:
    """Return what is remembered."""
    return disk.recall("prices", _version(), dict[str, Listing]) or {}


def listing(provider: str | None, model: str) -> Listing:
    """Answer as `listed.listing` does."""
    remembered, key = known(), repr((provider, model))
    if key not in remembered:
        remembered[key] = listed.listing(provider, model)
        if len(remembered) <= _MAX_MODELS:
            disk.remember("prices", _version(), remembered)
    return remembered[key]


@cache
def _version() -> str:
    spec = find_spec("genai_prices")
    code = sorted(map(str, Path(listed.__file__).parent.glob("*.py")))
    return digest("".join(map(stamp, [*code, (spec and spec.origin) or ""])))
