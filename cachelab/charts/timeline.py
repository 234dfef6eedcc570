"""A whole branch: the tokens of each response, above its hit rate and the misses."""

from dataclasses import dataclass
from datetime import tzinfo
from itertools import cycle

import polars as pl

from cachelab.analysis.enrich.causes import CAUSES
from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.text import wording
from cachelab.text.cleaning import digest

HEADING = "Timeline"
MAX_KEPT, MAX_DRAWN = 50_000, 1000
BUCKETS = {"cache_read": "Cache read", "cache_write": "Cache write", "input": "Uncached input"}
EVENTS = {"Compaction": parts.DASHED, "Branch summary": [8, 2, 2, 2], "Model switch": [2, 2]}
_RATE = parts.percent("hit_rate", "Hit rate")
_TIMES = 5  # Labels on the time axis, at most.
_CAUSE_COLOURS = (parts.RED, parts.AMBER, parts.VIOLET, parts.GREEN, "#1b9aaa", "#d55ba6", parts.GRAY)
_CAUSE_SHAPES = ("circle", "diamond", "square", "triangle-up", "triangle-down", "cross")


@dataclass(frozen=True)
class _Window:
    """The responses in view, as expressions that the browser works out again at each zoom."""

    zoom: str  # The name of the selection.
    total: int
    every: int  # One response in so many is kept in the data.

    @property
    def ends(self) -> str:
        return f"({self.zoom}.response || {self.whole})"

    @property
    def whole(self) -> list[float]:
        return [0.5, max(self.total, 8) + 0.5]

    def stride(self, most: int = MAX_DRAWN) -> str:
        """Give the step that leaves `most` responses in view, so that a redraw stays quick at any length."""
        return f"({self.every} * max(1, ceil(span({self.ends}) / {self.every * most})))"

    def x(self, field: str = "response", title: str | None = "Response", **axis: object) -> Spec:
        x = parts.quantity(field, title, grid=False, tickMinStep=1, format=",d", tickCount=6, **axis)
        return x | {"scale": {"domain": {"expr": self.ends}, "nice": False, "zero": False}}

    @property
    def inside(self) -> Spec:
        return {"filter": f"inrange(datum.response, {self.ends})"}

    @property
    def drawn(self) -> Spec:
        stride = self.stride()
        near = f"inrange(datum.response, [{self.ends}[0] - {stride}, {self.ends}[1] + {stride}])"
        return {"filter": f"{near} && (datum.response % {stride} == 0 || datum.cause || length(datum.event))"}


