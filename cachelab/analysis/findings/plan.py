"""Put an agent's advised settings together by file, and replay them one on top of the other."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, in_passing, sentences
from cachelab.analysis.findings.replays import MIN_SAVING, replayed
from cachelab.model.settings import Place, Setting, Values
from cachelab.text import snippets
from cachelab.text.wording import listed


class _Step(NamedTuple):
    """One setting, with what it saves on top of those before it."""

    name: str
    finding: Finding
    setting: Setting
    values: Values
    place: Place
    saving: float | None


def plan(case: Case, advised: Mapping[str, Finding], project: str | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each file, from the findings by their ids."""
    files: dict[str, list[_Step]] = {}
    for step in _steps(case, advised):
        files.setdefault(step.place.name(project), []).append(step)
    for file, steps in files.items():
        place = steps[0].place
        versions = [step.setting.since for step in steps if step.setting.since]
        notes = [place.notes(project), *(s.setting.note for s in steps), *(s.finding.except_for for s in steps)]
        yield {
            "file": file,
            "snippet": snippets.document(snippets.merged(step.values for step in steps), place.syntax),
            "saving": _total(steps),
            "free": _total([step for step in steps if not step.finding.changes_work]),
            "changes_work": _total([step for step in steps if step.finding.changes_work]),
            "findings": [step.name for step in steps],
            "agent_title": case.agent.title,
            "instruction": snippets.instruction(place.syntax, file),
            "least_version": max(versions, key=lambda version: list(map(int, version.split("."))), default=None),
            "note": sentences(_overlap(steps) or _idle(steps), *dict.fromkeys(notes)) or None,
            "unpriced": case.rows["cost"].null_count(),
        }


def _steps(case: Case, advised: Mapping[str, Finding]) -> Iterator[_Step]:
    """The free settings go first, so that the others get no credit for what those would have saved."""
    rows = case.rows
    for name, finding in sorted(advised.items(), key=lambda named: named[1].changes_work):
        if finding.change is None:
            continue
        setting, values, policy = finding.change
        if setting.place and isinstance(values, dict):
            change = None if finding.recoverable is None else replayed(rows, policy)["change"]
            yield _Step(name, finding, setting, values, setting.place, None if change is None else -change)
            rows = rows.with_columns(**policy.after, cost=pl.col("cost") + policy.changes[1].fill_null(0))


def _overlap(steps: list[_Step]) -> str | None:
    best = max(steps, key=lambda step: step.finding.recoverable or 0).finding
    together = _total(steps)
    if len(steps) == 1 or together is None or together + MIN_SAVING >= (best.recoverable or 0):
        return None
    return f"The settings overlap so far that {in_passing(best.title)} saves more alone."


def _idle(steps: list[_Step]) -> str | None:
    idle = [
        in_passing(step.finding.title) for step in steps[1:] if step.saving is not None and step.saving < MIN_SAVING
    ]
    return f"Beside the other settings, nothing more is saved by {listed(idle)}." if idle else None


def _total(steps: list[_Step]) -> float | None:
    known = [step.saving for step in steps if step.saving is not None]
    return sum(known, 0.0) if len(known) == len(steps) else None
