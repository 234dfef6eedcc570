"""A finding for each cause, with all of its misses."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis.aggregate import policies
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.analysis.enrich.misses import is_material
from cachelab.analysis.findings import expiry
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, cost_of, counted, largest, price, saved, sentences
from cachelab.analysis.findings.patterns import patterns
from cachelab.analysis.findings.purposes import with_purpose
from cachelab.text.wording import listed

_IF_AVOIDED = (
    "Without the cause, the misses that had no second one hit as often as other requests on that kind of turn."
)
_WHERE_UNCHANGED = (
    "Your prompts are not at fault. Look for a gateway that changes requests or spreads them over accounts or regions. "
    "On OpenAI, give the calls that share a prefix one prompt_cache_key."
)
_ALSO = {
    "model_changed": "Each of these conversations stays on its dearest model, and pays that model's prices throughout.",
    "history_edited": "What was taken out stays in the prompt, and every later request reads it.",
}


def reasons(case: Case) -> Iterator[Finding]:
    """Yield a finding for each cause, unless its misses are all no more than a provider's step, or all have breaks."""
    for (name,), misses in case.misses.group_by("cause", maintain_order=True):
        if misses.select((is_material & ~has_break).any()).item():
            finding = explain(case, name, misses)
            if name == "expired":
                finding = expiry.with_cure(case, finding)
            elif name == "unexplained" and misses["is_recorded"].all():
                finding = replace(finding, action=_WHERE_UNCHANGED, recoverable=None)
            elif name == "unexplained":
                finding = _with_patterns(case, finding)
            yield _with_sites(with_purpose(case, finding))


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
        action=cause.in_code if case.agent.is_program else cause.cure,
        dollars=cost_of(misses),
        recoverable=saved(misses, avoiding.saving) if avoidable else NO_CURE,
        changes_work=cause.changes_work,
        assumes=assumed(name) if avoidable else None,
        change=case.change_for(name, misses, policies.avoided(name)),
        requests=misses,
    )
    if avoidable and name != "expired" and finding.recoverable == NO_CURE:
        return replace(finding, action="Avoiding this would not have lowered the whole bill.", change=None)
    return finding


def assumed(name: str) -> str:
    """Say what the saving from avoiding a cause assumes."""
    return sentences(_IF_AVOIDED, _ALSO.get(name))


def _with_sites(finding: Finding) -> Finding:
    """Name the code that recorded misses came from, and leave those with a break to the findings on breaks."""
    misses = finding.requests
    sites = (
        misses.filter("is_recorded").drop_nulls("site").group_by("site").len().sort(-pl.col("len").cast(int), "site")
    )
    if sites.is_empty():
        return finding
    places = listed(f"{site} ({number:,})" for site, number in sites.iter_rows())
    if sites["len"][0] == misses.height:
        places = sites["site"][0]
    came = f"{'It' if misses.height == 1 else 'They'} came from {places}."
    recoverable = finding.recoverable
    if recoverable and misses["change"].count():
        recoverable = saved(misses.remove(has_break), avoiding.saving)
    return replace(finding, sentence=sentences(finding.sentence, came), recoverable=recoverable)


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
