"""Rows of a history's public frames, in the order in which a page lists them."""

from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from cachelab.history import History


def ranked(history: "History", key: str) -> pl.DataFrame:
    """Sum by a key, the costliest first."""
    summary = history.summary(key)
    return summary.sort("known_cost", "known_prompt_tokens", descending=True, nulls_last=True, maintain_order=True)


def spend(history: "History") -> list[dict[str, Any]]:
    """Return the parts of the bill that do not round to nothing, the largest first."""
    return history.spend().filter(pl.col("cost").abs() >= 5e-5).sort("cost", descending=True).to_dicts()
