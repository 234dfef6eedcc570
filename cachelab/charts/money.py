"""Where the money went: the parts of the bill, and what prompts of each size cost."""

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Column, Layers
from cachelab.charts.looks import BLUE, VIOLET
from cachelab.text import wording

_STEPS = (1000, 2000, 5000, 10_000, 25_000, 50_000, 100_000)  # Tokens.
_MAX_BINS = 24


def spend_chart(spend: pl.DataFrame) -> Layers:
    """Draw the parts of the cost, the largest first."""
    heading = "Where the money went"
    rows = spend.filter(pl.col("cost") > 0).sort("cost", descending=True)
    if rows.is_empty():
        return parts.message(heading, "No request has a known cost.")
    rows = rows.with_columns(money=parts.worded("cost", wording.money), share=parts.worded("share", wording.share))
    rows = rows.select("cost", "title", "money", "share", words=pl.format("{} · {} · {}", "title", "money", "share"))
    details = parts.tooltip(title="Part", money="Cost", share="Share")
    title = parts.title(heading, *parts.estimates(spend["unpriced"][0], "request"))
    return parts.bars(rows, alt.X("cost:Q", axis=None), details, title)


def context_chart(requests: pl.DataFrame) -> Column | Layers:
    """Draw what a response costs at each prompt size, above what all responses of that size cost."""
    heading = "Cost against prompt size"
    responses = requests.select("kind", "prompt_tokens", "cost").filter(pl.col("prompt_tokens") > 0, kind="assistant")
    priced = responses.drop_nulls("cost")
    if priced.is_empty():
        return parts.message(heading, "No response has a known cost.")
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
    panels = [_by_size("each", "Per response", BLUE), _by_size("all", "Together", VIOLET, below="Prompt tokens")]
    caveats = parts.estimates(responses.height - priced.height, "request")
    title = parts.title(heading, "Every request pays to read its whole context again.", *caveats)
    return Column(data=rows, vconcat=panels, title=title)


def _by_size(field: str, name: str, colour: str, below: str | None = None) -> Layers:
    x = alt.X("low:Q", title=below, axis=parts.axis(labelExpr=parts.TOKENS, grid=False))
    y = alt.Y(f"{field}:Q", title=name, axis=parts.axis(labelExpr=parts.DOLLARS))
    details = parts.tooltip(size="Prompt", requests="Responses", mean="Each", sum="Together")
    bars = alt.Chart().mark_rect(color=colour, x2Offset=-1).encode(x, y, alt.Y2Datum(0), x2="high", tooltip=details)
    return Layers(layer=[bars], width=parts.WIDTH, height=110)
