"""Keep recorded calls by their day in UTC, and not by their session.

More files can sort the calls into other conversations, so each load does that anew. And a program can have a
conversation for each of a million calls.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import polars as pl
from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.merge.calls import Pooled, pooled
from cachelab.model.log import Log
from cachelab.model.recording import AGENT
from cachelab.model.tables import Tables
from cachelab.providers.prices import PriceTable
from cachelab.read.io.batch import as_entries
from cachelab.store.archive import kept
from cachelab.store.archive.archive_file import Stored


def days(tables: Tables) -> Iterator[tuple[str, list[Log]]]:
    """Yield each day with the sessions' calls on it, without what the join made of them."""
    day = pl.col("start").dt.strftime("%Y-%m-%d").fill_null("undated")
    rows = tables.rows.wide().drop_nulls("kind").drop("pieces").with_columns(parent_id=None, day=day)
    for (name,), calls in rows.partition_by("day", as_dict=True).items():
        sessions = groupby(zip(calls["log"], as_entries(calls), strict=True), key=lambda pair: pair[0])
        yield name, [replace(tables.headers[log], entries=[entry for _, entry in own]) for log, own in sessions]


def merged(day: str, logs: list[Log], held: list[Stored], table: PriceTable) -> list[tuple[Log, list[Stored]]]:
    """Return a log for each label that a day's calls have, with the files that went into it.

    Simulated calls have a log of their own too, as have those from a recording with gaps.
    """
    files = {id(stored.log): stored for stored in held}
    groups: dict[tuple[str | None, bool, bool], list[Pooled]] = {}
    calls = pooled([*(("", log) for log in logs), *((stored.name, stored.log) for stored in held)])
    for _, call in sorted(calls.items(), key=lambda item: (item[1].entries[0].start or 0, item[0])):
        groups.setdefault((call.label(), call.copies[0].simulated, call.copies[0].gaps), []).append(call)
    found = []
    for (label, simulated, gaps), group in groups.items():
        copies = sorted({id(log): log for call in group for log in call.copies}.values(), key=snapshots.rank)
        log = Log(
            AGENT,
            day,
            started=group[0].entries[0].start,
            simulated=simulated,
            label=label,
            conversation=False,
            gaps=gaps,
            entries=[entry for call in group for entry in call.entries],
            problems=[problem for call in group for problem in call.problems],
            prices=snapshots.layered([copy.prices for copy in copies]),
        )
        olds = [files[id(copy)] for copy in copies if id(copy) in files]
        found.append((kept.priced(log, table) if len(olds) < len(copies) else log, olds))
    return found


def changed(logs: list[Log], held: list[Stored], now: Iterable[Log]) -> set[str]:
    """Name the sessions with a call that the files lacked or held differently."""
    before = {
        entry.entry_id: (entry, stored.log.label, stored.log.prices) for stored in held for entry in stored.log.entries
    }
    new = {
        entry.entry_id
        for log in now
        for entry in log.entries
        if before.get(entry.entry_id) != (entry, log.label, log.prices)
    }
    return {log.session_id for log in logs if any(entry.entry_id in new for entry in log.entries)}
