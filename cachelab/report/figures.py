"""The charts of a history, each made from its public frames."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.analysis.versions import natural
from cachelab.charts import compare, daily, flame, misses, money, parts
from cachelab.charts.display import Column, Layers
from cachelab.errors import CachelabError
from cachelab.read.registry import profile
from cachelab.report import covered, headline
from cachelab.text import wording

if TYPE_CHECKING:
    from cachelab.history import History


def figure(history: "History", kind: str, **compared: Any) -> Layers | Column:
    """Draw one kind of chart, saying when its data is simulated."""
    drawings: dict[str, Callable[[], Layers | Column]] = {
        "daily": lambda: daily.daily_chart(days(history)),
        "causes": lambda: misses.cause_chart(history.summary("cause")),
        "reuse": lambda: misses.reuse_chart(history.requests),
        "spend": lambda: money.spend_chart(history.spend()),
        "context": lambda: money.context_chart(history.requests),
        "profile": lambda: _flame(history),
        "compare": lambda: compare.compare_chart(history.compare(**compared)),
    }
    if not isinstance(kind, str) or kind not in drawings:
        raise CachelabError(f"Unknown chart {kind!r}. Choose from {', '.join(drawings)}.")
    allowed = {"before", "after", "at", "at_version"} if kind == "compare" else set()
    if unknown := compared.keys() - allowed:
        raise CachelabError(f"The chart {kind!r} takes no argument {min(unknown)}.")
    chart = drawings[kind]()
    if kind in ("daily", "causes") and headline.is_recording(history) and not history.requests["hit_rate"].count():
        chart = parts.message(chart.title.text, "No call has cache accounting, so misses cannot be found.")
    chart.title.text = wording.marked(chart.title.text, history.simulated)
    if not history.simulated and (some := covered.simulated(history)):
        what = "simulated calls" if headline.is_recording(history) else wording.plural(some, "simulated session")
        chart.title.subtitle.append(f"It includes {what}.")
    return chart


def _flame(history: "History") -> Layers:
    total = history.summary([]).row(0, named=True)
    if not total["known_cost"]:
        return flame.token_flame_chart(history.pieces)
    # A request whose prompt alone has a price is not in the bill, so what it paid for pieces is not either.
    priced = pl.col("cost").is_not_null()
    if history.requests.remove(priced)["prompt_cost"].count():
        history = history.filter(priced)
    requests = history.requests.filter(priced)
    return flame.flame_chart(history.pieces, requests, unpriced=total["unpriced"], is_least=headline.is_least(total))


def days(history: "History") -> pl.DataFrame:
    """Sum by day, and word what began on each: a `rise` in misses, and new `versions` of agents."""
    dollars = pl.format("{} above the earlier rate", parts.worded("dollars", wording.money))
    words = pl.when(pl.col("dollars").is_null()).then(pl.lit("More misses")).otherwise(dollars)
    rises = history.findings.filter(topic="regression").group_by("day").agg(rise=words.str.join("; "))

    seen = history.requests.select("agent", "version", "day").drop_nulls().group_by("agent", "version").min()
    seen = seen.sort("day", natural(pl.col("version"))).filter(pl.col("day") > pl.col("day").min().over("agent"))
    title = pl.col("agent").replace({name: profile(name).title for name in seen["agent"].unique()})
    versions = seen.group_by("day").agg(versions=pl.format("{} {}", title, "version").str.join(", "))
    marks = rises.join(versions, "day", "full", coalesce=True)
    return history.summary("day").join(marks, "day", "left", maintain_order="left")
