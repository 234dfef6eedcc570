"""Findings on expired misses. Their cures differ by what the agent was waiting for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate import compaction
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import WAITS
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import ROLES, Finding, largest, price, saved, sentences, stake
from cachelab.analysis.findings.retention import CURES, trials
from cachelab.text.wording import listed, money

_MAX_TOOLS = 3
_tool = pl.col("awaited_tool").is_not_null()


class _Wait(NamedTuple):
    holds: pl.Expr
    what: str
    cure: str
    changes_work: bool = False


# A wait for a failed request, a usage limit or a tool that the log does not name has no cure that we know.
_WAITS = {
    "tool": _Wait(
        (pl.col("waited_for") == "tool") & _tool,
        WAITS["tool"],
        "Allow routine commands and edits if the agent asks for permission, and run long ones in the background.",
    ),
    "question": _Wait(
        (pl.col("waited_for") == "user") & _tool,
        "the answer to a question or a plan",
        "Have the agent notify you when it asks, so that you answer while the cache is warm.",
    ),
    "subagent": _Wait(
        pl.col("waited_for") == "subagent",
        WAITS["subagent"],
        "Give subagents smaller tasks, so that they report back while the cache is warm.",
        changes_work=True,
    ),
    "background": _Wait(
        pl.col("waited_for") == "background",
        WAITS["background"],
        "Hand out work in smaller pieces, so that the agent hears back while the cache is warm.",
        changes_work=True,
    ),
}


def with_cure(case: Case, finding: Finding) -> Finding:
    """Add to the finding of all expired misses what they waited for, and the cure for a break."""
    misses = finding.requests
    evidence = sentences(_by_wait(misses), _settings_tried(case), finding.evidence)
    if case.agent.is_program:
        left = _unbridged(case, misses)
        covered = float(misses["miss_cost"].sum()) - float(left["miss_cost"].sum())
        return replace(finding, evidence=evidence, recoverable=None, covered=covered, asks=left.height > 0)
    breaks = misses.filter(~_tool, waited_for="user")
    if breaks.is_empty():
        action = "None of these pauses was a break between turns, so compacting before one would not have helped."
        return replace(finding, evidence=evidence, action=action, recoverable=None, asks=False, assumes=None)
    return replace(
        finding,
        evidence=evidence,
        recoverable=saved(_unbridged(case, breaks), compaction.saved_before_break() * pl.col("cure_rate")),
        changes_work=True,
        assumes="You compact before each break that no advised setting bridges, where that costs less than the miss.",
    )


def waits(case: Case) -> Iterator[Finding]:
    """Yield a finding for each kind of wait inside a turn that has a cure of its own."""
    for name, wait in _WAITS.items():
        misses = case.misses.filter(wait.holds, cause="expired")
        if misses.height:
            tools = misses["awaited_tool"].drop_nulls().value_counts().sort("count", "awaited_tool", descending=True)
            named = [f"{count:,} for {tool}" for tool, count in tools.head(_MAX_TOOLS).iter_rows()]
            by_tool = f"By tool, that is {listed(named)}."
            yield Finding(
                topic="wait",
                subject=name,
                title=f"Cache expired while waiting for {wait.what}",
                sentence=f"{case.counted(misses)} expired while the agent waited for {wait.what}, costing "
                f"{price(misses)}.",
                evidence=sentences(by_tool if named and misses.height > 1 else None, largest(misses)),
                action=wait.cure,
                dollars=stake(misses)[0],
                recoverable=saved(_unbridged(case, misses), avoiding.saving),
                changes_work=wait.changes_work,
                assumes="The waits that no advised setting bridges stay under the lifetime, and no later pause takes "
                "their place.",
                requests=misses,
            )


def _unbridged(case: Case, misses: pl.DataFrame) -> pl.DataFrame:
    for finding in case.found:
        if finding.change and finding.subject in CURES:
            misses = misses.join(finding.requests, "index", how="anti")
    return misses


def _by_wait(misses: pl.DataFrame) -> str:
    groups = sorted(misses.group_by("waited_for", maintain_order=True), key=lambda group: -group[1].height)
    parts = [f"{own.height:,} waited for {WAITS[name]} ({price(own)})" for (name,), own in groups]
    return f"Of these, {listed(parts, most=len(parts))}."


def _settings_tried(case: Case) -> str | None:
    """Say what the settings that keep a cache longer would have done, unless one is advised."""
    said = []
    advised = {(finding.subject, finding.role) for finding in case.found if finding.change}
    for trial in trials(case, *CURES):
        change, role = trial.result["change"], trial.offer.setting.role
        title = trial.policy.title + (f" for {ROLES[role]}" if role else "")
        if change is None or (trial.name, trial.role) in advised or "expired" not in trial.rows["cause"]:
            continue
        if trial.is_on:
            said.append(f"{title} is on in the latest session.")
        elif change:
            effect = f"cost about {money(change)} more" if change > 0 else f"saved about {money(-change)}"
            said.append(f"{title} would have {effect}.")
    return sentences(*said)
