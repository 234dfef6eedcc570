"""Add the tap's evidence to the responses that it saw. This follows the index, which depends on logs alone."""

from contextlib import suppress

import polars as pl
from msgspec.structs import replace

from cachelab.model.log import Log
from cachelab.model.tables import Rows
from cachelab.observe.tap import file as tap
from cachelab.read.agents import pi
from cachelab.read.io.batch import TIME, Batch
from cachelab.read.io.results import header

_EVIDENCE = {"tap_prefix": pl.String, "context_window": pl.Int64, "http_status": pl.Int64}


def with_tap(batch: Batch) -> Batch:
    """Give each Pi log what the tap's file for its session holds."""
    names = set()
    with suppress(OSError):
        names = {path.name for path in tap.folder().iterdir()}
    logs = [log for result in batch.results for log in result.logs]
    taps = {
        place: tap.read(log.session_id)
        for place, log in enumerate(logs)
        if names and log.agent == pi.DESCRIPTOR.name and tap.name_of(log.session_id) in names
    }
    if not taps:
        return batch
    joined = (_with_prefixes(log, taps[place]) if place in taps else log for place, log in enumerate(logs))
    results = [replace(result, logs=[next(joined) for _ in result.logs]) for result in batch.results]
    return Batch(results, Rows(batch.rows.entries, _with_evidence(batch, taps)))


def _with_prefixes(log: Log, seen: tap.Tap) -> Log:
    problems = [*log.problems, *(problem for problem in seen.problems if problem not in log.problems)]
    return replace(
        log, problems=problems, prefixes=log.prefixes | header(replace(log, prefixes=seen.prefixes)).prefixes
    )


def _with_evidence(batch: Batch, taps: dict[int, tap.Tap]) -> pl.DataFrame:
    """Match responses by their start, unless several share it."""
    rows = [
        {
            "log": place,
            "start": start,
            "tap_prefix": response.prefix if response.prefix in seen.prefixes else None,
            "context_window": response.context_window,
            "http_status": response.http_statuses[-1] if response.http_statuses else None,
        }
        for place, seen in taps.items()
        for start, response in seen.responses.items()
    ]
    seen = pl.DataFrame(rows, {"log": pl.UInt32, "start": pl.Int64, **_EVIDENCE})
    entries, usage = batch.of_logs(list(range(sum(len(result.logs) for result in batch.results))))
    responses = entries.select("log", "kind").drop_nulls().with_columns(usage["start"])
    start = pl.when(pl.col("kind") == "assistant", ~pl.struct("log", "kind", "start").is_duplicated()).then("start")
    found = responses.select("log", start).join(
        seen.cast({"start": TIME}), ["log", "start"], how="left", maintain_order="left"
    )
    return usage.with_columns(pl.col(name).fill_null(found[name].cast(usage[name].dtype)) for name in _EVIDENCE)
