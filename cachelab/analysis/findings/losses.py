"""Losses that the rule for misses does not see."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

from cachelab.analysis import policies
from cachelab.analysis.accounting import is_response
from cachelab.analysis.findings.finding import (
    NO_CURE,
    ROLES,
    Case,
    Finding,
    not_counting,
    price,
    sentences,
    stake,
    summed,
)
from cachelab.analysis.findings.settings import replay
from cachelab.analysis.policies import POLICIES
from cachelab.text.labels import money, plural

MIN_UNCACHED = 3  # Requests.
LONG_PROMPT = 2048  # Tokens, or the model's minimum if that is more.
MIN_LONG_DAYS = 2
MIN_WRITES = 10  # On each side of a drop in retention.
MIN_SHORT_SESSIONS, SHORT_SESSION = 10, 5  # Sessions, and the most requests in a short one.
SAME_SIZE = 0.05

_prompt = pl.col("prompt_tokens")
_is_long = pl.max_horizontal("min_tokens", LONG_PROMPT)
_lifetime = pl.col("lifetime").fill_null(timedelta(minutes=5))
_moment = pl.coalesce("start", "time")


def never_cached(case: Case) -> Iterator[Finding]:
    """Find the models that cache, but neither read nor wrote anything of long prompts sent in quick succession."""
    caches = pl.col("lifetime").is_not_null() | (
        pl.col("facts_source").is_not_null() & (pl.col("read_price") < pl.col("input_price"))
    )
    rows = case.rows.filter(is_response, ~pl.col("ever_cached"), caches, _prompt >= _is_long).sort(_moment, "index")
    # Where no conversation is named, the model's previous request stands in for a baseline.
    named, model = pl.col("conversation"), ("provider", "model")
    rows = rows.with_columns(
        idle=pl.when(named).then("idle").otherwise(_moment.diff().over(model)),
        reusable=pl.when(named).then("reusable").otherwise(pl.min_horizontal(_prompt, _prompt.shift().over(model))),
    ).filter(pl.col("idle") <= _lifetime, pl.col("reusable") >= _is_long)
    premium = (pl.col("table_write") - pl.col("input_price")).clip(0).fill_null(0)
    saved = (
        pl.col("reusable") * (pl.col("input_price") - pl.col("read_price")) - (_prompt - pl.col("reusable")) * premium
    )
    for (name,), group in rows.group_by("model", maintain_order=True):
        dollars, threaded = summed(group, saved.clip(0)), group["conversation"].all()
        if group.height < MIN_UNCACHED:
            continue
        worth = f"Caching would have saved {'about' if threaded else 'at most'} {money(dollars)}." if dollars else None
        yield Finding(
            topic="never_cached",
            subject=name or "unknown",
            title="The cache is never used",
            sentence=sentences(
                f"In {case.agent.title}, {plural(group.height, 'long prompt')} to {name} neither read nor wrote the "
                "cache.",
                worth,
            ),
            evidence=f"Each had at least {group.select(_prompt.min()).item():,} tokens and came within the cache's "
            "lifetime of the one before. A gateway that leaves out the cache counts would look the same, so check an "
            "invoice.",
            advice="Check that caching is on for this model, and that the model's name and any gateway are ones for "
            "which your client asks for it.",
            dollars=dollars,
            recoverable=dollars if threaded else None,
            assumes="Each prompt begins with the one before it, and reads that from the cache.",
            setting=None if group["best_effort"].any() else case.setting("never_cached"),
            requests=group,
        )


def retention_dropped(case: Case) -> Iterator[Finding]:
    """Find the day since which one-hour writes have given way to five-minute ones."""
    writes = (
        case.rows.select("role", "day", "cache_write", "cache_write_1h").filter(pl.col("cache_write") > 0).drop_nulls()
    )
    long = pl.col("cache_write_1h").sum() > pl.col("cache_write").sum() / 2
    for (role,), own in writes.group_by("role", maintain_order=True):
        days = own.group_by("day").agg(long=long, writes=pl.len()).sort("day")
        runs = days.group_by(run=pl.col("long").rle_id(), maintain_order=True).agg(
            pl.col("long", "day").first(), pl.col("writes").sum(), days=pl.len()
        )
        if runs.height < 2:
            continue
        before, after = runs.tail(2).to_dicts()
        if before["long"] and before["days"] >= MIN_LONG_DAYS and min(before["writes"], after["writes"]) >= MIN_WRITES:
            yield _dropped(case, role, case.rows.filter(pl.col("day") >= after["day"], role=role), before["days"])


def _dropped(case: Case, role: str, since: pl.DataFrame, long_days: int) -> Finding:
    policy, day = POLICIES["retention_1h"], since.select(pl.col("day").min()).item()
    lost, row = since.filter("open", policy.cures), policies.what_if(since, [], ["retention_1h"]).row(0, named=True)
    pays = row["change"] is None or row["change"] < 0
    if pays:
        advice = (
            "Ask for one-hour retention by name. A subscription past its limits, or an API key, gets five minutes by "
            "default."
        )
    else:
        advice = (
            f"Nothing needs changing: one-hour writes would have cost about {money(row['change'])} more since then."
        )
    return Finding(
        topic="retention_dropped",
        subject="retention_1h",
        detail=role,
        role=role,
        title="Retention fell to five minutes",
        sentence=f"In {case.agent.title} since {day}, {ROLES[role]} write for five minutes instead of an hour, and "
        f"{plural(lost.height, 'miss')} came after pauses that an hour would have bridged, costing {price(lost)}.",
        evidence=f"Most writes asked for an hour on the {plural(long_days, 'active day')} before. {replay(row)}",
        advice=advice,
        dollars=stake(lost)[0],
        recoverable=row["change"] and -row["change"] if pays else NO_CURE,
        assumes=policy.assumes,
        setting=case.setting("retention_1h", role) if pays else None,
        day=day,
        requests=lost,
    )


def shared_prefix(case: Case) -> Iterator[Finding]:
    """Find short sessions in a row that each pay for a first prompt of about the size of the one before."""
    told = [finding.requests["session_id"] for finding in case.found if finding.topic == "never_cached"]
    is_short = is_response.sum().over("session_id") <= SHORT_SESSION
    firsts = case.rows.filter("is_cold", is_short, _prompt >= _is_long, pl.col("lifetime").is_not_null(), epoch=0)
    firsts = firsts.filter(*(~pl.col("session_id").is_in(each.implode()) for each in told)).sort(_moment, "index")
    alike = ("label", "provider", "model", "role")
    earlier = _prompt.shift().over(alike)
    repeats = firsts.with_columns(reusable=pl.min_horizontal(_prompt, earlier)).filter(
        (_prompt - earlier).abs() <= SAME_SIZE * earlier,
        _moment.diff().over(alike) <= _lifetime,
        pl.col("cache_read") < _prompt / 2,
    )
    if repeats.height + 1 < MIN_SHORT_SESSIONS:
        return
    again = (pl.col("reusable") - pl.col("cache_read")) * (pl.col("paid_price") - pl.col("read_price")).clip(0)
    dollars, size = summed(repeats, again), repeats.select(_prompt.median()).item()
    yield Finding(
        topic="shared_prefix",
        subject="first_prompt",
        title="Short sessions each pay for their start",
        sentence=f"In {case.agent.title}, {plural(repeats.height, 'short session')} each paid for a first prompt of "
        "about the size of the one before. Sharing it would have saved at most "
        f"{money(dollars)}{not_counting(repeats['prompt_cost'].null_count())}.",
        evidence=f"The typical first prompt had {size:,.0f} tokens, came within the cache's lifetime of the last, and "
        "read less than half of itself. Equal sizes do not prove equal text.",
        advice="If they share their instructions, put that part first and unchanged, with what differs after it, or "
        "run the tasks in one session.",
        dollars=dollars,
        assumes="The first prompts are the same text throughout, which makes this a ceiling.",
        requests=repeats,
        claims_misses=False,
    )
