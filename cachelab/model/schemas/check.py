"""The check that every frame passes.

pandera runs one query for each rule, which takes a tenth of a second for a frame of any size, and a report makes
dozens of frames. So a model's rules are first tried in one query, and pandera runs to say which of them is broken.
"""

from collections.abc import Callable
from functools import cache

import pandera.polars as pa
import polars as pl

_RULES: dict[str, Callable[..., pl.Expr]] = {
    "greater_than": lambda column, min_value: column > min_value,
    "greater_than_or_equal_to": lambda column, min_value: column >= min_value,
    "less_than_or_equal_to": lambda column, max_value: column <= max_value,
    "isin": lambda column, allowed_values: column.is_in(list(allowed_values)),
}


@cache
def dtypes(model: type[pa.DataFrameModel]) -> dict[str, pl.DataType]:
    """Return the Polars type of each of a model's columns."""
    return {name: column.dtype.type for name, column in model.to_schema().columns.items()}


def checked(model: type[pa.DataFrameModel], frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Return `keys` and the model's columns in their public types. A failure here is our bug, not bad data."""
    columns = (pl.col(name).cast(dtype) for name, dtype in dtypes(model).items())
    frame = frame.select(*keys, *columns)
    return frame if passes(model, frame) else model.validate(frame)


def passes(model: type[pa.DataFrameModel], frame: pl.DataFrame) -> bool:
    """Tell whether a frame of the model's types keeps all its rules."""
    schema = model.to_schema()
    if any(frame[name].has_nulls() for name, column in schema.columns.items() if not column.nullable):
        return False
    lazy = frame.lazy()
    whole = [check(lazy).check_passed for check in schema.checks]
    return all(all(result.row(0)) for result in pl.collect_all([lazy.select(_rules(model)), *whole]))


@cache
def _rules(model: type[pa.DataFrameModel]) -> list[pl.Expr]:
    rules = [pl.lit(True)]
    for name, column in model.to_schema().columns.items():
        values = pl.col(name)
        rules += [_RULES[check.name](values, **check.statistics).all() for check in column.checks]
        if column.unique:
            rules.append(values.n_unique() == pl.len())
        if column.dtype.type.is_float() and not column.nullable:  # pandera takes NaN for a missing value.
            rules.append(values.is_not_nan().all())
    return [rule.alias(str(number)) for number, rule in enumerate(rules)]
