"""Measure how much of the missed dollars in real logs is explained, and how much chance alone would explain.

python -m tests.benchmarks.field LOGS
"""

import sys

import polars as pl

import cachelab
from cachelab.analysis.enrich import triggers

SHUFFLES = 200


def shares(misses):
    """Return the percentage of missed dollars with a cause, with a trigger and with neither."""
    cause, trigger, cost = pl.col("cause") != "unexplained", pl.col("trigger").is_not_null(), pl.col("miss_cost")
    parts = {"cause": cause, "trigger": trigger, "neither": ~cause & ~trigger}
    percentages = {name: 100 * cost.filter(part).sum() / cost.sum() for name, part in parts.items()}
    return misses.select(**percentages).row(0, named=True)


def shuffled(history, seed, within):
    """Deal the events out again among the requests that can miss, learn the triggers anew, and return their share."""
    rows = history._selection.rows.filter(pl.col("is_miss").is_not_null())
    rows = rows.drop("trigger").with_columns(copied=False)
    order = pl.Series(range(rows.height)).shuffle(seed)
    rows = rows.with_columns(order=order).with_columns(pl.col("events").sort_by("order").over(within))
    return shares(triggers.with_triggers(rows, triggers.learn(rows)).filter("is_miss"))["trigger"]


if __name__ == "__main__":
    history = cachelab.load(sys.argv[1], tz="UTC")
    print(history, shares(history.misses), sep="\n")
    for (agent,), misses in history.misses.group_by("agent"):
        print(agent, misses.height, misses["miss_cost"].sum(), shares(misses))
    for within in (["agent"], ["agent", "project", "turn"]):
        found = pl.Series([shuffled(history, seed, within) for seed in range(SHUFFLES)])
        print(
            f"Shuffled within {within}: mean {found.mean():.2f}%, most {found.max():.2f}%, {(found >= 2).sum()} at 2%"
        )
