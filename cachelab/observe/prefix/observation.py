"""What comparing one payload with the one before it showed."""

from dataclasses import dataclass, field
from typing import Literal

from cachelab.model.vocabulary import Category, Change
from cachelab.observe.prefix.head import Shape
from cachelab.text.wording import plural

PrefixStatus = Literal["baseline", "stable", "changed", "unknown", "skipped", "disabled"]


@dataclass(frozen=True)
class CategoryStatus:
    """One category. `length` is in characters and `count` in text blocks or tools; both are None unless it was read."""

    category: Category
    status: PrefixStatus
    state: Literal["present", "empty", "missing", "oversize"]
    length: int | None = None
    count: int | None = None
    blocks: tuple[tuple[str, int], ...] = ()  # Pi's tagged blocks, with their lengths.

    def __str__(self) -> str:
        size: str = self.state
        if self.length and self.count:
            noun = "tool" if self.category == "tools" else "block"
            size = f"{plural(self.length, 'character')} in {plural(self.count, noun)}"
        blocks = "".join(f"; {name} {length:,}" for name, length in self.blocks)
        return f"{self.category}: {self.status} ({size}{blocks})"


@dataclass(frozen=True)
class Observation:
    """The outcome of `PrefixTracker.observe`. It is no verdict on the provider's cache."""

    status: PrefixStatus
    shape: Shape | None = None
    categories: tuple[CategoryStatus, ...] = ()
    reason: str | None = None  # Where the categories do not explain the status.
    # The first break, as `history.breaks` names it. None where the provider still reads the same start.
    part: str | None = field(default=None, repr=False, compare=False)
    change: Change | None = field(default=None, repr=False, compare=False)

    @property
    def changed(self) -> tuple[Category, ...]:
        """The categories that changed, appeared or disappeared.

        >>> Observation("changed", "anthropic", (CategoryStatus("tools", "changed", "missing"),)).changed
        ('tools',)
        """
        return tuple(each.category for each in self.categories if each.status == "changed")

    def __str__(self) -> str:
        notes = "; ".join(filter(None, (self.shape, self.reason)))
        return "\n  ".join([f"Prefix {self.status} ({notes})", *map(str, self.categories)])
