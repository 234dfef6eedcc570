"""Counts, rates and spans in words, as expressions, for the evidence of misses."""

import polars as pl


def count(number: str | pl.Expr) -> pl.Expr:
    """Word a whole number with thousands separators."""
    digits = _column(number).cast(pl.String).str.reverse()
    return digits.str.replace_all(r"(\d{3})", "${1},").str.strip_chars_end(",").str.reverse()


def share(percent: str | pl.Expr) -> pl.Expr:
    """Word a percentage, with a decimal where it is small."""
    value = _column(percent)
    whole = value.round().cast(pl.Int64).cast(pl.String)
    return pl.when(value.is_between(0, 10, "none")).then(value.round(1).cast(pl.String)).otherwise(whole) + "%"


def span(length: str | pl.Expr) -> pl.Expr:
    """Word a duration, rounded up so that one just past a lifetime does not read as equal to it."""
    seconds = (_column(length).dt.total_milliseconds().abs() + 999) // 1000
    parts = ((seconds // 3600, "h"), (seconds // 60 % 60, "min"), (seconds % 60, "s"))
    words = (pl.when(size > 0).then(pl.format(f"{{}} {unit}", size)) for size, unit in parts)
    return (
        pl.when(seconds == 0)
        .then(pl.lit("0 s"))
        .when(seconds > 0)
        .then(pl.concat_str(words, separator=" ", ignore_nulls=True))
    )


def joined(*parts: pl.Expr) -> pl.Expr:
    """Put phrases end to end, leaving out those that are null."""
    return pl.concat_str(parts, ignore_nulls=True)


def _column(value: str | pl.Expr) -> pl.Expr:
    return pl.col(value) if isinstance(value, str) else value
