"""Losses that the rule for misses does not see."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.enrich import costs
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, not_counting, outside, saved, sentences, summed
from cachelab.text.wording import listed, money, plural

MIN_UNCACHED = 3  # Requests.
LONG_PROMPT = 2048  # Tokens, or the model's minimum if that is more.
MIN_UNREAD, HARDLY = 10, 0.1  # Requests that write, and the most that is read of what they wrote.
MIN_PREMIUM = 1e-6  # Dollars. Under this, writes cost no more than input.
MIN_SHORT_SESSIONS, SHORT_SESSION = 10, 5  # Sessions, and the most requests in a short one.
SAME_SIZE = 0.05

_prompt, _read, _write = pl.col("prompt_tokens"), pl.col("cache_read"), pl.col("cache_write")
_is_counted = is_response & pl.col("known")
_shows_why = has_break | pl.col("cause").eq_missing("breakpoint_misplaced")  # Its own finding has such a call.
_long_size = pl.max_horizontal("min_tokens", LONG_PROMPT)
_lifetime = pl.col("lifetime").fill_null(timedelta(minutes=5))
_moment = pl.coalesce("start", "time")


def never_cached(case: Case) -> Iterator[Finding]:
    """Find the models that cache, but neither read nor wrote anything of long prompts sent in quick succession."""
    caches = pl.col("lifetime").is_not_null() | (
        pl.col("facts_source").is_not_null() & (pl.col("read_price") < pl.col("input_price"))
    )
    rows = case.rows.filter(is_response, ~pl.col("ever_cached"), caches, _prompt >= _long_size)
    rows = rows.remove(has_break).sort(_moment, "index")
    # Where no conversation is named, the model's previous request stands in for a baseline.
    named, model = pl.col("conversation"), ("label", "provider", "model")
    rows = rows.with_columns(
        idle=pl.when(named).then("idle").otherwise(_moment.diff().over(model)),
        reusable=pl.when(named).then("reusable").otherwise(pl.min_horizontal(_prompt, _prompt.shift().over(model))),
    ).filter(pl.col("idle") <= _lifetime, pl.col("reusable") >= _long_size)
    premium = (pl.col("table_write") - pl.col("input_price")).clip(0).fill_null(0)
    reusable = pl.col("reusable")
    gain = (reusable * (pl.col("input_price") - pl.col("read_price")) - (_prompt - reusable) * premium).clip(0)
    reads = {"cache_read": reusable.cast(pl.Float64)}
    caching = Policy("Caching", assumes="", offered=pl.lit(True), changes=(-gain, -gain, -gain), after=reads)
    for (name,), group in rows.group_by("model", maintain_order=True):
        if group.height < MIN_UNCACHED:
            continue
        dollars, threaded = summed(group, gain), group["conversation"].all()
        policy = caching.only(pl.col("index").is_in(group["index"].implode()))
        yield Finding(
            topic="never_cached",
            subject=name or "unknown",
            title="The cache is never used",
            apart=(name or "an unnamed model",),
            sentence=sentences(
                f"{plural(group.height, 'long prompt')} to {name} came soon after another, and neither read nor wrote "
                "the cache.",
                f"Caching would have saved at most {money(dollars)}." if dollars and not threaded else None,
            ),
            evidence=f"Each had at least {group.select(_prompt.min()).item():,} tokens and came within the cache's "
            "lifetime of the one before. A gateway that leaves out the cache counts would look the same, so check an "
            "invoice.",
            action="Check that your client asks for caching for this model, through any gateway too, and that its "
            "prompts start with the same text.",
            dollars=dollars,
            recoverable=dollars if threaded else None,
            assumes="Each prompt begins with the one before it, and reads that from the cache.",
            change=case.change_for("never_cached", group, policy),
            requests=group,
        )


def never_read(case: Case) -> Iterator[Finding]:
    """Find the models whose cache a project pays to write again and again, and hardly reads."""
    alike = ("label", "project", "provider", "model")
    counts = _is_counted & ~_shows_why
    sums = case.rows.lazy().filter(counts).group_by(alike).agg(_read.sum(), _write.sum(), n=(_write > 0).sum())
    unread = sums.filter(pl.col("n") >= MIN_UNREAD, _read <= HARDLY * _write).collect()
    rows = case.rows.join(unread, alike, how="semi", nulls_equal=True).filter(counts).sort(_moment, "index")
    premium = pl.col("write_cost") - _write * pl.col("input_price")
    rows = rows.with_columns(gap=_moment.diff().over(alike), premium=premium)
    for (name,), group in rows.group_by("model", maintain_order=True):
        dollars = summed(group, pl.col("premium"))
        if dollars is None or dollars > MIN_PREMIUM:
            yield _unread(case, name, group, dollars)


def _unread(case: Case, model: str | None, rows: pl.DataFrame, dollars: float | None) -> Finding:
    writing, read = rows.filter(_write > 0), rows["cache_read"].sum()
    to = model or "an unnamed model"
    if rows.height < case.rows.filter(_is_counted, pl.col("model").eq_missing(model)).height:
        places = rows.select("label", "project").unique(maintain_order=True).iter_rows()
        to += " in " + listed(f"{project or 'no project'}{case.under(label)}" for label, project in places)
    how_many = f"only {read:,}" if read else "none"
    cost = f"Those writes cost {money(dollars)} more than plain input{not_counting(rows['premium'].null_count())}."
    return Finding(
        topic="never_read",
        subject=model or "unknown",
        title="The cache is written and hardly read",
        apart=(model or "an unnamed model",),
        sentence=f"{plural(writing.height, 'request')} to {to} wrote {rows['cache_write'].sum():,} tokens to the "
        f"cache, and {how_many} were read.",
        evidence="The price of those writes is not known." if dollars is None else cost,
        action=_make_readable(case, rows),
        dollars=dollars,
        recoverable=saved(rows, -pl.col("net_savings")),
        asks=outside(rows, case.about("policy")).height == rows.height,
        assumes="Nothing is written. Making the writes readable would save more.",
        requests=writing,
        of_misses=False,
    )


def _make_readable(case: Case, rows: pl.DataFrame) -> str:
    if rows.select((pl.col("gap") > _lifetime).mean() > 0.5).item():
        if case.agent.is_program:
            return "Most calls come after the cache has expired. Send them closer together, or ask for no caching."
        return "Most requests come after the cache has expired, so keep related work together."
    if case.agent.is_program:
        return (
            "Look for text that differs before the breakpoint. Put the breakpoint on the last block that the calls "
            "share, with all that changes after it. If they share nothing, ask for no caching."
        )
    return "Look for a hook, extension or gateway that changes the start of the prompt."


def shared_prefix(case: Case) -> Iterator[Finding]:
    """Find short sessions in a row that each pay for a first prompt of about the size of the one before."""
    is_short = is_response.sum().over("session_id") <= SHORT_SESSION
    firsts = case.rows.filter("is_cold", is_short, _prompt >= _long_size, pl.col("lifetime").is_not_null(), epoch=0)
    firsts = outside(firsts, case.about("never_cached"), on="session_id").sort(_moment, "index")
    alike = ("label", "provider", "model", "role")
    earlier = _prompt.shift().over(alike)
    repeats = firsts.with_columns(reusable=pl.min_horizontal(_prompt, earlier)).filter(
        (_prompt - earlier).abs() <= SAME_SIZE * earlier,
        _moment.diff().over(alike) <= _lifetime,
        _read < _prompt / 2,
    )
    if repeats.height + 1 < MIN_SHORT_SESSIONS:
        return
    again = costs.premium(pl.col("reusable") - _read)
    dollars, size = summed(repeats, again), repeats.select(_prompt.median()).item()
    unpriced = repeats["prompt_cost"].null_count()
    yield Finding(
        topic="shared_prefix",
        subject="first_prompt",
        title="Short sessions each pay for their start",
        sentence=f"{plural(repeats.height, 'short session')} each paid for a first prompt of about the size of the one "
        f"before. Sharing it would have saved at most {money(dollars)}{not_counting(unpriced)}.",
        evidence=f"The typical first prompt had {size:,.0f} tokens, came within the cache's lifetime of the last, and "
        "read less than half of itself. Equal sizes do not prove equal text.",
        action="If they share their instructions, put that part first and unchanged, with what differs after it.",
        dollars=dollars,
        assumes="The first prompts are the same text throughout, which makes this a ceiling.",
        requests=repeats,
        of_misses=False,
    )
