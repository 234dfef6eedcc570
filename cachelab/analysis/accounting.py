"""The decision table: which usage rows have cache accounting, and what follows from it."""

import polars as pl

from cachelab.model.schemas import band

BUCKETS = ("input", "cache_read", "cache_write")

readable = pl.all_horizontal(pl.col(*BUCKETS).is_not_null())
prompt_tokens = pl.col("input") + pl.col("cache_read") + pl.col("cache_write")
is_response = pl.col("kind") == "assistant"
uses_cache = (pl.col("cache_read") + pl.col("cache_write") > 0).fill_null(False)


def with_counts(usage: pl.DataFrame) -> pl.DataFrame:
    """Add `prompt_tokens`. One unreadable count makes all of a row's counts unknown."""
    one_hour = pl.when(pl.col("cache_write") == 0).then(0).otherwise(pl.col("cache_write_1h").clip(0, "cache_write"))
    return usage.with_columns(
        pl.when(readable).then(pl.col(*BUCKETS, "output")).name.keep(),
        cache_write_1h=pl.when(readable).then(one_hour),
        prompt_tokens=prompt_tokens,
    )


# The provider itself says that nothing was read, of a model that is known or priced to cache.
stated_zero = pl.col("stated_zero") & (pl.col("caches") | (pl.col("table_read") < pl.col("table_input")))


def with_rates(usage: pl.DataFrame, true_zero: pl.Expr) -> pl.DataFrame:
    """Add `signalled`, `known`, `hit_rate`, `band` and both savings. The order of the rows decides the signal.

    Where `true_zero` holds, a request that read nothing needs no signal to have a rate.
    """
    # Zeros are a complete miss only once that provider has reported cache activity on a response.
    supported = (is_response & uses_cache).cum_max().over("log", "provider")
    signalled = (pl.col("prompt_tokens") > 0) & (uses_cache | (is_response & supported))
    stated = (pl.col("prompt_tokens") > 0) & true_zero
    hit_rate = pl.when("known").then(100 * pl.col("cache_read") / pl.col("prompt_tokens")).clip(0, 100)
    saved = pl.col("cache_read") * (pl.col("input_price") - pl.col("read_price")).clip(0)
    savings = pl.when("known").then(pl.when(pl.col("cache_read") == 0).then(0.0).otherwise(saved))
    premium = (pl.col("write_cost") - pl.col("cache_write") * pl.col("input_price")).clip(0)
    return usage.with_columns(
        signalled=signalled.fill_null(False), known=(signalled | stated).fill_null(False)
    ).with_columns(
        hit_rate=hit_rate,
        band=band(hit_rate),
        savings=savings,
        net_savings=savings - pl.when(pl.col("cache_write") == 0).then(0.0).otherwise(premium),
    )
