"""Which problems tell why a session's log has gaps, or unknown counts."""

import polars as pl

from cachelab.model.vocabulary import DOUBTS, LOSSES


def with_faults(logs: pl.DataFrame, problems: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """List the codes of each log's `faults`.

    A line that is lost could be any session's in its file, but only one of them holds the problem. So a log with no
    such problem takes those of its files.
    """
    if problems.is_empty():
        return logs.with_columns(faults=pl.lit(None, pl.List(pl.String)))
    sources = pl.concat([logs.select("log", "file"), files.select("log", "file")]).unique()
    of_files = problems.remove(code="subagent_without_log").select("file", "code").unique().join(sources, "file")
    found = []
    for codes in (LOSSES, DOUBTS):
        own, shared = (each.filter(pl.col("code").is_in(codes)).select("log", "code") for each in (problems, of_files))
        found += [own, shared.join(own, "log", how="anti")]
    faults = pl.concat(found).group_by("log").agg(faults=pl.col("code").unique().sort())
    return logs.join(faults, "log", how="left", maintain_order="left")
