"""The base of the readers of logs that hold one JSON object per line."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import IO, Any, ClassVar, Generic

import msgspec

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.model.vocabulary import Code
from cachelab.read.io import decode
from cachelab.read.io.decode import REFUSALS, Record, objects, salvage, unreadable_values

MAX_LINES = 10_000_000
MAX_BAD_LINES = 10_000


def split(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the lines of a stream, which end at `\\n` alone. One past the limit is cut, and `objects` refuses it."""
    return iter(partial(stream.readline, decode.MAX_LINE_BYTES + 1), b"")


class LineReader(ABC, Generic[Record]):
    """Turn lines into a `Log`. `feed` and `logs` may take turns, which is how a growing file is followed."""

    agent: ClassVar[str]
    shape: type[Record]

    def __init__(self, file: str) -> None:
        self.log = Log(self.agent, session_id=PurePath(file).name.split(".")[0] or "unnamed")
        self.line = 0
        self.lost_lines = 0
        self._decode = msgspec.json.Decoder(self.shape).decode

    @staticmethod
    @abstractmethod
    def recognises(record: dict[str, Any]) -> bool:
        """Tell whether only this agent writes such a line."""

    @abstractmethod
    def add(self, record: Record) -> None:
        """Take in the record on `self.line`."""

    def logs(self) -> list[Log]:
        """Return the sessions in the lines so far."""
        return [self.log]

    def report(self, code: Code, problem: str, action: str) -> None:
        """Record a problem with the current line."""
        self.log.problems.append(Problem(self.line, problem, action, code=code))

    def lose_unknown(self) -> None:
        """Report a line that may hold usage and cannot be placed."""
        self.report(
            "unknown_entry", "An entry has no type, or usage and a type that we do not know", "Did not count it"
        )
        self.lost_lines += 1

    def feed(self, lines: Iterable[bytes]) -> None:
        """Take in further lines."""
        fast, add = self._decode, self.add
        for line in lines:
            self.line += 1
            if self.line > MAX_LINES:
                raise UnreadableError("over_limit", f"More lines than the limit of {MAX_LINES:,}")
            if self.lost_lines > MAX_BAD_LINES:
                raise UnreadableError("over_limit", f"More unreadable lines than the limit of {MAX_BAD_LINES:,}")
            if line == b"\n":
                continue
            try:
                record = fast(line)
            except REFUSALS:
                self._feed_refused(line)
            else:
                add(record)

    def _feed_refused(self, line: bytes) -> None:
        values: list[dict[str, Any]] = []
        try:
            values.extend(objects(line))
        except ValueError as error:
            self.lost_lines += 1
            self.report("unreadable_line", str(error), "Skipped the rest of the line" if values else "Skipped the line")
        for value in values:
            bad: list[str] = []
            record = salvage(value, self.shape, bad)
            if bad:
                self.log.problems.append(unreadable_values(self.line, bad))
            self.add(record)
