"""A span's usage is only a sum if a descendant has usage too. Its reader can tell that only within one file."""

import polars as pl

from cachelab.model.tables import Rows


def without_sums(rows: Rows) -> Rows:
    """Make an entry without usage of each span whose descendant in another file is a request."""
    family = pl.col("span_family").str.split(" ")
    spans = rows.usage.select("span_family").with_row_index().drop_nulls()
    spans = spans.select("index", above=family.list.first(), own=family.list.slice(1))
    sums = spans.explode("own").filter(pl.col("own").is_in(spans["above"].implode()))["index"]
    if sums.is_empty():
        return rows
    is_sum = rows.usage_rows().is_in(sums.implode()).fill_null(False)
    entries = rows.entries.with_columns(
        kind=pl.when(~is_sum).then("kind"), type=pl.when(~is_sum).then("type").fill_null("other")
    )
    return Rows(entries, rows.usage.filter(~pl.int_range(pl.len()).is_in(sums.implode())))
