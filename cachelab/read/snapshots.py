"""One session can be at hand several times: as a log, a backup, and in archives of different ages."""

import polars as pl

_MARK = pl.struct("entry_id", "kind", "input", "cache_read", "cache_write").hash()
# The last response of a running session may still gain output, and a tap file may be lost.
_DETAIL = (pl.len(), pl.col("output").cast(pl.Float64).sum(), pl.col("tap_prefix").count())


def covered(entries: pl.DataFrame, groups: list[list[int]]) -> set[int]:
    """Return each `place` whose entries another in its group has too. Of equals, the first in the group stays."""
    if not groups:
        return set()
    contents = (
        entries.filter(pl.col("place").is_in([place for group in groups for place in group]))
        .group_by("place")
        .agg(marks=_MARK, **{f"detail{n}": value for n, value in enumerate(_DETAIL)})
        .rows_by_key("place", unique=True)
    )
    redundant = set()
    for group in groups:
        kept: list[set[int]] = []
        for place in sorted(group, key=lambda place: contents.get(place, ())[1:], reverse=True):
            marks = set(contents[place][0]) if place in contents else set()
            if any(marks <= other for other in kept):
                redundant.add(place)
            else:
                kept.append(marks)
    return redundant
