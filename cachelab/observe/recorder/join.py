"""Make sessions of all the recorded calls of a load. This follows the index, which depends on single files."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from cachelab.merge.found import FILES, Found, Sessions
from cachelab.model.recording import AGENT, Break, Comparison
from cachelab.model.tables import COMPARISONS, PROMPTS, Tables
from cachelab.observe.recorder.sessions import Session, session
from cachelab.observe.recorder.threads import threads
from cachelab.read.io.batch import Batch, joined, unpacked
from cachelab.read.io.results import FileResult, pack


class Recorded(NamedTuple):
    """The recorded sessions, in a batch that has the other logs too. The frames lack `log` until those are numbered."""

    sessions: Sessions
    comparisons: pl.DataFrame
    prompts: pl.DataFrame

    def added_to(self, tables: Tables) -> Tables:
        """Give the tables what was found of their requests."""
        if not self.sessions.found:
            return tables
        own = tables.logs.filter(agent=AGENT)["log"].implode()
        logs = tables.rows.entries.select("log", "entry_id").filter(pl.col("log").is_in(own))
        comparisons, prompts = (
            logs.join(each, "entry_id", maintain_order="left_right") for each in (self.comparisons, self.prompts)
        )
        return replace(tables, comparisons=comparisons, prompts=prompts)


def recorded(batch: Batch, labels: Sequence[str]) -> Recorded:
    """Thread the calls of every recording and archive in a batch. Of `labels` that meet on a call, the first counts."""
    logs = [(result.file, log) for result in batch.results for log in result.logs]
    places = [place for place, (_, log) in enumerate(logs) if log.agent == AGENT]
    if not places:
        return Recorded(Sessions([], batch, pl.DataFrame(schema=FILES)), pl.DataFrame(), pl.DataFrame())
    with _without_collecting():
        held = [(logs[place][0], log) for place, log in zip(places, batch.logs(places), strict=True)]
        sessions = [session(thread, labels) for thread in threads(held, labels)]
        results = [FileResult(each.files[0], [each.log]) for each in sessions]
        results += (FileResult(file, problems=log.problems) for file, log in held if not log.entries)
        added = unpacked(*pack(results))
        comparisons = _comparisons(sessions)
    found = [
        Found(result.file, result.logs[0], place, each.problem_files)
        for place, (each, result) in enumerate(zip(sessions, added.results, strict=False), len(logs))
    ]
    return Recorded(
        Sessions(found, joined([batch, added]), _files(sessions, len(logs))),
        comparisons,
        _prompts(sessions),
    )


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Millions of objects are made and none is in a cycle. Looking for those took a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _files(sessions: list[Session], first_place: int) -> pl.DataFrame:
    files = [
        (place, entry.entry_id, file)
        for place, each in enumerate(sessions, first_place)
        for entry, file in zip(each.log.entries, each.files, strict=True)
        if file != each.files[0]
    ]
    return pl.DataFrame(files, FILES, orient="row")


def _comparisons(sessions: list[Session]) -> pl.DataFrame:
    pairs = [pair for each in sessions for pair in each.comparisons]
    found = [comparison for _, comparison in pairs]
    columns: dict[str, list[Any]] = {
        "entry_id": [name for name, _ in pairs],
        "baseline_entry_id": [each.baseline for each in found],
    }
    for name in COMPARISONS:
        if name in Comparison.__struct_fields__:
            columns[name] = [getattr(each, name) for each in found]
        elif name in Break.__struct_fields__:
            columns[name] = [getattr(each.broken, name) if each.broken else None for each in found]
    return pl.DataFrame(columns, _without_log(COMPARISONS))


def _prompts(sessions: list[Session]) -> pl.DataFrame:
    prompts = [prompt for each in sessions for prompt in each.prompts]
    names, pieces = [name for name, held in prompts for _ in held], [piece for _, held in prompts for piece in held]
    return pl.DataFrame({"entry_id": names, "piece": pieces}, _without_log(PROMPTS))


def _without_log(schema: dict[str, Any]) -> dict[str, Any]:
    return {name: dtype for name, dtype in schema.items() if name != "log"}
