"""Misses by cause, and reuse against idle time."""

from datetime import timedelta

import polars as pl

from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.text import wording

# In seconds. Common lifetimes are edges, so that no bin straddles a cliff.
_IDLE_EDGES = [1, 3, 10, 30, 60, 120, 200, 300, 420, 600, 1080, 1800, 3600, 7200, 21_600, 86_400]
_IDLE_TICKS = {1: "≤1 s", 10: "10 s", 60: "1 min", 300: "5 min", 3600: "1 h", 21_600: "6 h", 86_400: "≥1 day"}


def cause_chart(causes: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw what the misses of each cause cost, given a summary by cause with each one's `title`."""
    heading = "Misses by cause"
    causes = causes.filter(pl.col("misses") > 0)
    if causes.is_empty():
        return parts.message(heading, "No misses were found.", simulated=simulated)
    loss, caveat = parts.loss(causes)
    rows = causes.sort(loss["field"], descending=True, nulls_last=True).select(
        "title",
        pl.col(loss["field"]).fill_null(0),
        lost=parts.partial("known_miss_cost", "unpriced_misses"),
        counted=parts.worded("misses", lambda number: wording.plural(number, "miss")),
        tokens=parts.worded("missed_tokens", wording.count),
    )
    amount = pl.col("lost") if loss["field"] == "known_miss_cost" else pl.format("{} tokens", "tokens")
    rows = rows.with_columns(words=pl.format("{} · {} · {}", "title", amount, "counted"))
    details = parts.tooltip(title="Cause", counted="Misses", tokens="Missed tokens", lost="Miss cost")
    return parts.bars(rows, loss, details, parts.title(heading, caveat, simulated=simulated))


def reuse_chart(requests: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw how much of the prefix was read again after each idle time. A cache's lifetime shows as a cliff."""
    heading = "Prefix reused against idle time"
    reused = (100 * pl.col("cache_read") / pl.col("eligible_tokens")).clip(0, 100)
    reuse = requests.select("idle", "eligible_tokens", "missed_tokens", lifetime="baseline_lifetime", reused=reused)
    reuse = reuse.drop_nulls("reused").filter(pl.col("idle") >= timedelta(0))
    if reuse.is_empty():
        return parts.message(heading, "No two timed requests can be compared.", simulated=simulated)
    seconds = (pl.col("idle").dt.total_milliseconds() / 1000).clip(_IDLE_EDGES[0], _IDLE_EDGES[-1])
    weight = pl.col("eligible_tokens").cast(pl.Float64)
    bins = reuse.group_by("lifetime", bin=pl.lit(pl.Series(_IDLE_EDGES)).search_sorted(seconds, "left")).agg(
        seconds=seconds.median(),
        shortest=pl.col("idle").min(),
        longest=pl.col("idle").max(),
        reused=(pl.col("reused") * weight).sum() / weight.sum(),
        requests=pl.len(),
        misses=pl.col("missed_tokens").count(),
    )
    rows = bins.sort("lifetime", "bin", nulls_last=True).select(
        *("seconds", "reused", "requests", "misses"),
        idle=pl.format("{} to {}", parts.worded("shortest", wording.span), parts.worded("longest", wording.span)),
        label=parts.worded("reused", wording.rate),
        limit=pl.col("lifetime").dt.total_seconds(),
        cache=parts.worded("lifetime", lambda span: f"Lifetime {wording.span(span)}"),
    )
    x = parts.quantity("seconds", "Idle time", values=list(_IDLE_TICKS), labelExpr=f"{_IDLE_TICKS}[datum.value]")
    x["scale"] = {"type": "log", "domain": [0.7, 120_000], "nice": False}
    cache = {"field": "cache", "type": "nominal", "legend": parts.legend()}
    scale = {"domain": rows["cache"].unique(maintain_order=True).to_list()}
    colours = [parts.BLUE, parts.AMBER, parts.VIOLET, parts.GREEN, parts.RED, parts.GRAY]
    colour = cache | {"scale": scale | {"range": colours}}
    curve = {"x": x, "y": parts.percent("reused", "Prefix reused"), "color": colour}
    points = {
        "shape": cache | {"scale": scale},
        "size": {
            "field": "requests",
            "type": "quantitative",
            "scale": {"type": "sqrt", "range": [25, 320]},
            "legend": None,
        },
        "tooltip": parts.tooltip(cache="Cache", idle="Idle", label="Reused", requests="Requests", misses="Misses"),
    }
    limits = (
        {"aggregate": [{"op": "count", "as": "bins"}], "groupby": ["cache", "limit"]},
        {"calculate": "datum.limit", "as": "seconds"},
        {"filter": f"datum.seconds && datum.seconds <= {_IDLE_EDGES[-1]}"},
    )
    layers = [
        parts.layer({"type": "rule", "strokeDash": parts.DASHED}, {"x": x, "color": colour}, *limits),
        parts.layer({"type": "line", "strokeWidth": 1.5, "opacity": 0.6}, curve),
        parts.layer({"type": "point", "filled": True, "opacity": 0.85}, curve | points),
    ]
    note = "Requests with similar gaps are pooled; larger points hold more. A dashed line is the cache's lifetime."
    title = parts.title(heading, note, simulated=simulated)
    return {"data": parts.data(rows), "layer": layers, "width": parts.WIDTH, "height": 200, "title": title}
