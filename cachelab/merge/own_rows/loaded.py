"""Merge the own rows among the logs that are loaded."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from cachelab.merge import own_rows, snapshots
from cachelab.merge.found import FILES, Found, Sessions, two_labels
from cachelab.model.log import Problem
from cachelab.read.io.batch import Batch, joined
from cachelab.read.io.results import FileResult
from cachelab.text.wording import plural


def distinct(found: list[Found], batch: Batch, labels: Sequence[str]) -> Sessions:
    """Return the sessions that the logs make. Of `labels` that meet on one row, the first counts."""
    found = [found[place] for place in own_rows.current([each.file for each in found], [each.log for each in found])]
    alone, parts = _parted(found)
    if not parts:
        return Sessions(alone, batch, pl.DataFrame(schema=FILES))
    order: dict[str | None, int] = {label: position for position, label in enumerate(labels)}
    parts.sort(key=lambda each: (order.get(each.log.label, len(order)), snapshots.rank(each.log), each.file))
    merged = own_rows.merged([each.log for each in parts], batch.of_logs([each.place for each in parts]))

    start = sum(len(result.logs) for result in batch.results)
    files = merged.places.select(
        "entry_id",
        place=pl.col("session").cast(pl.Int64) + start,
        file=pl.lit(pl.Series([each.file for each in parts])).gather(pl.col("part")),
    )
    latest = files.unique("place", keep="last", maintain_order=True)
    made = [
        _described(session, file, place, parts, labels)
        for session, (_, place, file) in zip(merged.sessions, latest.iter_rows(), strict=True)
    ]
    results = [FileResult("", [each.log for each in made], sizes=[session.size for session in merged.sessions])]
    results += [FileResult(parts[part].file, problems=[_replaced(rows)]) for part, rows in merged.corrected.items()]
    files = files.join(latest, ["place", "file"], how="anti").select(*FILES)
    return Sessions(alone + made, joined([batch, Batch(results, merged.rows)]), files)


def _parted(found: list[Found]) -> tuple[list[Found], list[Found]]:
    """Set apart the logs that no other can repeat or correct."""
    keys = [each.log.session_id if each.log.conversation else None for each in found]
    counts = Counter(keys)
    meets_archive = len({each.log.revision is None for each in found}) > 1
    alone: list[Found] = []
    parts: list[Found] = []
    for each, key in zip(found, keys, strict=True):
        (parts if meets_archive or counts[key] > 1 else alone).append(each)
    return alone, parts


def _described(session: own_rows.Session, file: str, place: int, parts: list[Found], labels: Sequence[str]) -> Found:
    log, carried = session.log, {parts[part].log.label for part in session.parts}
    others = [two_labels(log.label, other) for other in labels if other in carried and other != log.label]
    files: dict[Problem, list[str]] = {}
    for part, problem in session.problems:
        listed = files.setdefault(problem, [])
        if parts[part].file not in listed and (parts[part].log.revision is None or not listed):
            listed.append(parts[part].file)
    return Found(file, replace(log, problems=log.problems + others), place, files)


def _replaced(rows: int) -> Problem:
    problem = f"Its source file has since corrected or deleted {plural(rows, 'row')}"
    return Problem(None, problem, "Counted what the source file has now", code="replaced_rows")
