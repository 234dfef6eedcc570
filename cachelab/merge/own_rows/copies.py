"""Make one row of a row's copies."""

import polars as pl

from cachelab.merge import further
from cachelab.model.log import OF_USAGE

_MAX_PATHS = 7  # As many digests as fit in a name.


def united(rows: pl.DataFrame) -> pl.DataFrame:
    """Take each value from the first copy that has it, and put each session's rows in time order.

    An outdated copy gives only its project, epoch and further columns. Ties keep the order of the longest log.
    """
    values = [name for name in OF_USAGE if name in rows and name not in ("extras", "source")]
    rows = rows.with_columns(
        pl.when(~pl.col("outdated")).then(pl.col(*values, "time")),
        pl.when(~pl.col("corrected")).then(pl.col("source")),
        size=pl.len().over("log"),
        began=pl.col("moment").min().over("log"),
    ).sort("outdated", ~pl.col("new"), "index")
    longest = rows.sort("size", descending=True, maintain_order=True).unique("mark", keep="first")
    one = rows.group_by("mark").agg(
        pl.col("session", "log", "line", "moment").first(),
        pl.col(*values, "time", "boundary", "project").first(ignore_nulls=True),
        pl.col("extras", "source").cast(pl.String).drop_nulls(),
    )
    one = one.join(longest.select("mark", "began", "index"), "mark").sort("session", "moment", "began", "index")
    return one.with_columns(extras=_extras(one), source=_paths(one["source"]))


def _paths(sources: pl.Series) -> pl.Series:
    listed = sources.list.join(" ")
    distinct = {each: " ".join(list(dict.fromkeys(each.split()))[:_MAX_PATHS]) or None for each in listed.unique()}
    return listed.replace_strict(distinct, return_dtype=pl.String)


def _extras(rows: pl.DataFrame) -> pl.Series:
    """Merge the further columns one by one. Where a session has several projects, they hold each row's own."""
    first, project = pl.col("extras").list.first(), pl.col("project")
    names_project = (project.min() != project.max()).over("session") | first.str.contains('"project":', literal=True)
    rows = rows.select(first=first, all=pl.col("extras").list.join("\n"), project=pl.when(names_project).then(project))
    is_plain = project.is_null() & (pl.col("all").str.len_bytes() == pl.col("first").str.len_bytes().fill_null(0))
    mixed = rows.filter(~is_plain).select("all", "project").unique()
    mixed = mixed.with_columns(merged=pl.Series([_merged(*each) for each in mixed.iter_rows()], dtype=pl.String))
    rows = rows.join(mixed, ["all", "project"], how="left", nulls_equal=True, maintain_order="left")
    return rows.select(pl.coalesce("merged", "first")).to_series()


def _merged(objects: str, project: str | None) -> str:
    return further.merged(filter(None, objects.split("\n")), **({} if project is None else {"project": project}))
