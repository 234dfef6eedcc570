"""A whole branch: the tokens of each response, above its hit rate and the misses."""

import altair as alt
import polars as pl

from cachelab import labels
from cachelab.charts import parts
from cachelab.charts.display import Column, Layers
from cachelab.schemas import CAUSES

HEADING = "Timeline"
MAX_DRAWN = 1000
BUCKETS = {"cache_read": "Cache read", "cache_write": "Cache write", "input": "Uncached input"}
_CAUSE_COLOURS = "#9468d8 #c98500 #1b9aaa #d55ba6 #b0703c #7d9a1e #229a68 #6577e0 #858d99 #dc4a41"
_CAUSE_SHAPES = "square diamond triangle-up triangle-down triangle-left triangle-right cross square diamond circle"


def timeline_chart(
    records: pl.DataFrame, misses: pl.DataFrame, *, simulated: bool, unavailable: str | None = None
) -> Column | Layers:
    """Draw one session's responses. Scrolling zooms and dragging pans both panels."""
    responses = _responses(records, misses)
    if responses.is_empty():
        return parts.message(HEADING, parts.no_responses(unavailable), simulated=simulated)
    total = responses.height
    zoom = alt.selection_interval(bind="scales", encodings=["x"])
    first, last = (f"({zoom.name}.response || [1, {total}])[{end}]" for end in (0, 1))
    stride = f"max(1, ceil(({last} - {first}) / {MAX_DRAWN}))"
    in_view = f"inrange(datum.response, [{first} - {stride}, {last} + {stride}])"

    x = parts.quantity("response", None, grid=False, tickMinStep=1, format=",d", tickCount=6)
    x["scale"] = {"domain": [0.5, max(total, 32) + 0.5], "nice": False}
    base = alt.Chart().encode(x=x)
    drawn = base.transform_filter(f"{in_view} && (datum.response % {stride} == 0 || datum.cause)")
    steps = drawn.transform_calculate(response="[datum.response - 0.499, datum.response + 0.499]")
    steps = steps.transform_flatten(["response"])
    details = parts.tooltip(response="Response", entry_id="Entry", time="Time (UTC)", model="Model", label="Hit rate")
    details += parts.tooltip(**BUCKETS) + parts.tooltip(miss="Miss")
    hover = drawn.mark_rule(opacity=0, strokeWidth=parts.WIDTH / max(min(total, 256), 32)).encode(tooltip=details)

    tokens = Layers(layer=[_stack(steps), hover.add_params(zoom), *_events(base, responses)], height=190)
    rate = steps.mark_line(color=parts.GRAY, strokeWidth=1.25, clip=True).encode(
        y=parts.percent("hit_rate", "Hit rate")
    )
    rates = Layers(layer=[rate, hover, *_misses(drawn.encode(tooltip=details), responses)], height=130)
    notes = (
        f"All {labels.plural(total, 'response')} on the branch. Symbols mark misses by cause; gaps are unknown rates.",
        f"At most {MAX_DRAWN:,} evenly spaced responses are drawn at once, and every miss." * (total > MAX_DRAWN),
    )
    panels = [panel.properties(width=parts.WIDTH) for panel in (tokens, rates)]
    chart = Column(parts.data(responses), panels, title=parts.title(HEADING, *notes, simulated=simulated))
    return chart.resolve_scale(x="shared", color="independent", shape="independent", strokeDash="independent")


def _responses(records: pl.DataFrame, misses: pl.DataFrame) -> pl.DataFrame:
    cost = pl.format("{}, {}", "cause", parts.worded("miss_cost", labels.money))
    causes = misses.select("entry_id", "cause", miss=cost).unique("entry_id")
    responses = records.filter(kind="assistant").join(causes, "entry_id", "left", maintain_order="left")
    model = pl.struct("provider", "model")
    return responses.with_row_index("response", 1).select(
        *("response", "entry_id", "model", *BUCKETS, "cause"),
        pl.col("hit_rate").round(1),
        pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"),
        pl.col("miss").fill_null("no"),
        label=parts.worded("hit_rate", labels.rate),
        event=pl.when(pl.col("epoch").diff() != 0)
        .then(pl.lit("New epoch"))
        .when((model != model.shift()) & (pl.col("response") > 1))
        .then(pl.lit("Model switch")),
    )


def _stack(steps: alt.Chart) -> alt.Chart:
    scale = {"domain": list(BUCKETS), "range": [parts.BLUE, parts.AMBER, parts.GRAY]}
    key = parts.legend(labelExpr=f"{BUCKETS}[datum.label]", symbolType="square", orient="top")
    return (
        steps.transform_fold(list(BUCKETS), as_=["bucket", "tokens"])
        .transform_calculate(level=f"indexof({list(BUCKETS)}, datum.bucket)", tokens="datum.tokens || 0")
        .mark_area(clip=True)
        .encode(
            y=parts.quantity("tokens", "Prompt tokens", format="~s") | {"stack": "zero"},
            color={"field": "bucket", "type": "nominal", "scale": scale, "legend": key},
            order="level:O",
        )
    )


def _events(base: alt.Chart, responses: pl.DataFrame) -> list[alt.Chart]:
    if not responses["event"].count():
        return []
    scale = {"domain": ["New epoch", "Model switch"], "range": [parts.DASHED, parts.DOTTED]}
    key = parts.legend(orient="top", symbolStrokeColor=parts.VIOLET)
    rules = base.transform_filter("datum.event").transform_calculate(response="datum.response - 0.5")
    rules = rules.mark_rule(color=parts.VIOLET, strokeWidth=2, clip=True)
    dash = {"field": "event", "type": "nominal", "scale": scale, "legend": key}
    return [rules.encode(strokeDash=dash, tooltip=parts.tooltip(event="Event", model="Model"))]


def _misses(drawn: alt.Chart, responses: pl.DataFrame) -> list[alt.Chart]:
    if not responses["cause"].count():
        return []
    key = parts.legend(values=sorted(responses["cause"].drop_nulls().unique()))
    cause = {"field": "cause", "type": "nominal", "legend": key}
    points = drawn.transform_filter("datum.cause").mark_point(filled=True, size=60, opacity=1, clip=False)
    return [
        points.encode(
            y=parts.percent("hit_rate", "Hit rate"),
            color=cause | {"scale": {"domain": list(CAUSES), "range": _CAUSE_COLOURS.split()}},
            shape=cause | {"scale": {"domain": list(CAUSES), "range": _CAUSE_SHAPES.split()}},
        )
    ]
