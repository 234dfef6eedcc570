"""The one loop over lines that each hold a JSON object, and the base of the readers of such logs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import PurePath
from typing import IO, Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.model.vocabulary import Code
from cachelab.read.io import decode
from cachelab.read.io.decode import REFUSALS, Record, Usage, objects, salvage, typed_usage, unreadable_values

MAX_LINES = 10_000_000
MAX_BAD_LINES = 10_000

Value = TypeVar("Value")

_decoder = cache(msgspec.json.Decoder)
# None of these matches within a string, whose quotes are escaped.
_OF_A_RESPONSE = re.compile(
    rb'"(role|type)"\s*:\s*"assistant"|"role"\s*:\s*"(model|agent|ai)"'
    rb'|"\w{0,40}(usage|usage_?metadata|tokens|metrics)"\s*:\s*\{[^{}]{0,400}"\s*:\s*[1-9]'
    rb'|"(input|output|prompt|completion|cache)\w{0,40}tokens?(_?count)?"\s*:\s*[1-9]',
    re.IGNORECASE,
)


def split(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the lines of a stream, which end at `\\n` alone. One past the limit is cut, and `objects` refuses it."""
    return iter(partial(stream.readline, decode.MAX_LINE_BYTES + 1), b"")


class Lines(ABC, Generic[Value]):
    """Decode each line as `shape`. Only a line that this refuses takes the slow and tolerant way."""

    shape: ClassVar[Any]

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.line = 0
        self.lost_lines = 0
        self.text = b""  # Of the current line, and empty outside `feed`.

    @abstractmethod
    def add(self, record: Value) -> None:
        """Take in the record on `self.line`."""

    def add_parsed(self, value: Any) -> None:
        """Take in an object from a line that was refused."""
        self.add(value)

    def report(self, code: Code, problem: str, action: str) -> None:
        """Record a problem with the current line."""
        self.problems.append(Problem(self.line, problem, action, code=code))

    def usage(self, value: dict[str, Any], shape: type[Usage], path: str) -> Usage:
        """Type the usage at `path` of the current line. A record has it as a dict, so that no count goes unseen."""
        return typed_usage(value, shape, path, self.line, self.problems)

    def feed(self, lines: Iterable[bytes]) -> None:
        """Take in further lines."""
        fast, add = _decoder(self.shape).decode, self.add
        try:
            for line in lines:
                self.line += 1
                if self.line > MAX_LINES:
                    raise UnreadableError("over_limit", f"More lines than the limit of {MAX_LINES:,}")
                if self.lost_lines > MAX_BAD_LINES:
                    raise UnreadableError("over_limit", f"More unreadable lines than the limit of {MAX_BAD_LINES:,}")
                if line == b"\n":
                    continue
                self.text = line
                try:
                    record = fast(line)
                except REFUSALS:
                    self.add_refused(line)
                else:
                    add(record)
        finally:
            self.text = b""

    def feed_at(self, line: int, data: bytes) -> None:
        """Take in a record that starts on this line of a document, or is this row of a table."""
        self.line = line - 1
        self.feed([data])

    def add_refused(self, line: bytes) -> None:
        """Take in the objects that a line has before its damage."""
        values: list[dict[str, Any]] = []
        try:
            values.extend(objects(line))
        except ValueError as error:
            self.lost_lines += 1
            self.report("unreadable_line", str(error), "Skipped the rest of the line" if values else "Skipped the line")
        for value in values:
            self.add_parsed(value)


class LineReader(Lines[Record]):
    """Turn lines into a `Log`. `feed` and `logs` may take turns, which is how a growing file is followed."""

    agent: ClassVar[str]
    holds_no_text: ClassVar[bool] = False  # Between lines. Only then may the reader itself be kept on disk.

    def __init__(self, file: str) -> None:
        self.log = Log(self.agent, session_id=PurePath(file).name.split(".")[0] or "unnamed")
        self.passed_over: int | None = None  # The first unused line that may be a response.
        super().__init__(self.log.problems)

    def logs(self) -> list[Log]:
        """Return the sessions in the lines so far."""
        return [self.log]

    def add_parsed(self, value: dict[str, Any]) -> None:
        bad: list[str] = []
        record = salvage(value, self.shape, bad)
        if bad:
            self.problems.append(unreadable_values(self.line, bad))
        self.add(record)

    def pass_over(self) -> None:
        """Leave the current line unused, and remember it if it looks like a response."""
        if self.passed_over is None and _OF_A_RESPONSE.search(self.text):
            self.passed_over = self.line

    def with_passed_over(self, logs: list[Log]) -> list[Log]:
        """Report a line that was passed over, where the file would else pass for a session with no answer yet."""
        if self.passed_over is None or any(entry.kind for log in logs for entry in log.entries):
            return logs
        first, *rest = logs
        if any(problem.code in ("unknown_entry", "no_usage") for problem in first.problems):
            return logs
        what = "The log has no request that cachelab can read, but entries of another shape"
        problem = Problem(self.passed_over, what, "Did not count them", code="unknown_entry")
        return [replace(first, gaps=True, problems=[*first.problems, problem]), *rest]

    def lose_unknown(self) -> None:
        """Report a line that may hold usage and cannot be placed."""
        self.report(
            "unknown_entry", "An entry has no type, or usage and a type that we do not know", "Did not count it"
        )
        self.lost_lines += 1
