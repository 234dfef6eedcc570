"""What the name of a model says about it."""

import polars as pl

from cachelab.providers.facts import Traits, traits
from cachelab.providers.names import base_model

_DATE = r"[-@](\d{8}|\d{4}-\d\d-\d\d)"


def by_name(models: pl.DataFrame) -> pl.DataFrame:
    """Tell all that goes by the names of models, which an anonymous page replaces afterwards."""
    names = models.select(pl.concat_str("served_model", "model", separator=" ", ignore_nulls=True)).to_series()
    behaviour = pl.DataFrame([traits(name)._asdict() for name in names], dict.fromkeys(Traits._fields, pl.Boolean))
    served = models["served_model"].fill_null(models["model"]).cast(pl.String)
    return behaviour.with_columns(
        served=served,
        base=pl.Series([None if name is None else base_model(name) for name in served], dtype=pl.String),
        snapshot=served.str.extract(_DATE),
    )
