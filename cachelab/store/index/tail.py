"""The one way to read a log that grows: give its reader only the lines that were appended.

`watch()` and the tap keep a `Tail` in memory. The index and the status line run in a new process each time, so for
them the cache folder keeps the reader as it stood. Either way it is the same reader, and so gives the same result.
"""

import io
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from cachelab.model.keeping import Keep
from cachelab.model.log import Log, UnreadableError
from cachelab.read.files import recognise, whole_reader
from cachelab.read.io import compressed
from cachelab.read.io.decode import objects
from cachelab.read.io.lines import LineReader, split
from cachelab.read.io.results import FileResult, pack
from cachelab.read.io.stamp import stamp
from cachelab.store.archive import archive_file
from cachelab.store.index import checkpoints

_SAMPLE = 4096


class _Ends(NamedTuple):
    """A file's inode, with the first and the last bytes that were read. Appending changes none of them."""

    inode: int = 0
    first: bytes = b""
    last: bytes = b""


class Tail:
    """What a file held at the last `update`. With `lasting`, it goes on from where an earlier process left off."""

    def __init__(self, file: str, keep: Keep = (), *, lasting: bool = False) -> None:
        self.result = FileResult(file)
        self.waits = False  # The last line is still being written.
        self._file, self._keep, self._lasting = file, keep, lasting
        self._stamps = {file: "unread", f"{file}-wal": ""}  # SQLite writes beside its database first.
        self._reader: LineReader[Any] | None = None
        self._offset = 0
        self._ends = _Ends()

    def update(self) -> bool:
        """Read what is new, and tell whether the sessions changed."""
        stamps = {file: stamp(file) for file in self._stamps}
        changed = {file for file in stamps if stamps[file] != self._stamps[file]}
        if not changed:
            return False
        if changed != {self._file}:  # A reader looks at the files beside a log when it starts.
            self._reader = None
        try:
            with Path(self._file).open("rb", compressed.BUFFER) as stream:
                grew = self._read_on(cast(io.BufferedReader, stream))
        except (OSError, ValueError, UnreadableError):
            self._reader = None  # `read_file` has the words for what is wrong.
        if self._reader is None:
            before, self.result = self.result, archive_file.read_file(self._file, self._keep)
            grew = self.result.table is not None or self.result.logs != before.logs
        elif grew:
            self.result = FileResult(self._file, self._reader.logs())
        self._stamps = stamps | {file: version for log in self.result.logs for file, version in log.depends.items()}
        return grew

    @property
    def logs(self) -> list[Log]:
        """The sessions, with their entries."""
        if self.result.table is not None:
            from cachelab.read.io.batch import unpacked

            logs = unpacked(*pack([self.result])).logs(list(range(len(self.result.logs))))
            self.result = FileResult(self._file, logs)
        return self.result.logs

    def _read_on(self, stream: io.BufferedReader) -> bool:
        """Feed the reader, or a new one. A file that cannot be read line by line leaves none."""
        # A write that added nothing, or that changed what was read, replaced the file.
        size = os.fstat(stream.fileno()).st_size
        is_new = self._reader is None or size <= self._offset or _ends(stream, self._offset) != self._ends
        if is_new:
            kept = checkpoints.recall(self._file, stream) if self._lasting else None
            self._reader, self._offset = kept or (None, 0)
            self._ends = _ends(stream, self._offset)
        start = stream.seek(self._offset)
        lines, seen = self._whole_lines(stream), list[bytes]()
        if self._reader is None:
            if not (compressed.codec_of(stream.peek()) or whole_reader(stream.peek())):
                self._reader, seen = recognise(self._file, lines, self._keep)
        elif not self._ends.last.endswith(b"\n") and (seen := list(islice(lines, 1))):
            self._reader.line -= 1  # This is the rest of a line that was already counted.
        if self._reader is None:
            return False
        self._reader.feed(chain(seen, lines))
        self._ends = _ends(stream, self._offset)
        if self._lasting and self._offset - start >= checkpoints.EVERY_BYTES and self._ends.last.endswith(b"\n"):
            checkpoints.keep(self._file, stream, self._reader, self._offset)
        return is_new or self._offset > start

    def _whole_lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        self.waits = False
        for line in split(stream):
            is_last = not line.endswith(b"\n")
            if is_last and not _is_whole(line):
                self.waits = True
                return
            self._offset += len(line)
            yield line
            if is_last:
                return


def _is_whole(line: bytes) -> bool:
    try:
        list(objects(line))
    except ValueError:
        return False
    return True


def _ends(stream: IO[bytes], offset: int) -> _Ends:
    length = min(offset, _SAMPLE)
    stream.seek(0)
    first = stream.read(length)
    stream.seek(offset - length)
    return _Ends(os.fstat(stream.fileno()).st_ino, first, stream.read(length))
