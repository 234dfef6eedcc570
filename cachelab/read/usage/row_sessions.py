"""Make sessions of a user's own rows."""

from pathlib import Path

import polars as pl

from cachelab.model.log import Log
from cachelab.read.io.batch import cleaned, typed
from cachelab.read.io.finding import without_credentials
from cachelab.read.io.results import FileResult, header
from cachelab.text.cleaning import MAX_NAME, digest

FRAME = "(frame)"  # What stands for the file of rows that have none.


def result(file: str, rows: pl.DataFrame, further: list[pl.Series]) -> FileResult:
    """Make one chain of each session's rows, in time order. Those that name none make one that is no conversation."""
    unnamed = _unnamed(file, rows)
    if rows["project"].n_unique() > 1:  # A session has one project, so each row keeps its own.
        further.append(cleaned(rows["project"], MAX_NAME))
    if further:
        rows = rows.with_columns(pl.DataFrame(further).select(extras=pl.struct(pl.all()).struct.json_encode()))
    spans = {}
    if "://" in file or Path(file).is_file():  # A frame or a pipe has no path by which to know it again.
        source = digest(without_credentials(file))
        rows = rows.with_columns(source=pl.lit(source))
        times = rows["time"].cast(pl.Int64).drop_nulls().sort()
        spans = {source: [times[0], times[-1]]} if len(times) else {}
    entries = _chained(rows.rename({"cost": "total_cost"}).with_columns(pl.col("session_id").fill_null(unnamed)))
    sessions = entries.group_by("session_id", maintain_order=True).agg(
        pl.col("project").drop_nulls().first(), pl.col("time").min(), pl.len()
    )
    logs = [
        header(Log("rows", name, project, started=started, conversation=name != unnamed, spans=spans))
        for name, project, started, _ in sessions.iter_rows()
    ]
    return FileResult(file, logs, [], sessions["len"].to_list(), table=typed(entries))


def _unnamed(file: str, rows: pl.DataFrame) -> str:
    """Name the rows without a session after their file and the earliest of them, since many files are called alike."""
    counts = rows.filter(pl.col("session_id").is_null()).select("time", "input", "cache_read", "cache_write")
    earliest = counts.bottom_k(1, by=counts.columns).cast(pl.Int64)
    return f"{Path(file).name.split('.')[0]}-{digest(str(earliest.rows()))[:8]}"


def _chained(rows: pl.DataFrame) -> pl.DataFrame:
    """Link the rows, with a boundary wherever the epoch differs from the last one given."""
    moment = pl.col("time").forward_fill().over("session_id")
    new_epoch = pl.col("epoch") != pl.col("epoch").forward_fill().shift().over("session_id")
    rows = rows.sort("session_id", moment, "line", maintain_order=True).with_columns(start="time", boundary=new_epoch)
    return linked(rows, "session_id", pl.col("line").cast(pl.String))


def linked(rows: pl.DataFrame, session: str, number: pl.Expr, *kept: str) -> pl.DataFrame:
    """Make a chain of each session's ordered rows, with an entry before each `boundary` that has the `kept` columns."""
    rows = rows.with_row_index("order")
    responses = rows.with_columns(entry_id="R" + number, type=pl.lit("assistant"), kind=pl.lit("assistant"))
    boundaries = rows.filter("boundary").select(
        "order", session, *kept, "line", "time", entry_id="E" + number, type=pl.lit("compaction")
    )
    entries = pl.concat([boundaries, responses], how="diagonal").sort("order", maintain_order=True)
    return entries.with_columns(parent_id=pl.col("entry_id").shift().over(session))
