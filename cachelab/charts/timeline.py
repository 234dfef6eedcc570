"""A whole branch: the tokens of each response, above its hit rate and the misses."""

from typing import Any

import altair as alt
import polars as pl

from cachelab.analysis.causes import CAUSES
from cachelab.charts import parts
from cachelab.charts.display import Column, Layers
from cachelab.text import labels

HEADING = "Timeline"
MAX_KEPT, MAX_DRAWN = 50_000, 1000
BUCKETS = {"cache_read": "Cache read", "cache_write": "Cache write", "input": "Uncached input"}
EVENTS = {"New epoch": parts.DASHED, "Model switch": [2, 2]}
_RATE = parts.percent("hit_rate", "Hit rate")
_CAUSE_LOOKS = (
    "#9468d8 #c98500 #1b9aaa #d55ba6 #b0703c #7d9a1e #229a68 #6577e0 #858d99 #dc4a41",
    "square diamond triangle-up triangle-down triangle-left triangle-right cross square diamond circle",
)


def timeline_chart(
    records: pl.DataFrame, misses: pl.DataFrame, *, simulated: bool, unavailable: str | None = None
) -> Column | Layers:
    """Draw one session's responses. Scrolling zooms and dragging pans both panels."""
    responses = _responses(records, misses)
    if responses.is_empty():
        return parts.message(HEADING, parts.no_responses(unavailable), simulated=simulated)
    total = responses.height
    every = -(-total // MAX_KEPT)
    marked = pl.col("cause").is_not_null() | (pl.col("event").list.len() > 0)
    responses = responses.filter(marked | (pl.col("response") % every == 0))
    zoom = alt.selection_interval(bind="scales", encodings=["x"])
    x = parts.quantity("response", "Response", grid=False, tickMinStep=1, format=",d", tickCount=6)
    base = alt.Chart().encode(x=x | {"scale": {"domain": [0.5, max(total, 8) + 0.5], "nice": False}})

    # The browser keeps what is in view, thinned so that a redraw stays quick at any length.
    first, last = (f"({zoom.name}.response || [1, {total}])[{end}]" for end in (0, 1))
    stride = f"({every} * max(1, ceil(({last} - {first}) / {every * MAX_DRAWN})))"
    near = f"inrange(datum.response, [{first} - {stride}, {last} + {stride}])"
    drawn = {"filter": f"{near} && (datum.response % {stride} == 0 || datum.cause || length(datum.event))"}
    edges = base.transform_calculate(response="[datum.response - 0.499, datum.response + 0.499]")
    steps = edges.transform_flatten(["response"])
    inside = base.transform_filter(f"inrange(datum.response, [{first}, {last}])")
    hover = _with_tooltip(base).mark_rule(opacity=0, clip=True, strokeWidth=max(3, parts.WIDTH / max(total, 8)))

    tokens = [_stack(steps), hover.add_params(zoom), *_events(inside, responses)]
    line = steps.mark_line(color=parts.BLUE, strokeWidth=1.5, clip=True).encode(y=_RATE)
    panels = [Layers(layer=tokens, width=parts.WIDTH, height=190)]
    if responses["hit_rate"].count():
        panels.append(Layers(layer=[line, hover, *_misses(inside, responses)], width=parts.WIDTH, height=130))
    notes = (
        f"{labels.plural(total, 'response')}. Scroll to zoom, drag to pan, double-click to reset.",
        "Symbols mark misses; gaps are unknown rates." if panels[1:] else "No hit rate is known.",
        f"At most {MAX_DRAWN:,} evenly spaced responses are drawn at once, and every miss."
        if total > MAX_DRAWN
        else "",
        f"Zooming in stops at one response in {every}." if every > 1 else "",
    )
    scales = {"x": "shared"} | dict.fromkeys(("color", "shape", "strokeDash"), "independent")
    title = parts.title(HEADING, *notes, simulated=simulated)
    return Column(data=parts.data(responses), vconcat=panels, transform=[drawn], title=title, resolve={"scale": scales})


def _responses(records: pl.DataFrame, misses: pl.DataFrame) -> pl.DataFrame:
    cost = pl.format("{}, {}", "cause", parts.worded("miss_cost", labels.money))
    causes = misses.select("entry_id", "cause", miss=cost).unique("entry_id")
    responses = records.filter(kind="assistant").join(causes, "entry_id", "left", maintain_order="left")
    model = pl.struct("provider", "model")
    happened = pl.col("epoch").diff() != 0, (model != model.shift()) & (pl.col("response") > 1)
    events = (pl.when(holds).then(pl.lit(name)) for holds, name in zip(happened, EVENTS, strict=True))
    return responses.with_row_index("response", 1).select(
        *("response", "entry_id", "model", *BUCKETS, "cause"),
        pl.col("hit_rate").round(1),
        pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"),
        pl.col("miss").fill_null("no"),
        label=parts.worded("hit_rate", labels.rate),
        event=pl.concat_list(events).list.drop_nulls(),
    )


def _with_tooltip(chart: alt.Chart) -> alt.Chart:
    counts: dict[str, Any] = {
        name: f"isValid(datum.{name}) ? format(datum.{name}, ',') : 'unknown'" for name in BUCKETS
    }
    titles = {"response": "Response", "entry_id": "Entry", "time": "Time (UTC)", "model": "Model", "label": "Hit rate"}
    return chart.transform_calculate(**counts).encode(tooltip=parts.tooltip(**titles, **BUCKETS, miss="Miss"))


def _stack(steps: alt.Chart) -> Any:
    scale = {"domain": list(BUCKETS), "range": [parts.BLUE, parts.AMBER, parts.GRAY]}
    key = parts.legend(labelExpr=f"{BUCKETS}[datum.label]", symbolType="square", orient="top")
    return (
        steps.transform_fold(list(BUCKETS), as_=["bucket", "tokens"])
        .transform_calculate(level=f"indexof({list(BUCKETS)}, datum.bucket)", tokens="datum.tokens || 0")
        .mark_area(clip=True)
        .encode(
            y=parts.quantity("tokens", "Prompt tokens", labelExpr=parts.TOKENS) | {"stack": "zero"},
            color={"field": "bucket", "type": "nominal", "scale": scale, "legend": key},
            order="level:O",
        )
    )


def _events(inside: alt.Chart, responses: pl.DataFrame) -> list[alt.Chart]:
    if not responses["event"].list.len().sum():
        return []
    scale = {"domain": list(EVENTS), "range": list(EVENTS.values())}
    key = parts.legend(orient="top", symbolStrokeColor=parts.RED)
    dash = {"field": "event", "type": "nominal", "scale": scale, "legend": key}
    rules = inside.transform_flatten(["event"]).transform_calculate(response="datum.response - 0.5")
    rules = rules.mark_rule(color=parts.RED, strokeWidth=2, y=-12, y2="height", clip=False)
    return [rules.encode(strokeDash=dash, tooltip=parts.tooltip(event="Event", model="Model"))]


def _misses(inside: alt.Chart, responses: pl.DataFrame) -> list[alt.Chart]:
    if not responses["cause"].count():
        return []
    key = parts.legend(values=sorted(responses["cause"].drop_nulls().unique()))
    cause = {"field": "cause", "type": "nominal", "legend": key}
    colour, shape = (cause | {"scale": {"domain": list(CAUSES), "range": looks.split()}} for looks in _CAUSE_LOOKS)
    points = _with_tooltip(inside.transform_filter("datum.cause"))
    return [points.mark_point(filled=True, size=70, opacity=1, clip=False).encode(y=_RATE, color=colour, shape=shape)]
