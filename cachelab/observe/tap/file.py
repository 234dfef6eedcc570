"""The tap's files: their format, and where they are.

A session's file is JSON Lines and is only appended to. Each run starts with a line that names the format of the
lines after it. Fields may be added within a format, but never changed.
"""

import os
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from cachelab.model.log import Count, Millis, Problem, Section, UnreadableError
from cachelab.model.vocabulary import Category, Code
from cachelab.observe.folder import data_folder
from cachelab.read.io.lines import Lines, split
from cachelab.read.io.stamp import stamp
from cachelab.text.cleaning import digest

FORMAT = 1


class Run(Struct, tag="run"):
    """Pi started, resumed or reloaded the session."""

    format: int
    time: Millis


class Reset(Struct, tag="reset"):
    """The user reset the counters."""

    time: Millis


class Prefix(Struct, tag="prefix"):
    """The parts of a prefix, written before the first response that had it."""

    key: str
    sections: list[Section]


class Response(Struct, tag="response", omit_defaults=True, gc=False):
    """One response, and the request behind it."""

    start: Millis  # Pi's own stamp on the message, by which it is found in the log.
    end: Millis
    first_thinking: Millis | None = None
    first_answer: Millis | None = None  # The first delta of text or of a tool call.
    reasoning: Count | None = None
    context_window: Count | None = None
    http_statuses: list[Count] = []  # One for each attempt.
    prefix: str | None = None
    prefix_status: Literal["baseline", "stable", "changed", "unknown", "skipped", "disabled"] | None = None
    changed: list[Category] = []


Record = Run | Reset | Prefix | Response


class Tap(Struct):
    """What one session's file holds."""

    run: Millis | None = None  # When the last run started.
    reset: Millis | None = None  # The last reset in that run.
    responses: dict[int | None, Response] = {}  # By start.
    prefixes: dict[str, list[Section]] = {}
    problems: list[Problem] = []


def folder() -> Path:
    """Return the folder of the tap's files."""
    return data_folder() / "tap"


def name_of(session_id: str) -> str:
    """Return the name of a session's file. An id that is no safe file name gives way to its digest."""
    name = session_id if re.fullmatch(r"[A-Za-z0-9_-]{1,128}", session_id) else digest(session_id)
    return f"{name}.jsonl"


def file_of(session_id: str) -> Path:
    """Return a session's file."""
    return folder() / name_of(session_id)


def append(session_id: str, records: list[Record]) -> None:
    """Add records to a session's file, which only its owner can read."""
    folder().mkdir(0o700, parents=True, exist_ok=True)
    with open(file_of(session_id), "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.seek(max(stream.tell() - 1, 0))
        separator = b"" if stream.read(1) in b"\n" else b"\n"  # The last line may be torn.
        stream.write(separator + msgspec.json.Encoder().encode_lines(records))


def read(session_id: str) -> Tap:
    """Return what the tap saw of a session, which is nothing if it has no file."""
    file = file_of(session_id)
    return _read(file, version) if (version := stamp(file)) else Tap()


@lru_cache(maxsize=1)  # A live view asks twice for each update.
def _read(file: Path, _version: str) -> Tap:
    reader = _Reader(file.name)
    try:
        with file.open("rb") as stream:
            reader.feed(split(stream))
    except (OSError, UnreadableError) as error:
        reader.report(
            "damaged_tap", f"cannot be read: {getattr(error, 'strerror', error)}", "Skipped the rest of that file"
        )
    starts = Counter(response.start for response in reader.responses)
    reader.tap.responses = {response.start: response for response in reader.responses if starts[response.start] == 1}
    return reader.tap


class _Reader(Lines[Record]):
    shape = Record

    def __init__(self, name: str) -> None:
        self.tap, self.responses = Tap(), list[Response]()
        self._name, self._is_readable = name, True
        super().__init__(self.tap.problems)

    def report(self, code: Code, problem: str, action: str) -> None:
        """A problem's line would be taken for one of the log, so the words name it."""
        self.problems.append(Problem(None, f"The tap's file {self._name} {problem}", action, code=code))

    def add_refused(self, line: bytes) -> None:
        if self._is_readable and line.strip() and line.endswith(b"\n"):  # Else it is still being written.
            self.report("damaged_tap", f"is damaged on line {self.line}", "Skipped the line")
            self.lost_lines += 1

    def add(self, record: Record) -> None:
        match record:
            case Run():
                self._is_readable = record.format <= FORMAT
                self.tap.run, self.tap.reset = record.time, None
                if not self._is_readable:
                    problem = f"has the newer format {record.format} on line {self.line}"
                    self.report("newer_format", problem, "Skipped that run")
            case Reset() if self._is_readable:
                self.tap.reset = record.time
            case Prefix() if self._is_readable:
                self.tap.prefixes[record.key] = record.sections
            case Response() if self._is_readable:
                self.responses.append(record)