def timeline_chart(
    records: pl.DataFrame,
    misses: pl.DataFrame,
    *,
    simulated: bool,
    unavailable: str | None = None,
    zone: tzinfo | None = None,
    linked: bool = False,
) -> Spec:
    """Draw one session's responses. Dragging across the strip at the bottom zooms both panels.

    A `linked` chart marks the entry in its signal `chosen`, which a page's script sets.
    """
    responses = _responses(records, misses)
    if responses.is_empty():
        return parts.message(HEADING, parts.no_responses(unavailable), simulated=simulated)
    total = responses.height
    every = -(-total // MAX_KEPT)
    marked = pl.col("cause").is_not_null() | (pl.col("event").list.len() > 0)
    responses = responses.filter(marked | (pl.col("response") % every == 0)).with_columns(
        time=parts.worded("time", lambda time: wording.moment(time, zone))
    )
    # Two sessions' timelines in one figure must not share a name.
    window = _Window(f"zoom_{digest(str(records.select('session_id', 'entry_id').row(-1)))[:6]}", total, every)
    chosen = [_chosen(window)] if linked else []

    tokens = [_stack(window), *_events(window, responses), *chosen, _hover(window)]
    rates = [_rate(window), *_times(window), *chosen, _hover(window), *_misses(window, responses)]
    zones = responses["time"].str.extract(" .+ (.+)").drop_nulls().unique(maintain_order=True)
    rates[0]["encoding"]["x"] = window.x("edge", f"Time ({', '.join(zones) or 'unknown'})", labels=False, titleY=38)
    notes = (
        f"{wording.plural(total, 'response')}. Drag across the strip at the bottom to zoom; click beside it to reset.",
        "Symbols mark misses; gaps are unknown rates." if responses["hit_rate"].count() else "No hit rate is known.",
        f"At most {MAX_DRAWN:,} evenly spaced responses are drawn at once, and every miss."
        if total > MAX_DRAWN
        else "",
        f"Zooming in stops at one response in {every}." if every > 1 else "",
    )
    brush = {"type": "interval", "encodings": ["x"], "zoom": False, "mark": {"fill": parts.GRAY, "fillOpacity": 0.35}}
    params = [{"name": window.zoom, "select": brush, "views": [f"{window.zoom}_strip"]}]
    return {
        "data": parts.data(responses),
        "params": [*params, {"name": "chosen", "value": ""}] if linked else params,
        "vconcat": [
            {"layer": tokens, "transform": [window.drawn], "width": parts.WIDTH, "height": 160},
            {"layer": rates, "transform": [window.drawn], "width": parts.WIDTH, "height": 110},
            _strip(window),
        ],
        "spacing": 12,
        "title": parts.title(HEADING, *notes, simulated=simulated),
        "resolve": {"scale": dict.fromkeys(("color", "shape", "strokeDash"), "independent")},
    }


def _responses(records: pl.DataFrame, misses: pl.DataFrame) -> pl.DataFrame:
    cause = pl.col("cause").replace({name: cause.title for name, cause in CAUSES.items()})
    causes = misses.select("entry_id", cause, miss=pl.format("{}, {}", cause, parts.worded("miss_cost", wording.money)))
    responses = records.filter(kind="assistant").join(
        causes.unique("entry_id"), "entry_id", "left", maintain_order="left"
    )
    model = pl.struct("provider", "model")
    events = (
        pl.when(pl.col("epoch").diff() != 0).then(pl.col("boundary").replace(parts.BOUNDARIES)),
        pl.when(model != model.shift(), pl.col("response") > 1).then(pl.lit("Model switch")),
    )
    return responses.with_row_index("response", 1).select(
        *("response", "entry_id", "time", "model", *BUCKETS, "cause"),
        pl.col("hit_rate").round(1),
        pl.col("miss").fill_null("no"),
        label=parts.worded("hit_rate", wording.rate),
        event=pl.concat_list(events).list.drop_nulls(),
    )


# Each response becomes the two ends of a level step.
_STEPS: list[Spec] = [
    {"calculate": "[datum.response - 0.499, datum.response + 0.499]", "as": "edge"},
    {"flatten": ["edge"]},
]
_COUNTS = [
    {"calculate": f"isValid(datum.{name}) ? format(datum.{name}, ',') : 'unknown'", "as": f"{name}_label"}
    for name in BUCKETS
]
_TOOLTIP = parts.tooltip(
    **{"response": "Response", "entry_id": "Entry", "time": "Time", "model": "Model", "label": "Hit rate"},
    **{f"{name}_label": title for name, title in BUCKETS.items()},
    miss="Miss",
)


def _stack(window: _Window) -> Spec:
    scale = {"domain": list(BUCKETS), "range": [parts.BLUE, parts.AMBER, parts.GRAY]}
    key = parts.legend(labelExpr=f"{BUCKETS}[datum.label]", symbolType="square", orient="top")
    encoding = {
        "x": window.x("edge"),
        "y": parts.quantity("tokens", "Prompt tokens", labelExpr=parts.TOKENS) | {"stack": "zero"},
        "color": {"field": "bucket", "type": "nominal", "scale": scale, "legend": key},
        "order": {"field": "level", "type": "ordinal"},
    }
    return parts.layer(
        {"type": "area", "clip": True},
        encoding,
        *_STEPS,
        {"fold": list(BUCKETS), "as": ["bucket", "tokens"]},
        {"calculate": f"indexof({list(BUCKETS)}, datum.bucket)", "as": "level"},
        {"calculate": "datum.tokens || 0", "as": "tokens"},
    )


def _rate(window: _Window) -> Spec:
    line = {"type": "line", "color": parts.BLUE, "strokeWidth": 1.5, "clip": True}
    return parts.layer(line, {"y": _RATE}, *_STEPS)


def _at(field: str) -> Spec:
    return {"x": {"field": field, "type": "quantitative"}}


def _times(window: _Window) -> list[Spec]:
    """Label the axis with the times of evenly spaced responses, as pauses would squeeze an axis that is to scale."""
    stride = window.stride(_TIMES)
    middle = f"{window.every} * floor({stride} / {2 * window.every})"
    spaced = {"filter": f"datum.response % {stride} == {middle} && datum.time != 'unknown'"}
    lines = {"calculate": "[slice(datum.time, 11, 16), slice(datum.time, 5, 10)]", "as": "lines"}
    encoding = _at("response") | {"y": {"datum": 0, "type": "quantitative"}, "text": {"field": "lines"}}
    return [parts.layer(parts.TEXT | {"fontSize": 11, "dy": 16}, encoding, window.inside, spaced, lines)]


def _hover(window: _Window) -> Spec:
    """Cover each response with a clear column, for its tooltip. A canvas finds no pointer on a clear line."""
    return parts.layer(
        {"type": "rect", "color": "transparent", "clip": True},
        _at("left") | {"x2": {"field": "right"}, "tooltip": _TOOLTIP},
        {"calculate": f"datum.response - {window.stride()} / 2", "as": "left"},
        {"calculate": f"datum.response + {window.stride()} / 2", "as": "right"},
        *_COUNTS,
    )


def _chosen(window: _Window) -> Spec:
    line = {"type": "rule", "color": parts.VIOLET, "strokeWidth": 9, "opacity": 0.5}
    return parts.layer(line, _at("response"), window.inside, {"filter": "datum.entry_id == chosen"})


def _events(window: _Window, responses: pl.DataFrame) -> list[Spec]:
    seen = {name: dash for name, dash in EVENTS.items() if responses["event"].list.contains(name).any()}
    if not seen:
        return []
    key = parts.legend(orient="top", symbolStrokeColor=parts.RED)
    dash = {"field": "event", "type": "nominal", "scale": {"domain": list(seen), "range": list(seen.values())}}
    line = {"type": "rule", "color": parts.RED, "strokeWidth": 2, "y": -12, "y2": "height"}
    steps = window.inside, {"flatten": ["event"]}, {"calculate": "datum.response - 0.5", "as": "edge"}
    return [parts.layer(line, _at("edge") | {"strokeDash": dash | {"legend": key}}, *steps)]


def _misses(window: _Window, responses: pl.DataFrame) -> list[Spec]:
    counted = responses.drop_nulls("cause").group_by("cause").len()
    causes = counted.sort("len", "cause", descending=[True, False])["cause"].to_list()
    if not causes:
        return []
    encoding = _at("response") | {"y": _RATE, "tooltip": _TOOLTIP}
    for channel, looks in (("color", _CAUSE_COLOURS), ("shape", _CAUSE_SHAPES)):
        scale = {"domain": causes, "range": [look for _, look in zip(causes, cycle(looks))]}
        encoding[channel] = {"field": "cause", "type": "nominal", "scale": scale, "legend": parts.legend(orient="top")}
    symbol = {"type": "point", "filled": True, "size": 90, "opacity": 1}
    return [parts.layer(symbol, encoding, window.inside, {"filter": "datum.cause"}, *_COUNTS)]


def _strip(window: _Window) -> Spec:
    """Draw the whole branch small. A range that is dragged across it cannot leave the data."""
    x = {"field": "response", "type": "quantitative", "axis": None, "scale": {"domain": window.whole, "nice": False}}
    strip = parts.layer(
        {"type": "area", "color": parts.BLUE, "opacity": 0.45, "interpolate": "step"},
        {"x": x, "y": {"field": "prompt", "type": "quantitative", "axis": None, "stack": None}},
        {"filter": f"datum.response % {window.every * -(-window.total // (window.every * MAX_DRAWN))} == 0"},
        {"calculate": " + ".join(f"datum.{name}" for name in BUCKETS), "as": "prompt"},
    )
    frame = {"stroke": parts.GRAY, "cursor": "col-resize"}
    return strip | {"name": f"{window.zoom}_strip", "width": parts.WIDTH, "height": 30, "view": frame}
