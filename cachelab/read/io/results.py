"""What reading a file gives, and how a worker sends that back. Nothing here needs Polars."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from cachelab.model.log import MAX_ID, OF_EVERY_ENTRY, OF_USAGE, Entry, Event, Log, Piece, Problem, Section
from cachelab.text.cleaning import clean

_AT_A_TIME = 500  # Entries. The processor's cache holds so many while each of their fields is taken.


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
    columns = _Columns()
    for result in results:
        if result.table is not None:
            packed.append(result)
            continue
        for log in result.logs:
            for start in range(0, len(log.entries), _AT_A_TIME):
                columns.add(log.entries[start : start + _AT_A_TIME])
        sizes = [len(log.entries) for log in result.logs]
        packed.append(replace(result, logs=list(map(header, result.logs)), sizes=sizes))
    return packed, columns.encoded()


class _Columns:
    """The values of entries and of their pieces, by field."""

    def __init__(self) -> None:
        self._of_all: dict[str, list[Any]] = {name: [] for name in OF_EVERY_ENTRY if name != "pieces"}
        self._usage: dict[str, list[Any]] = {name: [] for name in OF_USAGE}
        self._pieces: dict[str, list[Any]] = {name: [] for name in Piece.__struct_fields__}
        self._rows: list[int] = []  # Of each piece's entry.

    def add(self, entries: list[Entry]) -> None:
        numbered = enumerate(entries, len(self._of_all["line"]))
        self._rows += [row for row, entry in numbered if entry.pieces for _ in entry.pieces]
        for name, column in self._of_all.items():
            column += map(attrgetter(name), entries)
        _extend(self._usage, [entry for entry in entries if entry.kind])
        _extend(self._pieces, [piece for entry in entries if entry.pieces for piece in entry.pieces])

    def encoded(self) -> bytes:
        """Leave out the columns that hold nothing, as most do for any one agent."""
        nothing = [None] * len(self._usage["status"])
        usage = {name: column for name, column in self._usage.items() if column != nothing}
        return msgspec.msgpack.encode([self._of_all, usage, self._pieces | {"row": self._rows}])


def _extend(columns: dict[str, list[Any]], structs: Sequence[msgspec.Struct]) -> None:
    """Add to each column its field of some structs."""
    if structs:
        for name, values in zip(structs[0].__struct_fields__, zip(*map(astuple, structs), strict=True), strict=True):
            if name in columns:
                columns[name] += values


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
