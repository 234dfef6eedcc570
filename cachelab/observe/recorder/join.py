"""Make sessions of all the recorded calls of a load. This follows the index, which depends on single files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl
from msgspec import structs

from cachelab.merge.found import FILES, Found, Sessions, two_labels
from cachelab.model.log import Problem
from cachelab.model.recording import AGENT, Break
from cachelab.model.tables import COMPARISONS, PROMPTS, Tables
from cachelab.observe.recorder.sessions import session
from cachelab.observe.recorder.threads import Thread, threads
from cachelab.read.io.batch import Batch, joined, unpacked
from cachelab.read.io.results import FileResult, pack

_NO_BREAK = dict.fromkeys(Break.__struct_fields__)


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
    held = [(logs[place][0], log) for place, log in zip(places, batch.logs(places), strict=True)]
    found = threads(held, labels)
    sessions = list(map(session, found))
    results = [FileResult(each.files[0], [each.log]) for each in sessions]
    results += (FileResult(file, problems=log.problems) for file, log in held if not log.entries)
    added = unpacked(*pack(results))
    files = [
        (place, entry.entry_id, file)
        for place, each in enumerate(sessions, len(logs))
        for entry, file in zip(each.log.entries, each.files, strict=True)
        if file != each.files[0]
    ]
    headers = []
    for place, (thread, each, result) in enumerate(zip(found, sessions, added.results, strict=False), len(logs)):
        result.logs[0].problems += _other_labels(thread, labels)
        headers.append(Found(result.file, result.logs[0], place, each.problem_files))
    prompts = [prompt for each in sessions for prompt in each.prompts]
    return Recorded(
        Sessions(headers, joined([batch, added]), pl.DataFrame(files, FILES, orient="row")),
        pl.DataFrame(list(_comparisons(found)), _without_log(COMPARISONS)),
        pl.DataFrame(
            {
                "entry_id": [name for name, pieces in prompts for _ in pieces],
                "piece": [piece for _, pieces in prompts for piece in pieces],
            },
            _without_log(PROMPTS),
        ),
    )


def _without_log(schema: dict[str, Any]) -> dict[str, Any]:
    return {name: dtype for name, dtype in schema.items() if name != "log"}


def _other_labels(thread: Thread, labels: Sequence[str]) -> list[Problem]:
    others = {label for turn in thread.turns for label in turn.call.labels(labels)[1:]}
    return [two_labels(thread.label, other) for other in sorted(others)]


def _comparisons(found: list[Thread]) -> Iterator[dict[str, Any]]:
    for thread in found:
        for turn in thread.turns:
            if comparison := turn.comparison:
                broken = structs.asdict(comparison.broken) if comparison.broken else _NO_BREAK
                yield (
                    structs.asdict(comparison)
                    | broken
                    | {"entry_id": turn.id, "baseline_entry_id": comparison.baseline}
                )
