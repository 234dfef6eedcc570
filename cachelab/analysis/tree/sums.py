"""Sums along the paths of a forest, by doubling its pointers. `parent` holds row numbers, and has no cycle."""

from collections.abc import Callable

import polars as pl


def from_root(parent: pl.Series, values: pl.Series, combine: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> pl.Series:
    """Combine each row's value with those of all its ancestors. `combine` must pass over a null.

    >>> from_root(pl.Series([None, 0, 0, 2]), pl.Series([1, 2, 3, 4]), pl.sum_horizontal).to_list()
    [1, 3, 4, 8]
    """
    while parent.count():
        values = pl.select(combine(pl.lit(values), pl.lit(values.gather(parent)))).to_series()
        parent = parent.gather(parent)
    return values


def passed_down(parent: pl.Series, factor: pl.Series, held: pl.DataFrame) -> pl.DataFrame:
    """Add to the `amount` that each `row` holds under some names what its parent has, times its own `factor`."""
    return _passed(parent, factor, held, source="parent", target="child")


def passed_up(parent: pl.Series, factor: pl.Series, held: pl.DataFrame) -> pl.DataFrame:
    """Add to the `amount` that each `row` holds under some names what each child has, times the child's `factor`.

    >>> held = pl.DataFrame({"row": [0, 1, 2], "amount": [1.0, 2.0, 4.0]})
    >>> passed_up(pl.Series([None, 0, 1]), pl.Series([1.0, 1.0, 0.5]), held).sort("row")["amount"].to_list()
    [5.0, 4.0, 4.0]
    """
    return _passed(parent, factor, held, source="child", target="parent")


def _passed(parent: pl.Series, factor: pl.Series, held: pl.DataFrame, *, source: str, target: str) -> pl.DataFrame:
    names, number = held.drop("amount").columns, held["row"].dtype
    while parent.count() and held.height:
        steps = pl.DataFrame({"parent": parent.cast(number), "factor": factor}).with_row_index("child")
        steps = steps.filter(pl.col("parent").is_not_null(), pl.col("factor") > 0).cast({"child": number})
        moved = held.join(steps, left_on="row", right_on=source).with_columns(
            row=target, amount=pl.col("amount") * pl.col("factor")
        )
        held = pl.concat([held, moved.select(held.columns)]).group_by(names).agg(pl.col("amount").sum())
        parent, factor = parent.gather(parent), factor * factor.gather(parent)
    return held
