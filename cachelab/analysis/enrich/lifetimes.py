"""How long each prefix stays cached, and whether the pause before a request outlasted it."""

from datetime import timedelta

import polars as pl

from cachelab.analysis.enrich.estimates import MIN_SAMPLE, typical
from cachelab.analysis.enrich.misses import has_prefix, of_baseline
from cachelab.analysis.enrich.reach import lost_prefix
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestors import Ancestors
from cachelab.providers.facts import Traits

HOUR = timedelta(hours=1)
_SIMILAR = (5, 10, 30, 60)  # Minutes. Pauses between two of these, or past the last, are similar.

offers_an_hour = (pl.col("long_lifetime") == HOUR).fill_null(False)


def with_facts(rows: pl.DataFrame, models: pl.DataFrame) -> pl.DataFrame:
    """Add the name, lifetimes, minimum size and `Traits` of the model that served each row."""
    facts = ("lifetime", "long_lifetime", "min_tokens", "facts_source", "stated_window", "served", "base", "snapshot")
    return rows.with_columns(*models.select(*facts, *Traits._fields)[rows["model_number"]])


def with_lifetimes(rows: pl.DataFrame, ancestors: Ancestors) -> pl.DataFrame:
    """Give each row the `lifetime` of its prefix. A read renews it for as long as its last write asked."""
    writes = has_prefix & (pl.col("cache_write") > 0)
    last_write = pl.lit(ancestors.nearest(writes, []))
    if rows["is_recorded"].any():
        along = pointers.nearest(rows["baseline"].cast(pl.Int32), rows.select(writes).to_series().fill_null(False))
        last_write = pl.when("is_recorded").then(along).otherwise(last_write)
    inherited = pl.col("cache_write_1h").gather(last_write)
    long = pl.when(writes).then("cache_write_1h").otherwise(inherited) > 0
    return rows.with_columns(
        lifetime=pl.when(long).then(pl.col("long_lifetime").fill_null(HOUR)).otherwise("lifetime"),
        hides_hour=offers_an_hour & long.is_null(),
    )


def with_expiry(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the `pause` before each request, and whether it `lapsed`.

    Where a lifetime is not exact, or a log does not say which one was asked for, the team's requests after a similar
    pause decide: there are `similar` of them, of which the percentage `similar_lost` lost their prefix.
    """
    latest = pl.when(has_prefix).then("start").cum_max().forward_fill().shift().over("log")
    pause = pl.when(pl.col("idle").is_not_null()).then(pl.min_horizontal("idle", pl.col("start") - latest))
    loose = (pl.col("best_effort") & (pl.col("facts_source") != "prices")) | pl.col("hides_hour")
    length = pl.sum_horizontal(pl.col("pause") > timedelta(minutes=minutes) for minutes in _SIMILAR)
    same_model = pl.col("model").eq_missing(of_baseline("model"))
    rows = rows.with_columns(
        pause=pause, baseline_lifetime=of_baseline("lifetime"), baseline_hides_hour=of_baseline("hides_hour")
    ).with_columns(
        length=pl.when(loose.gather("baseline"), same_model, length > 0).then(length),
        lost=pl.when(pl.col("is_miss").is_not_null(), ~pl.col("copied")).then(lost_prefix),
    )
    # Few requests come after a long pause, and the rest need not be grouped.
    paused, alike = rows.drop_nulls("length"), ("provider", "model", "length")
    learned = paused.select(
        "index",
        similar=typical(pl.col("lost"), MIN_SAMPLE, pl.Expr.count, alike),
        similar_lost=100 * typical(pl.col("lost"), MIN_SAMPLE, by=alike),
    )
    return rows.join(learned, "index", how="left", maintain_order="left").with_columns(
        lapsed=pl.coalesce(pl.col("similar_lost") >= 50, pl.col("pause") > pl.col("baseline_lifetime"))
    )
