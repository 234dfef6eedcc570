"""The further columns of users' own rows. They stay apart from ours until the end, so that no name can clash."""

import polars as pl

from cachelab.model.keeping import Keep, named
from cachelab.model.vocabulary import PURPOSES

OURS = ("project", "site", *PURPOSES)  # These fill our columns of those names.


def of_rows(encoded: pl.Series, keep: Keep = ()) -> pl.DataFrame:
    """Unpack each row's JSON object into columns. An archive's spelling of a name gives way to that of `keep`."""
    if encoded.null_count() == len(encoded):
        return pl.DataFrame()
    lines = encoded.fill_null("{}").str.join("\n").item().encode()
    types = pl.scan_ndjson(lines, infer_schema_length=None).collect_schema()
    spelled = {named(name): name for name in keep if named(name) != "project"}
    columns: dict[str, pl.Series] = {}
    for text in pl.read_ndjson(lines, schema=dict.fromkeys(types, pl.String)).iter_columns():
        name = text.name if text.name in keep else spelled.get(named(text.name), text.name)
        column = _typed(text, types[text.name])
        if (other := columns.get(name)) is not None:
            column = pl.select(pl.coalesce(*((column, other) if text.name == name else (other, column)))).to_series()
        columns[name] = column.alias(name)
    return pl.DataFrame(list(columns.values()))


def _typed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Files can disagree on a column's type. Where one type does not hold all its values, they stay text."""
    if dtype == pl.Boolean:
        return text == "true"
    values = text.cast(dtype, strict=False) if dtype.is_numeric() else text
    return values if values.null_count() == text.null_count() else text
