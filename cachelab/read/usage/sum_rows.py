"""Find the rows that sum up others, as spreadsheets and pandas add them. A request has a time, and a sum has none."""

import polars as pl

_LABEL = r"(?i)^(grand |sub)?(totals?|summe?|gesamt)\b"
_COUNTS = ("input", "cache_read", "cache_write", "output")
_CENT = 0.01


def found(given: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """Tell which rows are sums, by a label in the `given` cells or by the values that were read from them."""
    timeless = rows["time"].is_null()
    if given["time"].dtype.is_numeric() and given.height > 2:  # Epoch times are summed like any other number.
        time = given["time"].cast(pl.Float64)
        timeless |= ((2 * time - time.sum()).abs() < time * 1e-9).fill_null(False)
    if not timeless.any():
        return timeless
    has_label = given.select(
        pl.repeat(False, pl.len()) | pl.any_horizontal(False, pl.col(pl.String).str.contains(_LABEL))
    )
    labelled = timeless & has_label.to_series().fill_null(False)
    values = rows.select(pl.col(*_COUNTS, "cost").cast(pl.Float64), "session_id", "model", "project")
    values = values.with_columns(timeless=timeless, labelled=labelled, block=timeless.cum_sum())
    timed, block = ~pl.col("timeless"), pl.col("block")
    groups = (
        (~pl.col("labelled"), pl.lit(0)),  # All other rows.
        (timed, pl.lit(0)),
        (timed, block),  # Those below it, up to the next sum.
        (timed, block - pl.col("timeless")),  # Those above it.
        *((timed, pl.col(name)) for name in ("session_id", "model", "project")),
    )
    is_sum = labelled
    for part, group in groups:
        is_sum = is_sum | (timeless & values.with_columns(part=part, group=group).select(_sums_up()).to_series())
    return is_sum


def _sums_up() -> pl.Expr:
    """Whether a row is the sum of the other parts in its group. Two counts are enough, since a cell may be unread."""

    def of_others(value: pl.Expr) -> pl.Expr:
        own = (value * pl.col("part")).fill_null(0)
        return own.sum().over("group") - own

    stated = pl.sum_horizontal(pl.col(name) > 0 for name in _COUNTS)
    equal = pl.sum_horizontal((pl.col(name) > 0) & (pl.col(name) == of_others(pl.col(name))) for name in _COUNTS)
    same_cost = (pl.col("cost") > 0) & ((pl.col("cost") - of_others(pl.col("cost"))).abs() <= _CENT)
    adds_up = pl.when(stated > 0).then((equal == stated) | (equal > 1)).otherwise(same_cost)
    # The sum of one row, or in a table without times, is like any request unless it lacks the others' names.
    has_name = pl.any_horizontal(pl.col("session_id", "model").is_not_null())
    several = (of_others(pl.lit(1)) > 1) & ~pl.col("timeless").all()
    return (adds_up & (several | (~has_name & (equal == stated) & (of_others(has_name.cast(pl.Int64)) > 0)))).fill_null(
        False
    )
