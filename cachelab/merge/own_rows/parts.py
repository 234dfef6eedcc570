"""The rows of many logs in one frame."""

from collections.abc import Sequence

import polars as pl

from cachelab.model.log import Log
from cachelab.model.tables import Rows, filled, repeated

PROMPT = ("input", "cache_read", "cache_write")
COUNTS = (*PROMPT, "output")
DETAILS = ("provider", "version", "cache_write_1h", "total_cost")  # Copies may differ in these.
_USED = ("model", *COUNTS, *DETAILS, "extras", "source")


def flat(logs: Sequence[Log], rows: Rows) -> pl.DataFrame:
    """Return a row for each request, with its usage and these columns.

    - `key` is its session's id, or null in no conversation.
    - `new` tells that it comes from no archive.
    - `mark` is equal in copies. Equal rows of one log are no copies, so they are numbered.
    - `origin` tells the files apart that went into one log.
    - `moment` is its time, or else its neighbour's.
    - `boundary` tells whether it starts an epoch, which the first row of a log cannot know.
    """
    log = pl.col("log")
    about = pl.DataFrame(
        [(each.session_id if each.conversation else None, each.label, each.project) for each in logs],
        dict.fromkeys(("key", "label", "project"), pl.String),
        orient="row",
    ).with_columns(new=pl.Series([each.revision is None for each in logs]))
    frame = rows.entries.with_columns(boundary=pl.when(log == log.shift()).then(pl.col("kind").shift().is_null()))
    frame = frame.drop_nulls("kind").select("log", "line", "time", "boundary").with_row_index()
    frame = frame.hstack(about[frame["log"]]).hstack(filled(rows.usage.drop(_USED)).hstack(rows.usage.select(_USED)))
    frame = frame.with_columns(
        mark=pl.struct("key", "time", "model", *COUNTS).hash(),
        origin=pl.coalesce(pl.col("source").cast(pl.String).str.head(16), log.cast(pl.String)).cast(pl.Categorical),
        moment=pl.col("time").forward_fill().backward_fill().over(log),
        project=pl.coalesce(pl.col("extras").str.json_path_match("$.project"), "project"),
    )
    equal = frame.filter(repeated(frame, pl.struct(log, "mark").hash()))
    numbered = equal.select("index", nth=pl.int_range(pl.len()).over(log, "mark"))
    nth = pl.zeros(frame.height, pl.Int64, eager=True).scatter(numbered["index"], numbered["nth"])
    return frame.with_columns(mark=pl.struct("mark", nth=nth).hash())
