"""The active branch of each session, or the reason why it is unavailable."""

from typing import NamedTuple

import polars as pl

from cachelab.analysis.tree import pointers
from cachelab.model.log import MAX_ID

_DEFECT = pl.col("defect").replace_strict(
    {
        pointers.MISSING: "has a parent that is not in the log",
        pointers.CYCLE: "is its own ancestor",
        pointers.TWICE: "has an id that is used twice",
        pointers.LONG: f"has an id over {MAX_ID} characters",
    },
    return_dtype=pl.String,
)


class Branches(NamedTuple):
    ends: pl.DataFrame  # `log`, `leaf_id` and `unavailable`, for each log that has entries.
    distance: pl.Series  # Each entry's steps from its leaf; null off the active branch.


def branches(entries: pl.DataFrame, links: pl.DataFrame, max_ancestry: int, leaf_id: str | None) -> Branches:
    """Walk up from each log's last entry, or from `leaf_id`."""
    rows = entries.select("log", "entry_id", "line", row=pointers.row, defect=links["defect"]).rechunk()
    eligible = rows if leaf_id is None else rows.filter(entry_id=leaf_id)
    leaves = eligible.group_by("log").agg(pl.col("row").last(), leaf_id=pl.col("entry_id").last())
    path = pointers.paths(links["parent"], leaves["row"])
    path = path.with_columns(log=rows["log"].gather(path["row"]))

    # A walk stops at a defect, so only its last entry can have one.
    tops = path.group_by("log").agg(pl.col("row", "distance").last()).drop("log").join(rows, "row")
    name = pl.col("entry_id").str.head(128)
    unavailable = (
        pl.when(pl.col("defect").is_not_null())
        .then(pl.format("Entry {} on line {} {}.", name, "line", _DEFECT))
        .when(pl.col("distance") >= max_ancestry)
        .then(pl.format(f"The ancestry of entry {{}} is longer than max_ancestry ({max_ancestry:,}).", "leaf_id"))
    )
    ends = tops.join(leaves.drop("row"), "log").select("log", "leaf_id", unavailable=unavailable)
    path = path.filter(~pl.col("log").is_in(ends.drop_nulls("unavailable")["log"].implode())).sort("row")
    distance = pl.repeat(None, entries.height, dtype=pl.Int64, eager=True).scatter(path["row"], path["distance"])
    return Branches(ends, distance)


def link_problems(entries: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Report each entry that no branch can pass."""
    action = (
        pl.when(pl.col("defect").is_in([pointers.MISSING, pointers.CYCLE]))
        .then(pl.lit("A branch through it is unavailable; for misses, file order stands in"))
        .otherwise(pl.lit("A branch through it is unavailable; its requests still count"))
    )
    damaged = entries.select("log", "line", defect=links["defect"]).drop_nulls("defect")
    return damaged.select(
        "log", "line", problem="An entry " + _DEFECT, action=action, code=pl.col("defect").cast(pl.String)
    )
