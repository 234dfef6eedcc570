"""An archive holds what an earlier release read. Where a reader now knows better, the archive gives way."""

from msgspec.structs import replace

from cachelab.model.log import Log

_FIGURES = ("input", "cache_read", "cache_write", "cache_write_1h", "output", "reasoning")
_COSTS = ("input_cost", "read_cost", "write_cost", "output_cost", "total_cost")


def corrected(log: Log, by: Log) -> Log:
    """Give a copy of a session the corrections that only another copy has."""
    names = by.corrected.keys() - log.corrected.keys()
    if not names:
        return log
    right = {entry.entry_id: entry for entry in by.entries if entry.entry_id in names}
    entries, gone = [], set[str | None]()
    for entry in log.entries:
        name = entry.entry_id
        if name in right and right[name].time == entry.time:
            entry = replace(entry, **{field: getattr(right[name], field) for field in _FIGURES + _COSTS})
        elif name in names and name not in right and by.corrected[name] == entry.time:
            gone.add(name)
            continue
        entries.append(replace(entry, parent_id=None) if entry.parent_id in gone else entry)
    return replace(log, entries=entries, events=[event for event in log.events if event.entry_id not in gone])
