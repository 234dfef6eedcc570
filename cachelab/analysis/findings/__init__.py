"""What to change first. Findings are sought for each agent apart, and ranked by the dollars that can be recovered."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis.enrich import periods
from cachelab.analysis.findings import (
    additions,
    breakpoints,
    breaks,
    compacting,
    dear,
    expiry,
    first_prompt,
    following,
    idling,
    losses,
    reasons,
    results,
    retention,
    rises,
    shares,
    titles,
)
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, sentences, tokens_of
from cachelab.analysis.findings.plan import plan
from cachelab.analysis.findings.surroundings import Surroundings
from cachelab.model.command import Command
from cachelab.model.profile import Profile
from cachelab.model.schemas import Findings, Plan, from_rows
from cachelab.model.scope import Scope
from cachelab.text import advice, snippets

WORTH_READING = 0.01  # Of the agent's bill.
# Each can look at what those before it found. The plan replays the settings that change the work in this order.
_FINDERS = (
    breaks.breaks,
    breakpoints.breakpoints,
    losses.never_cached,
    retention.retention_dropped,
    retention.cache_settings,
    losses.never_read,
    rises.rises,
    reasons.reasons,
    expiry.waits,
    following.following,
    results.results,
    dear.subagents,
    dear.activities,
    compacting.compaction,
    losses.shared_prefix,
    first_prompt.first_prompt,
    additions.additions,
    idling.notices,
    idling.polls,
    shares.subagents,
    shares.cold_starts,
)


class Found(NamedTuple):
    """The findings and the plan, and by each finding's id the `index` of the requests and of the misses behind it."""

    findings: pl.DataFrame
    plan: pl.DataFrame
    requests: dict[str, pl.Series]
    misses: dict[str, pl.Series]


def findings(
    rows: pl.DataFrame,
    around: Surroundings,
    agents: Mapping[str, Profile],
    scope: Scope,
    command: Command,
    project: str | None,
) -> Found:
    """Find and rank what matters in the selected rows. With a `project`, settings go into its own files."""
    described: list[dict[str, Any]] = []
    planned, requests, misses = [], {}, {}
    days, last = periods.reported(rows, scope), rows.select(pl.col("day").max()).item()
    after = str(last + timedelta(1)) if last else "today"
    for agent, flavour in rows.select("agent", "flavour").unique(maintain_order=True).iter_rows():
        own = rows.filter(pl.col("agent") == agent, pl.col("flavour").eq_missing(flavour))  # Of one agent, no copy.
        case = Case(agents[agent].of(flavour), own, around)
        for finder in _FINDERS:
            case.found += finder(case)
        named = {":".join(filter(None, (case.agent.name, f.topic, f.subject, *f.details))): f for f in case.found}
        for name, finding in named.items():
            missed = finding.requests.filter(pl.col("is_miss") & finding.of_misses)
            row = _described(case, finding, missed) | _setting(case, finding, project)
            row |= {"id": name, "agent": agent, "per_30_days": _monthly(finding.recoverable, days)}
            row["check"] = _check(command, own, after, agent=agent, role=finding.role, **finding.where)
            described.append(row | {"advice": advice.whole(row)})
            requests[name], misses[name] = finding.requests["index"], missed["index"]
        for row in plan(case, {name: each for name, each in named.items() if _is_listed(case, each)}, project):
            check = _check(command, own, after, agent=agent)
            planned.append(row | {"agent": agent, "per_30_days": _monthly(row["saving"], days), "check": check})
    distinct = titles.distinct(*({row["id"]: row[name] for row in described} for name in ("title", "apart")))
    described = [row | {"title": distinct[row["id"]]} for row in described]
    # A fault that the requests show comes before a mere share of the bill, even where no usage prices it.
    is_fault = pl.col("topic").is_in(["break", "breakpoint"]) & pl.col("listed")
    ranks = pl.col("recoverable").fill_null(0), is_fault, "dollars", "tokens", "id"
    # Two sums of the same dollars can differ in their last digits, by the order in which Polars added them.
    found = from_rows(Findings, described).with_columns(pl.col("recoverable", "dollars").round(10))
    return Found(
        found.sort(ranks, descending=[True, True, True, True, False], nulls_last=True),
        from_rows(Plan, planned).sort(-pl.col("saving"), "agent", "file", nulls_last=True),
        requests,
        misses,
    )


def _is_listed(case: Case, finding: Finding) -> bool:
    least = WORTH_READING * case.bill
    if not finding.asks or finding.recoverable == NO_CURE:
        return False
    if finding.recoverable is not None:
        return finding.recoverable >= least
    return finding.dollars is None or finding.dollars - finding.covered >= least


def _monthly(dollars: float | None, days: int | None) -> float | None:
    return 30 * dollars / days if days and dollars is not None else None


def _described(case: Case, finding: Finding, misses: pl.DataFrame) -> dict[str, Any]:
    return vars(finding) | {
        "apart": (case.agent.title, *finding.apart),
        "sentence": f"In {case.agent.title}{finding.within}, {finding.sentence}",
        "action": sentences(finding.action, finding.except_for),
        "tokens": tokens_of(misses) if misses.height and finding.tokens is None else finding.tokens,
        "misses": misses.height,
        "sessions": finding.requests["session_id"].n_unique(),
        "effect": "changes_work" if finding.changes_work else "free",
        "listed": _is_listed(case, finding),
        "agent_title": case.agent.title,
    }


def _setting(case: Case, finding: Finding, project: str | None) -> dict[str, str | None]:
    if finding.change is None:
        return {"setting": None, "setting_file": None}
    setting, values, _ = finding.change
    place = setting.place
    needs = f"It needs {case.agent.title} {setting.since} or later." if setting.since else None
    return {
        "setting": snippets.members(values, place.syntax) if place and isinstance(values, dict) else str(values),
        "setting_file": place.name(project) if place else None,
        "setting_note": sentences(place.notes(project) if place else None, setting.note, needs) or None,
        "instruction": snippets.instruction(place.syntax, place.name(project)) if place else "Run this",
        "least_version": setting.since,
    }


def _check(command: Command, rows: pl.DataFrame, day: str, **filters: str | None) -> str:
    """Compare one agent's rows with later ones. Those are in new sessions, so no end and no session is selected."""
    where = {name: value for name, value in filters.items() if value}
    for column in ("project", "model", "label"):
        if len(command.flags.get(f"--{column}", ())) > 1:  # A name that only another agent has would be refused.
            command = command.without(f"--{column}").where(**{column: sorted(rows[column].unique())})
    arguments = ", ".join(f"{name}={value!r}" for name, value in where.items())
    line = command.without("--until", "--session").where(**where).line("compare", "--at", day)
    return line or f"history.filter({arguments}).compare(at={day!r})"
