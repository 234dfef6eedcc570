"""What each prompt of a branch consists of."""

from itertools import accumulate, pairwise
from typing import get_args

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.aggregate.profile import placed
from cachelab.analysis.context.carrying import Context, Runs
from cachelab.analysis.tree.ancestry import Ancestry
from cachelab.model.vocabulary import Source

SOURCES: tuple[str, ...] = get_args(Source)
_OF_THE_LARGEST = ("source", "name", "tokens", "file", "line")


def prompts(records: pl.DataFrame, context: Context, ancestry: Ancestry, log: int | None) -> pl.DataFrame:
    """Give each response among one session's `records` its tokens by source, and its largest new piece."""
    steps = context.steps.filter(log=log)
    growth = pl.col("prompt_tokens") - context.steps["prompt_tokens"].gather(steps["previous"]).fill_null(0)
    steps = steps.select("step", growth=growth, entry_id=ancestry.entries["entry_id"].gather(steps["row"]))
    entering = context.pieces.join(steps, "step", "semi", maintain_order="left")
    largest = entering.remove("again").sort("tokens", descending=True, maintain_order=True).unique("step", keep="first")
    largest = placed(largest.with_columns(pl.col("tokens").round().cast(pl.Int64)), ancestry)
    largest = largest.select("step", pl.col(_OF_THE_LARGEST).name.prefix("largest_"))
    found = _held(context, steps, entering).join(largest, "step", "left")
    responses = records.filter(is_response).select("session_id", "entry_id", "time", "prompt_tokens")
    responses = responses.join(found, "entry_id", "left", maintain_order="left")
    return responses.with_columns(pl.col(SOURCES).fill_null(pl.when(prompt_tokens=0).then(0)))


def _held(context: Context, steps: pl.DataFrame, entering: pl.DataFrame) -> pl.DataFrame:
    """A step holds what its run took over, and all that has entered in that run since."""
    runs = Runs(context, context.steps["step"].is_in(steps["step"].implode()))
    steps = steps.with_columns(runs.steps["run"].gather(steps["step"]))
    inherited = runs.inherited(["source"]).join(runs.steps.filter("starts").select("run", "step"), "run")
    added = pl.concat([each.select("step", "source", "tokens") for each in (inherited, entering)])
    added = added.group_by("step").agg(pl.col("tokens").filter(source=name).sum().alias(name) for name in SOURCES)
    held = steps.join(added, "step", "left", maintain_order="left")
    held = held.with_columns(pl.col(SOURCES).fill_null(0).cum_sum().over("run"))
    # Rounding the edges between the sources, and not their sizes, keeps their sum.
    edges = [edge.round().cast(pl.Int64) for edge in accumulate(map(pl.col, SOURCES), initial=pl.lit(0.0))]
    return held.with_columns(
        (top - base).alias(name) for name, (base, top) in zip(SOURCES, pairwise(edges), strict=True)
    )
