"""Measure on real logs how well characters divide a prompt's growth.

Where a step holds one tool's result and a response whose output count is final, the provider's counts give that
result's size. Two such steps in a row are merged into one, as if the calls had been parallel, and divided again: once
with the sum of the output counts, and once without, as for a log whose counts are early.

python -m tests.benchmarks.pieces LOGS
"""

import sys

import polars as pl

import cachelab
from cachelab.analysis.context import sizes, steps
from cachelab.model.vocabulary import OWN_SOURCES

LEAST_RESULTS = 30  # For a tool's sum to be judged.
LARGE = 500  # Tokens.

is_result = pl.col("source") == "tool_result"


def counted(found, logged):
    """Return the steps whose one result has a `truth`, each with the counts of the response before it."""
    shapes = logged.group_by("step").agg(results=is_result.sum(), others=(~pl.col("source").is_in(OWN_SOURCES)).sum())
    earlier = found.select("output", "reasoning", "early_output")[found["before"]]
    single = found.with_columns(earlier).join(shapes.filter(results=1, others=1), "step")
    single = single.with_columns(truth=pl.col("growth") - pl.col("output"))
    return single.filter(pl.col("early_output").ne_missing(True), pl.col("truth") > 0, parent=pl.col("step") - 1)


def paired(single):
    """Give the same `pair` to two steps in a row, and none to a third."""
    single = single.sort("step").with_columns(run=(pl.col("step").diff() != 1).cum_sum().fill_null(0))
    single = single.with_columns(half=pl.int_range(pl.len()).over("run") // 2).filter(pl.len().over("run", "half") == 2)
    return single.with_columns(pair=pl.int_range(pl.len(), dtype=pl.UInt32) // 2)


def divided(pairs, logged, *, early):
    """Return each result's `tokens` when its pair is one step, which follows one response that made both calls."""
    merged = pairs.group_by("pair").agg(pl.col("log").first(), pl.col("growth", "output", "reasoning").sum())
    merged = merged.with_columns(epoch=0, early_output=early, before=2 * pl.col("pair"))
    calling = merged.with_columns(step="before", row="before", parent=None)
    following = merged.with_columns(step=pl.col("before") + 1, row=pl.col("before") + 1, parent="before")
    both = pl.concat([calling, following], how="vertical_relaxed").sort("step")
    pieces = logged.join(pairs.select("step", "pair", "truth", "agent"), "step")
    pieces = pieces.with_columns(step=2 * pl.col("pair") + 1, row=2 * pl.col("pair"))
    sized = sizes.entering(both, pieces.select(logged.columns)).select("piece", "tokens")
    return pieces.filter(is_result).join(sized, "piece", "left").with_columns(pl.col("tokens").fill_null(0))


def errors(results):
    """Return, in percent, the errors of single results, and of each tool's sum."""
    error = 100 * (pl.col("tokens") / pl.col("truth") - 1).abs()
    tools = results.group_by("agent", "name").agg(pl.col("tokens", "truth").sum(), results=pl.len())
    tools = tools.filter(pl.col("results") >= LEAST_RESULTS).with_columns(error=error)
    large = error.filter(pl.col("truth") >= LARGE)
    of_pieces = results.group_by("agent").agg(
        results=pl.len(),
        median=error.median(),
        p90=error.quantile(0.9),
        large_median=large.median(),
        large_p90=large.quantile(0.9),
    )
    of_tools = tools.group_by("agent").agg(tools=pl.len(), sum_median=error.median(), sum_worst=error.max())
    return of_pieces.join(of_tools, "agent", "left").sort("agent"), tools.sort("agent", "truth")


if __name__ == "__main__":
    enrichment = cachelab.load(sys.argv[1])._selection.enrichment
    found = steps.steps(enrichment.compared, enrichment.ancestry, enrichment.originals)
    logged = steps.logged(found, enrichment.ancestry)
    pairs = enrichment.ancestry.of_logs(paired(counted(found, logged)), "agent")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=120, float_precision=1):
        for title, early in (("With output counts", False), ("Without", True)):
            print(title, *errors(divided(pairs, logged, early=early)), sep="\n")
