"""Hit rate and miss cost by day."""

from datetime import date
from itertools import pairwise

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Column, Layers
from cachelab.charts.looks import BLUE, GRAY, RED, VIOLET
from cachelab.model.schemas import band
from cachelab.text import wording

HEADING = "Hit rate and misses by day"
MAX_GAP = 7  # Days. A longer time without requests is drawn as if it were this long.
OUTLIER = 3  # A bar that is more than this many times the next is cut short.
_MAX_OUTLIERS = 3
_DETAILS = parts.tooltip(day="Day", label="Hit rate", band="Band", bill="Cost", misses="Misses", lost="Miss cost")
_NOTES = {  # Each is given if its column has a value.
    "rise": "A dashed line marks the day on which a project began to miss more, expiry aside.",
    "versions": "A tick at the top marks a new version of an agent.",
    "skipped": f"⋯ stands for more than {MAX_GAP - 1} days without requests.",
    "cut": "A bar with a figure on it is cut short.",
}


def daily_chart(days: pl.DataFrame) -> Column | Layers:
    """Draw the banded hit rate of each day, above what its misses cost.

    `days` is a summary by day, with words for the `rise` that began on a day and the `versions` that were new.
    """
    dated = days.drop_nulls("day")
    if dated.is_empty():
        return parts.message(HEADING, "No requests with a date.")
    loss, caveat = parts.loss(dated)
    top = _top(dated[loss])
    gap = pl.col("day").diff().dt.total_days().fill_null(0)
    rate = parts.worded("known_hit_rate", wording.rate)
    figure = parts.worded(loss, wording.money if loss == "known_miss_cost" else wording.count)
    rows = dated.select(
        pl.col("known_hit_rate", "misses", "rise", "versions"),
        pl.col(loss).clip(upper_bound=top),
        pl.col("day").cast(pl.String),
        at=gap.clip(upper_bound=MAX_GAP).cum_sum(),
        rises=pl.col("rise").cum_count(),
        run=(gap > MAX_GAP).cum_sum(),
        skipped=pl.when(gap > MAX_GAP).then(gap - 1),
        band=band(pl.col("known_hit_rate")),
        label=pl.format("{} over {} of {} requests", rate, "known_requests", "requests"),
        bill=parts.partial("known_cost", "unpriced"),
        lost=parts.partial("known_miss_cost", "unpriced_misses"),
        cut=pl.when(pl.col(loss) > top).then(figure),
    )
    x = _calendar(dict(zip(rows["at"], dated["day"], strict=True)))
    layers = [*_rates(x, rows.height), *_marks(x, middle=rows["at"][-1] / 2)]
    panels = [Layers(layer=layers, width=parts.WIDTH, height=150)]
    if rows["misses"].sum():
        losses = _losses(x, loss, cut=rows["cut"].count() > 0)
        panels.append(Layers(layer=losses, width=parts.WIDTH, height=110))
    notes = ["The rate is weighted by tokens, over the requests with cache accounting.", caveat]
    notes += [note for column, note in _NOTES.items() if rows[column].count()]
    if dated.height < days.height:
        notes.append("Requests with no date are left out.")
    return Column(data=rows, vconcat=panels, title=parts.title(HEADING, *notes))


def _rates(x: alt.X, days: int) -> list[alt.Chart]:
    y, size = parts.percent("known_hit_rate", "Hit rate"), 70 if days < 60 else 30
    colour, shape = parts.by_band()
    line = alt.Chart().mark_line(color=GRAY, strokeWidth=1).encode(x, y, detail="run:N")
    known = parts.symbol(size=size).encode(x, y, colour, shape, tooltip=_DETAILS)
    unknown = parts.symbol(size=size, yOffset=8).encode(x, alt.YDatum(0), colour, shape, tooltip=_DETAILS)
    pause = parts.text(text="⋯", dy=-8).encode(x, alt.YDatum(0), tooltip=parts.tooltip(skipped="Days without requests"))
    pause = pause.transform_filter("datum.skipped").transform_calculate(at=f"datum.at - {MAX_GAP / 2}")
    return [line, known, unknown.transform_filter("!isValid(datum.known_hit_rate)"), pause]


def _marks(x: alt.X, middle: float) -> list[alt.Chart]:
    """Mark new versions, and rises in misses. The words of a rise run towards the middle, on one of four lines."""
    tick = alt.Chart().mark_rule(color=BLUE, strokeWidth=2, y=-16, y2=-9).transform_filter("datum.versions")
    line = alt.Chart().mark_rule(color=RED, strokeDash=parts.DASHED).transform_filter("datum.rise")
    words = parts.text(
        align=alt.expr(f"datum.at > {middle} ? 'right' : 'left'"),
        dx=alt.expr(f"datum.at > {middle} ? -4 : 4"),
        dy=alt.expr("-8 - 14 * ((datum.rises - 1) % 4)"),
    )
    rose = parts.tooltip(day="Day", rise="Misses rose")
    return [
        tick.encode(x, tooltip=parts.tooltip(day="Day", versions="New")),
        line.encode(x, tooltip=rose),
        words.encode(x, alt.YDatum(0), text="rise:N", tooltip=rose).transform_filter("datum.rise"),
    ]


def _losses(x: alt.X, loss: str, *, cut: bool) -> list[alt.Chart]:
    labels = parts.DOLLARS if loss == "known_miss_cost" else parts.TOKENS
    y = alt.Y(f"{loss}:Q", title=parts.LOSSES[loss], axis=parts.axis(labelExpr=labels))
    bars = alt.Chart().mark_rect(color=VIOLET, stroke=VIOLET).encode(x, y, alt.Y2Datum(0), x2="end", tooltip=_DETAILS)
    bars = bars.transform_filter("datum.misses").transform_calculate(end="datum.at + 0.4", at="datum.at - 0.4")
    figures = parts.text(dy=-8).encode(x, y, text="cut:N").transform_filter("datum.cut")
    return [bars, figures] if cut else [bars]  # Vega warns of an empty layer that shares a scale.


def _top(amounts: pl.Series) -> float:
    """Return the height at which bars are cut, so that a few outliers do not flatten at least three other days."""
    largest = sorted(filter(None, amounts), reverse=True)
    steps = list(pairwise(largest[:-2]))[:_MAX_OUTLIERS]
    tops = [1.3 * lower for higher, lower in steps if higher > OUTLIER * lower]
    return float(tops[-1] if tops else max(largest, default=0))


def _calendar(days: dict[int, date]) -> alt.X:
    """Encode days as numbered places, which no browser moves into its own time zone."""
    last, one_year = max(days), len({day.year for day in days.values()}) == 1
    names: dict[int, str] = {}
    for place, day in days.items():
        if not names or place - max(names) > last // 8:
            names[place] = f"{day:%b} {day.day}" if one_year else f"{day:%b} {day.day}, {day.year}"
    margin = max(0.6, (10 - last) / 2)
    axis = parts.named_axis(names, grid=False, labelPadding=16)
    return alt.X("at:Q", title=None, axis=axis, scale=alt.Scale(domain=[-margin, last + margin], nice=False))
