"""What the pause before each request was for."""

import polars as pl

from cachelab.analysis.enrich.misses import has_prefix, of_baseline
from cachelab.analysis.tree.ancestors import Ancestors
from cachelab.model.vocabulary import TOOLS_THAT_WAIT


def waited_for(entries: pl.DataFrame, ancestors: Ancestors) -> pl.Expr:
    """Take the reader's word, or else tell from the times of the entries who took most of the pause."""
    worked = pl.lit(
        entries["time"].gather(ancestors.between(entries["type"].is_in(["assistant", "tool_result"]), has_prefix))
    )
    by_user = (pl.col("turn") == "user") & _most_of_pause(pl.col("start") - worked).fill_null(True)
    inferred = (
        pl.when(_follows("teammate_message") | _follows("background_result"))
        .then(pl.lit("background"))
        .when(by_user)
        .then(pl.lit("user"))
        .when(_follows("api_error"))
        .then(pl.lit("request"))
        .when(_most_of_pause(worked - of_baseline("time")))
        .then(pl.lit("tool"))
    )
    through_tool = pl.col("awaited_tool").cast(pl.String).replace_strict(TOOLS_THAT_WAIT, default=None)
    told = pl.coalesce(through_tool, pl.col("waited_for").cast(pl.String), pl.when("marks_turns").then(inferred))
    # A program's user message need not come from a user.
    return pl.when(pl.col("pause").is_not_null(), ~pl.col("is_recorded")).then(told)


def _most_of_pause(span: pl.Expr) -> pl.Expr:
    return 2 * span >= pl.col("pause")


def _follows(event: str) -> pl.Expr:
    return pl.col("events").list.contains(event)
