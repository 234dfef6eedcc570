"""How far into its prompt a miss still read the cache. This follows from the counts alone, so every miss has it."""

import polars as pl

from cachelab.analysis.enrich import phrases
from cachelab.analysis.enrich.comparisons import shares_site
from cachelab.analysis.enrich.misses import of_baseline
from cachelab.analysis.tree import pointers
from cachelab.providers.facts import STEP

lost_prefix = pl.col("break_at").is_in(["start", "head"]).fill_null(False)


def with_reach(rows: pl.DataFrame, threshold: int) -> pl.DataFrame:
    """Add each row's `head`, and each miss's `break_at`, `break_entry_id` and `break_steps`."""
    link, read = rows.select(pl.when(~shares_site).then("baseline").cast(pl.Int32)).to_series(), pl.col("cache_read")
    first = pointers.nearest(link, link.is_null())
    reports_writes = (pl.col("cache_write") > 0).any().over("log", "provider", "model")
    rows = rows.with_columns(
        head=rows["prompt_tokens"].gather(first).fill_null(rows["prompt_tokens"]),
        written=pl.when(reports_writes).then(read + pl.col("cache_write")),
    ).with_columns(
        break_at=pl.when(~pl.col("is_miss").fill_null(False))
        .then(None)
        .when(read == 0)
        .then(pl.lit("start"))
        .when(read >= of_baseline("written") - threshold)
        .then(pl.lit("tail"))
        .when(read <= pl.col("head"))
        .then(pl.lit("head"))
        .otherwise(pl.lit("history"))
    )
    cached = rows.select(pl.coalesce("written", pl.col("prompt_tokens") // STEP * STEP)).to_series()
    broken = (rows["break_at"] == "history").arg_true()
    whole = pointers.nearest_at_most(link, cached, broken, rows["cache_read"].gather(broken))
    return rows.with_columns(
        break_entry_id=rows["entry_id"].gather(link.clear(rows.height).scatter(broken, whole["row"])),
        break_steps=whole["steps"].clear(rows.height).scatter(broken, whole["steps"]),
    )


# The same in words.
evidence = (
    pl.when(break_at="start")
    .then(pl.lit("It read nothing"))
    .when(break_at="tail")
    .then(pl.lit("It read all that had been cached"))
    .when("is_recorded")
    .then(pl.format("It read {} tokens", phrases.count("cache_read")))
    .when(break_at="head")
    .then(
        pl.format(
            "It read {} tokens, no more than the epoch's first prompt of {}",
            phrases.count("cache_read"),
            phrases.count("head"),
        )
    )
    .when(break_steps=1)
    .then(pl.lit("It read the conversation as it stood one request back"))
    .otherwise(pl.format("It read the conversation as it stood {} requests back", phrases.count("break_steps")))
)
