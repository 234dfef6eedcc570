"""The events that lie between each request and its baseline."""

import polars as pl

from cachelab.analysis.enrich.misses import has_prefix
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestors import Ancestors


def preceding(events: pl.DataFrame, entries: pl.DataFrame, ancestors: Ancestors) -> pl.DataFrame:
    """Return the `index` of a usage row and the name of an `event` before it, for each such pair."""
    marked = entries.select("log", "entry_id", row=pointers.row).join(events, ["log", "entry_id"])
    rows = marked["row"].unique().sort()
    first, link = ancestors.chains(pl.repeat(False, entries.height, eager=True).scatter(rows, True), has_prefix)
    pairs = [pl.DataFrame(schema={"index": pl.UInt32, "event": pl.String})]
    for (event,), group in marked.group_by("event"):  # Walking the marked entries alone is much quicker.
        here = rows.is_in(group["row"].implode())
        found = (here | pointers.nearest(link, here).is_not_null()).gather(first)
        pairs.append(found.arg_true().to_frame("index").with_columns(event=pl.lit(event)))
    return pl.concat(pairs).sort("index", "event")


def with_events(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Add each row's `events` as a list."""
    lists = pairs.group_by("index", maintain_order=True).agg(events="event")
    return rows.join(lists, "index", how="left", maintain_order="left").with_columns(pl.col("events").fill_null([]))
