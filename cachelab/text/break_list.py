"""The breaks of a run as text, for the commands and the pytest fixture alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cachelab.text.breaks import cure, happened
from cachelab.text.cleaning import printable
from cachelab.text.wording import listed, money, plural

NOTHING_COMPARED = (
    "A call is compared only with an earlier one of the same conversation or line of code, "
    "and Claude caches only up to a cache_control."
)


class Found(NamedTuple):
    """A break, with some of the columns of `history.breaks`."""

    site: str | None
    part: str
    change: str
    name: str | None = None
    content_block: int | None = None
    offset: int | None = None
    varying: str | None = None
    tokens: int | None = None
    cost: float | None = None
    estimated: bool | None = None

    @property
    def kind(self) -> tuple[str | None, ...]:
        """Breaks of one kind come from one line and have one cure. Their index moves as a conversation grows."""
        return self.site, self.part.partition("[")[0], self.change, self.varying


def grouped(breaks: Iterable[Found]) -> list[list[Found]]:
    """Gather the breaks of each kind, the costliest first and then the most frequent."""
    groups: dict[object, list[Found]] = {}
    for each in breaks:
        groups.setdefault(each.kind, []).append(each)
    return sorted(groups.values(), key=lambda group: (-sum(each.cost or 0 for each in group), -len(group)))


def headline(breaks: Sequence[Found], calls: int) -> str:
    """Count the breaks and what they lost.

    >>> headline([Found("app.py:7", "model", "setting_changed", tokens=9000, cost=0.03)], calls=2)
    '1 break in 2 calls lost 9,000 tokens and $0.03.'
    """
    return f"{plural(len(breaks), 'break')} in {plural(calls, 'call')}{_lost(breaks, ' lost ')}."


def paragraph(group: Sequence[Found], *, alone: bool) -> str:
    """Word a group by its first break. The headline has the figures of one that is `alone`.

    >>> print(paragraph([Found("app.py:7", f"tools[{index}]", "removed") for index in (4, 3)], alone=False))
    app.py:7: tools[4] was removed.
        2 breaks like this, in tools[4] and tools[3].
        Keep sending every tool, and say in a message when one may no longer be used.
    """
    first, parts = group[0], dict.fromkeys(each.part for each in group)
    what = happened(
        first.part,
        first.change,
        name=first.name,
        content_block=first.content_block,
        offset=first.offset,
        varying=first.varying,
    )
    lines = [f"{first.site or 'At an unknown line'}: {what}"]
    where, lost = f", in {listed(parts)}" if len(parts) > 1 else "", "" if alone else _lost(group, " lost ")
    if where or lost or (len(group) > 1 and not alone):
        lines.append(f"{plural(len(group), 'break')} like this{where}{',' * bool(where and lost)}{lost}.")
    lines.append(cure(first.part, first.change, varying=first.varying))
    return "\n    ".join(map(printable, lines))


def _lost(breaks: Sequence[Found], verb: str) -> str:
    """Sum what is known, and say so where that is not all."""
    tokens = [each.tokens for each in breaks if each.tokens is not None]
    costs = [each.cost for each in breaks if each.cost is not None]
    if not any(tokens):
        return ""
    about = "about " if any(each.estimated for each in breaks) else ""
    amount = f"{verb}{about}{plural(sum(tokens), 'token')}"
    if any(costs):
        amount += f" and {'at least ' if len(costs) < len(tokens) else ''}{money(sum(costs))}"
    unknown = len(breaks) - len(tokens)
    return f"{amount}, not counting {unknown:,} whose loss is unknown" if unknown else amount
