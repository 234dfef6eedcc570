"""The order of agents' versions."""

import polars as pl


def natural(version: pl.Expr) -> pl.Expr:
    """Give versions a key by which 2.1.99 sorts before 2.1.100."""
    return version.str.replace_all(r"\d+", "0" * 12 + "${0}").str.replace_all(r"0*(\d{12})", "${1}")
