"""What a replay needs to know beyond one request: the gaps around it, and what the whole history suggests."""

import polars as pl

from cachelab.analysis.accounting import is_response, uses_cache
from cachelab.analysis.lifetimes import HOUR
from cachelab.analysis.misses import has_prefix, is_material, of_baseline

MIN_SAMPLE = 10
EVEN = 0.5  # A share of which the history says nothing.
SUMMARY_TOKENS = 4000  # Where an agent does not log its compaction calls.


def with_gaps(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what each row's neighbours show, since those may not be selected."""
    index = pl.when(has_prefix).then("index")
    following, previous = index.backward_fill().shift(-1), index.forward_fill().shift()
    is_last = pl.col("log").gather(following).ne_missing(pl.col("log"))
    peak = pl.when(has_prefix).then("prompt_tokens").cum_max().forward_fill()
    rows = rows.with_columns(
        idle_after=pl.when(is_last).then(HOUR).otherwise(pl.col("start").gather(following) - pl.col("start")),
        follows_baseline=pl.col("baseline") == previous,
        first_read=pl.col("cache_read").filter(is_response & has_prefix).first().over("log").fill_null(0),
        is_cold=is_response & pl.col("conversation") & pl.col("baseline").is_null(),
        reusable=pl.when(pl.col("baseline").is_not_null()).then(
            pl.min_horizontal("prompt_tokens", of_baseline("prompt_tokens"))
        ),
        ever_cached=uses_cache.any().over("log", "provider", "model"),
        peak=pl.when("conversation").then(peak.over("log", "epoch")),
    )
    return rows.with_columns(earlier_peak=pl.col("peak").shift().over("log", "epoch"))


def with_estimates(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what is typical of each row's agent, over its requests that are no copies."""

    def sample(values: pl.Expr, *where: pl.Expr) -> pl.Expr:
        return pl.when(~pl.col("copied"), *where).then(values)

    rows = rows.with_columns(
        hit=sample(~is_material, ~pl.col("lapsed").fill_null(False)),
        kept_head=sample(pl.col("cache_read") > 0, pl.col("cause") == "expired"),
        left=sample(pl.col("prompt_tokens"), pl.col("is_cold"), has_prefix, pl.col("epoch") > 0),
        summary=sample(pl.col("output"), pl.col("kind") == "compaction"),
    )
    hit, turn = pl.col("hit"), ("agent", "turn")
    summary_tokens = pl.col("summary").median().over("agent").fill_null(SUMMARY_TOKENS)
    return rows.with_columns(
        cure_rate=pl.coalesce(
            pl.when(hit.count().over(turn) >= MIN_SAMPLE).then(hit.mean().over(turn)), hit.mean().over("agent"), EVEN
        ),
        head_rate=pl.col("kept_head").mean().over("agent").fill_null(EVEN),
        summary_tokens=summary_tokens,
        output_price=pl.when(pl.col("output") > 0)
        .then(pl.col("output_cost") / pl.col("output"))
        .otherwise("table_output"),
        compacts_to=pl.coalesce(pl.col("left").median().over("agent"), pl.col("head") + summary_tokens),
    )
