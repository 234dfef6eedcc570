"""Give a frame the columns of its model, and have pandera validate it."""

from collections.abc import Mapping, Sequence
from functools import cache
from threading import Lock
from typing import Any

import pandera.polars as pa
import polars as pl

Model = type[pa.DataFrameModel]
_ONE_AT_A_TIME = Lock()  # Older versions of pandera keep the depth of a running validation in a global.


@cache
def dtypes(model: Model) -> dict[str, pl.DataType]:
    """Return the Polars type of each of a model's columns."""
    return {name: column.dtype.type for name, column in model.to_schema().columns.items()}


def from_rows(model: Model, rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Build a model's frame. Given the types, Polars would cut 1.9 down to 1 without a word."""
    return shaped(model, pl.DataFrame(rows, list(dtypes(model)), infer_schema_length=None))


def shaped(model: Model, frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Return `keys` and the model's columns. Each gets its public type only where that can change no value."""
    found = frame.schema
    wider = {name: dtype for name, dtype in dtypes(model).items() if found[name] != dtype and _fits(found[name], dtype)}
    return frame[[*keys, *dtypes(model)]].with_columns(pl.col(name).cast(dtype) for name, dtype in wider.items())


def _fits(found: pl.DataType, wanted: pl.DataType) -> bool:
    if found.is_integer():
        return wanted.is_numeric()
    if found in (pl.Enum, pl.Categorical):
        return wanted == pl.String
    if found in (pl.Datetime("ms", "UTC"), pl.Duration("ms")):
        return wanted.base_type() == found.base_type()
    return found in (pl.Null, pl.List(pl.Null))


def checked(model: Model, frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Shape and validate a frame that a user is about to get. A failure here is our bug, not bad data."""
    with _ONE_AT_A_TIME:
        return model.validate(shaped(model, frame, *keys))
