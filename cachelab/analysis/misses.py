"""Compare each response with its baseline, on any branch."""

from datetime import timedelta

import polars as pl

from cachelab.analysis import costs, tree
from cachelab.analysis.accounting import is_response
from cachelab.analysis.ancestors import Ancestors

has_prefix = pl.col("kind").is_in(["assistant", "cache_warm"]) & (pl.col("prompt_tokens") > 0)


def with_baselines(usage: pl.DataFrame, ancestors: Ancestors, threshold: int) -> pl.DataFrame:
    """Add each row's `baseline` (a row number) and `idle`, and where it can be told, whether it `is_miss`."""
    eligible = pl.min_horizontal("prompt_tokens", of_baseline("prompt_tokens"))
    missed = pl.col("eligible_tokens") - pl.col("cache_read")
    return (
        usage.with_columns(baseline=ancestors.nearest(has_prefix, tree.EPOCH_BOUNDARIES))
        .with_columns(
            eligible_tokens=pl.when(is_response, "known", pl.col("baseline").is_not_null()).then(eligible),
            idle=pl.col("start") - of_baseline("start"),
        )
        .with_columns(is_miss=missed > threshold, missed_tokens=pl.when(missed > threshold).then(missed))
        .with_columns(miss_cost=costs.premium(pl.col("missed_tokens")))
    )


def of_baseline(name: str) -> pl.Expr:
    """Take a column's value at each row's baseline."""
    return pl.col(name).gather("baseline")


def with_lifetimes(usage: pl.DataFrame, ancestors: Ancestors, models: pl.DataFrame) -> pl.DataFrame:
    """Add how long each row's prefix stays cached. A read renews it for as long as its last write asked."""
    writes = has_prefix & (pl.col("cache_write") > 0)
    facts = (models[name].gather(usage["model_number"]) for name in ("lifetime", "long_lifetime", "min_tokens"))
    inherited = pl.col("cache_write_1h").gather(pl.lit(ancestors.nearest(writes, [])))
    long = pl.when(writes).then("cache_write_1h").otherwise(inherited) > 0
    an_hour = pl.col("long_lifetime").fill_null(timedelta(hours=1))
    return usage.with_columns(facts).with_columns(lifetime=pl.when(long).then(an_hour).otherwise("lifetime"))


def turns(ancestors: Ancestors) -> pl.Expr:
    """Name the first response after a user message `user`. One that sent no prompt does not use up the turn."""
    first = ancestors.after("user", before=is_response & pl.col("prompt_tokens").ne_missing(0))
    return pl.when(is_response & pl.lit(first)).then(pl.lit("user")).otherwise(pl.lit("tool"))


def with_gaps(usage: pl.DataFrame) -> pl.DataFrame:
    """Add what a replay needs to know of the requests around each one, which may not be selected."""
    index = pl.when(has_prefix).then(pl.int_range(pl.len()))
    following = index.backward_fill().shift(-1)
    is_last = pl.col("log").gather(following).ne_missing(pl.col("log"))
    gap = pl.col("start").gather(following) - pl.col("start")
    return usage.with_columns(
        idle_after=pl.when(is_last).then(timedelta(hours=1)).otherwise(gap),
        follows_baseline=pl.col("baseline") == index.forward_fill().shift(),
        baseline_lifetime=of_baseline("lifetime"),
        first_read=pl.col("cache_read").filter(is_response & has_prefix).first().over("log").fill_null(0),
    )
