"""A finding for each place in a recorded program, and each part of its prompt, that breaks the prefix."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, calls_from, in_passing, saved, sentences, summed
from cachelab.analysis.findings.reasons import assumed
from cachelab.analysis.sums import narrowed, partial, wide
from cachelab.text.wording import count, money, plural

_MAX_KINDS = 3
# What must be cured too, if the cure of a break is to save anything.
_BESIDES = {
    "breakpoint_misplaced": "had no breakpoint at the end of what the calls share",
    "expired": "came after the cache had expired",
}
_tokens, _cost = pl.col("lost_tokens"), pl.col("lost_cost")
# One fault moves along a growing conversation, or about a list of tools, so those indexes do not tell faults apart.
_part = pl.col("part").str.replace(r"^(tools|messages)\[\d+\]$", "$1")


def breaks(case: Case) -> Iterator[Finding]:
    """Yield each with all of its calls, whether or not their usage shows a miss."""
    rows = case.rows.filter(has_break)
    if rows.is_empty():
        return
    words = ("name", "varying", "happened", "cure", "estimated")
    own = case.around.breaks.select("index", *words, broke="cause", lost_tokens="tokens", lost_cost="cost")
    rows = rows.join(own, "index", maintain_order="left")
    for (site, part), calls in rows.group_by("site", _part, maintain_order=True):
        yield _finding(site, part, calls)


def _finding(site: str | None, part: str, calls: pl.DataFrame) -> Finding:
    kinds = _kinds(calls)
    name = kinds["broke"][0]
    tokens = narrowed(calls.select(partial(wide("lost_tokens")))).item()
    besides = {other: n for other in _BESIDES if (n := calls["suspects"].list.contains(other).sum())}
    recoverable = saved(calls, pl.when("is_miss").then(avoiding.saving).otherwise(_cost))
    cures = [*kinds["cure"].unique(maintain_order=True), *(CAUSES[other].in_code for other in besides)]
    if recoverable == NO_CURE and "expired" in besides:
        recoverable = None  # It takes both cures, and what longer retention then costs is not known yet.
    elif recoverable == NO_CURE and summed(calls, _cost):
        cures = ["Avoiding this would not have lowered the whole bill."]
    return Finding(
        topic="break",
        subject=site or "unknown",
        details=(part,),
        title=CAUSES[name].title + (f" at {site}" if site else ""),
        apart=(part,),
        sentence=f"{calls_from(calls.height, site)} broke the prefix at {part}{_loss(calls, tokens)}",
        evidence=sentences(
            *(_in_words(each, calls.height) for each in kinds.to_dicts()),
            *(f"Of these calls, {n:,} also {_BESIDES[other]}." for other, n in besides.items()),
        ),
        action=sentences(*cures),
        dollars=summed(calls, _cost),
        tokens=tokens,
        recoverable=recoverable,
        changes_work=CAUSES[name].changes_work,
        assumes=assumed(name),
        requests=calls,
    )


def _kinds(calls: pl.DataFrame) -> pl.DataFrame:
    """Count the calls by the kind of their break, the costliest kind first. The latest of each stands for it."""
    latest = pl.col("happened", "cure", "broke").sort_by("time", "index").last()
    kinds = calls.group_by("change", "varying", maintain_order=True).agg(
        latest, _cost.sum(), calls=pl.len(), alike=pl.col("happened").n_unique() == 1
    )
    return kinds.sort("lost_cost", "calls", descending=True, maintain_order=True).head(_MAX_KINDS)


def _in_words(kind: dict[str, Any], of: int) -> str:
    happened, is_all = in_passing(kind["happened"]), kind["calls"] == of
    if not kind["alike"]:
        return f"{'All' if is_all else plural(kind['calls'], 'call')} were like the last, in which {happened}"
    return f"In {'that call' if of == 1 else 'each' if is_all else plural(kind['calls'], 'call')}, {happened}"


def _loss(calls: pl.DataFrame, tokens: int | None) -> str:
    """Finish the sentence with what the breaks lost."""
    if tokens is None:
        return ". Their usage does not show what that costs." if calls.height > 1 else ". No usage shows what it costs."
    if tokens == 0:
        return ", which lost nothing: it was too short to be cached, or the provider had the new one too."
    about = "about " if calls.filter(_tokens > 0)["estimated"].any() else ""
    dollars = summed(calls, _cost)
    worth = "at an unknown price" if dollars is None else f"and {money(dollars)}"
    unknown = calls["lost_tokens" if dollars is None else "lost_cost"].null_count()
    left_out = f", not counting {plural(unknown, 'call')} whose loss is not known" if unknown else ""
    return f", losing {about}{count(tokens)} tokens {worth}{left_out}."
