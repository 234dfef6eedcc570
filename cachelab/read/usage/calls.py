"""Sort a program's calls into the conversations that its file names. A file is never taken for one."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from cachelab.model.log import Entry, Log, millis
from cachelab.read.io.decode import Record, objects, salvage, unreadable_values
from cachelab.read.io.lines import LineReader
from cachelab.read.wire.readings import Reading
from cachelab.read.wire.reconcile import fill
from cachelab.text.cleaning import digest

Part = TypeVar("Part", bound=msgspec.Struct)


class Call(NamedTuple):
    """One request, and the conversation that it belongs to if the file says."""

    entry: Entry
    conversation: str | None = None


class CallReader(LineReader[Record]):
    """Read a file whose calls come in any order, and each perhaps more than once."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.calls: dict[str, Call] = {}  # By `Entry.entry_id`.

    def request(self, key: str | None, reading: Reading, start: int | None = None, end: int | None = None) -> Entry:
        """Make the entry for a call on this line. `key` is its id, if it has one."""
        name = key or f"L{self.line}.{len(self.calls)}"
        entry = Entry(self.line, name, None, "assistant", end or start, "assistant", start=start, request_key=key)
        if fault := fill(entry, *reading):
            self.problems.append(fault.at(self.line))
        return entry

    def keep(self, entry: Entry, conversation: str | None = None) -> None:
        """Count a call once. Some gateways give every response the same id, so the prompt must be equal too."""
        known = self.calls.get(entry.entry_id)
        if known and entry.input is not None and _prompt(known.entry) not in (_prompt(entry), (None, None, None)):
            entry.entry_id += ":" + ":".join(map(str, _prompt(entry)))
            known = self.calls.get(entry.entry_id)
        if known is None or (entry.output or 0) > (known.entry.output or 0):
            self.calls[entry.entry_id] = Call(entry, conversation or (known.conversation if known else None))

    def fit(self, value: dict[str, Any], shape: type[Part]) -> Part:
        """Build a struct from a parsed object, whose numbers may be text, and report the values that do not fit."""
        try:
            return msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError:
            bad: list[str] = []
        record = salvage({name: _number(each, name, shape) for name, each in value.items()}, shape, bad)
        self.log.problems.append(unreadable_values(self.line, bad))
        return record

    def embedded(self, value: Part | str | None, shape: type[Part]) -> Part:
        """Return a struct that a table's export may hold as a string of JSON."""
        return self.fit(self.parsed(value), shape) if isinstance(value, str) else value or shape()

    def parsed(self, text: str) -> dict[str, Any]:
        """Return the object in a string of JSON, or an empty one."""
        try:
            return next(objects(text.encode()), {})
        except ValueError:
            self.report("unreadable_value", "A field that should hold a JSON object does not", "Treated as unknown")
            return {}

    def logs(self) -> list[Log]:
        return self.with_problems(sessions(self.log, self.calls.values()))

    def with_problems(self, logs: list[Log]) -> list[Log]:
        """Give the file's problems to its first session. With no session, make one to hold them."""
        if not self.log.problems:
            return logs
        first, *others = logs or [replace(self.log, conversation=False)]
        gaps = self.log.gaps or self.lost_lines > 0
        return [replace(first, problems=list(self.log.problems), gaps=gaps), *(replace(x, gaps=gaps) for x in others)]


def moment(time: datetime | float | None) -> int | None:
    """Convert a time, or seconds since the epoch, to epoch milliseconds. A time without a zone is in UTC."""
    return round(time * 1000) if isinstance(time, int | float) else millis(time)


def _prompt(entry: Entry) -> tuple[int | None, ...]:
    return entry.input, entry.cache_read, entry.cache_write


def _number(value: Any, name: str, shape: type[msgspec.Struct]) -> Any:
    """Convert one value as `fit` does, so that it is not lost with a neighbour that does not fit."""
    try:
        return msgspec.to_builtins(msgspec.convert({name: value}, shape, strict=False)).get(name, value)
    except (msgspec.ValidationError, TypeError):
        return value


def sessions(file: Log, calls: Iterable[Call]) -> list[Log]:
    """Make a session of each conversation, and one that is no conversation of the calls that name none."""
    groups: dict[str | None, list[Entry]] = {}
    for entry, conversation in calls:
        groups.setdefault(conversation, []).append(entry)
    return [session(file, name, entries) for name, entries in groups.items()]


def session(file: Log, name: str | None, entries: list[Entry]) -> Log:
    """Chain entries in the order in which they were sent."""
    first = entries[0]
    # Many files are called alike, and one keeps its first call when it grows or moves.
    unnamed = f"{file.session_id}-{digest(f'{first.entry_id} {first.time} {_prompt(first)}')[:8]}"
    if all(entry.start or entry.time for entry in entries):
        entries = sorted(entries, key=lambda entry: entry.start or entry.time or 0)
    chained: list[Entry] = []
    taken: set[str] = set()
    for entry in entries:
        own = f"{entry.entry_id}.{len(taken)}" if entry.entry_id in taken else entry.entry_id
        chained.append(replace(entry, entry_id=own, parent_id=chained[-1].entry_id if chained else None))
        taken.add(own)
    started = chained[0].start or chained[0].time
    log = Log(file.agent, name or unnamed, started=started, simulated=file.simulated, entries=chained, in_parts=True)
    return replace(log, conversation=name is not None)
