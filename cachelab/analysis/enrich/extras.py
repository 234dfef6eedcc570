"""The further columns of users' own rows. They stay apart from ours until the end, so that no name can clash."""

import io

import polars as pl

PREFIX = "your "


def of_rows(encoded: pl.Series) -> pl.DataFrame:
    """Unpack each row's JSON object into columns."""
    if encoded.null_count() == len(encoded):
        return pl.DataFrame()
    return pl.read_ndjson(io.StringIO(encoded.fill_null("{}").str.join("\n").item()), infer_schema_length=None)
