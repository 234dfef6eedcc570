"""Replay the recorded prompts and gaps under other cache policies."""

from datetime import timedelta

import polars as pl

from cachelab.analysis.misses import has_prefix

_HOUR, _FIVE_MINUTES = timedelta(hours=1), timedelta(minutes=5)
_PING_AT = 0.9  # Of the lifetime.

_read, _write, _idle = pl.col("cache_read"), pl.col("cache_write"), pl.col("idle")
_read_price, _one_hour_write = pl.col("read_price"), pl.col("cache_write_1h").fill_null(0)
_has_retention = pl.col("long_lifetime").is_not_null()
_expired = pl.col("cause") == "expired"


def _only(condition: pl.Expr, dollars: pl.Expr) -> pl.Expr:
    """Count dollars only where they apply, so that a price which is not needed may be unknown."""
    return pl.when(condition).then(dollars).otherwise(0.0)


def _retention_1h() -> tuple[pl.Expr, pl.Expr]:
    price = pl.coalesce("one_hour_price", 2 * pl.col("input_price"))
    high = _only(_has_retention & (_write > _one_hour_write), _write * price - pl.col("write_cost"))
    rewritten = pl.min_horizontal("missed_tokens", _write)
    resent = pl.col("missed_tokens") - rewritten
    cured = rewritten * (price - _read_price).clip(0) + resent * (pl.col("input_price") - _read_price).clip(0)
    return high - _only(_has_retention & _expired & (_idle < _HOUR), cured), high


def _retention_5m() -> tuple[pl.Expr, pl.Expr]:
    price = pl.when(_write > 0, _one_hour_write == 0).then(pl.col("write_cost") / _write).otherwise("table_write")
    writes = _only(_has_retention & (_one_hour_write > 0), _write * price - pl.col("write_cost"))
    lapsed = _has_retention & has_prefix & (_idle > _FIVE_MINUTES) & (_read > 0)
    own = (_read - pl.col("first_read")).clip(0)  # What the session's first request read, others keep warm.
    low, high = (writes + _only(lapsed, tokens * (price - _read_price).clip(0)) for tokens in (own, _read))
    return low, high


def _pings(idle: pl.Expr, lifetime: pl.Expr) -> pl.Expr:
    return (idle.clip(timedelta(0), _HOUR) / lifetime / _PING_AT + 1e-9).floor()


def _keep_warm() -> tuple[pl.Expr, pl.Expr]:
    pings = _pings(pl.col("idle_after"), pl.col("lifetime"))
    high = _only(has_prefix & pl.col("known") & (pings > 0), pings * pl.col("prompt_tokens") * _read_price)
    lifetime = pl.col("baseline_lifetime")
    bridged = pl.col("follows_baseline") & (_idle / lifetime <= _pings(_idle, lifetime) * _PING_AT + 1)
    return high - _only(_expired & bridged, pl.col("miss_cost")), high


def _changes() -> dict[str, tuple[pl.Expr, pl.Expr]]:
    """Return what each policy adds to a request's cost, at the low and the high end."""
    nothing = pl.repeat(0.0, pl.len())
    curable = ~pl.col("cause").is_in(["expired", "model_changed"])
    uncached = _only(_read + _write > 0, pl.col("prompt_tokens") * pl.col("input_price") - pl.col("prompt_cost"))
    return {
        "recorded": (nothing, nothing),
        "retention_5m": _retention_5m(),
        "retention_1h": _retention_1h(),
        "keep_warm": _keep_warm(),
        "stable_prefix": (-_only(curable, pl.col("miss_cost")), nothing),
        "no_cache": (uncached, uncached),
    }


def what_if(rows: pl.DataFrame) -> pl.DataFrame:
    """Price the rows under each policy."""
    return pl.concat(_priced(rows, policy, low, high) for policy, (low, high) in _changes().items())


def _priced(rows: pl.DataFrame, policy: str, low: pl.Expr, high: pl.Expr) -> pl.DataFrame:
    priced = rows.select("cost", low=low, high=high).drop_nulls()
    unknown = priced.height < rows.height and not priced["cost"].sum()
    cost, low, high = (pl.lit(None if unknown else priced[name].sum(), pl.Float64) for name in ("cost", "low", "high"))
    return pl.select(
        policy=pl.lit(policy),
        cost_low=(cost + pl.min_horizontal(low, high)).clip(0),
        cost_high=(cost + high).clip(0),
        change_low=pl.min_horizontal(low, high),
        change_high=high,
        requests=priced.height,
        unpriced=rows.height - priced.height,
    )
