"""What the charts share. Every colour reads on a light and on a dark page."""

from collections.abc import Callable
from typing import Any

import polars as pl

from cachelab.text import wording
from cachelab.text.wording import HIGH_FROM, MODERATE_FROM, marked

Spec = dict[str, Any]  # Vega-Lite as plain values. A page needs no more, so it is spared Altair's slow import.

WIDTH = 768
RED, AMBER, GREEN, GRAY, BLUE, VIOLET = "#dc4a41", "#c98500", "#229a68", "#858d99", "#4285d6", "#9468d8"
DASHED, DOTTED = [5, 4], [1, 3]
BOUNDARIES = {"compaction": "Compaction", "branch_summary": "Branch summary"}
_INK = {"expr": "luminance(background) < 0.2 ? 'white' : 'black'"}  # Vega's dark theme leaves text marks black.
TEXT: dict[str, Any] = {"type": "text", "color": _INK, "fontSize": 12}
# Axis labels, in Vega's expression language.
TOKENS = "format(datum.value, '~s')"
DOLLARS = "format(datum.value, datum.value % 1 && datum.value >= 0.1 ? '$,.2f' : '$,~r')"

_CROSS = "M-1-.6L-.6-1L0-.4L.6-1L1-.6L.4 0L1 .6L.6 1L0 .4L-.6 1L-1 .6L-.4 0Z"
BANDS = {  # The legend's text, the colour and the shape.
    "Low": (f"Low: 0% to under {MODERATE_FROM}%", RED, "triangle-down"),
    "Moderate": (f"Moderate: {MODERATE_FROM}% to under {HIGH_FROM}%", AMBER, "diamond"),
    "High": (f"High: {HIGH_FROM}% to 100%", GREEN, "circle"),
    "Unavailable": ("Unavailable: unknown", GRAY, _CROSS),
}


def data(frame: pl.DataFrame) -> dict[str, Any]:
    """Give a frame as inline values, on which Altair sets no row limit."""
    return {"values": frame.to_dicts()}


def worded(column: str, label: Callable[[Any], str]) -> pl.Expr:
    """Put a column into words, nulls included."""
    return pl.col(column).map_elements(label, return_dtype=pl.String, skip_nulls=False)


def tooltip(**titles: str) -> list[dict[str, str]]:
    """List fields, each under its title."""
    return [{"field": field, "title": title} for field, title in titles.items()]


def legend(**options: Any) -> dict[str, Any]:
    """Describe a legend under the chart."""
    return {"title": None, "orient": "bottom", "labelLimit": 0, "labelFontSize": 11, "symbolOpacity": 1, **options}


def by_band(*, key: bool = True, offset: int = 12) -> dict[str, Any]:
    """Encode `band` as colour and shape, under a legend that gives the ranges."""
    texts, colours, shapes = map(list, zip(*BANDS.values(), strict=True))
    ranges = legend(labelExpr=f"{dict(zip(BANDS, texts, strict=True))}[datum.label]", offset=offset)
    band = {"field": "band", "type": "nominal", "legend": ranges if key else None}
    return {
        "color": band | {"scale": {"domain": list(BANDS), "range": colours}},
        "shape": band | {"scale": {"domain": list(BANDS), "range": shapes}},
    }


def percent(field: str, title: str | None, **axis: Any) -> dict[str, Any]:
    """Encode a rate on the fixed axis, with lines at the edges of the bands."""
    lines = {"values": [0, MODERATE_FROM, HIGH_FROM, 100], "labelExpr": "datum.value + '%'", "labelOverlap": False}
    return quantity(field, title, **lines | axis) | {"scale": {"domain": [0, 100]}}


def quantity(field: str, title: str | None, **axis: Any) -> dict[str, Any]:
    """Encode a number on a plain axis."""
    plain: dict[str, Any] = {
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
        "tickCount": len(axis.get("values", range(4))),
        "titleFontWeight": "normal",
    }
    plain |= {"labelOverlap": "greedy", "labelSeparation": 6, "labelFontSize": 11, "labelFlush": False}
    return {"field": field, "type": "quantitative", "title": title, "axis": plain | axis}


def title(text: str, *notes: str, simulated: bool) -> Any:
    """Head a chart, saying when its data is simulated."""
    lines = [note for note in notes if note]
    return {"text": marked(text, simulated), "subtitle": lines, "anchor": "start", "offset": 12}


def layer(mark: Spec, encoding: Spec, *transform: Spec) -> Spec:
    """Describe one layer of a chart."""
    return {"mark": mark, "encoding": encoding, "transform": list(transform)}


def message(heading: str, text: str, *notes: str, simulated: bool) -> Spec:
    """Say why there is nothing to draw, in place of an empty axis."""
    return {
        "data": {"values": [{"text": text}]},
        "layer": [layer(TEXT, {"text": {"field": "text"}})],
        "width": WIDTH,
        "height": 48,
        "description": text,
        "title": title(heading, *notes, simulated=simulated),
    }


def no_responses(unavailable: str | None) -> str:
    """Say why a branch shows no responses. One that cannot be followed is not an empty one."""
    if unavailable:
        return f"The branch is unavailable. {unavailable}"
    return "No conversational responses yet. The trend appears after a response is recorded."


def loss(summary: pl.DataFrame) -> tuple[dict[str, Any], str]:
    """Encode what misses lost, in dollars or else in tokens, and say what that leaves out."""
    misses, unpriced = int(summary["misses"].sum()), int(summary["unpriced_misses"].sum())
    if unpriced == misses:
        caveat = "No miss is priced, so the bars show tokens." if misses else "No misses were found."
        return quantity("missed_tokens", "Missed tokens", labelExpr=TOKENS), caveat
    caveat = f" Partial sums: they leave out {wording.plural(unpriced, 'unpriced miss')}." if unpriced else ""
    return quantity("known_miss_cost", "Miss cost", labelExpr=DOLLARS), f"Costs are list-price estimates.{caveat}"


def partial(dollars: str, unpriced: str) -> pl.Expr:
    """Word a sum of money, with the number of requests that it leaves out."""
    money = worded(dollars, wording.money)
    partial = (pl.col(unpriced) > 0) & pl.col(dollars).is_not_null()
    return pl.when(partial).then(pl.format("{} (and {} unpriced)", money, unpriced)).otherwise(money)


def bars(rows: pl.DataFrame, amount: Spec, details: list[dict[str, str]], heading: Any) -> Spec:
    """Draw a bar under each row's `words`, in the order of the rows."""
    y = {"field": "words", "type": "nominal", "sort": None, "axis": None}
    bar = {"type": "bar", "color": VIOLET, "size": 12, "yOffset": 8}
    words = TEXT | {"align": "left", "x": 0, "dy": -8, "limit": {"expr": "width"}}
    layers = [
        layer(bar, {"x": amount | {"axis": None}, "y": y, "tooltip": details}),
        layer(words, {"y": y, "text": {"field": "words"}, "tooltip": details}),
    ]
    size = {"width": WIDTH, "height": 40 * rows.height, "view": {"stroke": None}}
    return {"data": data(rows), "layer": layers, "title": heading, **size}
