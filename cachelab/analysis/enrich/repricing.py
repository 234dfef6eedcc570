"""What each usage row's tokens would have cost at another model's prices."""

from collections.abc import Sequence

import polars as pl

from cachelab.analysis.enrich import costs
from cachelab.providers.prices import PriceTable

_SERVED = ("speed", "tier", "region")
_LOGGED_COSTS = ("input_cost", "read_cost", "write_cost", "output_cost", "total_cost")


def repriced(usage: pl.DataFrame, model: str, table: PriceTable, archived: Sequence[bytes]) -> pl.DataFrame:
    """Give each row its `repriced_cost`, the entry that it is `priced_as`, and whether its prompt is `too_long`.

    A row is served as it was, such as in a batch, where the model has a price for that, and else as standard.
    """
    provider, name = _split(model, table)
    moved = usage.with_columns(
        *(pl.lit(None, pl.Float64).alias(cost) for cost in _LOGGED_COSTS),
        provider=pl.lit(provider, pl.String),
        model=pl.lit(name),
        served_model=pl.lit(None, pl.String),
    )
    standard = moved.with_columns(pl.lit(None, pl.String).alias(way) for way in _SERVED)
    as_served = _priced(moved, table, archived)
    return _priced(standard, table, archived).with_columns(
        repriced_cost=pl.coalesce(as_served["repriced_cost"], "repriced_cost")
    )


def _split(model: str, table: PriceTable) -> tuple[str | None, str]:
    """A name such as `openrouter/qwen/qwen3-coder` starts with its provider, if that sells the rest."""
    provider, _, name = model.partition("/")
    return (provider, name) if name and table.lookup(provider, name).rules else (None, model)


def _priced(usage: pl.DataFrame, table: PriceTable, archived: Sequence[bytes]) -> pl.DataFrame:
    looked_up = costs.look_up(usage, table, archived)
    rows = costs.with_table(usage, looked_up)
    model = looked_up.models.select("priced_as", window="context_window")[rows["model_number"]]
    # A model that has no premium for a write has none for keeping it longer.
    kept_long = pl.when(pl.col("table_write") > pl.col("table_input")).then("cache_write_1h")
    rows = costs.with_costs(rows.with_columns(model).with_columns(cache_write_1h=kept_long))
    return rows.select("priced_as", repriced_cost="cost", too_long=pl.col("prompt_tokens") > pl.col("window"))
