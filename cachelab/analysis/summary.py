"""Requests summed by group."""

from datetime import UTC, datetime, tzinfo

import polars as pl

from cachelab.analysis.accounting import BUCKETS
from cachelab.analysis.sums import narrowed, partial, percent, total, wide

PERIODS = {
    "day": pl.col("day"),
    "week": pl.col("day").dt.truncate("1w").alias("week"),
    "month": pl.col("day").dt.truncate("1mo").alias("month"),
}
_LABELS = ("project", "model", "provider", "agent", "version", "turn", "kind", "cause", "base_model", "variant")
KEYS = {**PERIODS, "session": pl.col("session_id"), **{name: pl.col(name).cast(pl.String) for name in _LABELS}}
_QUARTER_HOUR = 900


def days(time: pl.Series, zone: tzinfo | None) -> pl.Series:
    """Return each time's date in a zone. None is the system's own, which may have no name that Polars knows."""
    quarters = time.dt.epoch("s") // _QUARTER_HOUR  # No zone's midnight falls inside one.
    distinct = quarters.drop_nulls().unique()
    dates = [datetime.fromtimestamp(quarter * _QUARTER_HOUR, UTC).astimezone(zone).date() for quarter in distinct]
    return quarters.replace_strict(distinct, pl.Series(dates, dtype=pl.Date), default=None, return_dtype=pl.Date)


def summary(requests: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Sum by the given `KEYS`, or over everything."""
    # A request without tokens, such as a cancelled one, adds nothing and so hides nothing.
    empty = (pl.col("prompt_tokens") == 0).fill_null(False)
    rows = requests.select(
        *(KEYS[key] for key in by),
        *map(wide, (*BUCKETS, "output", "prompt_tokens")),
        *("known", "cost", "is_miss", "miss_cost"),
        accounted=pl.col("known") | empty,
        known_read=wide("cache_read") * pl.col("known"),
        known_prompt=wide("prompt_tokens") * pl.col("known"),
        missed_tokens=wide("missed_tokens"),
        savings=pl.when(empty).then(0.0).otherwise("savings"),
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
    }
    keys = rows.columns[: len(by)]
    return narrowed(rows.group_by(keys).agg(**sums).sort(keys, nulls_last=True) if keys else rows.select(**sums))
