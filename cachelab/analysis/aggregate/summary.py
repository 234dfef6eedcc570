"""Requests summed by group."""

import polars as pl

from cachelab.analysis.accounting import BUCKETS
from cachelab.analysis.sums import narrowed, partial, percent, total, wide
from cachelab.analysis.versions import natural
from cachelab.model.vocabulary import PURPOSES

OF_MISSES = ("cause", "break_at", "trigger")
_NAMES = ("project", "model", "provider", "agent", "version", "turn", "kind", "base_model", "variant", "label", "role")
KEYS = {
    "day": pl.col("day"),
    "week": pl.col("day").dt.truncate("1w").alias("week"),
    "month": pl.col("day").dt.truncate("1mo").alias("month"),
    "hour": pl.col("hour"),
    "block": pl.col("block"),
    "session": pl.col("session_id"),
    **{name: pl.col(name).cast(pl.String) for name in (*_NAMES, *PURPOSES, "site", *OF_MISSES)},
}


def in_order(groups: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Sort by the keys, and otherwise keep the order."""
    order = [natural(pl.col(key)) if key == "version" else pl.col(key) for key in keys]
    return groups.sort(order, nulls_last=True, maintain_order=True) if keys else groups


def summary(requests: pl.DataFrame, by: list[pl.Expr]) -> pl.DataFrame:
    """Sum by the given keys, or over everything."""
    # A request without tokens, such as a cancelled one, adds nothing and so hides nothing.
    empty = (pl.col("prompt_tokens") == 0).fill_null(False)
    rows = requests.select(
        *by,
        *map(wide, (*BUCKETS, "output", "prompt_tokens")),
        *("known", "cost", "is_miss", "miss_cost", "conversation", "limit_used", "limit_minutes"),
        accounted=pl.col("known") | empty,
        known_read=wide("cache_read") * pl.col("known"),
        known_prompt=wide("prompt_tokens") * pl.col("known"),
        missed_tokens=wide("missed_tokens"),
        savings=pl.when(empty).then(0.0).otherwise("savings"),
        net_savings=pl.when(empty).then(0.0).otherwise("net_savings"),
    )
    known_hit_rate = percent(pl.col("known_read").sum(), pl.col("known_prompt").sum())
    misses, miss_cost = pl.col("is_miss").sum(), pl.col("miss_cost")
    sums = {
        "requests": pl.len(),
        "known_requests": pl.col("known").sum(),
        "coverage": percent(pl.col("known").sum(), pl.len()),
        **{name: total(pl.col(name)) for name in (*BUCKETS, "output", "prompt_tokens", "cost", "savings")},
        "hit_rate": pl.when(pl.col("accounted").all()).then(known_hit_rate),
        "known_hit_rate": known_hit_rate,
        "known_prompt_tokens": partial(pl.col("prompt_tokens")),
        "known_cost": partial(pl.col("cost")),
        "unpriced": pl.col("cost").null_count(),
        "known_savings": partial(pl.col("savings")),
        "misses": misses,
        "missed_tokens": pl.col("missed_tokens").sum(),
        "miss_cost": pl.when(miss_cost.count() == misses).then(miss_cost.sum()),
        "known_miss_cost": pl.when((miss_cost.count() > 0) | (misses == 0)).then(miss_cost.sum()),
        "unpriced_misses": misses - miss_cost.count(),
        "net_savings": total(pl.col("net_savings")),
        "known_net_savings": partial(pl.col("net_savings")),
        "compared": pl.col("is_miss").count(),
        "miss_rate": percent(misses, pl.col("is_miss").count()),
        "unthreaded": (~pl.col("conversation")).sum(),
        "limit_used": pl.col("limit_used").max(),
        "limit_minutes": pl.col("limit_minutes").get(pl.col("limit_used").arg_max()),
    }
    keys = rows.columns[: len(by)]
    groups = narrowed(rows.group_by(keys).agg(**sums) if keys else rows.select(**sums))
    share = pl.when(unthreaded=0).then(percent(pl.col("miss_cost"), pl.col("cost")))
    return groups.with_columns(miss_share=share)
