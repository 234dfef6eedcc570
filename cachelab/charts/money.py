"""Where the money went: the parts of the bill, and what prompts of each size cost."""

import polars as pl

from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.text import wording

_STEPS = (1000, 2000, 5000, 10_000, 25_000, 50_000, 100_000)  # Tokens.
_MAX_BINS = 24


def spend_chart(spend: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw the parts of the cost, the largest first."""
    heading = "Where the money went"
    rows = spend.filter(pl.col("cost") > 0).sort("cost", descending=True)
    if rows.is_empty():
        return parts.message(heading, "No request has a known cost.", simulated=simulated)
    rows = rows.with_columns(money=parts.worded("cost", wording.money), share=parts.worded("share", wording.share))
    rows = rows.select("cost", "title", "money", "share", words=pl.format("{} · {} · {}", "title", "money", "share"))
    title = parts.title(heading, _caveat(spend["unpriced"][0]), simulated=simulated)
    return parts.bars(
        rows, parts.quantity("cost", None), parts.tooltip(title="Part", money="Cost", share="Share"), title
    )


def context_chart(requests: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw what a response costs at each prompt size, above what all responses of that size cost."""
    heading = "Cost against prompt size"
    responses = requests.filter(pl.col("kind") == "assistant", pl.col("prompt_tokens") > 0)
    priced = responses.drop_nulls("cost")
    if priced.is_empty():
        return parts.message(heading, "No response has a known cost.", simulated=simulated)
    largest = priced.select(pl.col("prompt_tokens").max()).item()
    step = next((step for step in _STEPS if largest < step * _MAX_BINS), largest // _MAX_BINS + 1)
    bins = priced.group_by(low=pl.col("prompt_tokens") // step * step).agg(
        requests=pl.len(), each=pl.col("cost").mean(), all=pl.col("cost").sum()
    )
    rows = bins.sort("low").with_columns(high=pl.col("low") + step)
    rows = rows.with_columns(
        size=pl.format("{} to {} tokens", parts.worded("low", wording.count), parts.worded("high", wording.count)),
        mean=parts.worded("each", wording.money),
        sum=parts.worded("all", wording.money),
    )
    details = parts.tooltip(size="Prompt", requests="Responses", mean="Each", sum="Together")
    panels = []
    for field, name, colour in (("each", "Per response", parts.BLUE), ("all", "Together", parts.VIOLET)):
        x = parts.quantity("low", "Prompt tokens" if field == "all" else None, labelExpr=parts.TOKENS, grid=False)
        y = parts.quantity(field, name, labelExpr=parts.DOLLARS)
        bar = {"x": x, "x2": {"field": "high"}, "y": y, "y2": {"datum": 0}, "tooltip": details}
        mark = {"type": "rect", "color": colour, "x2Offset": -1}
        panels.append({"layer": [parts.layer(mark, bar)], "width": parts.WIDTH, "height": 110})
    notes = "Every request pays to read its whole context again.", _caveat(responses.height - priced.height)
    return {"data": parts.data(rows), "vconcat": panels, "title": parts.title(heading, *notes, simulated=simulated)}


def _caveat(unpriced: int) -> str:
    left_out = f" Partial sums: they leave out {wording.plural(unpriced, 'unpriced request')}." if unpriced else ""
    return f"Costs are list-price estimates.{left_out}"
