"""The charts of a history, each made from its public frames."""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.analysis import filters
from cachelab.analysis.versions import natural
from cachelab.charts import compare, daily, flame, misses, money, parts
from cachelab.charts.display import Column, Layers
from cachelab.errors import CachelabError
from cachelab.model import period
from cachelab.read.registry import profile
from cachelab.report import covered, headline
from cachelab.text import wording

if TYPE_CHECKING:
    from cachelab.history import History

_CAPTION = 125  # Characters in a line.


def standalone(history: "History", kind: str, **compared: Any) -> Layers | Column:
    """Draw a chart that names its selection, as it has no page around it to do so."""
    chart = _drawn(history, kind, **compared)
    notes = chart.title.subtitle
    if selection := headline.selection(history.scope):
        notes = [f"It covers {selection}.", *notes]
    chart.title.subtitle = [line for note in notes for line in textwrap.wrap(note, _CAPTION, break_on_hyphens=False)]
    return chart


def figure(history: "History", kind: str) -> Layers | Column:
    """Draw a chart for a page or a cell, which has already named the selection and the kind of costs."""
    chart = _drawn(history, kind)
    chart.title.subtitle = [note for note in chart.title.subtitle if note != parts.ESTIMATES]
    return chart


def _drawn(history: "History", kind: str, **compared: Any) -> Layers | Column:
    """Draw one kind of chart, saying when its data is simulated."""
    drawings: dict[str, Callable[[], Layers | Column]] = {
        "daily": lambda: daily.daily_chart(days(history), _no_misses(history)),
        "causes": lambda: misses.cause_chart(history.summary("cause"), _no_misses(history)),
        "reuse": lambda: misses.reuse_chart(history.requests),
        "spend": lambda: money.spend_chart(history.spend()),
        "context": lambda: money.context_chart(history.requests),
        "profile": lambda: _flame(history),
        "compare": lambda: compare.compare_chart(history.compare(**compared), *_sides(history, **compared)),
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


def _no_misses(history: "History") -> str:
    """Word a count of no misses, which is no result where none could have been found."""
    total = history.summary([]).row(0, named=True)
    if headline.can_miss(total) or not total["requests"]:
        return parts.NO_MISSES
    lacking = "is in a conversation" if total["known_requests"] else "has cache accounting"
    return f"No request {lacking}, so misses cannot be found."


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


def _sides(
    history: "History", before: Any = None, after: Any = None, at: period.Moment = None, at_version: str | None = None
) -> tuple[str, str]:
    """Say which requests are on each side of a comparison."""
    if at is not None:
        moment = wording.moment(period.moment("at", at, history.scope.tz), history.scope.tz)
        return f"requests before {moment}", "requests from then on"
    if at_version is not None:
        agents = history.requests.filter(version=str(at_version))["agent"].unique().sort()
        agent = wording.listed(profile(name).title for name in agents)
        return f"{agent} before version {at_version}", f"{at_version} and later"
    first, second = filters.described([before, after], {})
    return f"requests where {first}", f"requests where {second}"


def days(history: "History") -> pl.DataFrame:
    """Sum by day, with lists of what began on each.

    Each of its `findings` has a `number`, which is its row from 1, and its `title`, `topic`, `agent_title` and
    `dollars`. Each of its `versions` has an `agent_title` and the `version` that was new.
    """
    finding = pl.struct("number", "title", "topic", "agent_title", "dollars")
    began = history.findings.with_row_index("number", 1).group_by("day").agg(findings=finding)

    seen = history.requests.select("agent", "version", "day").drop_nulls().group_by("agent", "version").min()
    seen = seen.sort("agent", natural(pl.col("version"))).filter(pl.col("day") > pl.col("day").min().over("agent"))
    title = pl.col("agent").replace({name: profile(name).title for name in seen["agent"].unique()})
    versions = seen.group_by("day").agg(versions=pl.struct(title.alias("agent_title"), "version"))
    summary = history.summary("day").join(began, "day", "left", maintain_order="left")
    return summary.join(versions, "day", "left", maintain_order="left")
