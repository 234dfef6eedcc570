"""Compare each response with its baseline, on any branch."""

from datetime import timedelta

import polars as pl

from cachelab.analysis import costs, tree
from cachelab.analysis.accounting import is_response
from cachelab.tables import Rows

has_prefix = pl.col("kind").is_in(["assistant", "cache_warm"]) & (pl.col("prompt_tokens") > 0)


class Ancestors:
    """Find usage rows above other usage rows."""

    def __init__(self, rows: Rows, link: pl.Series, usage: pl.DataFrame) -> None:
        self._types, self._index, self._link, self._usage = rows.entries["type"], rows.usage_rows(), link, usage

    def nearest(self, wanted: pl.Expr, stop_at: list[str]) -> pl.Series:
        """Return each usage row's nearest wanted ancestor, or null if an entry of a `stop_at` type comes first."""
        chosen, above = self._search(wanted, stop_at)
        return self._index.gather(above).set(~chosen.gather(above).fill_null(False), None)

    def after(self, entry_type: str, before: pl.Expr) -> pl.Series:
        """Tell whether an entry of a type lies between each usage row and its nearest ancestor that is `before`."""
        _, above = self._search(before, [entry_type])
        return (self._types.gather(above) == entry_type).fill_null(False)

    def _search(self, wanted: pl.Expr, types: list[str]) -> tuple[pl.Series, pl.Series]:
        chosen = self._usage.select(wanted).to_series().gather(self._index).fill_null(False)
        return chosen, tree.nearest(self._link, chosen | self._types.is_in(types)).gather(self._usage["row"])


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
