"""What each usage row cost: as reported where that is above zero, else by the price table, else unknown."""

from datetime import timedelta

import polars as pl
from msgspec.structs import astuple

from cachelab.model.schemas import Models, dtypes
from cachelab.providers.prices import PriceTable

MODEL_KEY = ("provider", "model", "served_model")
_TABLE = ("table_input", "table_read", "table_write", "table_write_1h", "table_output")
_RULES = {
    "model_number": pl.UInt32,
    **dict.fromkeys(_TABLE, pl.Float64),
    **{"above": pl.Int64, "since": pl.Date, "opens": pl.Int64, "lasts": pl.Int64},
}
_PROMPT = {"input": "input_cost", "cache_read": "read_cost", "cache_write": "write_cost"}

one_hour_price = pl.coalesce("table_write_1h", 2 * pl.col("table_input"))


def look_up(usage: pl.DataFrame, table: PriceTable) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return one row for each model in use, and those models' price rules in dollars per token."""
    models, rules = [], []
    for number, key in enumerate(usage.select(MODEL_KEY).unique().cast(pl.String).sort(MODEL_KEY).iter_rows()):
        found = table.lookup(*key)
        lifetimes = (seconds and timedelta(seconds=seconds) for seconds in found.facts[:2])
        models.append((*key, *found[:3], *lifetimes, *found.facts[2:]))
        rules += [(number, *astuple(rule)) for rule in found.rules]
    return (
        pl.DataFrame(models, dtypes(Models), orient="row").with_row_index("model_number"),
        pl.DataFrame(rules, _RULES, orient="row").with_columns(pl.col(_TABLE) / 1e6).with_row_index("rule"),
    )


def with_table(usage: pl.DataFrame, models: pl.DataFrame, rules: pl.DataFrame) -> pl.DataFrame:
    """Add each row's `model_number`, and the table's prices at its date and prompt size."""
    keys = models.select("model_number", pl.col(MODEL_KEY).cast(pl.Categorical))
    numbers = usage.select(MODEL_KEY).join(keys, MODEL_KEY, how="left", nulls_equal=True, maintain_order="left")
    usage = usage.with_columns(numbers["model_number"])
    second = pl.col("time").dt.epoch("s")
    holds = (  # Without a time, the model's base price holds.
        (pl.col("prompt_tokens") > pl.col("above"))
        & (pl.col("since").is_null() | (second >= pl.col("since").dt.epoch("s")))
        & (((second - pl.col("opens")) % 86_400).fill_null(86_399) < pl.col("lasts"))
    )
    chosen = (
        usage.select("model_number", "time", "prompt_tokens")
        .with_row_index()
        .join(rules.drop(_TABLE), "model_number")
        .filter(holds)
        .group_by("index")
        .agg(pl.col("rule").max())
        .sort("index")
    )
    rule = pl.repeat(None, usage.height, dtype=pl.UInt32, eager=True).scatter(chosen["index"], chosen["rule"])
    return usage.with_columns(rules[name].gather(rule) for name in _TABLE)


def _component(tokens: str, reported: str, estimate: pl.Expr) -> pl.Expr:
    known = pl.when(pl.col(tokens) == 0).then(0.0).when(pl.col(reported) > 0).then(reported).otherwise(estimate)
    return pl.when(pl.col(tokens).is_not_null()).then(known).alias(reported)


def _unit_price(tokens: str, cost: str, table: str) -> pl.Expr:
    return pl.when(pl.col(tokens) > 0).then(pl.col(cost) / pl.col(tokens)).otherwise(table)


def with_costs(usage: pl.DataFrame) -> pl.DataFrame:
    """Add `prompt_cost`, `cost_source`, `cost`, and the unit prices that savings and premiums are made of."""
    one_hour = pl.col("cache_write_1h").fill_null(0)
    short = pl.col("cache_write") - one_hour
    write_estimate = pl.when(short > 0).then(short * pl.col("table_write")).otherwise(0.0) + pl.when(one_hour > 0).then(
        one_hour * one_hour_price
    ).otherwise(0.0)
    billed = [(pl.col(tokens) > 0, pl.col(cost).fill_null(0) > 0) for tokens, cost in _PROMPT.items()]
    prompt_cost = pl.sum_horizontal(*_PROMPT.values(), ignore_nulls=False)
    paid_tokens = pl.col("input") + pl.col("cache_write")
    return usage.with_columns(
        _component("input", "input_cost", pl.col("input") * pl.col("table_input")),
        _component("cache_read", "read_cost", pl.col("cache_read") * pl.col("table_read")),
        _component("cache_write", "write_cost", write_estimate),
        _component("output", "output_cost", pl.col("output") * pl.col("table_output")),
        reported=pl.any_horizontal(used & reported for used, reported in billed),
        estimated=pl.any_horizontal(used & ~reported for used, reported in billed),
    ).with_columns(
        prompt_cost=prompt_cost,
        cost_source=source(prompt_cost.is_not_null(), pl.col("reported"), pl.col("estimated")),
        cost=pl.when(pl.col("total_cost") > 0).then("total_cost").otherwise(prompt_cost + pl.col("output_cost")),
        one_hour_price=one_hour_price,
        input_price=_unit_price("input", "input_cost", "table_input"),
        read_price=_unit_price("cache_read", "read_cost", "table_read"),
        paid_price=pl.when(paid_tokens > 0)
        .then((pl.col("input_cost") + pl.col("write_cost")) / paid_tokens)
        .otherwise("table_input"),
    )


def source(priced: pl.Expr, reported: pl.Expr, estimated: pl.Expr) -> pl.Expr:
    """Name where a cost is from."""
    return (
        pl.when(~priced)
        .then(pl.lit("unavailable"))
        .when(reported & estimated)
        .then(pl.lit("mixed"))
        .when(estimated)
        .then(pl.lit("model-estimate"))
        .otherwise(pl.lit("reported"))
    )


def premium(tokens: pl.Expr) -> pl.Expr:
    """Price tokens that were paid for in full, less what reading them would have cost."""
    return tokens * (pl.col("paid_price") - pl.col("read_price")).clip(0)
