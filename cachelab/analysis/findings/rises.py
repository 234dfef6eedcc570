"""A finding for each lasting rise in one project's misses. Expiry follows the user's pauses, so it is left out."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from cachelab.analysis.aggregate.regression import MIN_DAYS, MIN_RISE, regressions
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.misses import is_material
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, TURNS, Finding, cost_of, price, sentences
from cachelab.analysis.findings.reasons import explain
from cachelab.text.wording import plural, share

_SETTINGS = {"version": "the agent's version", "model": "the model", "thinking": "the thinking level"}
_broke = pl.col("is_miss") & pl.col("cause").ne_missing("expired")
_later = pl.col("later")


def rises(case: Case) -> Iterator[Finding]:
    """Yield the clearest rise of each project and kind of turn. A provider's steps make none, but are counted."""
    compared = case.rows.lazy().drop_nulls(["is_miss", "day"])
    narrow = compared.select("label", "project", "model", "turn", "day", is_miss=_broke & is_material)
    for row in regressions(narrow.collect()).to_dicts():
        place = ("label", "project", "model") if row["model"] else ("label", "project")
        series = compared.filter(*(pl.col(name).eq_missing(row[name]) for name in place), turn=row["turn"]).collect()
        series = series.with_columns(later=pl.col("day") >= row["day"])
        row.update(series.select(k0=(_broke & ~_later).sum(), k1=(_broke & _later).sum()).row(0, named=True))
        if row["k1"] / row["n1"] >= MIN_RISE * row["k0"] / row["n0"]:
            yield _rise(case, series, row)


def _rise(case: Case, series: pl.DataFrame, row: dict[str, Any]) -> Finding:
    day, label, project, model = row["day"], row["label"], row["project"], row["model"]
    before, after = row["k0"] / row["n0"], row["k1"] / row["n1"]
    excess = _later.sum() - (~_later).sum() * row["n1"] / row["n0"]
    cause = series.filter(_broke).group_by("cause").agg(excess=excess).sort("excess", "cause")["cause"][-1]
    misses = series.filter(_broke, _later)
    main, dollars = explain(case, cause, misses.filter(cause=cause)), cost_of(misses)
    if dollars is not None:
        dollars *= 1 - before / after
    changed = "your code and prompts" if case.agent.is_program else "the agent's version, extensions and instructions"
    action, recoverable = f"Compare {changed} on either side of that day.", dollars
    if cause != "unexplained":
        action = main.action if main.recoverable == NO_CURE else sentences(action, main.action)
        recoverable = None if dollars is None or main.recoverable is None else min(dollars, main.recoverable)
    expired = series.filter(cause="expired")["later"]
    lapses = f"The expired ones were {(~expired).sum():,} before and {expired.sum():,} since."
    folder = f" in {PureWindowsPath(project).name}" if project else ""  # It splits at both slashes.
    parent = f"under {name}" if (name := PureWindowsPath(project or "").parent.name) else None
    kind = f"{TURNS.get(row['turn'], 'request')}s"
    requests = kind + (f" to {model}" if model else "")
    place = (f" in {project}" if project else "") + case.under(label)
    return Finding(
        topic="regression",
        subject=project or model or case.agent.name,
        details=(row["turn"], label if case.has_labels else None),
        title=f"More misses{folder} since {day}",
        apart=(label or "no label", model, parent, project, kind),
        within=f" since {day}",
        sentence=f"{share(100 * after)} of {requests}{place} miss for a reason other than expiry, up from "
        f"{share(100 * before)}.",
        evidence=sentences(
            f"Of those with a prompt to reuse, {row['k0']:,} of {row['n0']:,.0f} missed without having expired before "
            f"that day, and {row['k1']:,} of {row['n1']:,.0f} since, costing {price(misses)}.",
            lapses if len(expired) else None,
            f"What rose most is the {plural(main.requests.height, 'miss')} that {CAUSES[cause].happened}.",
            f"Around then {_changes(series, row['days0'])}.",
        ),
        action=action,
        dollars=dollars,
        recoverable=recoverable,
        changes_work=main.changes_work,
        assumes="The rate goes back to what it was. The dollars are those above the earlier rate.",
        day=day,
        where={"label": label, "project": project, "model": model},
        requests=misses,
    )


def _changes(series: pl.DataFrame, days_before: int) -> str:
    """Name what differs between the active days just before and just after, without claiming it as the cause."""
    days = series["day"].unique().sort().slice(days_before - MIN_DAYS, 2 * MIN_DAYS)
    near, usual = series.filter(pl.col("day").is_in(days.implode())), pl.col(*_SETTINGS).drop_nulls().mode().min()
    before, after = (near.filter(side).select(usual).row(0, named=True) for side in (~_later, _later))
    changed = [
        f"{words} went from {before[name]} to {after[name]}"
        for name, words in _SETTINGS.items()
        if before[name] and after[name] and before[name] != after[name]
    ]
    return " and ".join(changed) or "the logs show no change of version, model or thinking level"
