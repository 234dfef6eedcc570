"""A recording's breaks in groups and in words. A group is what one fix would cure."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.sums import partial
from cachelab.model.recording import AGENT
from cachelab.text.break_list import NOTHING_COMPARED
from cachelab.text.wording import money, plural

if TYPE_CHECKING:
    from cachelab.history import History

Row = dict[str, Any]

NO_SITE = "An unknown site"
_KEY = ("session_id", "entry_id")

# One mistake in a growing history, or in the order of tools, shows at another index on each call.
_place = pl.col("part").str.replace(r"\[.*", "")
_index = pl.col("part").str.extract(r"\[(\d+)\]").cast(pl.Int64, strict=False)
_checked = (pl.col("meant_chars") > 0).sum()
_SUMS = {
    "breaks": pl.len(),
    "tokens": partial(pl.col("tokens")),
    "uncounted": pl.col("tokens").null_count(),
    "cost": partial(pl.col("cost")),
    "unpriced": pl.col("cost").null_count(),
    "estimated": pl.col("estimated").any(),
}


class Breaks(NamedTuple):
    """The recorded calls of a history, and their breaks. `total` and each of `groups` have the same sums."""

    calls: int
    checked: int  # The calls that were meant to reuse anything, and so could break.
    total: Row
    groups: pl.DataFrame  # The costliest first.
    labelled: bool  # Whether it takes a label to tell the calls' sources apart.
    other_misses: pl.DataFrame  # The calls that missed without a break.


def beside_others(history: "History") -> Breaks | None:
    """Return the breaks of a history that has other logs too, or None if it has no recorded call."""
    return of(history) if AGENT in history.requests["agent"] else None


def of(history: "History") -> Breaks:
    """Group the breaks by label, site and kind. A group speaks for its break that lies earliest in the prompt."""
    calls, breaks = history.requests.filter(agent=AGENT), history.breaks
    others = history.misses.select(*_KEY, also=pl.col("suspects").list.slice(1))
    groups = (
        breaks.join(others, _KEY, "left", maintain_order="left")
        .sort(_index, "offset", nulls_last=True, maintain_order=True)
        .group_by("label", "site", "change", "varying", place=_place, maintain_order=True)
        .agg(
            pl.col("happened", "cure", "offset").first(),
            pl.col("also").list.explode(empty_as_null=False, keep_nulls=False),
            parts=pl.col("part").n_unique(),
            last_part=pl.col("part").last(),
            last_offset=pl.col("offset").max(),
            **_SUMS,
        )
        .sort("cost", "tokens", "breaks", descending=True, nulls_last=True, maintain_order=True)
    )
    total = breaks.select(**_SUMS).row(0, named=True)
    other_misses = history.misses.filter(pl.col("change").is_null(), agent=AGENT)
    return Breaks(
        calls.height, calls.select(_checked).item(), total, groups, calls["label"].n_unique() > 1, other_misses
    )


def other_findings(history: "History") -> pl.DataFrame:
    """Return the findings that say more than the list of breaks does."""
    return history.findings.remove(topic="break")


def by_site(history: "History") -> pl.DataFrame:
    """Sum the recorded calls of each site, the costliest first. `broken` has the sums of its breaks, if it has any."""
    sums = history.breaks.group_by("site").agg(broken=pl.struct(each.alias(name) for name, each in _SUMS.items()))
    sites = history.summary(["agent", "site"]).filter(agent=AGENT)
    checked = history.requests.filter(agent=AGENT).group_by("site").agg(checked=_checked)
    for more in (sums, checked):
        sites = sites.join(more, "site", "left", nulls_equal=True, maintain_order="left")
    order = "known_cost", pl.col("broken").struct["breaks"], "requests"
    return sites.sort(*order, descending=True, nulls_last=True, maintain_order=True)


def none_found(found: Breaks) -> str:
    """Say that nothing broke, which means nothing unless something could."""
    if not found.checked:
        return "No call had a prefix to reuse, so none could break."
    return f"No prefix broke in {plural(found.calls, 'call')}."


def without_a_break(found: Breaks) -> str:
    """Sum up the misses that no break explains, of which there must be some."""
    misses = found.other_misses
    cost, causes = misses["miss_cost"], misses["cause"].value_counts().sort("count", "cause", descending=True)
    lost = f", losing {'at least ' if cost.has_nulls() else ''}{money(float(cost.sum()))}" if cost.sum() else ""
    counted = ", ".join(f"{CAUSES[cause].title}: {count:,}" for cause, count in causes.rows())
    return f"{plural(misses.height, 'call')} missed the cache without a break{lost} ({counted})."


def loss(sums: Row) -> tuple[str, str] | None:
    """Word what breaks lost, as a hedge and an amount: dollars, or else tokens. Return None if neither is known.

    >>> loss({"cost": 1.5, "unpriced": 0, "tokens": 9000, "uncounted": 0, "estimated": True})
    ('about ', '$1.50')
    >>> loss({"cost": None, "unpriced": 2, "tokens": 9000, "uncounted": 1, "estimated": False})
    ('at least ', '9,000 tokens')
    """
    if sums["cost"] is not None:
        amount, left_out = money(sums["cost"]), sums["unpriced"]
    elif sums["tokens"]:
        amount, left_out = plural(sums["tokens"], "token"), sums["uncounted"]
    else:
        return None
    return "at least " if left_out else "about " if sums["estimated"] and sums["tokens"] else "", amount


def spread(group: Row) -> str | None:
    """Say where the rest of a group's breaks lie, if not where its first does."""
    if group["parts"] > 1:
        return f"The others lie in parts up to {group['last_part']}."
    if group["last_offset"] != group["offset"]:
        return f"The others lie at offsets up to {group['last_offset']:,}."
    return None


def besides(group: Row) -> list[str]:
    """Give the other causes of a group's misses that can be avoided, since curing one of two saves nothing."""
    return [
        f"A second cause in {plural(calls, 'call')}: {CAUSES[name].title}. {CAUSES[name].in_code}"
        for name, calls in Counter[str](group["also"]).most_common()
        if CAUSES[name].avoidable
    ]


def in_lines(found: Breaks, most: int = 3) -> list[str]:
    """Word the breaks for a terminal, with the cure of each of the `most` costliest groups."""
    if not found.total["breaks"]:
        return [none_found(found)] if found.checked else [f"{none_found(found)} {NOTHING_COMPARED}"]
    lines = [f"{found.total['breaks']:,} of {plural(found.calls, 'call')} broke the prefix{_losing(found.total)}:"]
    for group in found.groups.head(most).to_dicts():
        label = f" ({group['label']})" if found.labelled and group["label"] else ""
        how_often = f", in {plural(group['breaks'], 'call')}{_losing(group)}" if found.groups.height > 1 else ""
        lines += [f"  {group['site'] or NO_SITE}{label}{how_often}: {group['happened']}", f"    {group['cure']}"]
        lines += [f"    {other}" for other in besides(group)]
    if rest := int(found.groups["breaks"].slice(most).sum()):
        lines.append(f"  {plural(rest, 'more break')}, which history.breaks lists")
    return lines


def _losing(sums: Row) -> str:
    lost = loss(sums)
    return f", losing {''.join(lost)}" if lost else ""
