"""Many sessions at once: by day, by cause, and reuse against idle time."""

from datetime import timedelta
from typing import Any

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Column, Layers, as_altair
from cachelab.model.schemas import band
from cachelab.text import labels

# In seconds. Common lifetimes are edges, so that no bin straddles a cliff.
_IDLE_EDGES = [1, 3, 10, 30, 60, 120, 200, 300, 420, 600, 1080, 1800, 3600, 7200, 21_600, 86_400]
_IDLE_TICKS = {1: "≤1 s", 10: "10 s", 60: "1 min", 300: "5 min", 3600: "1 h", 21_600: "6 h", 86_400: "≥1 day"}


def daily_chart(days: pl.DataFrame, *, simulated: bool) -> Column | Layers:
    """Draw the banded hit rate of each day, above what its misses cost."""
    heading = "Hit rate and misses by day"
    dated = days.drop_nulls("day").with_columns(start=pl.col("day").dt.epoch("d"))
    if dated.is_empty():
        return as_altair(parts.message(heading, "No requests with a date.", simulated=simulated))
    loss, caveat = _loss(dated)
    rows = dated.select(
        *("start", "known_hit_rate", loss["field"], "misses"),
        pl.col("day").cast(pl.String),
        band=band(pl.col("known_hit_rate")),
        label=pl.format(
            "{} over {} of {} requests", parts.worded("known_hit_rate", labels.rate), "known_requests", "requests"
        ),
        bill=_partial("known_cost", "unpriced"),
        lost=_partial("known_miss_cost", "unpriced_misses"),
    )
    x = _calendar(rows["start"].to_list())
    details = parts.tooltip(day="Day", label="Hit rate", band="Band", bill="Cost", misses="Misses", lost="Miss cost")
    base = alt.Chart(width=parts.WIDTH, height=150).encode(x=x, tooltip=details)

    y = parts.percent("known_hit_rate", "Hit rate")
    symbols = base.mark_point(filled=True, size=70 if rows.height < 100 else 25, opacity=1).encode(**parts.by_band())
    rates = [
        base.mark_line(color=parts.GRAY, strokeWidth=1).encode(y=y),
        symbols.encode(y=y),
        symbols.transform_filter("!isValid(datum.known_hit_rate)").encode(y=alt.value(158)),
    ]
    bars = base.transform_calculate(start="datum.start - 0.4", end="datum.start + 0.8")
    bars = (
        bars.mark_rect(color=parts.VIOLET, stroke=parts.VIOLET)
        .encode(x2="end:Q", y=loss, y2=alt.datum(0))
        .properties(height=110)
    )
    notes = (
        "The rate is weighted by tokens, over the requests with cache accounting.",
        caveat,
        "Requests with no date are left out." if dated.height < days.height else "",
    )
    panels = [Layers(layer=rates), bars] if rows["misses"].sum() else [Layers(layer=rates)]
    return Column(data=parts.data(rows), vconcat=panels, title=parts.title(heading, *notes, simulated=simulated))


def cause_chart(causes: pl.DataFrame, *, simulated: bool) -> Column | Layers:
    """Draw what the misses of each cause cost."""
    heading = "Misses by cause"
    causes = causes.filter(pl.col("misses") > 0)
    if causes.is_empty():
        return as_altair(parts.message(heading, "No misses were found.", simulated=simulated))
    loss, caveat = _loss(causes)
    rows = causes.sort(loss["field"], descending=True, nulls_last=True).select(
        "cause",
        pl.col(loss["field"]).fill_null(0),
        lost=_partial("known_miss_cost", "unpriced_misses"),
        counted=parts.worded("misses", lambda number: labels.plural(number, "miss")),
        tokens=parts.worded("missed_tokens", labels.count),
    )
    amount = "datum.lost" if loss["field"] == "known_miss_cost" else "datum.tokens + ' tokens'"
    base = alt.Chart().encode(
        y=alt.Y("cause:N", sort=None, axis=None),
        tooltip=parts.tooltip(cause="Cause", counted="Misses", tokens="Missed tokens", lost="Miss cost"),
    )
    bars = base.mark_bar(color=parts.VIOLET, size=12, yOffset=8).encode(x=loss | {"axis": None})
    words = base.transform_calculate(words=f"datum.cause + ' · ' + {amount} + ' · ' + datum.counted")
    words = words.properties(mark=parts.TEXT | {"align": "left", "x": 0, "dy": -8}).encode(text="words:N")
    title = parts.title(heading, caveat, simulated=simulated)
    return Layers(
        data=parts.data(rows),
        layer=[bars, words],
        width=parts.WIDTH,
        height=40 * rows.height,
        title=title,
        view={"stroke": None},
    )


