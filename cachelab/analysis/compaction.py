"""Replay a conversation as if it had been compacted whenever its prompt passed a size."""

import polars as pl

from cachelab.analysis.misses import has_prefix

# The shares of what was dropped that the agent fetches again: the best estimate, and the high end.
FETCHED_AGAIN = 0.1, 0.25

_left, _read_price = pl.col("compacts_to"), pl.col("read_price")
_write_price = pl.col("paid_price")


def offered(size: int) -> pl.Expr:
    """Tell the rows of conversations that a compaction would leave well under the size."""
    return (has_prefix & pl.col("peak").is_not_null() & (_left <= 0.8 * size)).fill_null(False)


def _cost(prompt: pl.Expr, still_cached: pl.Expr) -> pl.Expr:
    """Price one compaction of a cached prompt, with the cold start that follows it."""
    summary = pl.col("summary_tokens") * pl.col("output_price")
    return prompt * _read_price + summary + (_left - still_cached).clip(0) * (_write_price - _read_price).clip(0)


def cost_before_break() -> pl.Expr:
    """Price a compaction just before the pause that a row came after."""
    return _cost(pl.col("reusable"), pl.col("cache_read"))


def changes(size: int) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    """Return what compacting at a size adds to a request's cost: at the low end, at best estimate, and the high end."""
    cycle = size - _left  # What each compaction drops.

    def compactions(peak: str) -> pl.Expr:
        return ((pl.col(peak) - size) / cycle).ceil().clip(0).fill_null(0)

    dropped = pl.min_horizontal(compactions("peak") * cycle, (pl.col("prompt_tokens") - _left).clip(0))
    # What is dropped is the oldest history. It was read as far as the cache reached, and paid for beyond that.
    read = pl.min_horizontal(dropped, (pl.col("cache_read") - _left).clip(0))
    saved = read * _read_price + (dropped - read) * _write_price
    now = compactions("peak") - compactions("earlier_peak")
    applies = offered(size) & (dropped > 0)
    low, best, high = (
        pl.when(applies)
        .then(now * (_cost(pl.lit(size), pl.col("first_read")) + share * cycle * _write_price) - saved)
        .otherwise(0.0)
        for share in (0, *FETCHED_AGAIN)
    )
    return low, best, high
