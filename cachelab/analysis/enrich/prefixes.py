"""What differs between the prefixes of two requests."""

import polars as pl

_PAIR = ["log", "old", "new"]
_PART = [*_PAIR, "category", "section"]


def pair(earlier: str) -> list[pl.Expr]:
    """Name the prefixes of each row and of the row that `earlier` points at: the tap's, if it saw both."""
    tapped = pl.col("tap_prefix").is_not_null() & pl.col("tap_prefix").gather(earlier).is_not_null()
    return [
        pl.when(tapped)
        .then(pl.col("tap_prefix").gather(earlier))
        .otherwise(pl.col("prefix").gather(earlier))
        .alias("old"),
        pl.when(tapped).then("tap_prefix").otherwise("prefix").alias("new"),
        pl.when(tapped).then(pl.lit("tap")).otherwise(pl.lit("log")).alias("source"),
    ]


def differences(rows: pl.DataFrame, prefixes: pl.DataFrame) -> pl.DataFrame:
    """Return each section that differs, once for each of the rows' `log`, `old` and `new`."""
    pairs = rows.select(_PAIR).filter(pl.col("old") != pl.col("new")).unique()
    parts = prefixes.rename({"name": "section"}).cast({"prefix": pl.Categorical})
    before, after = (
        pairs.join(
            parts.rename({"prefix": side, "digest": f"digest_{when}", "length": f"length_{when}"}), ["log", side]
        )
        for side, when in (("old", "before"), ("new", "after"))
    )
    change = (
        pl.when(pl.col("digest_before").is_null())
        .then(pl.lit("added"))
        .when(pl.col("digest_after").is_null())
        .then(pl.lit("removed"))
        .otherwise(pl.lit("changed"))
    )
    named = pl.col("section").is_not_null()
    return (
        before.join(after, _PART, how="full", coalesce=True, nulls_equal=True)
        .filter(pl.col("digest_before").ne_missing(pl.col("digest_after")))
        .filter(named | ~named.any().over(*_PAIR, "category"))  # A whole category says less than its sections.
        .with_columns(change=change)
        .sort("category", "section")
    )


def changes(rows: pl.DataFrame, prefixes: pl.DataFrame) -> pl.DataFrame:
    """Give each row, in order, one row for each section that changed before it."""
    return rows.join(differences(rows, prefixes), _PAIR, maintain_order="left_right")


def with_changed_parts(rows: pl.DataFrame, prefixes: pl.DataFrame) -> pl.DataFrame:
    """Add `tools` and `system`: the changes to each in words, or null if none is recorded."""
    if prefixes.is_empty():
        return rows.with_columns(tools=pl.lit(None, pl.String), system=pl.lit(None, pl.String))
    said = pl.format("{} {}", pl.coalesce("section", "category"), "change")
    tools = pl.col("category") == "tools"
    parts = differences(rows, prefixes).group_by(_PAIR).agg(tools=said.filter(tools), system=said.filter(~tools))
    count = pl.col("tools", "system").list.len()
    more = pl.when(count > 3).then(" and " + (count - 3).cast(pl.String) + " more").otherwise(pl.lit(""))
    words = pl.when(count > 0).then(pl.col("tools", "system").list.head(3).list.join(", ") + more).name.keep()
    return rows.join(parts.with_columns(words), _PAIR, how="left", maintain_order="left")
