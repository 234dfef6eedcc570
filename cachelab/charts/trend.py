"""The hit rate of a branch's conversational responses, as bars in fixed slots."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Layers
from cachelab.text import labels

SLOTS, HEIGHT = 32, 170
MAX_LABELLED = 3
HEADING = "Cache hit rate by response"
SEPARATOR = "A dashed line marks a new prefix epoch, after a compaction or branch summary."


def absence(trend: pl.DataFrame, unavailable: str | None = None) -> str | None:
    """Say why a trend has no axis, or return None if it has one."""
    if trend.is_empty():
        return parts.no_responses(unavailable)
    return "Hit rate is unavailable for the recorded responses." if trend["hit_rate"].count() == 0 else None


def extremes(trend: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the last point, known or not, and the lowest known one."""
    return {"Latest": trend.row(-1, named=True), "Minimum": trend.row(trend["hit_rate"].arg_min() or 0, named=True)}


def trend_chart(
    trend: pl.DataFrame, *, slots: int | None = SLOTS, simulated: bool, unavailable: str | None = None
) -> Layers:
    """Draw a trend frame in `slots` slots, or in as many as it needs, and never in fewer than 32."""
    if reason := absence(trend, unavailable):
        counted = f" Responses: {trend.height:,}." if trend.height else ""
        return parts.message(HEADING, reason + counted, simulated=simulated)
    summary = " · ".join(f"{name} {point['label']} ({point['band']})" for name, point in extremes(trend).items())
    notes = (
        f"{summary} · {labels.plural(trend.height, 'response')}, oldest first",
        SEPARATOR if trend["new_epoch"].any() else "",
    )
    return plot(trend, max(slots or 0, trend.height, SLOTS), title=parts.title(HEADING, *notes, simulated=simulated))


def plot(trend: pl.DataFrame, slots: int, *, key: bool = True, **properties: Any) -> Layers:
    """Draw the bars, each over the symbol of its band. A rate of 0% gets a mark just under the baseline."""
    step = parts.WIDTH / slots
    bar = step * 2 / 3 if step > 4 else max(step, 1)
    scale = {"domain": [0.5, slots + 0.5], "padding": 0, "nice": False}
    x = {"field": "position", "type": "quantitative", "axis": None, "scale": scale}
    band = parts.by_band(key=key, offset=44)
    tooltip = parts.tooltip(position="Response", entry_id="Entry", label="Hit rate", band="Band", epoch="Epoch")
    symbol = {"x": x, "tooltip": tooltip, **band}
    rate = {"x": x, "y": parts.percent("hit_rate", None), "color": band["color"], "tooltip": tooltip}
    layers = [
        *_annotations(trend, x, step),
        _layer("datum.position == 1", {"y": {"value": HEIGHT}}, type="rule", color=parts.GRAY),
        _layer("datum.hit_rate > 0", rate, type="bar", size=bar),
        _layer("datum.hit_rate === 0", rate, type="tick", orient="horizontal", size=bar, thickness=3, yOffset=1.5),
        _layer(
            "true" if step > 6 else "datum.band != 'High'",
            symbol,
            type="point",
            filled=True,
            size=70 if step > 6 else 30,
            y=HEIGHT + 13,
        ),
        _layer("datum.new_epoch", {"x": x}, type="rule", color=parts.GRAY, strokeDash=parts.DASHED, xOffset=-step / 2),
    ]
    return Layers(data=parts.data(trend), layer=layers, width=parts.WIDTH, height=HEIGHT, **properties)


def _annotations(trend: pl.DataFrame, x: dict[str, Any], step: float) -> Iterator[alt.Chart]:
    """Label each of a few points, in steps so that they cannot collide; else the latest and the minimum."""
    if trend.height <= MAX_LABELLED:
        level = {"expr": f"-8 - 14 * ({trend.height} - datum.position)"}
        yield _layer("true", {"x": x}, type="rule", y=HEIGHT, y2=level, color=parts.GRAY, strokeDash=parts.DOTTED)
        yield _layer("true", {"x": x, "text": {"field": "label"}}, y=level, align="left", dx=-6, dy=-6, **parts.TEXT)
        return
    for point, word, y in zip(extremes(trend).values(), ("latest", "min"), (-10, HEIGHT + 29), strict=True):
        inward = {"align": "left", "dx": -8} if point["position"] * step < 90 else {"align": "right", "dx": 8}
        where = f"datum.position == {point['position']}"
        yield _layer(where, {"x": x}, y=y, text=f"{word} {point['label']}", **parts.TEXT | inward)


def _layer(where: str, encoding: dict[str, Any], **mark: Any) -> alt.Chart:
    """Build a layer in one call: each chained Altair method copies the chart, and a live view redraws often."""
    return alt.Chart(
        mark=alt.MarkDef(opacity=1, **mark), encoding=alt.FacetedEncoding(**encoding), transform=[{"filter": where}]
    )
