"""Misses by cause, and reuse against idle time."""

from datetime import timedelta

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Layers
from cachelab.charts.looks import AMBER, BLUE, GRAY, GREEN, RED, VIOLET
from cachelab.text import wording

# In seconds. Common lifetimes are edges, so that no bin straddles a cliff.
_IDLE_EDGES = [1, 3, 10, 30, 60, 120, 200, 300, 420, 600, 1080, 1800, 3600, 7200, 21_600, 86_400]
_IDLE_TICKS = {1: "≤1 s", 10: "10 s", 60: "1 min", 300: "5 min", 3600: "1 h", 21_600: "6 h", 86_400: "≥1 day"}


def cause_chart(causes: pl.DataFrame, no_misses: str = parts.NO_MISSES) -> Layers:
    """Draw what the misses of each cause cost, given a summary by cause, or else say `no_misses`."""
    heading = "Misses by cause"
    causes = causes.filter(pl.col("misses") > 0)
    if causes.is_empty():
        return parts.message(heading, no_misses)
    loss, caveats = parts.loss(causes)
    rows = causes.sort(loss, descending=True, nulls_last=True).select(
        parts.CAUSE.alias("title"),
        pl.col(loss).fill_null(0),
        lost=parts.partial("known_miss_cost", "unpriced_misses"),
        counted=parts.worded("misses", lambda number: wording.plural(number, "miss")),
        tokens=parts.worded("missed_tokens", wording.count),
    )
    amount = pl.col("lost") if loss == "known_miss_cost" else pl.format("{} tokens", "tokens")
    rows = rows.with_columns(words=pl.format("{} · {} · {}", "title", amount, "counted"))
    details = parts.tooltip(title="Cause", counted="Misses", tokens="Missed tokens", lost="Miss cost")
    x = alt.X(f"{loss}:Q", title=parts.LOSSES[loss], axis=None)
    return parts.bars(rows, x, details, parts.title(heading, *caveats))


def reuse_chart(requests: pl.DataFrame) -> Layers:
    """Draw how much of the prefix was read again after each idle time. A cache's lifetime shows as a cliff."""
    heading = "Prefix reused against idle time"
    rows = _pooled(requests)
    if rows.is_empty():
        return parts.message(heading, "No two timed requests can be compared.")
    idle = alt.Scale(type="log", domain=[0.7, 120_000], nice=False)
    x = alt.X("seconds:Q", title="Idle time", axis=parts.named_axis(_IDLE_TICKS), scale=idle)
    y = parts.percent("reused", "Prefix reused")
    caches, key = rows["cache"].unique(maintain_order=True).to_list(), parts.legend()
    colours = alt.Scale(domain=caches, range=[BLUE, AMBER, VIOLET, GREEN, RED, GRAY])
    base = alt.Chart().encode(x, color=alt.Color("cache:N", legend=key, scale=colours))
    lifetimes = (
        base.mark_rule(strokeDash=parts.DASHED)
        .transform_aggregate(bins="count()", groupby=["cache", "limit"])
        .transform_calculate(seconds="datum.limit")
        .transform_filter(f"datum.seconds && datum.seconds <= {_IDLE_EDGES[-1]}")
    )
    curves = base.mark_line(strokeWidth=1.5, opacity=0.6).encode(y)
    points = base.mark_point(filled=True, opacity=0.85).encode(
        y,
        shape=alt.Shape("cache:N", legend=key, scale=alt.Scale(domain=caches)),
        size=alt.Size("requests:Q", legend=None, scale=alt.Scale(type="sqrt", range=[25, 320])),
        tooltip=parts.tooltip(cache="Cache", idle="Idle", label="Reused", requests="Requests", misses="Misses"),
    )
    note = "Requests with similar gaps are pooled; larger points hold more. A dashed line is the cache's lifetime."
    return Layers(
        data=rows, layer=[lifetimes, curves, points], width=parts.WIDTH, height=200, title=parts.title(heading, note)
    )


def _pooled(requests: pl.DataFrame) -> pl.DataFrame:
    reused = (100 * pl.col("cache_read") / pl.col("eligible_tokens")).clip(0, 100)
    reuse = requests.select("idle", "eligible_tokens", "missed_tokens", lifetime="baseline_lifetime", reused=reused)
    reuse = reuse.drop_nulls("reused").filter(pl.col("idle") >= timedelta(0))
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
    return bins.sort("lifetime", "bin", nulls_last=True).select(
        pl.col("seconds", "reused", "requests", "misses"),
        idle=pl.format("{} to {}", parts.worded("shortest", wording.span), parts.worded("longest", wording.span)),
        label=parts.worded("reused", wording.rate),
        limit=pl.col("lifetime").dt.total_seconds(),
        cache=parts.worded("lifetime", lambda span: f"Lifetime {wording.span(span)}"),
    )
