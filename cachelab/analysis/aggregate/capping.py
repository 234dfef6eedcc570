"""Replay the prompts without some of their tokens."""

import polars as pl

from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.enrich.costs import priced

ASSUMES = "The agent does without what the cap cuts off. If it fetches that again, the cap saves less or costs more."


def without(title: str, new: pl.Expr, carried: pl.Expr) -> Policy:
    """Take tokens out of each request. The carried ones were read as far as its whole carried prompt was."""
    cut = new + carried
    read = carried * (pl.col("cache_read") / pl.col("reusable")).fill_nan(0).fill_null(0).clip(0, 1)
    saved = priced(read + cut * pl.col("pings"), pl.col("read_price")) + priced(cut - read, pl.col("paid_price"))
    taken = {"prompt_tokens": cut, "peak": cut, "earlier_peak": carried, "reusable": carried, "cache_read": read}
    after = {name: (pl.col(name) - tokens).clip(0) for name, tokens in taken.items()}
    return Policy(title, ASSUMES, cut > 0, (-saved, -saved, -saved), after=after)
