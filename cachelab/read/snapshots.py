"""One session can be at hand several times: as a log, a backup, and in archives of different ages."""

import polars as pl

from cachelab.read.batch import Batch

_MARK = pl.struct("entry_id", "kind", "input", "cache_read", "cache_write").hash()
# The last response of a running session may still gain output, and a tap file may be lost.
_DETAIL = {"size": pl.len(), "output": pl.col("output").cast(pl.Float64).sum(), "tapped": pl.col("tap_prefix").count()}


def covered(batch: Batch, groups: list[list[int]]) -> set[int]:
    """Return the place of each log whose entries another in its group has too. Of equals, the first stays."""
    places = [place for group in groups for place in group]
    if not places:
        return set()
    logs = batch.of_logs(places).wide().group_by("log").agg(marks=_MARK, **_DETAIL)
    contents = {places[log]: rest for log, *rest in logs.iter_rows()}
    redundant = set()
    for group in groups:
        kept: list[set[int]] = []
        for place in sorted(group, key=lambda place: contents.get(place, [])[1:], reverse=True):
            marks = set(contents[place][0]) if place in contents else set()
            if any(marks <= other for other in kept):
                redundant.add(place)
            else:
                kept.append(marks)
    return redundant
