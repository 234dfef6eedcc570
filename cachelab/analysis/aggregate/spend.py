"""Split each request's cost into parts that add up to it."""

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.sums import percent

_cost = pl.col("cost")
_paid = pl.col("input_cost").fill_null(0) + pl.col("write_cost").fill_null(0)
_lost = pl.col("miss_cost").fill_null(0)
_as_reads = (pl.col("missed_tokens") * pl.col("paid_price") - pl.col("miss_cost")).fill_null(0)
_OF_A_RESPONSE = {
    "output": pl.col("output_cost").fill_null(0),
    "cold_starts": pl.when("is_cold").then(_paid).otherwise(0.0),
    "misses": _lost,
    "context": pl.col("read_cost").fill_null(0) + _as_reads,
    "new_input": pl.when("is_cold").then(0.0).otherwise((_paid - _lost - _as_reads).clip(0)),
}
_OF_A_RESPONSE["other"] = (_cost - pl.sum_horizontal(_OF_A_RESPONSE.values())).round(12)

# Each part of a priced request, in dollars.
PARTS = {
    "side_calls": pl.when(is_response).then(0.0).otherwise(_cost),
    **{name: pl.when(is_response).then(part).otherwise(0.0) for name, part in _OF_A_RESPONSE.items()},
}
TITLES = {
    "side_calls": "Compactions and other side calls",
    "output": "Output",
    "cold_starts": "Cold starts",
    "misses": "Cache misses",
    "context": "Reading the context again",
    "new_input": "New input",
    "other": "Other",
}


def spend(rows: pl.DataFrame, keys: list[pl.Expr]) -> pl.DataFrame:
    """Sum each part over the priced rows of each group."""
    names, priced = [key.meta.output_name() for key in keys], _cost.is_not_null()
    known = priced.all() | (_cost.sum() > 0)
    rows = rows.select(*keys, "cost", **{f"part {name}": part for name, part in PARTS.items()})
    sums = [
        pl.when(known).then(pl.col("^part .*$").filter(priced).sum()).name.keep(),
        _cost.sum().alias("group_cost"),
        priced.sum().alias("requests"),
        _cost.null_count().alias("unpriced"),
    ]
    groups = rows.group_by(names).agg(sums) if keys else rows.select(sums)
    parts = groups.unpivot(
        index=[*names, "group_cost", "requests", "unpriced"], variable_name="part", value_name="cost"
    )
    part = pl.col("part").str.strip_prefix("part ")
    return parts.with_columns(part, title=part.replace(TITLES), share=percent(_cost, pl.col("group_cost")))
