"""The ends of a session's branches, and what was spent on the way to each."""

import polars as pl

from cachelab.analysis.sums import partial, total
from cachelab.analysis.tree import pointers


def leaves(entries: pl.DataFrame, link: pl.Series, requests: pl.DataFrame) -> pl.DataFrame:
    """Sum one session's requests, which have a `row` of `entries` and a `cost`, at the leaves.

    What several branches share counts once: for the active branch, or else for the one that forked last.
    """
    is_leaf = ~pl.col("entry_id").is_in(pl.col("parent_id").drop_nulls().implode())
    entries = entries.with_columns(row=pointers.row, link=link, is_leaf=is_leaf)
    heirs = entries.sort("on_branch", "row").group_by(parent="link").agg(heir=pl.col("row").last())
    entries = entries.join(heirs, left_on="row", right_on="parent", how="left", maintain_order="left")
    last_leaf = pl.col("row").filter("is_leaf").last()  # Broken links can leave an entry without an heir.
    leaf = entries.select(pl.when("is_leaf").then("row").otherwise(pl.coalesce("heir", last_leaf, "row"))).to_series()
    while not (doubled := leaf.gather(leaf)).equals(leaf):
        leaf = doubled

    cost = pl.col("cost")
    sums = requests.group_by(row=leaf.gather(requests["row"])).agg(
        requests=pl.len(), cost=total(cost), known_cost=partial(cost), unpriced=cost.null_count()
    )
    return (
        entries.filter("is_leaf")
        .join(sums, "row", how="left", maintain_order="left")
        .with_columns(
            pl.when(pl.col("requests").is_null()).then(0).otherwise(name).alias(name)
            for name in ("requests", "cost", "known_cost", "unpriced")
        )
    )
