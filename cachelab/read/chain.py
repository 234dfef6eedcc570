"""Build a `Log` for an agent that writes one thing after another, with no links that we could use."""

import msgspec
from msgspec.structs import replace

from cachelab.model.log import Entry, Event, Log, Problem
from cachelab.model.vocabulary import Type
from cachelab.read.counting import count
from cachelab.read.io.decode import Record
from cachelab.read.io.lines import LineReader
from cachelab.read.transcript import Transcript
from cachelab.read.wire.reconcile import Stated
from cachelab.read.wire.tokens import Tokens


def only_totals(line: int | None, tokens: Tokens, requests: int | None = None) -> Problem:
    """Report usage that a log has only as a sum."""
    names = ("input", "cache read", "cache write", "output")
    figures = [f"{'unknown' if n is None else f'{n:,}'} {name}" for n, name in zip(tokens, names, strict=True)]
    counted = "" if requests is None else f" of {requests:,} {'request' if requests == 1 else 'requests'}"
    problem = f"Only session totals{counted} are logged: {', '.join(figures[:-1])} and {figures[-1]} tokens"
    return Problem(line, problem, "Left them out, since they cannot be split into requests", code="only_totals")


class Chain:
    """A session in which each entry follows `leaf`. `rewind` starts another branch."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.leaf: str | None = None
        self.ready: int | None = None  # When the model last got input, for logs that give no start.
        self.transcript = Transcript()
        self._ids: set[str] = set()
        self._skill_loaded = False

    def add(self, line: int, type: Type, time: int | None, entry_id: str | None = None) -> Entry:
        """Append an entry, which is named after its line if the log gives it no id."""
        name = entry_id or f"L{line}"
        if name in self._ids:
            name += f".{len(self._ids)}"
        entry = Entry(line, name, self.leaf, type, time)
        self._ids.add(name)
        self.log.entries.append(entry)
        self.leaf, self.ready, self.transcript.leaf = name, time or self.ready, entry
        if type == "user" and self._skill_loaded:
            self._skill_loaded = False
            self.note("turn_after_skill")
        return entry

    def add_request(
        self,
        line: int,
        time: int | None,
        tokens: Tokens,
        entry_id: str | None = None,
        duration: int | None = None,
        stated: Stated | None = None,
    ) -> Entry:
        """Append a response that ended at `time`. With no `duration`, it is taken to start at `ready`."""
        ready = self.ready
        entry = self.add(line, "assistant", time, entry_id)
        entry.kind, entry.duration_ms = "assistant", duration
        if time is not None and duration is not None and duration <= time:
            entry.start = time - duration
        elif time is not None and ready is not None:
            entry.start = min(ready, time)
        count(self.log, entry, tokens, line, stated)
        self.transcript.answered(entry)
        return entry

    def rewind(self, to: str | None, line: int, time: int | None, entry_id: str | None = None) -> None:
        """Go on from an earlier entry, or from none."""
        self.leaf, self.transcript.response = to, None
        self.add(line, "other", time, entry_id)

    def note(self, *names: str) -> None:
        """Record events at the leaf. One before the first entry can explain no miss."""
        self._skill_loaded |= "skill" in names
        if self.leaf is not None:
            self.log.events += (Event(self.leaf, name) for name in names)


class ChainReader(LineReader[Record]):
    """Read a log that holds a main conversation, and perhaps those of its subagents between its lines."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.file = file
        self.main = Chain(self.log)
        self._subagents: dict[str, Chain] = {}
        self._seen: set[str] = set()

    def is_repeat(self, name: str | None) -> bool:
        """Tell whether a record of this name has come before. One without a name never has."""
        if not name:
            return False
        repeats = name in self._seen
        self._seen.add(name)
        return repeats

    def chain(self, subagent: str | None) -> Chain:
        """Return a subagent's conversation, or with no name the main one."""
        if not subagent:
            return self.main
        if subagent not in self._subagents:
            self._subagents[subagent] = Chain(Log(self.agent, subagent))
        return self._subagents[subagent]

    def logs(self) -> list[Log]:
        main = replace(self.log, gaps=self.log.gaps or self.lost_lines > 0)
        subagents = (as_subagent(chain.log, main) for chain in self._subagents.values() if chain.log.entries)
        return self.with_passed_over([main, *subagents])


def as_subagent(log: Log, parent: Log) -> Log:
    """Name a subagent's log `<its id>@<its parent's>`, and give it its parent's project."""
    return replace(
        log,
        session_id=f"{log.session_id}@{parent.session_id}",
        parent_session=parent.session_id,
        project=parent.project,
        started=log.entries[0].time,
        subagent=True,
        gaps=parent.gaps,
        depends=parent.depends,
    )


def mentions(raw: msgspec.Raw, *texts: bytes) -> bool:
    """Tell whether undecoded JSON holds any of the texts. One in quotes matches only a whole key or string."""
    data = bytes(raw)
    return any(text in data for text in texts)
