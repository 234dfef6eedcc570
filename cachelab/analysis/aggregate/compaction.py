"""Replay a conversation as if it had been compacted whenever its prompt passed a size."""

import polars as pl

from cachelab.analysis.enrich.costs import premium
from cachelab.analysis.enrich.misses import has_prefix

FETCHED_AT_MOST = 0.25  # The share of what was dropped that the high end fetches again, unless more was measured.

_left, _read_price, _write_price = pl.col("compacts_to"), pl.col("read_price"), pl.col("paid_price")


def offered(size: int) -> pl.Expr:
    """Tell the rows of conversations that a compaction would leave well under the size."""
    return (has_prefix & pl.col("peak").is_not_null() & (_left <= 0.8 * size)).fill_null(False)


def _cost(prompt: pl.Expr, still_cached: pl.Expr) -> pl.Expr:
    """Price one compaction, with the cold start that follows it.

    Its call reads the cached prompt, unless the agent sends what it drops as a new prompt.
    """
    sent_anew = (prompt - _left).clip(0) * pl.col("summary_reads") * pl.col("input_price")
    call = pl.when("compacts_uncached").then(sent_anew).otherwise(prompt * _read_price)
    summary = pl.col("summary_tokens") * pl.col("output_price")
    return call + summary + premium((_left - still_cached).clip(0))


def saved_before_break() -> pl.Expr:
    """Return what a compaction just before the pause would have taken off an expired miss."""
    prompt = pl.col("reusable")
    fetched = pl.col("fetched_again") * (prompt - _left).clip(0) * _write_price
    return (pl.col("miss_cost") - _cost(prompt, pl.col("cache_read")) - fetched).clip(0)


def _until(peak: str, size: int) -> pl.Expr:
    return ((pl.col(peak) - size) / (size - _left)).ceil().clip(0).fill_null(0)


def _dropped(size: int) -> pl.Expr:
    return pl.min_horizontal(_until("peak", size) * (size - _left), (pl.col("prompt_tokens") - _left).clip(0))


def added(size: int) -> pl.Expr:
    """Count the compactions that would have come just before each request."""
    now = _until("peak", size) - _until("earlier_peak", size)
    return pl.when(offered(size), _dropped(size) > 0).then(now).otherwise(0).cast(pl.Int64)


def changes(size: int) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    """Return what compacting at a size adds to a request's cost: at the low end, at best estimate, and the high end."""
    dropped, share = _dropped(size), pl.col("fetched_again")
    # What is dropped is the oldest history. It was read as far as the cache reached, and paid for beyond that.
    read = pl.min_horizontal(dropped, (pl.col("cache_read") - _left).clip(0))
    saved = (read + dropped * pl.col("pings")) * _read_price + (dropped - read) * _write_price
    each = _cost(pl.lit(size), pl.col("first_read"))
    low, best, high = (
        pl.when(offered(size), dropped > 0)
        .then(added(size) * (each + fetched * (size - _left) * _write_price) - saved)
        .otherwise(0.0)
        for fetched in (pl.lit(0), share, share.clip(FETCHED_AT_MOST))
    )
    return low, best, high
