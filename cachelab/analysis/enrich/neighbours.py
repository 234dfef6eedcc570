"""What a replay needs to know beyond one request: the gaps and prompts around it."""

import polars as pl

from cachelab.analysis.accounting import is_response, uses_cache
from cachelab.analysis.enrich.comparisons import shares_site
from cachelab.analysis.enrich.costs import unit_price
from cachelab.analysis.enrich.lifetimes import HOUR
from cachelab.analysis.enrich.misses import has_prefix, of_baseline


def with_gaps(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what each row's neighbours show, since those may not be selected."""
    index = pl.when(has_prefix).then("index")
    following, previous = index.backward_fill().shift(-1), index.forward_fill().shift()
    is_last = pl.col("log").gather(following).ne_missing(pl.col("log"))
    peak = pl.when(has_prefix).then("prompt_tokens").cum_max().forward_fill()
    rows = rows.with_columns(
        idle_after=pl.when(is_last).then(HOUR).otherwise(pl.col("start").gather(following) - pl.col("start")),
        idles_in_turn=~is_last & (pl.col("turn").gather(following) == "tool"),
        follows_baseline=pl.col("baseline") == previous,
        first_read=pl.col("cache_read").filter(is_response & has_prefix).first().over("log").fill_null(0),
        is_cold=is_response & pl.col("conversation") & pl.col("baseline").is_null(),
        baseline_size=of_baseline("prompt_tokens"),
        output_price=unit_price("output", "output_cost", "table_output"),
        pings=pl.lit(0.0),
        ever_cached=uses_cache.any().over("log", "provider", "model"),
        peak=pl.when("conversation").then(peak.over("log", "epoch")),
    )
    rows = rows.with_columns(
        reusable=pl.when(pl.col("baseline").is_not_null()).then(pl.min_horizontal("prompt_tokens", "baseline_size")),
        earlier_peak=pl.col("peak").shift().over("log", "epoch"),
        is_last=is_last,
    )
    return _across_sessions(rows) if rows["is_recorded"].any() else rows


def _across_sessions(rows: pl.DataFrame) -> pl.DataFrame:
    """Recorded calls from one site keep each other's prefix warm, as the requests of one session do."""
    handed_on = rows.filter(shares_site).group_by(index="baseline").agg(next_start=pl.col("start").min())
    rows = rows.join(handed_on, "index", how="left", maintain_order="left")
    until_next = pl.when("is_last").then(pl.col("next_start") - pl.col("start"))
    at_site = uses_cache.any().over("label", "site", "provider", "model")
    return rows.with_columns(
        idle_after=pl.coalesce(until_next, "idle_after"),
        follows_baseline=pl.when(shares_site).then(True).otherwise("follows_baseline"),
        first_read=pl.when(shares_site).then(0).otherwise("first_read"),
        ever_cached=pl.col("ever_cached") | (pl.col("is_recorded") & at_site),
        reusable=pl.when("is_recorded").then("meant_tokens").otherwise("reusable"),
    )