def reuse_chart(requests: pl.DataFrame, *, simulated: bool) -> Column | Layers:
    """Draw how much of the prefix was read again after each idle time. A cache's lifetime shows as a cliff."""
    heading = "Prefix reused against idle time"
    reused = (100 * pl.col("cache_read") / pl.col("eligible_tokens")).clip(0, 100)
    reuse = requests.select("idle", "eligible_tokens", "missed_tokens", lifetime="baseline_lifetime", reused=reused)
    reuse = reuse.drop_nulls("reused").filter(pl.col("idle") >= timedelta(0))
    if reuse.is_empty():
        return as_altair(parts.message(heading, "No two timed requests can be compared.", simulated=simulated))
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
        idle=pl.format("{} to {}", parts.worded("shortest", labels.span), parts.worded("longest", labels.span)),
        label=parts.worded("reused", labels.rate),
        limit=pl.col("lifetime").dt.total_seconds(),
        cache=parts.worded("lifetime", lambda span: f"Lifetime {labels.span(span)}"),
    )
    x = parts.quantity("seconds", "Idle time", values=list(_IDLE_TICKS), labelExpr=f"{_IDLE_TICKS}[datum.value]")
    x["scale"] = {"type": "log", "domain": [0.7, 120_000], "nice": False}
    cache = {"field": "cache", "type": "nominal", "legend": parts.legend()}
    scale = {"domain": rows["cache"].unique(maintain_order=True).to_list()}
    colours = [parts.BLUE, parts.AMBER, parts.VIOLET, parts.GREEN, parts.RED, parts.GRAY]
    base = alt.Chart().encode(x=x, color=cache | {"scale": scale | {"range": colours}})
    curve = base.encode(y=parts.percent("reused", "Prefix reused"))
    points = curve.mark_point(filled=True, opacity=0.85).encode(
        shape=cache | {"scale": scale},
        size=alt.Size("requests:Q", scale={"type": "sqrt", "range": [25, 320]}, legend=None),
        tooltip=parts.tooltip(cache="Cache", idle="Idle", label="Reused", requests="Requests", misses="Misses"),
    )
    limits = base.transform_aggregate(groupby=["cache", "limit"], bins="count()").transform_calculate(
        seconds="datum.limit"
    )
    limits = limits.transform_filter(f"datum.seconds && datum.seconds <= {_IDLE_EDGES[-1]}").mark_rule(
        strokeDash=parts.DASHED
    )
    note = "Requests with similar gaps are pooled; larger points hold more. A dashed line is the cache's lifetime."
    layers = [limits, curve.mark_line(strokeWidth=1.5, opacity=0.6), points]
    title = parts.title(heading, note, simulated=simulated)
    return Layers(data=parts.data(rows), layer=layers, width=parts.WIDTH, height=200, title=title)


def _calendar(days: list[int]) -> dict[str, Any]:
    """Encode days since 1970 as numbers, which no browser moves into its own time zone."""
    first, last = min(days), max(days)
    margin = max(0.6, (10 - last + first) / 2)
    label = f"utcFormat(datum.value * 864e5, '{'%b %-d' if last - first < 300 else '%Y-%m-%d'}')"
    ticks = list(range(first, last + 1, (last - first) // 8 + 1))
    x = parts.quantity("start", None, values=ticks, labelExpr=label, grid=False, labelPadding=16)
    return x | {"scale": {"domain": [first - margin, last + margin], "nice": False}}


def _loss(summary: pl.DataFrame) -> tuple[dict[str, Any], str]:
    """Encode what misses lost, in dollars or else in tokens, and say what that leaves out."""
    misses, unpriced = int(summary["misses"].sum()), int(summary["unpriced_misses"].sum())
    if unpriced == misses:
        caveat = "No miss is priced, so the bars show tokens." if misses else "No misses were found."
        return parts.quantity("missed_tokens", "Missed tokens", labelExpr=parts.TOKENS), caveat
    caveat = f" Partial sums: they leave out {labels.plural(unpriced, 'unpriced miss')}." if unpriced else ""
    return parts.quantity(
        "known_miss_cost", "Miss cost", labelExpr=parts.DOLLARS
    ), f"Costs are list-price estimates.{caveat}"


def _partial(dollars: str, unpriced: str) -> pl.Expr:
    """Word a sum of money, with the number of requests that it leaves out."""
    money = parts.worded(dollars, labels.money)
    partial = (pl.col(unpriced) > 0) & pl.col(dollars).is_not_null()
    return pl.when(partial).then(pl.format("{} (and {} unpriced)", money, unpriced)).otherwise(money)
