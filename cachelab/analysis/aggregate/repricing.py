"""Requests summed at their own prices and at another model's."""

import polars as pl

from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.analysis.sums import partial, total
from cachelab.errors import CachelabError
from cachelab.text.cleaning import clean
from cachelab.text.near import near

ASSUMES = (
    "These are the same tokens, cached alike, at other prices. "
    "That predicts neither the quality of that model's work nor how many tokens it would take."
)


def checked_model(model: object, enrichment: Enrichment) -> pl.DataFrame:
    """Return `Enrichment.repriced` for a caller's model, which must have prices."""
    if not isinstance(model, str) or not model.strip():
        raise CachelabError(f'Give the name of a model, such as "claude-haiku-4-5", not {clean(repr(model))}.')
    other = enrichment.repriced(model.strip())
    if other.height and not other["priced_as"].count():
        alike = near(model, enrichment.models.drop_nulls("priced_as")["model"].unique())
        hint = f"Did you mean {' or '.join(alike)}? " if alike else ""
        raise CachelabError(
            f"No price is known for the model {clean(model)!r}. {hint}Use its full name, as the provider's API takes "
            "it, or give its prices with prices= or --prices."
        )
    return other


def summed(rows: pl.DataFrame, keys: list[pl.Expr]) -> pl.DataFrame:
    """Sum rows that have the columns of `Enrichment.repriced` too."""
    rows = rows.select(
        *keys, "cost", "repriced_cost", "too_long", "priced_as", difference=pl.col("repriced_cost") - pl.col("cost")
    )
    dollars = ("cost", "repriced_cost", "difference")
    sums = {
        "requests": pl.len(),
        **{name: total(pl.col(name)) for name in dollars},
        **{f"known_{name}": partial(pl.col(name)) for name in dollars},
        "unpriced": pl.col("difference").null_count(),
        "too_long": pl.when(pl.col("too_long").count() > 0).then(pl.col("too_long").sum()),
        "priced_as": pl.col("priced_as").drop_nulls().first(),
    }
    groups = rows.group_by(rows.columns[: len(keys)]).agg(**sums) if keys else rows.select(**sums)
    return groups.with_columns(assumes=pl.lit(ASSUMES))
