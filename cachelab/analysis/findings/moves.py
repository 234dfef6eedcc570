"""Replay some requests on another model, with the misses that the switches to it and back would cause."""

from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.costs import premium, priced
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.surroundings import of_row

ASSUMES = (
    "The same tokens go to the cheaper model, and a request after a switch of model reads nothing from the cache. "
    "That predicts neither the quality of its work nor how many tokens it would take."
)
_PRICES = ("input_price", "read_price", "paid_price", "output_price")
_moved, _ratio = pl.col("moved"), pl.col("ratio")


class Move(NamedTuple):
    policy: Policy
    switches: int  # The requests that would lose their cache.
    switching: float  # What they would cost more.


def move(case: Case, moved: pl.DataFrame, model: str, title: str) -> Move | None:
    """Return None if the model has no price for these requests, or no room for one of their prompts."""
    other = case.around.repriced(model)
    own = other[moved["index"]]
    if own["too_long"].any() or (own["repriced_cost"].is_null() & moved["cost"].is_not_null()).any():
        return None
    rows = case.around.rows.with_columns(
        other["repriced_cost"],
        case.around.before.alias("before"),
        moved=pl.col("index").is_in(moved["index"].implode()),
    )
    # Prices follow the whole cost, so that this can be replayed on top of other policies.
    ratio = pl.when(_moved, pl.col("cost") > 0).then(pl.col("repriced_cost") / pl.col("cost")).otherwise(1.0)
    rows = rows.with_columns(ratio=ratio, then=pl.when(_moved).then(pl.lit(model)).otherwise("base_model"))
    was, would = (pl.col(name).ne_missing(pl.col(name).gather("before")) for name in ("base_model", "then"))
    goes_on = pl.col("before").is_not_null()
    forks = _moved & pl.col("is_cold") & (pl.col("role") == "subagent") & case.agent.forks_subagents
    loses = ((goes_on & would & ~was) | (forks & (pl.col("base_model") != model))) & (pl.col("cache_read") > 0)
    written = (pl.max_horizontal("paid_price", "table_write") - pl.col("read_price")).clip(0)
    lost = pl.when(loses).then(priced(pl.col("cache_read"), written) * _ratio).otherwise(0.0)
    cures = goes_on & was & ~would & (pl.col("cause") == "model_changed")
    cured = pl.when(cures).then(premium(avoiding.cured_tokens) * _ratio).otherwise(0.0)
    # The request after the switch back need not be selected, so the last moved one answers for it.
    payer = pl.when(_moved).then("index").otherwise("before")
    switches = rows.select(payer=payer, loses=loses, lost=lost, extra=lost - cured).drop_nulls("payer")
    extra = switches.group_by(index="payer").agg(pl.col("extra").sum())
    extra = rows.select("index").join(extra, "index", "left", maintain_order="left").fill_null(0)
    scale = of_row(rows["ratio"])
    change = priced(scale - 1, pl.col("cost")) + of_row(extra["extra"])
    after = {name: pl.col(name) * scale for name in _PRICES}
    policy = Policy(title, ASSUMES, of_row(rows["moved"]), (change, change, change), after=after)
    return Move(policy, int(switches["loses"].sum()), float(switches["lost"].sum()))
