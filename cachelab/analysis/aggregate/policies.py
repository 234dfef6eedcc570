"""Replay the recorded prompts and gaps under other cache policies."""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate import compaction
from cachelab.analysis.enrich import avoiding
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.lifetimes import HOUR, offers_an_hour
from cachelab.analysis.enrich.misses import has_prefix

COMPACT_AT = {"compact_100k": 100_000, "compact_200k": 200_000, "compact_400k": 400_000}
_FIVE_MINUTES, _WARM_FOR = timedelta(minutes=5), timedelta(minutes=30)
_PING_AT = 0.9  # Of the lifetime.

_read, _write, _pause = pl.col("cache_read"), pl.col("cache_write"), pl.col("pause")
_read_price, _one_hour_write = pl.col("read_price"), pl.col("cache_write_1h").fill_null(0)
_has_retention = offers_an_hour & pl.col("tells_writes")
_expired = pl.col("cause") == "expired"
_NOTHING, _EVERY = pl.repeat(0.0, pl.len()), pl.repeat(True, pl.len())

Changes = tuple[pl.Expr, pl.Expr, pl.Expr]


class Policy(NamedTuple):
    """One way to run the cache."""

    title: str
    assumes: str
    offered: pl.Expr
    changes: Changes  # What it adds to a request's cost: the low end, the best estimate and the high end.
    cures: pl.Expr = ~_EVERY  # The misses that it could prevent.
    after: Mapping[str, pl.Expr] = {}  # The columns as it leaves them, so that another policy can be replayed on top.
    compactions: pl.Expr = _NOTHING.cast(pl.Int64)

    def only(self, rows: pl.Expr) -> "Policy":
        """Leave all other rows as recorded, as a setting does that reaches only some."""
        low, best, high = (_only(rows, change) for change in self.changes)
        return self._replace(
            offered=self.offered & rows,
            changes=(low, best, high),
            cures=self.cures & rows,
            after={name: pl.when(rows).then(value).otherwise(name) for name, value in self.after.items()},
            compactions=pl.when(rows).then(self.compactions).otherwise(0),
        )


def _only(condition: pl.Expr, dollars: pl.Expr) -> pl.Expr:
    """Count dollars only where they apply, so that a price which is not needed may be unknown."""
    return pl.when(condition).then(dollars).otherwise(0.0)


def _ranged(high: pl.Expr, at_most: pl.Expr, rate: str = "cure_rate") -> Changes:
    """Take a saving off the high end: all of it for the low end, and at a rate from the history for the estimate."""
    return high - at_most, high - at_most * pl.col(rate), high


def _cured(misses: pl.Expr) -> dict[str, pl.Expr]:
    return {"cache_read": _read + _only(misses, pl.col("missed_tokens") * pl.col("cure_rate"))}


def _writing_at(price: pl.Expr) -> dict[str, pl.Expr]:
    return {"paid_price": pl.when(_has_retention).then(price).otherwise("paid_price")}


def _retention_1h() -> Policy:
    price = pl.coalesce("one_hour_price", 2 * pl.col("input_price"))
    high = _only(_has_retention & (_write > _one_hour_write), _write * price - pl.col("write_cost"))
    rewritten = pl.min_horizontal("missed_tokens", _write)
    resent = pl.col("missed_tokens") - rewritten
    cured = rewritten * (price - _read_price).clip(0) + resent * (pl.col("input_price") - _read_price).clip(0)
    cures = _has_retention & _expired & (_pause < HOUR)
    assumes = (
        "Every write costs the one-hour price. A miss that expired within an hour is cured as often as this agent's "
        "requests on that kind of turn hit after a short pause."
    )
    after = _cured(cures) | _writing_at(price)
    return Policy("One-hour retention", assumes, _has_retention, _ranged(high, _only(cures, cured)), cures, after)


def _retention_5m() -> Policy:
    price = pl.when(_write > 0, _one_hour_write == 0).then(pl.col("write_cost") / _write).otherwise("table_write")
    writes = _only(_has_retention & (_one_hour_write > 0), _write * price - pl.col("write_cost"))
    lapsed = _has_retention & has_prefix & (_pause > _FIVE_MINUTES) & (_read > 0)
    premium = (price - _read_price).clip(0)
    shared = pl.min_horizontal(_read, "first_read")  # What the session's first request read, others keep warm.
    changes = _ranged(writes + _only(lapsed, _read * premium), _only(lapsed, shared * premium), "head_rate")
    assumes = (
        "Every write costs the five-minute price, and a request after a longer pause writes again what it had read. "
        "The start that sessions share stays cached as often as it did after this agent's expired misses."
    )
    after = {"cache_read": _read - _only(lapsed, _read - shared * pl.col("head_rate"))} | _writing_at(price)
    return Policy("Five-minute retention", assumes, _has_retention, changes, after=after)


def _interval(lifetime: str) -> pl.Expr:
    return pl.coalesce("ping_every", pl.col(lifetime) * _PING_AT)


def _pings(idle: pl.Expr, lifetime: str) -> pl.Expr:
    return (idle.clip(timedelta(0), _WARM_FOR) / _interval(lifetime) + 1e-9).floor()


