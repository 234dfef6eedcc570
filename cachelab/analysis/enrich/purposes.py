"""A subagent works for the turn that started it, so its requests take that turn's activity and branch."""

import polars as pl

from cachelab.analysis.tree import pointers, sums
from cachelab.analysis.tree.ancestry import Ancestry

_INHERITED = ("activity", "git_branch")


def inherited(usage: pl.DataFrame, ancestry: Ancestry) -> pl.DataFrame:
    """Pass the two columns down to subagents, and to theirs. Where that turn has none, a request keeps its own."""
    logs = ancestry.logs
    if not logs["subagent"].any() or not any(usage[name].count() for name in _INHERITED):
        return usage
    parents = logs.select(parent_session="session_id", parent="log").unique("parent_session")
    linked = logs.join(parents, "parent_session", "left", maintain_order="left")
    parent = pointers.without_cycles(linked.select(pl.when("subagent").then("parent")).to_series())
    starter = _starters(usage, ancestry.entries, parent)
    given = (sums.from_root(parent, usage[name].gather(starter), _outermost) for name in _INHERITED)
    return usage.with_columns(
        pl.coalesce(values.gather(usage["log"]), name).alias(name)
        for name, values in zip(_INHERITED, given, strict=True)
    )


def _outermost(own: pl.Expr, above: pl.Expr) -> pl.Expr:
    return pl.coalesce(above, own)


def _starters(usage: pl.DataFrame, entries: pl.DataFrame, parent: pl.Series) -> pl.Series:
    """For each session, find a usage row of the turn that its parent was in when it began.

    That is the last response before then. Where a user's message came later, as a command that goes straight to a
    subagent does, it is the response that follows this message, if any.
    """
    responses = usage.with_row_index("starter").filter(kind="assistant")
    moments = pl.concat(
        [
            responses.select("log", "row", "starter", time=pl.coalesce("start", "time")),
            entries.select("log", "type", "time", row=pointers.row).filter(type="user").drop("type"),
        ],
        how="diagonal",
    ).sort("row")
    following = pl.when(pl.col("log") == pl.col("log").shift(-1)).then(pl.col("starter").shift(-1))
    moments = moments.with_columns(pl.col("starter").fill_null(following)).drop_nulls("time").sort("time", "row")
    children = moments.group_by("log").agg(pl.col("time").min())
    children = children.with_columns(parent=parent.gather(children["log"])).drop_nulls().sort("time")
    turns = moments.select("time", "starter", parent="log")
    found = children.join_asof(turns, on="time", by="parent", check_sortedness=False)
    return parent.to_frame().with_row_index("log").join(found, "log", "left", maintain_order="left")["starter"]
