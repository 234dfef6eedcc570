"""A whole branch: the tokens of each response, above its hit rate and the misses."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
from collections.abc import Collection
from datetime import tzinfo
from math import ceil

import altair as alt
import polars as pl

from cachelab.analysis.aggregate.records import numbered
from cachelab.charts import filling, looks, parts
from cachelab.charts.display import Column, Layers
from cachelab.charts.looks import AMBER, BLUE, GRAY, GREEN, RED, VIOLET
from cachelab.charts.window import MAX_DRAWN, Window, steps
from cachelab.text import wording
from cachelab.text.cleaning import digest

MAX_KEPT = 50_000
BUCKETS = {"cache_read": "Cache read", "cache_write": "Cache write", "input": "Uncached input"}
EVENTS = {"Compaction": parts.DASHED, "Branch summary": [8, 2, 2, 2], "Model switch": [2, 2]}
_TIMES = 5  # Labels on the time axis, at most.
_CAUSE_COLOURS = [RED, AMBER, VIOLET, GREEN, "#1b9aaa", "#d55ba6", GRAY]
_CAUSE_SHAPES = ["circle", "diamond", "square", "triangle-up", "triangle-down", "cross"]


def timeline_chart(
    records: pl.DataFrame,
    misses: pl.DataFrame,
    *,
    simulated: bool,
    prompts: pl.DataFrame | None = None,
    by_cache: bool = True,
    unavailable: str | None = None,
    zone: tzinfo | None = None,
    linked: Collection[str] | None = None,
) -> Column | Layers:
    """Draw one session's responses. Dragging across the strip at the bottom zooms all panels.

    With `prompts`, a panel stacks them by source, and `by_cache` says whether the one of reads and writes stays.
    With `linked`, the entries that a page lists, it marks the one in its signal `chosen`, which the page's script sets.
    """
    heading = wording.marked("Timeline", simulated)
    responses = _responses(records, misses)
    if responses.is_empty():
        return parts.message(heading, looks.no_responses(unavailable))
    total = responses.height
    every = ceil(total / MAX_KEPT)
    marked = pl.col("cause").is_not_null() | (pl.col("event").list.len() > 0)
    if linked:
        marked |= pl.col("entry_id").is_in(linked)
    if prompts is not None and prompts["prompt_tokens"].sum():
        responses = responses.join(filling.columns(prompts), "entry_id", "left", maintain_order="left")
        marked |= pl.col("jump").is_not_null()
    responses = responses.filter(marked | (pl.col("response") % every == 0)).with_columns(
        time=parts.worded("time", lambda time: wording.moment(time, zone))
    )
    # Two sessions' timelines in one figure must not share a name.
    name = digest(str(records.select("session_id", "entry_id").row(-1)))[:6]
    window = Window(zoom=f"zoom_{name}", total=total, every=every, linked=bool(linked))

    chosen, strip = [], _strip(window)
    if linked:
        chosen, strip = [_chosen(window)], strip.add_params(alt.param("chosen", value=""))
    pointer, by_source = [*chosen, _with_tooltip(_hover(window))], "jump" in responses
    stacks = []
    if by_source:
        tipped = [filling.with_tooltip(layer, responses) for layer in (_hover(window), *filling.jumps(window))]
        layers = [filling.stack(window, responses), *_events(window, responses), *chosen, *tipped]
        stacks.append(window.panel(layers, filling.HEIGHT))
    if by_cache or not by_source:
        events = _events(window, responses, named=not by_source)
        stacks.append(window.panel([_stack(window), *events, *pointer], height=110 if by_source else 160))
    rates = window.panel([_rate(window, responses), _times(window), *pointer, *_misses(window, responses)], height=110)
    notes = [
        f"{wording.plural(total, 'response')}. Drag across the strip at the bottom to zoom; click beside it to reset.",
        "Symbols mark misses; gaps are unknown rates." if responses["hit_rate"].count() else "No hit rate is known.",
    ]
    if by_source and responses["jump"].count():
        notes[-1] += " Labels name the pieces behind the largest jumps."
    if total > MAX_DRAWN:
        also = "every miss and large jump" if by_source else "every miss"
        notes.append(f"At most {MAX_DRAWN:,} evenly spaced responses are drawn at once, and {also}.")
    if every > 1:
        notes.append(f"Zooming in stops at one response in {every}.")
    chart = Column(data=responses, vconcat=[*stacks, rates, strip], spacing=12, title=parts.title(heading, *notes))
    return chart.resolve_scale(color="independent", shape="independent", strokeDash="independent")


def _responses(records: pl.DataFrame, misses: pl.DataFrame) -> pl.DataFrame:
    miss = pl.format("{}, {}", parts.CAUSE, parts.worded("miss_cost", wording.money))
    causes = misses.select("entry_id", parts.CAUSE, miss=miss).unique("entry_id")
    responses = numbered(records).join(causes, "entry_id", "left", maintain_order="left")
    model = pl.struct("provider", "model")
    events = (
        pl.when(pl.col("epoch").diff() != 0).then(pl.col("boundary").replace(looks.BOUNDARIES)),
        pl.when(model != model.shift(), pl.col("response") > 1).then(pl.lit("Model switch")),
    )
    return responses.select(
        pl.col("response", "entry_id", "time", "model", *BUCKETS, "cause"),
        pl.col("hit_rate").round(1),
        pl.col("miss").fill_null("no"),
        label=parts.worded("hit_rate", wording.rate),
        event=pl.concat_list(events).list.drop_nulls(),
    )


def _with_tooltip(layer: alt.Chart) -> alt.Chart:
    titles = {"response": "Response", "entry_id": "Entry", "time": "Time", "model": "Model", "label": "Hit rate"}
    return parts.with_counts(layer, titles, BUCKETS, miss="Miss")


def _stack(window: Window) -> alt.Chart:
    key = parts.legend("top", labelExpr=f"{BUCKETS}[datum.label]", symbolType="square")
    colour = alt.Color("bucket:N", legend=key, scale=alt.Scale(domain=list(BUCKETS), range=[BLUE, AMBER, GRAY]))
    y = alt.Y("tokens:Q", title="Prompt tokens", axis=parts.axis(labelExpr=parts.TOKENS), stack="zero")
    areas = steps().mark_area(clip=True).encode(window.x("Response"), y, colour, order="level:O")
    areas = areas.transform_fold(list(BUCKETS), as_=["bucket", "tokens"])
    return areas.transform_calculate(level=f"indexof({list(BUCKETS)}, datum.bucket)", tokens="datum.tokens || 0")


def _rate(window: Window, responses: pl.DataFrame) -> alt.Chart:
    zones = responses["time"].str.extract(" .+ (.+)").drop_nulls().unique(maintain_order=True)
    x = window.x(f"Time ({', '.join(zones) or 'unknown'})", labels=False, titleY=38)
    return steps().mark_line(color=BLUE, strokeWidth=1.5, clip=True).encode(x, parts.percent("hit_rate", "Hit rate"))


def _times(window: Window) -> alt.Chart:
    """Label the axis with the times of evenly spaced responses, as pauses would squeeze an axis that is to scale."""
    stride = window.stride(_TIMES)
    middle = f"{window.every} * floor({stride} / {2 * window.every})"
    spaced = f"{window.inside} && datum.response % {stride} == {middle} && datum.time != 'unknown'"
    lines = "[slice(datum.time, 11, 16), slice(datum.time, 5, 10)]"
    labels = parts.text(11, dy=16).encode(x="response:Q", y=alt.YDatum(0, type="quantitative"), text="lines:N")
    return labels.transform_filter(spaced).transform_calculate(lines=lines)


def _hover(window: Window) -> alt.Chart:
    """Cover each response with a clear column, for its tooltip. A canvas finds no pointer on a clear line."""
    half = f"{window.stride()} / 2"
    columns = alt.Chart().mark_rect(color="transparent", clip=True).encode(x="left:Q", x2="right")
    return columns.transform_calculate(left=f"datum.response - {half}", right=f"datum.response + {half}")


def _chosen(window: Window) -> alt.Chart:
    line = alt.Chart().mark_rule(color=VIOLET, strokeWidth=9, opacity=0.5).encode(x="response:Q")
    return line.transform_filter(f"{window.inside} && datum.entry_id == chosen")


def _events(window: Window, responses: pl.DataFrame, *, named: bool = True) -> list[alt.Chart]:
    seen = {name: dash for name, dash in EVENTS.items() if responses["event"].list.contains(name).any()}
    if not seen:
        return []
    scale = alt.Scale(domain=list(seen), range=list(seen.values()))
    dash = alt.StrokeDash("event:N", legend=parts.legend("top", symbolStrokeColor=RED) if named else None, scale=scale)
    lines = alt.Chart().mark_rule(color=RED, strokeWidth=2, y=-12, y2="height").encode(dash, x="edge:Q")
    lines = lines.transform_filter(window.inside).transform_flatten(["event"])
    return [lines.transform_calculate(edge="datum.response - 0.5")]


def _misses(window: Window, responses: pl.DataFrame) -> list[alt.Chart]:
    counted = responses.drop_nulls("cause").group_by("cause").len()
    causes = counted.sort("len", "cause", descending=[True, False])["cause"].to_list()
    if not causes:
        return []
    symbols = parts.symbol(size=90).encode(
        x="response:Q",
        y=parts.percent("hit_rate", "Hit rate"),
        color=alt.Color("cause:N", legend=parts.legend("top"), scale=alt.Scale(domain=causes, range=_CAUSE_COLOURS)),
        shape=alt.Shape("cause:N", legend=parts.legend("top"), scale=alt.Scale(domain=causes, range=_CAUSE_SHAPES)),
    )
    return [_with_tooltip(symbols.transform_filter(f"{window.inside} && datum.cause"))]


def _strip(window: Window) -> alt.Chart:
    """Draw the whole branch small. A range that is dragged across it cannot leave the data."""
    stride = window.every * ceil(window.total / (window.every * MAX_DRAWN))
    shade = alt.BrushConfig(fill=GRAY, fillOpacity=0.35)
    frame = alt.ViewBackground(stroke=GRAY, cursor="col-resize")
    x = alt.X("response:Q", axis=None, scale=alt.Scale(domain=window.whole, nice=False))
    return (
        alt.Chart(name=f"{window.zoom}_strip", width=parts.WIDTH, height=30, view=frame)
        .mark_area(color=BLUE, opacity=0.45, interpolate="step")
        .encode(x, alt.Y("prompt:Q", axis=None, stack=None))
        .transform_filter(f"datum.response % {stride} == 0")
        .transform_calculate(prompt=" + ".join(f"datum.{name}" for name in BUCKETS))
        .add_params(alt.selection_interval(window.zoom, encodings=["x"], zoom=False, mark=shade))
    )
