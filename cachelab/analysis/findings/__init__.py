"""What to change first. Findings are sought for each agent apart, and ranked by the dollars that can be recovered."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis.findings import losses, reasons, rises, settings, shares
from cachelab.analysis.findings.finding import Case, Finding, sentences, stake
from cachelab.model.profile import Profile
from cachelab.model.schemas import Findings, dtypes
from cachelab.text.labels import money, plural

# A miss goes to the first that claims it.
_FINDERS = (
    losses.never_cached,
    losses.retention_dropped,
    settings.cache_settings,
    rises.rises,
    reasons.reasons,
    settings.compaction,
    losses.shared_prefix,
    shares.subagents,
    shares.cold_starts,
)


class Found(NamedTuple):
    """The findings, and by each one's id the `index` of the requests and of the misses behind it."""

    frame: pl.DataFrame
    requests: dict[str, pl.Series]
    misses: dict[str, pl.Series]


def findings(rows: pl.DataFrame, triggers: pl.DataFrame, agents: Mapping[str, Profile]) -> Found:
    """Find and rank what matters in the selected rows."""
    described, requests, misses = [], {}, {}
    for agent in rows["agent"].unique():
        case = Case(agents[agent], rows.filter(agent=agent), triggers.filter(agent=agent))
        for finder in _FINDERS:
            for finding in finder(case):
                case.add(finding)
        for finding in case.found:
            name = ":".join(filter(None, (agent, finding.topic, finding.subject, finding.detail)))
            claimed = finding.requests.filter(pl.col("is_miss") & finding.claims_misses)
            described.append({"id": name} | _described(case, finding, claimed))
            requests[name], misses[name] = finding.requests["index"], claimed["index"]
    ranks = pl.col("recoverable").fill_null(0), "dollars", "tokens", "id"
    frame = pl.DataFrame(described, dtypes(Findings)).sort(ranks, descending=[True, True, True, False], nulls_last=True)
    return Found(frame, requests, misses)


def _described(case: Case, finding: Finding, misses: pl.DataFrame) -> dict[str, Any]:
    first, last = case.rows.select(first=pl.col("day").min(), last=pl.col("day").max()).row(0)
    days = (last - (finding.day or first)).days + 1 if last else None
    recoverable, setting = finding.recoverable, finding.setting
    monthly = 30 * recoverable / days if days and recoverable is not None else None
    worth = None
    if recoverable and days:
        worth = (
            f"That would have saved about {money(recoverable)} over {plural(days, 'day')}, or {money(monthly)} per 30 "
            "days at that rate."
        )
    check = _check(case, finding, last)
    advice = sentences(
        finding.advice,
        f"Put `{setting.text}` in {setting.file}." if setting and setting.file else None,
        f"Run `{setting.text}`." if setting and not setting.file else None,
        setting.note if setting else None,
        worth,
        f"To see whether a change helped, put its date into `{check}`",
    )
    return vars(finding) | {
        "agent": case.agent.name,
        "advice": advice,
        "tokens": stake(misses)[1] if misses.height else None,
        "per_30_days": monthly,
        "action": finding.advice,
        "setting": setting.text if setting else None,
        "setting_file": (setting.file or None) if setting else None,
        "setting_note": (setting.note or None) if setting else None,
        "check": check,
        "misses": misses.height,
        "sessions": finding.requests["session_id"].n_unique(),
    }


def _check(case: Case, finding: Finding, last: date | None) -> str:
    """Give the command that compares, with the day after these logs end as the date."""
    words = ["cachelab compare --at", str(last + timedelta(1)) if last else "today", "--agent", case.agent.name]
    if finding.role:
        words += ["--role", finding.role]
    return " ".join(words)
