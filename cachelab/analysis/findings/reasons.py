"""A finding for each cause and trigger, over the misses that no setting or regression has claimed."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis import compaction
from cachelab.analysis.causes import CAUSES
from cachelab.analysis.findings.finding import NO_CURE, Case, Finding, misses_in, price, sentences, stake, summed
from cachelab.analysis.findings.patterns import patterns
from cachelab.analysis.findings.settings import why_no_setting
from cachelab.analysis.summary import natural
from cachelab.model.vocabulary import EVENTS
from cachelab.text.labels import plural, rate

SMALL = 0.02  # Of the agent's missed dollars. Reasons under this share are listed together.
_CURED = pl.col("miss_cost") * pl.col("cure_rate")
_IF_AVOIDED = "Without the cause, these requests hit as often as this agent's others on that kind of turn."

# What a finding about misses is about. Those that expired have different cures by who was slow.
reason = pl.struct("cause", "trigger", waited_for=pl.when(cause="expired").then("waited_for"))


def reasons(case: Case) -> Iterator[Finding]:
    """Yield a finding for each reason, and one for all the small ones."""
    misses, small = case.rows.filter("open").with_columns(reason=reason), []
    least = SMALL * float(case.rows["miss_cost"].sum())
    for _, group in misses.group_by("reason", maintain_order=True):
        finding = explain(case, group)
        if finding.dollars is not None and finding.dollars < least and not group["miss_cost"].null_count():
            small.append(finding)
        else:
            yield finding
    if len(small) > 1:
        yield _together(case, small)
    else:
        yield from small


def explain(case: Case, misses: pl.DataFrame) -> Finding:
    """Describe misses that share one `reason`."""
    name, trigger, waited_for = misses.head(1).select(reason).item().values()
    if trigger:
        return _trigger(case, trigger, misses)
    cause = CAUSES[name]
    largest = misses["evidence"][misses["missed_tokens"].arg_max() or 0]
    finding = Finding(
        topic="cause",
        subject=name,
        title=cause.title,
        sentence=f"{misses_in(case, misses)} {cause.happened}, costing {price(misses)}.",
        evidence=f"The largest: {largest}" if misses.height > 1 else largest,
        advice=cause.cure,
        dollars=stake(misses)[0],
        recoverable=summed(misses, _CURED) if cause.avoidable else NO_CURE,
        assumes=_IF_AVOIDED if cause.avoidable else None,
        setting=case.setting(name),
        requests=misses,
    )
    if name == "expired":
        return _expired(case, finding, waited_for)
    if name == "unexplained":
        found = list(patterns(misses, case.rows))
        evidence = sentences(*(each.evidence for each in found), finding.evidence)
        return replace(
            finding, evidence=evidence, advice=sentences(*(each.advice for each in found), cause.cure), recoverable=None
        )
    return finding


def _expired(case: Case, finding: Finding, waited_for: str | None) -> Finding:
    misses = finding.requests
    finding = replace(finding, detail=waited_for, evidence=sentences(why_no_setting(case, misses), finding.evidence))
    if waited_for == "tool":
        return replace(
            finding,
            title="Cache expired inside a turn",
            sentence=f"{misses_in(case, misses)} came after a wait inside a turn that outlasted the cache, costing "
            f"{price(misses)}.",
            advice="The agent was waiting for a tool, a subagent or a permission. Allow routine commands in advance, "
            "and run long ones in the background.",
            assumes="The waits stay under the lifetime, and these requests then hit as often as this agent's others.",
        )
    if waited_for == "background":
        return replace(
            finding,
            title="Cache expired while waiting for other agents",
            sentence=f"{misses_in(case, misses)} came after a wait for a teammate or a background task that outlasted "
            f"the cache, costing {price(misses)}.",
            advice="Hand out work in smaller pieces, so that the agent which waits hears back within the cache's "
            "lifetime.",
            assumes="The waits stay under the lifetime, and these requests then hit as often as this agent's others.",
        )
    return replace(
        finding,
        title="Cache expired during a break",
        recoverable=summed(
            misses, (pl.col("miss_cost") - compaction.cost_before_break()).clip(0) * pl.col("cure_rate")
        ),
        assumes="You compact before each of these breaks where that costs less than the miss did. Compaction also "
        "costs the agent what it knew, which no log can price.",
    )


def _trigger(case: Case, name: str, misses: pl.DataFrame) -> Finding:
    learned = case.triggers.filter(trigger=name)
    learned = learned.filter(pl.col("project").is_null() | pl.col("project").is_in(misses["project"].implode()))
    requests, missed = int(learned["requests"].sum()), int(learned["misses"].sum())
    base = learned.select((pl.col("base_rate") * pl.col("requests")).sum()).item() / requests
    projects = learned["project"].drop_nulls()
    where = f" in {', '.join(projects)}" if len(projects) else ""
    versions = misses.select(pl.col("version").drop_nulls().unique()).sort(natural(pl.col("version")))["version"]
    seen = " to ".join(dict.fromkeys((*versions.head(1), *versions.tail(1))))
    # What has not happened again, though it had the chance, is most likely cured already.
    since = case.rows.filter(
        pl.col("time") > misses["time"].max(), pl.col("events").list.contains(name), ~pl.col("is_miss")
    )
    over = not len(projects) and (1 - missed / requests) ** since.height < 0.01
    if over:
        advice = (
            f"The {plural(since.height, 'such request')} since the last of these all hit, so this may be over. Keep "
            "the agent up to date."
        )
    else:
        advice = (
            f"No setting is known to prevent this. Update {case.agent.title}, since such faults come and go with its "
            "versions, and report it to its makers. Until then, do this early in a session, while the prompt is small."
        )
    excess = 1 - base * requests / (100 * missed)
    return Finding(
        topic="trigger",
        subject=name,
        title=f"Misses follow {EVENTS.get(name, name)}",
        sentence=f"{misses_in(case, misses)} without a recorded cause followed {EVENTS.get(name, name)}, costing "
        f"{price(misses)}.",
        evidence=sentences(
            f"Leaving aside misses with a cause, {missed:,} of {plural(requests, 'request')} after it missed{where} "
            f"({rate(100 * missed / requests)}), against {rate(base)} of the others.",
            f"It was seen in version {seen}." if seen else None,
            "That shows what they follow, and not why they missed.",
        ),
        advice=advice,
        dollars=stake(misses)[0],
        recoverable=NO_CURE if over else summed(misses, pl.col("miss_cost") * excess),
        assumes=None if over else "Requests after it miss only as often as the others.",
        requests=misses,
    )


def _together(case: Case, small: list[Finding]) -> Finding:
    misses = pl.concat(each.requests for each in small)
    small = sorted(small, key=lambda each: -(each.dollars or 0))
    return Finding(
        topic="cause",
        subject="other",
        title="Smaller losses",
        sentence=f"{misses_in(case, misses)} had {len(small)} other reasons, costing {price(misses)}.",
        evidence=" ".join(
            f"{each.title}: {plural(each.requests.height, 'miss')}, {price(each.requests)}." for each in small
        ),
        advice=f"Each is under {SMALL:.0%} of what this agent's misses cost, so look at the other findings first.",
        dollars=stake(misses)[0],
        requests=misses,
    )
