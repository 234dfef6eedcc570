"""Findings on expired misses. Their cures differ by what the agent was waiting for."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis.aggregate import compaction
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import WAITS
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, cost_of, counted, largest, outside, price, saved, sentences
from cachelab.analysis.findings.retention import CURES, trials
from cachelab.text.wording import listed, money

_MAX_TOOLS = 3
_WHAT = WAITS | {"question": "the answer to a question or a plan"}
# A wait for a failed request, a usage limit or a tool that the log does not name has no cure that we know.
_CURE_OF = {
    "tool": "Allow routine commands and edits if the agent asks for permission, and run long ones in the background.",
    "question": "Have the agent notify you when it asks, so that you answer while the cache is warm.",
    "subagent": "Give subagents smaller tasks, so that they report back while the cache is warm.",
    "background": "Hand out work in smaller pieces, so that the agent hears back while the cache is warm.",
}
_tool = pl.col("awaited_tool").is_not_null()
_wait = pl.when(_tool, waited_for="user").then(pl.lit("question")).otherwise("waited_for")


def with_cure(case: Case, finding: Finding) -> Finding:
    """Add to the finding of all expired misses what they waited for, and the cure for a break."""
    misses = finding.requests
    evidence = sentences(
        None if misses["is_recorded"].all() else _by_wait(misses), _settings_tried(case), finding.evidence
    )
    if case.agent.is_program:
        left = _unbridged(case, misses)
        covered = float(misses["miss_cost"].sum()) - float(left["miss_cost"].sum())
        return replace(finding, evidence=evidence, recoverable=None, covered=covered, asks=left.height > 0)
    breaks = misses.filter(_wait == "user")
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
    expired = case.misses.filter(cause="expired").remove(~_tool, waited_for="tool")
    for name, cure in _CURE_OF.items():
        misses = expired.filter(_wait == name)
        if misses.is_empty():
            continue
        tools = misses["awaited_tool"].drop_nulls().value_counts().sort("count", "awaited_tool", descending=True)
        named = [f"{count:,} for {tool}" for tool, count in tools.head(_MAX_TOOLS).iter_rows()]
        by_tool = f"By tool, that is {listed(named)}." if named and misses.height > 1 else None
        yield Finding(
            topic="wait",
            subject=name,
            title=f"Cache expired while waiting for {_WHAT[name]}",
            sentence=counted(misses, f"expired while the agent waited for {_WHAT[name]}"),
            evidence=sentences(by_tool, largest(misses)),
            action=cure,
            dollars=cost_of(misses),
            recoverable=saved(_unbridged(case, misses), avoiding.saving),
            changes_work=name in ("subagent", "background"),
            assumes="The waits that no advised setting bridges stay under the lifetime, and no later pause takes their "
            "place.",
            requests=misses,
        )


def _unbridged(case: Case, misses: pl.DataFrame) -> pl.DataFrame:
    return outside(misses, (finding for finding in case.found if finding.change and finding.subject in CURES))


def _by_wait(misses: pl.DataFrame) -> str:
    groups = sorted(misses.partition_by("waited_for"), key=len, reverse=True)
    parts = [f"{own.height:,} waited for {WAITS[own['waited_for'][0]]} ({price(own)})" for own in groups]
    return f"Of these, {listed(parts, most=len(parts))}."


def _settings_tried(case: Case) -> str:
    """Say what the settings that keep a cache longer would have done, unless one is advised."""
    said = []
    advised = {(finding.subject, finding.role) for finding in case.found if finding.change}
    for trial in trials(case, *CURES):
        change, title = trial.result["change"], trial.policy.title + trial.whose
        if change is None or (trial.name, trial.role) in advised or "expired" not in trial.rows["cause"]:
            continue
        if trial.is_on:
            said.append(f"{title} is on in the latest session.")
        elif change:
            effect = f"cost about {money(change)} more" if change > 0 else f"saved about {money(-change)}"
            said.append(f"{title} would have {effect}.")
    return sentences(*said)
