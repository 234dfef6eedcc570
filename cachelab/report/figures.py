"""The charts of a history, each made from its public frames."""

from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.versions import natural
from cachelab.charts import compare, daily, misses, money, parts
from cachelab.errors import CachelabError
from cachelab.read.registry import profile
from cachelab.text import wording

if TYPE_CHECKING:
    from cachelab.history import History


def figure(history: "History", kind: str, **compared: Any) -> parts.Spec:
    """Return the specification of one kind of chart."""
    drawings: dict[str, Any] = {
        "daily": (daily.daily_chart, lambda: (history.summary("day"), marks(history))),
        "causes": (misses.cause_chart, lambda: [_causes(history)]),
        "reuse": (misses.reuse_chart, lambda: [history.requests]),
        "spend": (money.spend_chart, lambda: [history.spend()]),
        "context": (money.context_chart, lambda: [history.requests]),
        "compare": (compare.compare_chart, lambda: [history.compare(**compared)]),
    }
    if kind not in list(drawings):
        raise CachelabError(f"Unknown chart {kind!r}. Choose from {', '.join(drawings)}.")
    if unknown := compared.keys() - ({"before", "after", "at", "at_version"} if kind == "compare" else set()):
        raise CachelabError(f"The chart {kind!r} takes no argument {min(unknown)}.")
    draw, frames = drawings[kind]
    spec: parts.Spec = draw(*frames(), simulated=history.simulated)
    if not history.simulated and (some := history.sessions["simulated"].sum()):
        spec["title"]["subtitle"].append(f"It includes {wording.plural(int(some), 'simulated session')}.")
    return spec


def _causes(history: "History") -> pl.DataFrame:
    titles = {name: cause.title for name, cause in CAUSES.items()}
    return history.summary("cause").with_columns(title=pl.col("cause").replace(titles))


def marks(history: "History") -> pl.DataFrame:
    """Word what began on each day: a `rise` in misses, with its finding's dollars, and new `versions` of agents."""
    dollars = pl.format("{} above the earlier rate", parts.worded("dollars", wording.money))
    words = pl.when(pl.col("dollars").is_null()).then(pl.lit("More misses")).otherwise(dollars)
    rises = history.findings.filter(topic="regression").group_by("day").agg(rise=words.str.join("; "))

    seen = history.requests.select("agent", "version", "day").drop_nulls().group_by("agent", "version").min()
    seen = seen.sort("day", natural(pl.col("version"))).filter(pl.col("day") > pl.col("day").min().over("agent"))
    title = pl.col("agent").replace({name: profile(name).title for name in seen["agent"].unique()})
    versions = seen.group_by("day").agg(versions=pl.format("{} {}", title, "version").str.join(", "))
    return rises.join(versions, "day", "full", coalesce=True)
