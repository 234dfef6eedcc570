"""What avoiding a miss would have saved: the difference of two whole bills, and nothing where it had a second cause."""

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich.comparisons import shares_site
from cachelab.analysis.enrich.costs import premium, priced
from cachelab.analysis.enrich.misses import has_prefix
from cachelab.analysis.sums import total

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
    logs = rows.select(pl.col("log").filter(switched | edited)).to_series()
    if logs.is_empty():
        return rows.with_columns(avoiding_costs=0.0)
    on_dearest = pl.when(~pl.col("cost").has_nulls()).then(total(_on_dearest_model()) / switched.sum())
    # What an edit took out of the prompt, every later request would have read.
    taken_out, price = (pl.col("baseline_size") - pl.col("prompt_tokens")).clip(0), pl.col("read_price")
    later_reads = pl.when(price.is_null().cum_sum(reverse=True) == 0).then(price.cum_sum(reverse=True))
    responses = rows.lazy().filter(pl.col("log").is_in(logs.implode()), is_response, has_prefix)
    costs = responses.select(
        "index",
        avoiding_costs=pl.when(switched)
        .then(on_dearest.over(_EPOCH))
        .otherwise(priced(taken_out, later_reads.over(_EPOCH))),
    )
    rows = rows.join(costs.collect(engine="in-memory"), "index", how="left", maintain_order="left")
    # Calls that only share a site are in no one conversation, which could have stayed on its dearest model.
    known = pl.when(~shares_site).then("avoiding_costs")
    return rows.with_columns(avoiding_costs=pl.when(switched | edited).then(known).otherwise(0.0))


def _on_dearest_model() -> pl.Expr:
    """Price a response on the dearest model of its epoch, less what it cost. A cured switch counts as read."""

    def dearest(price: str) -> pl.Expr:
        return pl.col(price).sort_by(pl.col("input_price").round(12), "model", nulls_last=False).last()

    dearer = dearest("input_price") / pl.col("input_price")
    cured = pl.when(cause="model_changed").then(cured_tokens).otherwise(0.0)
    paid = priced(pl.col("input") + pl.col("cache_write") - cured, pl.col("paid_price") * (dearer - 1))
    read = priced(pl.col("cache_read") + cured, dearest("read_price") - pl.col("read_price"))
    output = priced(pl.col("output"), dearest("output_price") - pl.col("output_price"))
    return pl.when(pl.col("model").ne_missing(dearest("model"))).then(paid + read + output).otherwise(0.0)
