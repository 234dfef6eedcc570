"""Estimate the output of responses whose count was logged before they ended. It never enters a cost."""

import polars as pl

from cachelab.analysis.context.sizes import FRAMING, LEAST, USUAL
from cachelab.model.vocabulary import OWN_SOURCES

NONE_MISSING = pl.DataFrame(schema={"index": pl.get_index_type(), "missing_output": pl.Int64})
_is_own = pl.col("source").is_in(OWN_SOURCES)


def missing(steps: pl.DataFrame, sized: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """Give the `index` of each early response whose content is logged, and its `missing_output` in tokens.

    A response is as large as its own pieces are in the next prompt. Where none follows, its characters tell.
    """
    early = steps.filter("early_output").select("index", "log", "row", "output")
    logged = early.select("row", piece=entries["pieces"].gather(early["row"])).drop_nulls()
    own = logged.explode("piece", empty_as_null=False).unnest("piece").filter(_is_own)
    written = own.group_by("row").agg(chars=(pl.col("chars") + FRAMING).sum())
    early = early.join(written, "row").join(_sent_again(steps, sized), "row", "left")
    measured = pl.col("chars").filter(pl.col("sent").is_not_null())
    density = (measured.sum() / pl.col("sent").sum()).over("log").fill_nan(USUAL)
    whole = pl.coalesce("sent", pl.col("chars") / density)
    return early.select("index", missing_output=(whole - pl.col("output")).clip(0).round().cast(pl.Int64))


def _sent_again(steps: pl.DataFrame, sized: pl.DataFrame) -> pl.DataFrame:
    """Sum each response's own pieces in the first prompt that goes on from it."""
    following = steps.select("step", row=pl.col("row").gather("before")).unique("row", keep="first")
    own = sized.filter(_is_own, pl.col("tokens") > LEAST).join(following, ["step", "row"], "semi")
    return own.group_by("row").agg(sent=pl.col("tokens").sum())
