"""The hit rate of a branch's conversational responses, as bars in fixed slots."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from cachelab.charts import looks, parts
from cachelab.charts.display import Layers
from cachelab.charts.looks import GRAY
from cachelab.text import wording

_CROWDED = 128  # With more slots than this, bars touch and only the bands under High get a symbol.
# Places are given in the units of the data, so that they follow when the chart is resized.
_BASELINE, _TOP = alt.YDatum(0, type="quantitative"), alt.YDatum(100, type="quantitative")


def trend_chart(
    trend: pl.DataFrame, *, slots: int | None = looks.SLOTS, simulated: bool, unavailable: str | None = None
) -> Layers:
    """Draw a trend frame in `slots` slots, or in as many as it needs, and never in fewer than 32."""
    heading = wording.marked("Cache hit rate by response", simulated)
    summary = " · ".join(f"{name} {point['label']} ({point['band']})" for name, point in looks.extremes(trend).items())
    if reason := looks.absence(trend, unavailable):
        counted = f" Responses: {trend.height:,}." if trend.height else ""
        return parts.message(heading, reason + counted, summary)
    notes = (
        f"{summary} · {wording.plural(trend.height, 'response')}{looks.numbers(trend)}, oldest first",
        looks.SEPARATOR if trend["new_epoch"].any() else "",
    )
    slots = max(slots or 0, trend.height, looks.SLOTS)
    labels = _each_label if trend.height <= looks.MAX_LABELLED else _extreme_labels
    layers = [*labels(trend, slots), *_bars(slots), *_separators(slots)]
    return Layers(data=trend, layer=layers, width=parts.WIDTH, height=170, title=parts.title(heading, *notes))


def _x(slots: int, field: str = "position") -> alt.X:
    return alt.X(f"{field}:Q", axis=None, scale=alt.Scale(domain=[0.5, slots + 0.5], padding=0, nice=False))


def _bars(slots: int) -> list[alt.Chart]:
    """Draw the bars, each over the symbol of its band. A rate of 0% gets a mark just under the baseline."""
    crowded = slots > _CROWDED
    half = 1 / 2 if crowded else 1 / 3
    colour, shape = parts.by_band(offset=60)
    details = parts.tooltip(response="Response", entry_id="Entry", label="Hit rate", band="Band", epoch="Epoch")
    bars = (
        alt.Chart()
        .transform_calculate(left=f"datum.position - {half}", right=f"datum.position + {half}")
        .encode(_x(slots, "left"), parts.percent("hit_rate", None), alt.Y2Datum(0), colour, x2="right", tooltip=details)
    )
    symbols = parts.symbol(size=30 if crowded else 70, yOffset=13)
    if crowded:
        symbols = symbols.transform_filter("datum.band != 'High'")
    return [
        alt.Chart().mark_rule(color=GRAY).encode(_BASELINE).transform_filter(position=1),
        bars.mark_rect().transform_filter("datum.hit_rate > 0"),
        bars.mark_rect(y2Offset=3).transform_filter(hit_rate=0),
        symbols.encode(_x(slots), _BASELINE, colour, shape, tooltip=details),
    ]


def _separators(slots: int) -> list[alt.Chart]:
    """Draw a dashed line before each new epoch, with the name of what began it."""
    line = alt.Chart().mark_rule(color=GRAY, strokeDash=parts.DASHED, y2Offset=36).encode(_TOP, alt.Y2Datum(0))
    name = parts.text(dy=44).encode(_BASELINE, text="name:N")
    return [
        layer.encode(_x(slots, "edge"))
        .transform_filter("datum.new_epoch")
        .transform_calculate(edge="datum.position - 0.5", name=f"{looks.BOUNDARIES}[datum.boundary]")
        for layer in (line, name)
    ]


def _each_label(trend: pl.DataFrame, slots: int) -> Iterator[alt.Chart]:
    """Label each of a few points, in steps so that they cannot collide."""
    for position, label in trend.select("position", "label").iter_rows():
        rise = 8 + 14 * (trend.height - position)
        leader = alt.Chart().mark_rule(color=GRAY, strokeDash=[1, 3], y2Offset=-rise)
        words = parts.text(text=label, align="left", dx=-6, dy=-6 - rise)
        yield leader.encode(_x(slots), _BASELINE, alt.Y2Datum(100)).transform_filter(position=position)
        yield words.encode(_x(slots), _TOP).transform_filter(position=position)


def _extreme_labels(trend: pl.DataFrame, slots: int) -> Iterator[alt.Chart]:
    """Label the latest point above the bars, and the lowest one below them."""
    latest, minimum = looks.extremes(trend).values()
    for point, word, y, dy in ((latest, "latest", _TOP, -10), (minimum, "min", _BASELINE, 29)):
        align, dx = ("left", -8) if point["position"] < slots / 5 else ("right", 8)
        words = parts.text(text=f"{word} {point['label']}", align=align, dx=dx, dy=dy)
        yield words.encode(_x(slots), y).transform_filter(position=point["position"])
