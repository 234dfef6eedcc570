"""A finding for each cause, with all of its misses."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis.aggregate import policies
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.misses import is_material
from cachelab.analysis.findings import expiry
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, cost_of, counted, largest, price, saved, sentences
from cachelab.analysis.findings.patterns import patterns
from cachelab.analysis.findings.purposes import with_purpose

_IF_AVOIDED = (
    "Without the cause, the misses that had no second one hit as often as other requests on that kind of turn."
)
_ALSO = {
    "model_changed": "Each of these conversations stays on its dearest model, and pays that model's prices throughout.",
    "history_edited": "What was taken out stays in the prompt, and every later request reads it.",
}


def reasons(case: Case) -> Iterator[Finding]:
    """Yield a finding for each cause, unless its misses are all no more than a provider's step."""
    for (name,), misses in case.misses.group_by("cause", maintain_order=True):
        if misses.select(is_material.any()).item():
            finding = explain(case, name, misses)
            if name == "expired":
                finding = expiry.with_cure(case, finding)
            elif name == "unexplained":
                finding = _with_patterns(case, finding)
            yield with_purpose(case, finding)


def explain(case: Case, name: str, misses: pl.DataFrame) -> Finding:
    """Describe misses that share a cause."""
    cause = CAUSES[name]
    avoidable = cause.avoidable or (case.agent.is_program and name == "never_written")
    finding = Finding(
        topic="cause",
        subject=name,
        title=cause.title,
        sentence=counted(misses, cause.happened),
        evidence=largest(misses),
        action=cause.cure_in_code if case.agent.is_program and cause.cure_in_code else cause.cure,
        dollars=cost_of(misses),
        recoverable=saved(misses, avoiding.saving) if avoidable else NO_CURE,
        changes_work=cause.changes_work,
        assumes=sentences(_IF_AVOIDED, _ALSO.get(name)) if avoidable else None,
        change=case.change_for(name, misses, policies.avoided(name)),
        requests=misses,
    )
    if avoidable and name != "expired" and finding.recoverable == NO_CURE:
        return replace(finding, action="Avoiding this would not have lowered the whole bill.", change=None)
    return finding


def _with_patterns(case: Case, finding: Finding) -> Finding:
    """Describe what follows no trigger. Without a pattern or a way to record more, there is nothing to ask for."""
    has_trigger = pl.col("trigger").is_not_null()
    left, triggered = finding.requests.remove(has_trigger), finding.requests.filter(has_trigger)
    found = list(patterns(left, case.rows, "the others" if triggered.height else "them"))
    following = f"Of these, {triggered.height:,} followed a trigger, costing {price(triggered)}."
    finding = replace(
        finding,
        sentence=sentences(finding.sentence, following if triggered.height else None),
        evidence=sentences(*(each.evidence for each in found), finding.evidence),
        covered=float(triggered["miss_cost"].sum()),
        recoverable=None,
    )
    if left.is_empty():
        return replace(finding, action="See the triggers.", asks=False, change=None)
    if found:
        return replace(finding, action=sentences(*(each.advice for each in found)))
    return replace(finding, asks=finding.change is not None)
