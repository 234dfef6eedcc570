"""A finding for each lasting rise in one project's misses. Expiry follows the user's pauses, so it is left out."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from cachelab.analysis.aggregate.regression import MIN_DAYS, MIN_RISE, regressions
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.misses import is_material
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, TURNS, Finding, price, sentences, stake
from cachelab.analysis.findings.reasons import explain
from cachelab.text.wording import plural, share

_SETTINGS = {"version": "the agent's version", "model": "the model", "thinking": "the thinking level"}
_broke = pl.col("is_miss") & pl.col("cause").ne_missing("expired")


def rises(case: Case) -> Iterator[Finding]:
    """Yield the clearest rise of each project and kind of turn. A provider's steps make none, but are counted."""
    compared = case.rows.lazy().drop_nulls(["is_miss", "day"])
    narrow = compared.select("label", "project", "model", "turn", "day", is_miss=_broke & is_material)
    found = regressions(narrow.collect())
    for row in found.iter_rows(named=True):
        where = {name: row[name] for name in ("label", "project", "model") if name != "model" or row[name]}
        is_there = (pl.col(name).eq_missing(value) for name, value in where.items())
        series = compared.filter(*is_there, turn=row["turn"]).collect()
        later = pl.col("day") >= row["day"]
        counts = series.select(k0=(_broke & ~later).sum(), k1=(_broke & later).sum()).row(0, named=True)
        if counts["k1"] / row["n1"] >= MIN_RISE * counts["k0"] / row["n0"]:
            yield _rise(case, series, row | counts, {name: value for name, value in where.items() if value})


def _rise(case: Case, series: pl.DataFrame, row: dict[str, Any], where: dict[str, str]) -> Finding:
    before, after = row["k0"] / row["n0"], row["k1"] / row["n1"]
    later = pl.col("day") >= row["day"]
    excess = later.sum() - (~later).sum() * row["n1"] / row["n0"]
    cause = series.filter(_broke).group_by("cause").agg(excess=excess).sort("excess", "cause")["cause"][-1]
    misses = series.filter(_broke, later)
    main, dollars = explain(case, cause, misses.filter(cause=cause)), stake(misses)[0]
    if dollars is not None:
        dollars *= 1 - before / after
    changed = "your code and prompts" if case.agent.is_program else "the agent's version, extensions and instructions"
    lapses = series.filter(cause="expired").select(before=(~later).sum(), since=later.sum()).row(0)
    folder = f" in {PureWindowsPath(row['project']).name}" if row["project"] else ""  # It splits at both slashes.
    look = f"Compare {changed} on either side of that day."
    requests = f"{TURNS.get(row['turn'], 'request')}s" + (f" to {row['model']}" if row["model"] else "")
    place = (f" in {row['project']}" if row["project"] else "") + case.under(row["label"])
    return Finding(
        topic="regression",
        subject=row["project"] or row["model"] or case.agent.name,
        detail=":".join(filter(None, (row["turn"], row["label"] if case.has_labels else None))),
        title=f"More misses{folder} since {row['day']}",
        sentence=f"In {case.agent.title} since {row['day']}, {share(100 * after)} of {requests}{place} miss for a "
        f"reason other than expiry, up from {share(100 * before)}.",
        evidence=sentences(
            f"Of those with a prompt to reuse, {row['k0']:,} of {row['n0']:,.0f} missed without having expired before "
            f"that day, and {row['k1']:,} of {row['n1']:,.0f} since, costing {price(misses)}.",
            "The expired ones were {:,} before and {:,} since.".format(*lapses) if any(lapses) else None,
            f"What rose most is the {plural(main.requests.height, 'miss')} that {CAUSES[cause].happened}.",
            f"Around then {_changes(series, row)}.",
        ),
        action=look
        if cause == "unexplained"
        else sentences(None if main.recoverable == NO_CURE else look, main.action),
        dollars=dollars,
        recoverable=dollars if cause == "unexplained" else _at_most(dollars, main.recoverable),
        changes_work=main.changes_work,
        assumes="The rate goes back to what it was. The dollars are those above the earlier rate.",
        day=row["day"],
        where=where,
        requests=misses,
    )


def _at_most(dollars: float | None, limit: float | None) -> float | None:
    return None if dollars is None or limit is None else min(dollars, limit)


def _changes(series: pl.DataFrame, row: dict[str, Any]) -> str:
    """Name what differs between the active days just before and just after, without claiming it as the cause."""
    days, day = series["day"].unique().sort(), pl.col("day")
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
    return " and ".join(changed) or "the logs show no change of version, model or thinking level"
