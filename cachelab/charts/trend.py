"""The hit rate of a branch's conversational responses, as bars in fixed slots."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.text import wording

SLOTS, HEIGHT = 32, 170
MAX_LABELLED = 3
_CROWDED = 128  # With more slots than this, bars touch and only the bands under High get a symbol.
HEADING = "Cache hit rate by response"
SEPARATOR = "A dashed line marks a new prefix epoch, in which the cache starts afresh."

# Places are given in the units of the data, so that they follow when the chart is resized.
_BASELINE = {"datum": 0, "type": "quantitative"}
_TOP = {"datum": 100, "type": "quantitative"}


def absence(trend: pl.DataFrame, unavailable: str | None = None) -> str | None:
    """Say why a trend has no axis, or return None if it has one."""
    if trend.is_empty():
        return parts.no_responses(unavailable)
    return "Hit rate is unavailable for the recorded responses." if trend["hit_rate"].count() == 0 else None


def extremes(trend: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the last point, known or not, and the lowest known one. With none known, both are unavailable."""
    if trend.is_empty():
        return {}
    return {"Latest": trend.row(-1, named=True), "Minimum": trend.row(trend["hit_rate"].arg_min() or 0, named=True)}


def trend_chart(
    trend: pl.DataFrame, *, slots: int | None = SLOTS, simulated: bool, unavailable: str | None = None
) -> Spec:
    """Draw a trend frame in `slots` slots, or in as many as it needs, and never in fewer than 32."""
    summary = " · ".join(f"{name} {point['label']} ({point['band']})" for name, point in extremes(trend).items())
    if reason := absence(trend, unavailable):
        counted = f" Responses: {trend.height:,}." if trend.height else ""
        return parts.message(HEADING, reason + counted, summary, simulated=simulated)
    notes = (
        f"{summary} · {wording.plural(trend.height, 'response')}, oldest first",
        SEPARATOR if trend["new_epoch"].any() else "",
    )
    slots = max(slots or 0, trend.height, SLOTS)
    return {
        "data": parts.data(trend),
        "layer": [*_annotations(trend, slots), *_bars(slots), *_separators(slots)],
        "width": parts.WIDTH,
        "height": HEIGHT,
        "title": parts.title(HEADING, *notes, simulated=simulated),
    }


def _x(slots: int, field: str = "position") -> Spec:
    scale = {"domain": [0.5, slots + 0.5], "padding": 0, "nice": False}
    return {"field": field, "type": "quantitative", "axis": None, "scale": scale}


def _bars(slots: int) -> list[Spec]:
    """Draw the bars, each over the symbol of its band. A rate of 0% gets a mark just under the baseline."""
    crowded = slots > _CROWDED
    half = 1 / 2 if crowded else 1 / 3
    edges = [
        {"calculate": f"datum.position - {half}", "as": "left"},
        {"calculate": f"datum.position + {half}", "as": "right"},
    ]
    band = parts.by_band(offset=60)
    tooltip = parts.tooltip(position="Response", entry_id="Entry", label="Hit rate", band="Band", epoch="Epoch")
    bar: dict[str, Any] = {"x": _x(slots, "left"), "x2": {"field": "right"}}
    bar |= {"y": parts.percent("hit_rate", None), "y2": {"datum": 0}}
    bar |= {"color": band["color"], "tooltip": tooltip}
    symbol = {"type": "point", "filled": True, "opacity": 1, "size": 30 if crowded else 70, "yOffset": 13}
    return [
        parts.layer({"type": "rule", "color": parts.GRAY}, {"y": _BASELINE}, {"filter": "datum.position == 1"}),
        parts.layer({"type": "rect"}, bar, {"filter": "datum.hit_rate > 0"}, *edges),
        parts.layer({"type": "rect", "y2Offset": 3}, bar, {"filter": "datum.hit_rate === 0"}, *edges),
        parts.layer(
            symbol,
            {"x": _x(slots), "y": _BASELINE, "tooltip": tooltip, **band},
            {"filter": "datum.band != 'High'" if crowded else "true"},
        ),
    ]


def _separators(slots: int) -> list[Spec]:
    """Draw a dashed line before each new epoch, with the name of what began it."""
    steps = (
        {"filter": "datum.new_epoch"},
        {"calculate": "datum.position - 0.5", "as": "edge"},
        {"calculate": f"{parts.BOUNDARIES}[datum.boundary]", "as": "name"},
    )
    x = _x(slots, "edge")
    line = {"type": "rule", "color": parts.GRAY, "strokeDash": parts.DASHED, "y2Offset": 36}
    return [
        parts.layer(line, {"x": x, "y": _TOP, "y2": {"datum": 0}}, *steps),
        parts.layer(parts.TEXT | {"dy": 44}, {"x": x, "y": _BASELINE, "text": {"field": "name"}}, *steps),
    ]


def _annotations(trend: pl.DataFrame, slots: int) -> Iterator[Spec]:
    """Label each of a few points, in steps so that they cannot collide; else the latest and the minimum."""
    x = _x(slots)
    if trend.height <= MAX_LABELLED:
        for position, label in trend.select("position", "label").iter_rows():
            rise, here = 8 + 14 * (trend.height - position), {"filter": f"datum.position == {position}"}
            leader = {"type": "rule", "color": parts.GRAY, "strokeDash": parts.DOTTED, "y2Offset": -rise}
            words = parts.TEXT | {"text": label, "align": "left", "dx": -6, "dy": -6 - rise}
            yield parts.layer(leader, {"x": x, "y": _BASELINE, "y2": {"datum": 100}}, here)
            yield parts.layer(words, {"x": x, "y": _TOP}, here)
        return
    latest, minimum = extremes(trend).values()
    for point, word, y, dy in ((latest, "latest", _TOP, -10), (minimum, "min", _BASELINE, 29)):
        inward = {"align": "left", "dx": -8} if point["position"] < slots / 5 else {"align": "right", "dx": 8}
        words = parts.TEXT | inward | {"text": f"{word} {point['label']}", "dy": dy}
        yield parts.layer(words, {"x": x, "y": y}, {"filter": f"datum.position == {point['position']}"})
