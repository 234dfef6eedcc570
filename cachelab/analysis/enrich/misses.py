"""Compare each response with its baseline, on any branch."""

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich import costs
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestors import Ancestors

has_prefix = pl.col("kind").is_in(["assistant", "cache_warm"]) & (pl.col("prompt_tokens") > 0)
# A provider that caches in steps misses by up to one step in ordinary use. Such a miss drives no finding.
MAX_STEP = 2048
is_material = pl.col("is_miss") & ~(pl.col("best_effort") & (pl.col("missed_tokens") <= MAX_STEP))


def with_baselines(usage: pl.DataFrame, ancestors: Ancestors, threshold: int) -> pl.DataFrame:
    """Add each row's `baseline` (a row number) and `idle`, and where it can be told, whether it `is_miss`.

    Until a session has used the cache, a request that reads nothing has lost nothing: see `never_cached`.
    A recorded call has the baseline of its comparison, which can be a later row of another session.
    """
    eligible = pl.min_horizontal("prompt_tokens", of_baseline("prompt_tokens"))
    above = pl.when("conversation").then(ancestors.nearest(has_prefix, pointers.EPOCH_BOUNDARIES))
    missed = pl.col("eligible_tokens") - pl.col("cache_read")
    surely = pl.when("can_miss").then("least_tokens").otherwise("eligible_tokens") - pl.col("cache_read")
    return (
        usage.with_columns(baseline=pl.when("is_recorded").then("compared_with").otherwise(above))
        .with_columns(
            eligible_tokens=pl.when("is_recorded")
            .then(pl.when("can_miss").then("meant_tokens"))
            .when(is_response, "signalled", pl.col("baseline").is_not_null())
            .then(eligible),
            idle=pl.col("start") - of_baseline("start"),
        )
        .with_columns(is_miss=surely > threshold, missed_tokens=pl.when(surely > threshold).then(missed))
        .with_columns(miss_cost=costs.premium(pl.col("missed_tokens")))
    )


def of_baseline(name: str) -> pl.Expr:
    """Take a column's value at each row's baseline."""
    return pl.col(name).gather("baseline")


def turns(ancestors: Ancestors) -> pl.Expr:
    """Name the first response after a user message `user`. One that sent no prompt does not use up the turn."""
    first = ancestors.after("user", before=is_response & pl.col("prompt_tokens").ne_missing(0))
    return pl.when(is_response & pl.lit(first)).then(pl.lit("user")).otherwise(pl.lit("tool"))
