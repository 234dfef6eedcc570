"""Aggregates under which unknown never becomes zero, and a partial sum never poses as a total."""

import polars as pl


def partial(values: pl.Expr) -> pl.Expr:
    """Sum what is known. Zeros beside unknown values say nothing, so their sum is unknown too."""
    return pl.when((values.null_count() == 0) | (values.sum() != 0)).then(values.sum())


def total(values: pl.Expr) -> pl.Expr:
    """Sum, unless a value is unknown."""
    return pl.when(values.null_count() == 0).then(values.sum())


def wide(name: str) -> pl.Expr:
    """Widen a count so that its sum cannot wrap; `narrowed` brings it back."""
    return pl.col(name).cast(pl.Int128)


def narrowed(frame: pl.DataFrame) -> pl.DataFrame:
    """Make a sum too large for its column unknown."""
    return frame.with_columns(pl.col(pl.Int128).cast(pl.Int64, strict=False))


def percent(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """Return a percentage, which is unknown of nothing."""
    return pl.when(whole > 0).then((100 * part.cast(pl.Float64) / whole.cast(pl.Float64)).clip(0, 100))
