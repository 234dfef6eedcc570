"""What avoiding a miss would have saved: the difference of two whole bills, and nothing where it had a second cause."""

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich.costs import premium
from cachelab.analysis.enrich.misses import has_prefix

# The suspects that break a cache whatever else is cured. The others can be mere signs of the first.
_INDEPENDENT = ["model_changed", "expired", "history_edited", "version_changed", "restarted"]
_EPOCH = ("log", "epoch")

_alone = ~pl.col("suspects").list.slice(1).list.eval(pl.element().is_in(_INDEPENDENT)).list.any()
# The tokens that a miss would have read instead, and what that takes off the bill.
cured_tokens = pl.when(_alone).then(pl.col("missed_tokens") * pl.col("cure_rate")).otherwise(0.0)
saving = premium(cured_tokens) - pl.col("avoiding_costs")


def with_avoiding_costs(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each miss what avoiding it would have cost elsewhere: a dearer model's prices, or a longer prompt."""
    switched, edited = pl.col("cause") == "model_changed", pl.col("cause") == "history_edited"
    logs = rows.filter(switched | edited)["log"].implode()
    costs = rows.filter(pl.col("log").is_in(logs), is_response, has_prefix).select(
        "index",
        avoiding_costs=pl.when(switched)
        .then(_on_dearest_model().sum().over(_EPOCH) / switched.sum().over(_EPOCH))
        .when(edited)
        .then(_kept_tokens() * pl.col("read_price").cum_sum(reverse=True).over(_EPOCH))
        .otherwise(0.0),
        unknown=switched & pl.col("cost").has_nulls().over(_EPOCH),
    )
    known = pl.when(~pl.col("unknown").fill_null(False)).then(pl.col("avoiding_costs").fill_null(0.0))
    return rows.join(costs, "index", how="left", maintain_order="left").with_columns(avoiding_costs=known)


def _on_dearest_model() -> pl.Expr:
    """Price a response on the dearest model of its epoch, less what it cost. A cured switch counts as read."""

    def dearest(price: str) -> pl.Expr:
        return pl.col(price).sort_by(pl.col("input_price").round(12), "model", nulls_last=False).last()

    dearer = dearest("input_price") / pl.col("input_price")
    cured = pl.when(cause="model_changed").then(cured_tokens).otherwise(0.0)
    paid = (pl.col("input") + pl.col("cache_write") - cured) * pl.col("paid_price") * (dearer - 1)
    read = (pl.col("cache_read") + cured) * (dearest("read_price") - pl.col("read_price"))
    output = pl.col("output") * (dearest("output_price") - pl.col("output_price"))
    return pl.when(pl.col("model").ne_missing(dearest("model"))).then(paid + read + output).otherwise(0.0)


def _kept_tokens() -> pl.Expr:
    """Count what an edit took out of the prompt, which every later request would have read."""
    return (pl.col("baseline_size") - pl.col("prompt_tokens")).clip(0)
