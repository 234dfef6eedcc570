"""What the analysis was asked for."""

from dataclasses import dataclass

from cachelab.errors import CachelabError
from cachelab.model.keeping import Keep
from cachelab.model.log import MAX_COUNT
from cachelab.model.scope import Scope

MISS_THRESHOLD, MAX_ANCESTRY = 1024, 1_000_000


@dataclass(frozen=True)
class Options:
    scope: Scope
    miss_threshold: int = MISS_THRESHOLD
    max_ancestry: int = MAX_ANCESTRY
    cache: bool = False  # Whether the cache folder may be used.
    keep: Keep = ()

    def __post_init__(self) -> None:
        for name, least in (("miss_threshold", 0), ("max_ancestry", 1)):
            value = getattr(self, name)
            if type(value) is not int or not least <= value <= MAX_COUNT:
                raise CachelabError(f"{name} must be a whole number from {least}, not {value!r}.")
