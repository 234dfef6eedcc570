"""A finding for each place in a recorded program whose breakpoints leave out what its calls send again."""

from collections.abc import Iterator

import polars as pl

from cachelab.analysis.context.sizes import THINNEST
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.comparisons import USUAL_MINIMUM, has_break
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, calls_from, not_counting, saved
from cachelab.analysis.findings.losses import MIN_UNCACHED
from cachelab.text.wording import money

_again, _meant = pl.col("again"), pl.col("meant")
_minimum = pl.col("min_tokens").fill_null(USUAL_MINIMUM)
_premium = (pl.col("table_write") - pl.col("input_price")).clip(0)
_in_time = (pl.col("idle") <= pl.col("baseline_lifetime")).fill_null(True)
_is_counted = pl.col("token_share").is_not_null() & pl.col("input").is_not_null()
_is_read = _in_time & pl.col("same_model")


def breakpoints(case: Case) -> Iterator[Finding]:
    """Find the calls whose baseline had no breakpoint, or had its last one well before the end of what they share."""
    rows = case.rows.filter("is_recorded", ~has_break)
    if rows.is_empty():
        return
    sizes = ("meant", "wanted", "common", "compared_with", "same_model", "token_share")
    rows = rows.join(case.around.comparisons.select("index", *sizes), "index", maintain_order="left")
    # Without usable usage, only what is surely long enough counts.
    density = pl.col("token_share").fill_null(1 / THINNEST)
    wanted, unmarked = pl.col("wanted") * density, (pl.col("common") - _meant) * density
    rows = rows.filter(
        wanted >= _minimum,
        (_meant == 0) | (unmarked > USUAL_MINIMUM),
        _meant < pl.col("wanted"),
        (pl.col("cache_read") <= pl.col("reusable") + unmarked / 2).fill_null(True),  # Some servers need no breakpoint.
    )
    # What is too short to be cached cannot be read, however many calls share it.
    long_enough = pl.col("common") * density >= _minimum
    again = pl.when(long_enough).then((pl.col("common") - _meant) * pl.col("token_share")).otherwise(0.0)
    rows = rows.with_columns(again=pl.when(_is_counted).then(again.clip(0, "input")), begins_alike=long_enough)
    for (site,), calls in rows.with_columns(gain=_gain()).group_by("site", maintain_order=True):
        if calls.select(_is_read.sum()).item() < MIN_UNCACHED:
            continue
        differs = not calls["begins_alike"].any()
        dollars = None if differs else saved(calls, pl.col("gain"))
        if dollars != 0:
            yield _finding(site, calls, dollars, differs=differs)


def _gain() -> pl.Expr:
    """Take what reading would have saved, less the premium for the writes that it takes."""
    read = pl.when(_is_read).then(_again * (pl.col("input_price") - pl.col("read_price"))).otherwise(-_again * _premium)
    first_write = pl.when(_is_read, ~pl.col("compared_with").is_in(pl.col("index").implode())).then(_again).otherwise(0)
    growth = pl.when("continues").then(pl.col("input") - _again).otherwise(0)
    return read - (first_write + growth) * _premium


def _finding(site: str | None, calls: pl.DataFrame, dollars: float | None, *, differs: bool) -> Finding:
    has_none, converses = calls.select((_meant == 0).all(), pl.col("continues").mean() >= 0.5).row(0)
    did = "followed a call with no cache breakpoint" if has_none else "repeated a long text past the last breakpoint"
    if differs:
        evidence = (
            "They also begin differently, so a breakpoint alone would save nothing. With one, `breaks` says where."
        )
    elif (size := calls.select(_again.filter("begins_alike").median()).item()) is None:
        evidence = "Their usage does not show what that costs."
    else:
        evidence = f"Each typically paid in full for about {size:,.0f} tokens that the call before it had sent too."
    action = CAUSES["breakpoint_misplaced"].cure
    if converses:
        action = "Put `cache_control` on the last message of every call, so that the conversation so far is cached."
    unpriced = not_counting(calls["gain"].null_count())
    worth = f", and paid about {money(dollars)} more for that{unpriced}" if dollars else ""
    return Finding(
        topic="breakpoint",
        subject=site or "unknown",
        title=("No cache breakpoint" if has_none else "Breakpoint too early") + (f" at {site}" if site else ""),
        sentence=f"{calls_from(calls.height, site)} {did}{worth}.",
        evidence=evidence,
        action=action,
        dollars=dollars,
        recoverable=dollars,
        assumes="Each call within the lifetime reads what it shares with the one before, whose tokens are divided by "
        "characters. The writes cost their premium.",
        requests=calls,
        of_misses=False,
    )
