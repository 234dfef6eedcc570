"""Hit rate and miss cost by day."""

from datetime import date
from itertools import pairwise
from typing import Any

import polars as pl

from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.model.schemas import band
from cachelab.text import wording

HEADING = "Hit rate and misses by day"
MAX_GAP = 7  # Days. A longer time without requests is drawn as if it were this long.
OUTLIER = 3  # A bar that is more than this many times the next is cut short.
_MAX_OUTLIERS = 3


def daily_chart(days: pl.DataFrame, marks: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw the banded hit rate of each day, above what its misses cost.

    `marks` has the `day`, and the words for the `rise` that began on it or the `versions` that it was the first of.
    """
    dated = days.drop_nulls("day").join(marks, "day", "left", maintain_order="left")
    if dated.is_empty():
        return parts.message(HEADING, "No requests with a date.", simulated=simulated)
    loss, caveat = parts.loss(dated)
    amount, top = pl.col(loss["field"]), _top(dated[loss["field"]])
    gap = pl.col("day").diff().dt.total_days().fill_null(0)
    rows = dated.select(
        *("known_hit_rate", "misses", "rise", "versions"),
        amount.clip(upper_bound=top),
        pl.col("day").cast(pl.String),
        at=gap.clip(upper_bound=MAX_GAP).cum_sum(),
        run=(gap > MAX_GAP).cum_sum(),
        skipped=pl.when(gap > MAX_GAP).then(gap - 1),
        band=band(pl.col("known_hit_rate")),
        label=pl.format(
            "{} over {} of {} requests", parts.worded("known_hit_rate", wording.rate), "known_requests", "requests"
        ),
        bill=parts.partial("known_cost", "unpriced"),
        lost=parts.partial("known_miss_cost", "unpriced_misses"),
        cut=pl.when(amount > top).then(
            parts.worded(loss["field"], wording.money if "cost" in loss["field"] else wording.count)
        ),
    )
    x = _calendar(dict(zip(rows["at"], dated["day"], strict=True)))
    panels = [{"layer": _rates(x, rows.height) + _marks(x), "width": parts.WIDTH, "height": 150}]
    if rows["misses"].sum():
        panels.append({"layer": _losses(x, loss, cut=bool(rows["cut"].count())), "width": parts.WIDTH, "height": 110})
    notes = (
        "The rate is weighted by tokens, over the requests with cache accounting.",
        caveat,
        "A dashed line marks the day on which a project began to miss more, expiry aside."
        if rows["rise"].count()
        else "",
        "A tick at the top marks a new version of an agent." if rows["versions"].count() else "",
        f"⋯ stands for more than {MAX_GAP - 1} days without requests." if rows["skipped"].count() else "",
        "A bar with a figure on it is cut short." if rows["cut"].count() else "",
        "Requests with no date are left out." if dated.height < days.height else "",
    )
    return {"data": parts.data(rows), "vconcat": panels, "title": parts.title(HEADING, *notes, simulated=simulated)}


_DETAILS = parts.tooltip(day="Day", label="Hit rate", band="Band", bill="Cost", misses="Misses", lost="Miss cost")


def _rates(x: Spec, days: int) -> list[Spec]:
    y = parts.percent("known_hit_rate", "Hit rate")
    symbol = {"type": "point", "filled": True, "size": 70 if days < 60 else 30, "opacity": 1}
    banded = {"x": x, "tooltip": _DETAILS, **parts.by_band()}
    line = {"type": "line", "color": parts.GRAY, "strokeWidth": 1}
    between = {"calculate": f"datum.at - {MAX_GAP / 2}", "as": "at"}
    return [
        parts.layer(line, {"x": x, "y": y, "detail": {"field": "run"}}),
        parts.layer(symbol, banded | {"y": y}),
        parts.layer(
            symbol | {"yOffset": 8}, banded | {"y": {"datum": 0}}, {"filter": "!isValid(datum.known_hit_rate)"}
        ),
        parts.layer(
            parts.TEXT | {"text": "⋯", "dy": -8},
            {"x": x, "y": {"datum": 0}, "tooltip": parts.tooltip(skipped="Days without requests")},
            {"filter": "datum.skipped"},
            between,
        ),
    ]


def _marks(x: Spec) -> list[Spec]:
    tick = {"type": "rule", "color": parts.BLUE, "strokeWidth": 2, "y": -16, "y2": -9}
    rose = {"x": x, "tooltip": parts.tooltip(day="Day", rise="Misses rose")}
    numbered = {"window": [{"op": "row_number", "as": "nth"}]}
    on_the_right = f"datum.at > {sum(x['scale']['domain']) / 2}"
    words = parts.TEXT | {
        "align": {"expr": f"{on_the_right} ? 'right' : 'left'"},
        "dx": {"expr": f"{on_the_right} ? -4 : 4"},
        "dy": {"expr": "-8 - 14 * ((datum.nth - 1) % 4)"},
    }
    return [
        parts.layer(tick, {"x": x, "tooltip": parts.tooltip(day="Day", versions="New")}, {"filter": "datum.versions"}),
        parts.layer({"type": "rule", "color": parts.RED, "strokeDash": parts.DASHED}, rose, {"filter": "datum.rise"}),
        parts.layer(words, rose | {"y": {"datum": 0}, "text": {"field": "rise"}}, {"filter": "datum.rise"}, numbered),
    ]


def _losses(x: Spec, loss: Spec, *, cut: bool) -> list[Spec]:
    edges = {"calculate": "datum.at + 0.4", "as": "end"}, {"calculate": "datum.at - 0.4", "as": "at"}
    bar = {"x": x, "x2": {"field": "end"}, "y": loss, "y2": {"datum": 0}, "tooltip": _DETAILS}
    bars = parts.layer(
        {"type": "rect", "color": parts.VIOLET, "stroke": parts.VIOLET}, bar, {"filter": "datum.misses"}, *edges
    )
    figures = parts.layer(
        parts.TEXT | {"dy": -8}, {"x": x, "y": loss, "text": {"field": "cut"}}, {"filter": "datum.cut"}
    )
    return [bars, figures] if cut else [bars]


def _top(amounts: pl.Series) -> float:
    """Return the height at which bars are cut, so that a few outliers do not flatten at least three other days."""
    largest = sorted(filter(None, amounts), reverse=True)
    steps = list(pairwise(largest[:-2]))[:_MAX_OUTLIERS]
    tops = [1.3 * lower for higher, lower in steps if higher > OUTLIER * lower]
    return float(tops[-1] if tops else max(largest, default=0))


def _calendar(days: dict[int, date]) -> dict[str, Any]:
    """Encode days as numbered places, which no browser moves into its own time zone."""
    last, form = max(days), "%b {}" if len({day.year for day in days.values()}) == 1 else "%b {}, %Y"
    names: dict[int, str] = {}
    for place, day in days.items():
        if not names or place - max(names) > last // 8:
            names[place] = day.strftime(form).format(day.day)
    margin = max(0.6, (10 - last) / 2)
    x = parts.quantity("at", None, values=list(names), labelExpr=f"{names}[datum.value]", grid=False, labelPadding=16)
    return x | {"scale": {"domain": [-margin, last + margin], "nice": False}}
