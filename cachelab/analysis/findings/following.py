"""A finding for each trigger. It says what misses follow, and never why."""

from collections.abc import Iterator

import polars as pl

from cachelab.analysis.enrich import avoiding, triggers
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, cost_of, counted, saved, sentences
from cachelab.analysis.findings.purposes import with_purpose
from cachelab.analysis.versions import natural
from cachelab.model.vocabulary import EVENTS
from cachelab.text.wording import plural, share

OVER = 0.01  # The chance of as many hits in a row, if the fault were still there.
_PLACE = ("label", "project")


def following(case: Case) -> Iterator[Finding]:
    """Give the rates of the selected requests, so that the reader can count them again."""
    triggered = case.misses.drop_nulls("trigger")
    if triggered.is_empty():
        return
    no_cause = case.rows.lazy().filter(triggers.has_no_cause)
    pool = no_cause.select(*_PLACE, "agent", "turn", "version", "events", "time", missed="is_miss").collect()
    rates = triggers.rates(pool.with_columns(pl.lit(None, pl.String).alias(name) for name in _PLACE))
    for (name,), misses in triggered.group_by("trigger", maintain_order=True):
        after = pool.filter(pl.col("events").list.contains(name))
        yield with_purpose(case, _trigger(case, name, misses, after, rates.filter(trigger=name)["base_rate"].item()))


def _trigger(case: Case, name: str, misses: pl.DataFrame, after: pl.DataFrame, base_rate: float) -> Finding:
    event, missed = EVENTS.get(name, name), int(after["missed"].sum())
    hits = _hits_since(misses, after)
    over = (1 - missed / after.height) ** hits < OVER
    if over:
        action = f"The {plural(hits, 'such request')} since then in the same projects all hit, so this may be over."
    else:
        action = f"No setting prevents it. Update {case.agent.title}, and tell its makers if the misses go on."
    return Finding(
        topic="trigger",
        subject=name,
        title=f"Misses follow {event}",
        sentence=counted(misses, f"without a recorded cause followed {event}"),
        evidence=sentences(
            f"Leaving aside misses with a cause, {missed:,} of {plural(after.height, 'request')} after it missed "
            f"({share(100 * missed / after.height)}), against {share(base_rate)} of the others on such turns.",
            _seen_in(misses),
            "It shows what they follow, and not why they missed.",
        ),
        action=action,
        dollars=cost_of(misses),
        recoverable=NO_CURE if over else saved(misses, avoiding.saving),
        assumes=None if over else "Requests after it hit as often as the others on that kind of turn.",
        requests=misses,
    )


def _seen_in(misses: pl.DataFrame) -> str | None:
    versions = misses.select(pl.col("version").drop_nulls().unique()).sort(natural(pl.col("version")))["version"]
    if len(versions) > 1:
        return f"That was in versions {versions[0]} to {versions[-1]}."
    return f"That was in version {versions[0]}." if len(versions) else None


def _hits_since(misses: pl.DataFrame, after: pl.DataFrame) -> int:
    """Count the hits after the event since the last miss. Those of other teams and projects show nothing."""
    own = after.join(misses, _PLACE, how="semi", nulls_equal=True)
    return own.filter(pl.col("time") > pl.col("time").filter("missed").max()).height
