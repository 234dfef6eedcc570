"""The further columns of users' own rows. They stay apart from ours until the end, so that no name can clash."""

import io

import polars as pl

from cachelab.analysis import summary
from cachelab.model import schemas
from cachelab.model.schemas import dtypes

PREFIX = "your "


def of_rows(encoded: pl.Series) -> pl.DataFrame:
    """Unpack each row's JSON object into columns."""
    if encoded.null_count() == len(encoded):
        return pl.DataFrame()
    return pl.read_ndjson(io.StringIO(encoded.fill_null("{}").str.join("\n").item()), infer_schema_length=None)


def names(extras: pl.DataFrame) -> list[str]:
    """Return the columns that come through, which are those whose name no frame of requests or sums has."""
    if extras.is_empty():
        return []
    frames = (schemas.Requests, schemas.Misses, schemas.Summary, schemas.Spend, schemas.WhatIf)
    taken = {*summary.KEYS, *(name for frame in frames for name in dtypes(frame))}
    return [name for name in extras.columns if name not in taken and not name.startswith(("^", "*"))]
