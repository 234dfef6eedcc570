"""Find the sessions that a batch holds more than once, and make one of each."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.model.log import Log, Problem
from cachelab.read.io.batch import Batch, joined, unpacked
from cachelab.read.io.results import FileResult, pack


class Found(NamedTuple):
    """A session without its entries, which are at `place` in a batch."""

    file: str
    log: Log
    place: int


def distinct(batch: Batch, labels: Sequence[str]) -> tuple[list[Found], Batch]:
    """Return the sessions, and a batch with their rows. Of `labels` that meet on one session, the first counts."""
    logs = ((result.file, log) for result in batch.results for log in result.logs)
    found = [Found(file, log, place) for place, (file, log) in enumerate(logs)]
    by_id: dict[str, list[Found]] = {}
    for each in sorted(found, key=lambda each: (snapshots.rank(each.log), each.file)):
        by_id.setdefault(each.log.session_id, []).append(each)
    sessions = [copies[0] for copies in by_id.values() if len(copies) == 1]
    repeated = [copies for copies in by_id.values() if len(copies) > 1]
    if not repeated:
        return sessions, batch

    marks = _marks(batch, [copy.place for copies in repeated for copy in copies])
    differing = []
    for copies in repeated:
        if whole := _holding_all(copies, marks):
            log = reduce(snapshots.with_header, (copy.log for copy in copies), whole.log)
            log = snapshots.with_settings(log, [copy.log for copy in copies])
            sessions.append(whole._replace(log=_labelled(log, copies, labels)))
        else:
            differing.append(copies)
    made = unpacked(*pack(_merged(batch, differing, labels)))
    sessions += [Found(result.file, result.logs[0], place) for place, result in enumerate(made.results, len(found))]
    return sessions, joined([batch, made])


def _marks(batch: Batch, places: list[int]) -> dict[int, pl.Series]:
    """Hash every row of the given logs."""
    logs = batch.of_logs(places).wide().group_by("log").agg(marks=pl.struct(pl.exclude("log")).hash())
    return {places[log]: marks for log, marks in zip(logs["log"], logs["marks"], strict=True)}


def _holding_all(copies: list[Found], marks: dict[int, pl.Series]) -> Found | None:
    """Find a copy with every row of the others, such as a log beside its archive. That spares merging row by row."""
    rows = [set(marks[copy.place].to_list()) if copy.place in marks else set() for copy in copies]
    largest = max(rows, key=len)
    if all(each <= largest for each in rows):
        return copies[rows.index(largest)]
    return None


def _merged(batch: Batch, groups: list[list[Found]], labels: Sequence[str]) -> Iterator[FileResult]:
    logs = iter(batch.logs([copy.place for copies in groups for copy in copies]))
    for copies in groups:
        for log, positions in snapshots.merged([next(logs) for _ in copies]):
            parts = [copies[position] for position in positions]
            yield FileResult(parts[0].file, [_labelled(log, parts, labels)])


def _labelled(log: Log, copies: list[Found], labels: Sequence[str]) -> Log:
    """Settle a session's label, and report one that it therefore does not count under."""
    carried = list(dict.fromkeys(copy.log.label for copy in copies))
    given = [label for label in labels if label in carried]
    if not given:
        return log
    problems = [
        Problem(None, f"The session is also under the label {other}", f"Counted it under {given[0]}", code="two_labels")
        for other in given[1:]
    ]
    return replace(log, label=given[0], problems=log.problems + problems)
