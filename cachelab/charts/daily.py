"""Hit rate and miss cost by day."""

from itertools import pairwise

import altair as alt
import polars as pl

from cachelab.charts import lanes, parts
from cachelab.charts.calendar import Calendar
from cachelab.charts.display import Column, Layers
from cachelab.charts.looks import GRAY, VIOLET
from cachelab.model.schemas import band
from cachelab.text import wording

HEADING = "Hit rate and misses by day"
MAX_GAP = 7  # Days. A longer time without requests is drawn as if it were this long.
OUTLIER = 3  # A bar that is more than this many times the next is cut short.
_MAX_OUTLIERS = 3
_DETAILS = parts.tooltip(day="Day", label="Hit rate", band="Band", bill="Cost", misses="Misses", lost="Miss cost")
_HEIGHT, _SYMBOL = 150, 8.5  # Pixels: the panel of rates, and a symbol that has room.
_NEIGHBOURS = 16
_NOTES = {  # Each is given if its column has a value.
    "rises": "A dashed line marks the day on which a project began to miss more, expiry aside.",
    "versions": "A tick beside an agent's name marks a new version.",
    "skipped": f"A gray band stands for more than {MAX_GAP - 1} days without requests.",
    "cut": "A bar with a figure on it is cut short.",
}


def daily_chart(days: pl.DataFrame, no_misses: str = parts.NO_MISSES) -> Column | Layers:
    """Draw the banded hit rate of each day, above what its misses cost.

    `days` is a summary by day, with the `findings` that began on a day and the `versions` that were new.
    `no_misses` is what to say if it counts none.
    """
    dated = days.drop_nulls("day")
    if dated.is_empty():
        return parts.message(HEADING, "No requests with a date.")
    loss, caveats = parts.loss(dated)
    top = _top(dated[loss])
    gap = pl.col("day").diff().dt.total_days().fill_null(0)
    rate = parts.worded("known_hit_rate", wording.rate)
    figure = parts.worded(loss, wording.money if loss == "known_miss_cost" else wording.count)
    rows = dated.select(
        pl.col("known_hit_rate", "misses"),
        pl.col(loss).clip(upper_bound=top),
        pl.col("day").cast(pl.String),
        at=gap.clip(upper_bound=MAX_GAP).cum_sum(),
        run=(gap > MAX_GAP).cum_sum(),
        skipped=pl.when(gap > MAX_GAP).then(gap - 1),
        band=band(pl.col("known_hit_rate")),
        label=pl.format("{} over {} of {} requests", rate, "known_requests", "requests"),
        bill=parts.partial("known_cost", "unpriced"),
        lost=parts.partial("known_miss_cost", "unpriced_misses"),
        cut=pl.when(pl.col(loss) > top).then(figure),
    )
    rows = rows.with_columns(*lanes.columns(dated), room=_room(), cuts=pl.col("cut").cum_count())
    calendar = Calendar(dict(zip(rows["at"], dated["day"], strict=True)))
    has_losses = bool(rows["misses"].sum())
    x = calendar.x(labels=not has_losses, labelPadding=16)
    layers = [*_rates(x, calendar), *lanes.layers(rows, x, calendar)]
    panels = [Layers(layer=layers, width=parts.WIDTH, height=_HEIGHT)]
    if has_losses:
        losses = _losses(calendar, loss, cut=rows["cut"].count() > 0)
        panels.append(Layers(layer=losses, width=parts.WIDTH, height=100))
    notes = ["The rate is weighted by tokens, over the requests with cache accounting.", *caveats]
    if not has_losses:
        notes.append(no_misses)
    notes += [note for column, note in _NOTES.items() if rows[column].count()]
    if rows["rises"].list.len().sum() > lanes.MAX_NAMED:
        notes.append(
            f"The first {lanes.MAX_NAMED} such findings are named above their lines, and the rest in tooltips."
        )
    if dated.height < days.height:
        notes.append("Requests with no date are left out.")
    return Column(data=rows, vconcat=panels, spacing=12, title=parts.title(HEADING, *notes))


def _room() -> pl.Expr:
    """Count the days to the nearest symbol that is drawn at about the same height.

    Days with a high rate all get the least of theirs, so that only the others can stand out.
    """
    reach = 100 * _SYMBOL / _HEIGHT
    at, level = pl.col("at"), pl.col("known_hit_rate").fill_null(-reach)
    steps = [sign * step for step in range(1, _NEIGHBOURS) for sign in (1, -1)]
    near = (pl.when((level - level.shift(step)).abs() < reach).then((at - at.shift(step)).abs()) for step in steps)
    room, is_high = pl.min_horizontal(_NEIGHBOURS, *near), pl.col("band") == "High"
    return pl.when(is_high).then(room.filter(is_high).min()).otherwise(room)


def _rates(x: alt.X, calendar: Calendar) -> list[alt.Chart]:
    """Draw each symbol as large as it has room for. A clear column behind it takes the pointer."""
    y, (colour, shape) = parts.percent("known_hit_rate", "Hit rate"), parts.by_band()
    size = alt.expr(f"pow(min({_SYMBOL}, 0.95 * datum.room * {calendar.pitch}), 2)")
    pause = alt.Chart().mark_rect(color=GRAY, opacity=0.15).transform_filter("datum.skipped")
    pause = pause.transform_calculate(end="datum.at - 1", at=f"datum.at - {MAX_GAP - 1}")
    column = alt.Chart().mark_rect(color="transparent").transform_calculate(end="datum.at + 0.5", at="datum.at - 0.5")
    line = alt.Chart().mark_line(color=GRAY, strokeWidth=1, opacity=0.7).encode(x, y, detail="run:N")
    known = parts.symbol(size=size).encode(x, y, colour, shape, tooltip=_DETAILS)
    unknown = parts.symbol(size=size, yOffset=_SYMBOL).encode(x, alt.YDatum(0), colour, shape, tooltip=_DETAILS)
    return [
        pause.encode(x, x2="end", tooltip=parts.tooltip(skipped="Days without requests")),
        line,
        column.encode(x, x2="end", tooltip=_DETAILS),
        known,
        unknown.transform_filter("!isValid(datum.known_hit_rate)"),
    ]


def _losses(calendar: Calendar, loss: str, *, cut: bool) -> list[alt.Chart]:
    labels = parts.DOLLARS if loss == "known_miss_cost" else parts.TOKENS
    x, y = calendar.x(), alt.Y(f"{loss}:Q", title=parts.LOSSES[loss], axis=parts.axis(labelExpr=labels))
    half = f"min(24, 0.4 * {calendar.pitch})"
    bars = alt.Chart().mark_rect(color=VIOLET, xOffset=alt.expr(f"-{half}"), x2Offset=alt.expr(half), y2Offset=1)
    bars = bars.encode(x, y, alt.Y2Datum(0), x2="at", tooltip=_DETAILS).transform_filter("datum.misses")
    inside = calendar.centred("7 * length(datum.cut)")
    figures = parts.text(align="left", dx=inside, dy=alt.expr("5 - 13 * datum.cuts")).encode(x, y, text="cut:N")
    return [bars, figures.transform_filter("datum.cut")] if cut else [bars]  # Vega warns of an empty layer.


def _top(amounts: pl.Series) -> float:
    """Return the height at which bars are cut, so that a few outliers do not flatten at least three other days."""
    largest = sorted(filter(None, amounts), reverse=True)
    steps = list(pairwise(largest[:-2]))[:_MAX_OUTLIERS]
    tops = [1.3 * lower for higher, lower in steps if higher > OUTLIER * lower]
    return float(tops[-1] if tops else max(largest, default=0))
