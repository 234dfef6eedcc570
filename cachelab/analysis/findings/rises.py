"""A finding for each lasting rise in an agent's misses."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from cachelab.analysis.findings.finding import NO_CURE, TURNS, Case, Finding, price, sentences, stake
from cachelab.analysis.findings.reasons import explain, reason
from cachelab.analysis.regression import MIN_DAYS, regressions
from cachelab.text.labels import plural, share

MAX_REGRESSIONS = 3
_SETTINGS = {"version": "the agent's version", "model": "the model", "thinking": "the thinking level"}
_COMPARE = "Compare the agent's version, extensions and instruction files on either side of that day."


def rises(case: Case) -> Iterator[Finding]:
    """Yield the clearest rise, and look again without its misses, since a model and a project often show the same."""
    for _ in range(MAX_REGRESSIONS):
        compared = case.rows.select("index", "turn", "day", "project", "is_miss", "open", *_SETTINGS)
        compared = compared.drop_nulls("is_miss").with_columns(is_miss="open")
        found = regressions(compared)
        if found.is_empty():
            return
        yield _rise(case, found.row(0, named=True))


def _rise(case: Case, row: dict[str, Any]) -> Finding:
    series = case.rows.filter(pl.col(row["scope"]) == row["subject"], pl.col("is_miss").is_not_null(), turn=row["turn"])
    later = pl.col("day") >= row["day"]
    misses = series.filter("open").with_columns(reason=reason)
    excess = later.sum() - (~later).sum() * row["n1"] / row["n0"]
    leading = misses.group_by("reason", maintain_order=True).agg(excess=excess).sort("excess", maintain_order=True)
    misses = misses.filter(later)
    main = explain(case, misses.join(leading.tail(1), "reason", how="semi", nulls_equal=True))
    dollars = stake(misses)[0]
    if dollars is not None:
        dollars *= 1 - row["before"] / row["after"]
    return Finding(
        topic="regression",
        subject=row["subject"],
        detail=row["turn"],
        title=f"More misses since {row['day']}",
        sentence=f"In {case.agent.title} since {row['day']}, {share(100 * row['after'])} of "
        f"{TURNS.get(row['turn'], 'request')}s miss for the {row['scope']} {row['subject']}, up from "
        f"{share(100 * row['before'])}.",
        evidence=f"{row['k0']:,.0f} of {row['n0']:,.0f} missed before that day, and {row['k1']:,.0f} of "
        f"{row['n1']:,.0f} since, costing {price(misses)}. What rose most is this: {main.title} "
        f"({plural(main.requests.height, 'miss')}). Around then {_changes(series, row)}.",
        advice=sentences(_COMPARE, main.advice),
        dollars=dollars,
        recoverable=NO_CURE if main.recoverable == NO_CURE else dollars,
        assumes="The rate goes back to what it was. The dollars are those above the earlier rate.",
        setting=main.setting,
        day=row["day"],
        requests=misses.drop("reason"),
    )


def _changes(series: pl.DataFrame, row: dict[str, Any]) -> str:
    """Name what differs between the active days just before and just after, without claiming it as the cause."""
    days, day = series["day"].drop_nulls().unique().sort(), pl.col("day")
    near = series.filter(day.is_in(days.slice(row["days0"] - MIN_DAYS, 2 * MIN_DAYS).implode()))
    before, after = (
        near.filter(side).select(pl.col(*_SETTINGS).drop_nulls().mode().min()).row(0, named=True)
        for side in (day < row["day"], day >= row["day"])
    )
    changed = [
        f"{words} went from {before[name]} to {after[name]}"
        for name, words in _SETTINGS.items()
        if before[name] and after[name] and before[name] != after[name]
    ]
    return " and ".join(changed) or "the logs show no change of agent version, model or thinking level"
