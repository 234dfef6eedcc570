"""Usage rows that people logged themselves."""

import polars as pl

from cachelab.errors import CachelabError, NoLogsError
from cachelab.model.log import MAX_COUNT, MAX_MILLIS, Log, Problem
from cachelab.read.batch import TIME, Batch, typed
from cachelab.read.files import FileResult, header

FILE = "(frame)"
_REQUIRED = ("session_id", "time", "input", "cache_read", "cache_write")
_COUNTS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
_LABELS = ("session_id", "provider", "model", "project", "version")


def read(frame: pl.DataFrame) -> Batch:
    """Make one chain of each session's rows, in time order. A row's line is its position, from 1."""
    _check(frame)
    given = frame.with_columns(pl.lit(None).alias(name) for name in (*_COUNTS, *_LABELS, "epoch") if name not in frame)
    given = given.select(*_COUNTS, *_LABELS, "time", "epoch").with_row_index("line", 1)
    millis = pl.col("time").cast(TIME).dt.epoch("ms")
    rows = given.with_columns(
        *map(_count, _COUNTS),
        pl.col(_LABELS).cast(pl.String),
        time=pl.when(millis.is_between(0, MAX_MILLIS)).then(millis),
    )
    problems = [
        Problem(
            line,
            f"Unreadable value in {name}",
            "Skipped the row" if name == "session_id" else "Treated as unknown",
            code="unreadable_value",
        )
        for name in dict.fromkeys((*_REQUIRED, *_COUNTS))
        for line in rows.filter(rows[name].is_null() & (given[name].is_not_null() | (name in _REQUIRED)))["line"]
    ]
    entries = _chained(rows.drop_nulls("session_id"))
    sessions = entries.group_by("session_id", maintain_order=True).agg(
        pl.col("project").drop_nulls().first(), pl.col("time").min(), pl.len()
    )
    logs = [header(Log("rows", name, project, started=started)) for name, project, started, _ in sessions.iter_rows()]
    return Batch([FileResult(FILE, logs, problems, sessions["len"].to_list())], typed(entries))


def _check(frame: pl.DataFrame) -> None:
    if missing := [name for name in _REQUIRED if name not in frame]:
        raise CachelabError(f"The frame has no column {', '.join(missing)}. It needs {', '.join(_REQUIRED)}.")
    for name, dtype in frame.schema.items():
        if name == "time" and dtype != pl.Datetime:
            raise CachelabError(f"Column time is {dtype}, but must be a Datetime. Try .str.to_datetime().")
        if name in (*_COUNTS, "epoch") and not (dtype.is_numeric() or dtype == pl.Null):
            raise CachelabError(f"Column {name} is {dtype}, but must hold whole numbers.")
        if name in _LABELS and (dtype.is_nested() or dtype in (pl.Object, pl.Binary)):
            raise CachelabError(f"Column {name} is {dtype}, but must hold text.")
    if frame.is_empty():
        raise NoLogsError("The frame has no rows.")


def _count(name: str) -> pl.Expr:
    whole = pl.col(name).cast(pl.Int64, strict=False)
    exact = whole.cast(pl.Float64) == pl.col(name).cast(pl.Float64)
    return pl.when(exact, whole.is_between(0, MAX_COUNT)).then(whole).alias(name)


def _chained(rows: pl.DataFrame) -> pl.DataFrame:
    """Link the rows, with a boundary wherever the epoch differs from the last one given."""
    moment = pl.col("time").forward_fill().over("session_id")
    responses = rows.sort("session_id", moment, "line").with_row_index("order")
    responses = responses.with_columns(
        entry_id=pl.format("R{}", "line"), type=pl.lit("assistant"), kind=pl.lit("assistant"), start="time"
    )
    new_epoch = pl.col("epoch") != pl.col("epoch").forward_fill().shift().over("session_id")
    boundaries = responses.filter(new_epoch).select(
        "order", "session_id", "line", "time", entry_id=pl.format("E{}", "line"), type=pl.lit("compaction")
    )
    entries = pl.concat([boundaries, responses], how="diagonal").sort("order", maintain_order=True)
    return entries.with_columns(parent_id=pl.col("entry_id").shift().over("session_id"))
