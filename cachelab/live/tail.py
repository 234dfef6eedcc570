"""Keep up with one file, reading only what was appended where its format allows."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read.files import recognise, whole_format
from cachelab.read.io.decode import objects
from cachelab.read.io.lines import LineReader, split
from cachelab.read.io.stamp import stamp
from cachelab.store.archive.archive_file import DOCUMENTS, read_file

_SAMPLE = 4096


class Tail:
    """The sessions in a file, as of the last `update`.

    >>> _ = Path("log.jsonl").write_text('{"type": "session", "version": 3, "id": "s", "cwd": "/app"}')
    >>> tail = Tail("log.jsonl")
    >>> tail.update(), tail.logs[0].session_id
    (True, 's')
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self.logs: list[Log] = []
        self.problems: list[Problem] = []  # Why there are no sessions.
        self._stamps = {file: "unread", f"{file}-wal": ""}  # SQLite writes beside its database first.
        self._reader: LineReader[Any] | None = None
        self._offset = 0
        self._identity = (0, b"", b"")

    def update(self) -> bool:
        """Read what is new, and tell whether the sessions changed.

        >>> Tail("missing.jsonl").update()
        False
        """
        stamps = {file: stamp(file) for file in self._stamps}
        changed = {file for file in stamps if stamps[file] != self._stamps[file]}
        if not changed:
            return False
        grew = False
        try:
            grew = self.file in changed and self._read_lines()
        except (OSError, UnreadableError):
            self._reader = None  # `read_file` has the words for what is wrong.
        if self._reader is None:
            result = read_file(self.file)
            grew, self.logs, self.problems = result.logs != self.logs, result.logs, result.problems
        elif grew := grew or changed != {self.file}:
            self.logs, self.problems = self._reader.logs(), []
        self._stamps = stamps | {file: version for log in self.logs for file, version in log.depends.items()}
        return grew

    def _read_lines(self) -> bool:
        with Path(self.file).open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            # A write that added nothing, or that changed what was read, replaced the file.
            if size <= self._offset or identity(stream, self._offset) != self._identity:
                self._reader, self._offset = None, 0
            start = stream.seek(self._offset)
            lines = self._whole_lines(stream)
            seen: list[bytes] = []
            if self._reader is None:
                if whole_format(stream.peek(), DOCUMENTS):
                    return False
                self._reader, seen = recognise(self.file, lines)
            elif not self._identity[2].endswith(b"\n") and (seen := list(islice(lines, 1))):
                self._reader.line -= 1  # This is the rest of a line that was already counted.
            if self._reader is not None:
                self._reader.feed(chain(seen, lines))
                self._identity = identity(stream, self._offset)
            return self._offset > start

    def _whole_lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        for line in whole_lines(stream):
            self._offset += len(line)
            yield line


def whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the lines of a stream, but not a last one that is still being written.

    >>> from io import BytesIO
    >>> [line.strip() for line in whole_lines(BytesIO(b'{"a": 1}\\n{"a":'))]
    [b'{"a": 1}']
    """
    for line in split(stream):
        if line.endswith(b"\n"):
            yield line
            continue
        try:
            list(objects(line))
        except ValueError:
            return
        yield line
        return


def identity(stream: IO[bytes], offset: int) -> tuple[int, bytes, bytes]:
    """Return a file's inode, with its first and its last bytes before `offset`. Appending changes none of them.

    >>> with Path("log.jsonl").open("w+b") as stream:
    ...     identity(stream, stream.write(b"abc") - 1)[1:]
    (b'ab', b'ab')
    """
    length = min(offset, _SAMPLE)
    stream.seek(0)
    first = stream.read(length)
    stream.seek(offset - length)
    return os.fstat(stream.fileno()).st_ino, first, stream.read(length)
