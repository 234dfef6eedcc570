"""Find the sessions that a batch holds more than once, and make one of each."""

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce

import polars as pl
from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.merge.found import FILES, Found, Sessions, two_labels
from cachelab.merge.own_rows import AGENT, loaded
from cachelab.model import recording
from cachelab.model.log import Entry, Log, Problem
from cachelab.read.io.batch import Batch, joined, unpacked
from cachelab.read.io.results import FileResult, header, pack


def distinct(batch: Batch, labels: Sequence[str]) -> Sessions:
    """Return each session once, but for recorded ones. Of `labels` that meet on one session, the first counts."""
    logs = ((result.file, log) for result in batch.results for log in result.logs)
    found = [Found(file, log, place) for place, (file, log) in enumerate(logs) if log.agent != recording.AGENT]
    others = _of_snapshots([each for each in found if each.log.agent != AGENT], batch, labels)
    own = loaded.distinct([each for each in found if each.log.agent == AGENT], others.batch, labels)
    return Sessions(others.found + own.found, own.batch, pl.concat([others.files, own.files]))


def _of_snapshots(found: list[Found], batch: Batch, labels: Sequence[str]) -> Sessions:
    by_id: dict[str, list[Found]] = {}
    for each in sorted(found, key=lambda each: (snapshots.rank(each.log), each.file)):
        by_id.setdefault(each.log.session_id, []).append(each)
    sessions = [copies[0] for copies in by_id.values() if len(copies) == 1]
    repeated = [copies for copies in by_id.values() if len(copies) > 1]
    if not repeated:
        return Sessions(sessions, batch, pl.DataFrame(schema=FILES))

    marks = _marks(batch, [copy.place for copies in repeated for copy in copies])
    differing = []
    for copies in repeated:
        if whole := _holding_all(copies, marks):
            log = reduce(snapshots.with_header, (copy.log for copy in copies), whole.log)
            log = snapshots.with_settings(log, [copy.log for copy in copies])
            sessions.append(whole._replace(log=_labelled(log, copies, labels)))
        else:
            differing.append(copies)
    results, files = [], []
    start = sum(len(result.logs) for result in batch.results)
    for place, (log, parts) in enumerate(_merged(batch, differing), start):
        file, log = parts[0].file, _labelled(log, parts, labels)
        results.append(FileResult(file, [log]))
        files += [(place, *each) for each in _entry_files(log, parts) if each[1] != file]
        sessions.append(Found(file, header(log), place, _problem_files(parts)))
    return Sessions(sessions, joined([batch, unpacked(*pack(results))]), pl.DataFrame(files, FILES, orient="row"))


def _marks(batch: Batch, places: list[int]) -> dict[int, pl.Series]:
    """Hash every row of the given logs."""
    rows = batch.of_logs(places).wide().with_columns(pl.col("pieces").hash())  # Polars cannot nest an empty one.
    logs = rows.group_by("log").agg(marks=pl.struct(pl.exclude("log")).hash())
    return {places[log]: marks for log, marks in zip(logs["log"], logs["marks"], strict=True)}


def _holding_all(copies: list[Found], marks: dict[int, pl.Series]) -> Found | None:
    """Find a copy with every row of the others, such as a log beside its archive. That spares merging row by row."""
    rows = [set(marks[copy.place].to_list()) if copy.place in marks else set() for copy in copies]
    largest = max(rows, key=len)
    if all(each <= largest for each in rows):
        return copies[rows.index(largest)]
    return None


def _merged(batch: Batch, groups: list[list[Found]]) -> Iterator[tuple[Log, list[Found]]]:
    """Yield each session with the copies that went into it, all with their entries."""
    logs = iter(batch.logs([copy.place for copies in groups for copy in copies]))
    for copies in groups:
        whole = [copy._replace(log=next(logs)) for copy in copies]
        for log, positions in snapshots.merged([copy.log for copy in whole]):
            yield log, [whole[position] for position in positions]


def _sources_first(parts: list[Found]) -> list[Found]:
    return sorted(parts, key=lambda part: snapshots.rank(part.log))


def _entry_files(log: Log, parts: list[Found]) -> Iterator[tuple[str, str]]:
    """Yield each request's id, and the file that has it on its line."""

    def spot(entry: Entry) -> Hashable:
        return entry.line, entry.request_key or (entry.time, entry.input, entry.cache_read, entry.cache_write)

    files = {spot(entry): part.file for part in reversed(_sources_first(parts)) for entry in part.log.entries}
    return ((entry.entry_id, files.get(spot(entry), parts[0].file)) for entry in log.entries if entry.kind)


def _problem_files(parts: list[Found]) -> dict[Problem, list[str]]:
    return {problem: [part.file] for part in reversed(_sources_first(parts)) for problem in part.log.problems}


def _labelled(log: Log, copies: list[Found], labels: Sequence[str]) -> Log:
    """Settle a session's label, and report one that it therefore does not count under."""
    carried = list(dict.fromkeys(copy.log.label for copy in copies))
    given = [label for label in labels if label in carried]
    if not given:
        return log
    problems = [two_labels(given[0], other) for other in given[1:]]
    return replace(log, label=given[0], problems=log.problems + problems)
