"""Forks and resumes copy history. A copy is dropped only when its original is loaded."""

import polars as pl

from cachelab.analysis.tree import repeated

_CONTENT = ("time", "start", "kind", "model", "input", "cache_read", "cache_write", "output")


def copies(usage: pl.DataFrame, logs: pl.DataFrame) -> pl.Series:
    """Tell which usage rows repeat another. The rows are in the order of the logs, oldest first."""
    mark = (
        pl.when(pl.col("request_key").is_not_null())
        .then(pl.col("request_key").hash())
        .when(pl.col("time").is_not_null())
        .then(pl.struct(_CONTENT).hash())
    )
    rows = usage.select("log", "entry_id", "inherited", "request_key", "replay_key", mark=mark).with_row_index()
    found = pl.concat([_repeats(rows, logs), _replays(rows, logs)])
    return rows["index"].is_in(found.implode())


def _repeats(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.Series:
    """Equal times and counts make a copy under the same id, or in a log that is known to descend from another."""
    kin = logs.select("log", "twin", child=pl.col("parent_session").is_not_null())
    rows = rows.filter(repeated(rows, pl.col("mark"))).join(kin, "log")
    related = pl.col("request_key").is_not_null() | pl.col("child") | pl.col("twin")
    elsewhere = pl.col("log") != pl.col("log").first().over("mark")
    same_id = ~pl.struct("mark", "entry_id").is_first_distinct()
    return rows.sort("inherited", "child", "index").filter((related & elsewhere) | same_id)["index"]


def _replays(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.Series:
    """A replay has new times, so it is the leading run of rows whose counters the parent has too."""
    parents = logs.select("log", session_id="parent_session").join(
        logs.select("session_id", parent="log"), "session_id"
    )
    rows = rows.drop_nulls("replay_key")
    counters = rows.select("replay_key", parent="log", matched=pl.lit(True)).unique()
    return (
        rows.join(parents.filter(pl.col("parent") != pl.col("log")), "log")
        .join(counters, ["parent", "replay_key"], how="left")
        .sort("index")
        .filter(pl.col("matched").fill_null(False).cum_min().over("log"))["index"]
    )
