"""Find the day on which misses became lastingly more frequent."""

import polars as pl

MIN_DAYS = 3  # Active days on each side.
MIN_REQUESTS = 30  # On each side.
MIN_MISSES = 10  # From the day on.
MIN_RISE = 1.5  # Times the earlier rate.
MIN_SCORE = 15  # Twice the log-likelihood ratio, over the dispersion. Chance passes it about once in 10,000 tries.
_PLACE = ("label", "project", "turn")
_SERIES = (*_PLACE, "model")


def _fit(misses: pl.Expr, requests: pl.Expr) -> pl.Expr:
    """Return the binomial log-likelihood of misses at their own rate."""
    hits = requests - misses
    return (misses * (misses / requests).log()).fill_nan(0) + (hits * (hits / requests).log()).fill_nan(0)


def _earlier(values: pl.Expr) -> pl.Expr:
    return (values.cum_sum() - values).over(_SERIES)


def _later(values: pl.Expr) -> pl.Expr:
    return values.cum_sum(reverse=True).over(_SERIES)


def regressions(compared: pl.DataFrame) -> pl.DataFrame:
    """Return the best split of each project's days, where it is clear. A null `model` stands for all of them.

    User turns and tool loops are tested apart, since a mere shift between them moves the overall rate.
    """
    daily = pl.concat(
        rows.group_by(*_SERIES, "day").agg(n=pl.len().cast(pl.Float64), k=pl.col("is_miss").sum().cast(pl.Float64))
        for rows in (compared.drop_nulls("model"), compared.with_columns(model=pl.lit(None, pl.String)))
    ).sort(*_SERIES, "day")
    n, k = pl.col("n"), pl.col("k")
    n0, k0, n1, k1 = map(pl.col, ("n0", "k0", "n1", "k1"))
    splits = daily.with_columns(
        n0=_earlier(n),
        k0=_earlier(k),
        n1=_later(n),
        k1=_later(k),
        days0=pl.int_range(pl.len()).over(_SERIES),
        days1=pl.int_range(pl.len(), 0, -1).over(_SERIES),
    ).with_columns(before=k0 / n0, after=k1 / n1, gain=2 * (_fit(k0, n0) + _fit(k1, n1) - _fit(k0 + k1, n0 + n1)))
    best = (
        splits.filter(pl.col("days0") > 0, pl.col("after") > pl.col("before"))
        .sort("gain", "day", descending=True)
        .unique(_SERIES, keep="first")
        .filter(pl.min_horizontal("days0", "days1") >= MIN_DAYS, pl.min_horizontal(n0, n1) >= MIN_REQUESTS)
        .filter(k1 >= MIN_MISSES, pl.col("after") >= MIN_RISE * pl.col("before"))
        .drop("n", "k")
    )

    # Misses come in bursts, so the score is deflated by how far days scatter around their side's rate.
    later = pl.col("each_day") >= pl.col("day")
    expected = pl.when(later).then("after").otherwise("before")
    scatter = ((k - n * expected) ** 2 / (n * expected * (1 - expected))).fill_nan(0)
    raised = pl.col("before").first() + (pl.col("after").first() - pl.col("before").first()) / 3
    verdicts = (
        daily.rename({"day": "each_day"})
        .join(best, _SERIES, nulls_equal=True, maintain_order="left")
        .group_by(_SERIES)
        .agg(
            dispersion=(scatter.sum() / (pl.len() - 2)).clip(1),
            typical=(k / n).filter(later).median() > raised,
            lasts=k.tail(MIN_DAYS).sum() / n.tail(MIN_DAYS).sum() > raised,
        )
    )
    scored = best.join(verdicts, _SERIES, nulls_equal=True).with_columns(score=pl.col("gain") / pl.col("dispersion"))
    clear = scored.filter("typical", "lasts", pl.col("score") >= MIN_SCORE).sort(-pl.col("gain").round(6), *_SERIES)
    return clear.unique(_PLACE, keep="first", maintain_order=True)