def keep_warm(pings_for: tuple[float, float] | None = None) -> Policy:
    """Ping in every pause, or as an agent does that weighs each ping: see `Profile.pings_for`."""

    def is_pinged(prompt: str, in_turn: pl.Expr) -> pl.Expr:
        if pings_for is None:
            return _EVERY
        least, returns = pings_for
        odds = pl.when(in_turn).then(1.0).otherwise(returns)
        return pl.col(prompt) * (odds * (pl.col("table_write") - _read_price) - _read_price) >= least

    # An agent with an interval of its own pings whatever the model, and pays in full where nothing is cached.
    cached = pl.col("known") & pl.col("ever_cached") & pl.col("lifetime").is_not_null()
    offered = has_prefix & pl.col("conversation") & (cached | pl.col("ping_every").is_not_null())
    pings = _only(
        offered & is_pinged("prompt_tokens", pl.col("idles_in_turn")), _pings(pl.col("idle_after"), "lifetime")
    )
    high = _only(
        pings > 0, pings * pl.col("prompt_tokens") * pl.when("ever_cached").then(_read_price).otherwise("input_price")
    )
    sent = _only(is_pinged("reusable", pl.col("turn") == "tool"), _pings(_pause, "baseline_lifetime"))
    bridged = _pause <= _interval("baseline_lifetime") * sent + pl.col("baseline_lifetime")
    cures = _expired & pl.col("follows_baseline") & (sent > 0) & bridged
    assumes = (
        "A ping reads the whole prompt at the agent's own interval, or else after each 90% of the lifetime spent idle, "
        "for at most 30 minutes. A miss that the pings bridge is cured as often as this agent's requests on that kind "
        "of turn hit after a short pause."
    )
    changes = _ranged(high, _only(cures, pl.col("miss_cost")))
    return Policy(
        "Keeping the cache warm", assumes, offered, changes, cures, _cured(cures) | {"pings": pings.fill_null(0)}
    )


def _stable_prefix() -> Policy:
    expired_too = pl.col("is_recorded") & pl.col("suspects").list.contains("expired")
    cures = ~pl.col("cause").is_in(["expired", "model_changed"]) & ~expired_too
    avoidable = [name for name, cause in CAUSES.items() if cause.avoidable]
    traced = pl.col("cause").is_in(avoidable) | pl.col("trigger").is_not_null()
    best = _only(cures & traced, pl.col("miss_cost") * pl.col("cure_rate"))
    assumes = (
        "The low end is a ceiling: only expiry and model switches still miss. The estimate cures just the misses with "
        "a trigger or a cause that you can avoid, as often as this agent's requests hit after a short pause."
    )
    changes = -_only(cures, pl.col("miss_cost")), -best, _NOTHING
    return Policy("A prefix that never changes", assumes, pl.col("conversation"), changes, cures)


def _no_cache() -> Policy:
    change = _only(_read + _write > 0, pl.col("prompt_tokens") * pl.col("input_price") - pl.col("prompt_cost"))
    after = dict.fromkeys(("read_price", "paid_price"), pl.col("input_price"))
    return Policy("No cache", "Every prompt token costs the input price.", _EVERY, (change,) * 3, after=after)


def _compact(size: int) -> Policy:
    assumes = (
        "At that size the session pays for a compaction and a cold start, grows as recorded from the size that a "
        "compaction leaves, and fetches some of what was dropped again. Compaction also costs the agent what it knew, "
        "which no log can price."
    )
    title, changes = f"Compacting at {size:,} tokens", compaction.changes(size)
    return Policy(title, assumes, compaction.offered(size), changes, compactions=compaction.added(size))


def avoided(cause: str) -> Policy:
    """Take one cause away."""
    cures = pl.col("cause") == cause
    change, after = -_only(cures, avoiding.saving), {"cache_read": _read + _only(cures, avoiding.cured_tokens)}
    return Policy(CAUSES[cause].title, "", cures, (change, change, _NOTHING), cures, after)


POLICIES = {
    "recorded": Policy("As recorded", "Nothing changes.", _EVERY, (_NOTHING, _NOTHING, _NOTHING)),
    "retention_5m": _retention_5m(),
    "retention_1h": _retention_1h(),
    "keep_warm": keep_warm(),
    "stable_prefix": _stable_prefix(),
    "no_cache": _no_cache(),
    **{name: _compact(size) for name, size in COMPACT_AT.items()},
}


def what_if(rows: pl.DataFrame, keys: list[pl.Expr], policies: Mapping[str, Policy] = POLICIES) -> pl.DataFrame:
    """Price the rows of each group under each policy."""
    return pl.concat(pl.collect_all(_priced(rows.lazy(), keys, name, policy) for name, policy in policies.items()))


def _priced(rows: pl.LazyFrame, keys: list[pl.Expr], name: str, policy: Policy) -> pl.LazyFrame:
    ends = ("change_low", "change", "change_high")
    changes = dict(zip(ends, policy.changes, strict=True))
    rows = rows.select(*keys, recorded="cost", offered=policy.offered, compactions=policy.compactions, **changes)
    priced = pl.all_horizontal(pl.col("recorded", *ends).is_not_null())
    known = priced.all() | (pl.col("recorded").filter(priced).sum() > 0)
    sums = [
        *(pl.when(known).then(pl.col(each).filter(priced).sum()) for each in ("recorded", *ends)),
        pl.col("offered", "compactions").sum(),
        priced.sum().alias("requests"),
        (~priced).sum().alias("unpriced"),
    ]
    names = [key.meta.output_name() for key in keys]
    return (rows.group_by(names).agg(sums) if keys else rows.select(sums)).with_columns(
        policy=pl.lit(name),
        title=pl.lit(policy.title),
        assumes=pl.lit(policy.assumes),
        cost_low=(pl.col("recorded") + pl.col("change_low")).clip(0),
        cost_high=(pl.col("recorded") + pl.col("change_high")).clip(0),
    )
