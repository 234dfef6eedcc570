"""What reading a file gives, and how a worker sends that back. Nothing here needs Polars."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from cachelab.model.log import MAX_ID, OF_EVERY_ENTRY, OF_USAGE, Entry, Event, Log, Piece, Problem, Section
from cachelab.text.cleaning import clean


class FileResult(msgspec.Struct):
    """The sessions in one file."""

    file: str
    logs: list[Log] = []
    problems: list[Problem] = []  # Those that belong to no session.
    sizes: list[int] = []  # Entries per log, once `pack` has moved them out.
    transient: bool = False  # Reading again may go better, so this is not worth keeping.
    table: Any = None  # The `Rows` of a file that is a frame already. Its logs then have no entries.


def pack(results: Iterable[FileResult]) -> tuple[list[FileResult], bytes]:
    """Move the entries out of `results` into a buffer of columns, which needs no Polars and is quick to send."""
    packed: list[FileResult] = []
    entries: list[Entry] = []
    for result in results:
        if result.table is not None:
            packed.append(result)
            continue
        for log in result.logs:
            entries += log.entries
        sizes = [len(log.entries) for log in result.logs]
        packed.append(replace(result, logs=list(map(header, result.logs)), sizes=sizes))
    of_all = {name: list(map(attrgetter(name), entries)) for name in OF_EVERY_ENTRY}
    pieces = _piece_columns(of_all.pop("pieces"))
    return packed, msgspec.msgpack.encode([of_all, _usage_columns([entry for entry in entries if entry.kind]), pieces])


def _piece_columns(of_entries: list[list[Piece] | None]) -> dict[str, list[Any]]:
    pieces = list(chain.from_iterable(filter(None, of_entries)))
    columns = {name: list(map(attrgetter(name), pieces)) for name in Piece.__struct_fields__}
    return columns | {"row": [row for row, held in enumerate(of_entries) if held for _ in held]}


def _usage_columns(entries: list[Entry]) -> dict[str, list[Any]]:
    """Leave out the columns that hold nothing, as most do for any one agent. Slicing one flat list is fastest."""
    fields, nothing = Entry.__struct_fields__, [None] * len(entries)
    values = list(chain.from_iterable(map(astuple, entries)))
    columns = {name: values[fields.index(name) :: len(fields)] for name in OF_USAGE}
    return {name: column for name, column in columns.items() if column != nothing}


def header(log: Log) -> Log:
    """Return a log without its entries, and with its names cleaned."""
    return replace(
        log,
        entries=[],
        session_id=clean(log.session_id),
        events=[Event(clean(event.entry_id, MAX_ID + 1), event.name) for event in log.events],
        project=log.project and clean(log.project),
        label=log.label and clean(log.label),
        subagent_type=log.subagent_type and clean(log.subagent_type),
        subagent_types={clean(session): clean(type) for session, type in log.subagent_types.items()},
        parent_session=log.parent_session and clean(log.parent_session),
        problems=[replace(p, unless_loaded=p.unless_loaded and clean(p.unless_loaded)) for p in log.problems],
        prefixes={key: list(map(_clean_section, parts)) for key, parts in log.prefixes.items()},
    )


@lru_cache(4096)
def _clean_section(part: Section) -> Section:
    return replace(part, name=part.name and clean(part.name))
