"""Open a file, tell its format by its content, and read it. Whatever is wrong with it becomes a problem."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from cachelab.model.keeping import Keep
from cachelab.model.log import Log, Problem, UnreadableError
from cachelab.read import registry
from cachelab.read.io import compressed
from cachelab.read.io.decode import objects
from cachelab.read.io.lines import LineReader, split
from cachelab.read.io.results import FileResult

if TYPE_CHECKING:
    from sqlite3 import Connection

ReadWhole = Callable[[str, IO[bytes]], list[Log] | FileResult]

_RECOGNISE_WITHIN_LINES = 1000
_BROKEN = (OSError, UnreadableError, *compressed.DAMAGE)


def read_file(
    file: str, keep: Keep = (), reader_of: Callable[[bytes, Keep], ReadWhole | None] | None = None
) -> FileResult:
    """Read a local path or an fsspec URL. `reader_of` takes the place of `whole_reader`."""
    result = FileResult(file)
    reader = None
    try:
        with _open(file) as stream:
            head = stream.peek()
            if whole := (reader_of or whole_reader)(head, keep):
                found = whole(file, stream)
                return found if isinstance(found, FileResult) else FileResult(file, found)
            lines = split(stream)
            reader, seen = recognise(file, lines, keep)
            if reader is None:
                raise _foreign(head)
            reader.feed(chain(seen, lines))
    except _BROKEN as error:
        result.transient = isinstance(error, OSError)
        if reader is None:
            result.problems.append(_problem(None, error, "Skipped the file"))
            return result
        line = reader.line if isinstance(error, UnreadableError) else reader.line + 1  # That one never arrived.
        reader.log.problems.append(_problem(line, error, "Skipped the rest of the file"))
        reader.log.gaps = True
    result.logs = reader.logs()
    return result


def whole_reader(head: bytes, keep: Keep = ()) -> ReadWhole | None:
    """Return what reads a file that starts like this, unless it is read line by line."""
    if head.startswith(b"SQLite format 3\0"):
        from cachelab.read.io import database

        return partial(database.read, reader=_read_tables)
    return next((each.load(keep) for each in registry.DOCUMENTS if each.recognises(head)), None)


def _read_tables(connection: "Connection", tables: set[str]) -> list[Log]:
    for each in registry.DATABASES:
        if each.recognises(connection, tables):
            return list(each.load()(connection, tables))
    raise UnreadableError("foreign_file", "A SQLite database of no agent that cachelab reads")


def recognise(file: str, lines: Iterable[bytes], keep: Keep = ()) -> tuple[LineReader[Any] | None, list[bytes]]:
    """Return a new reader for the first line that tells its agent, and the lines used up to find it."""
    seen = []
    for line in islice(lines, _RECOGNISE_WITHIN_LINES):
        seen.append(line)
        with suppress(ValueError):
            for record in objects(line):
                for each in registry.LINES:
                    if each.recognises(record):
                        return each.load(keep)(file), seen
    return None, seen


@contextmanager
def _open(file: str) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        if "://" in file:
            import fsspec

            filesystem, path = fsspec.url_to_fs(file)
            stream = stack.enter_context(io.BufferedReader(filesystem.open(path), compressed.BUFFER))
        else:
            stream = cast(io.BufferedReader, stack.enter_context(Path(file).open("rb", compressed.BUFFER)))
        yield compressed.plain(stream)


def _foreign(head: bytes) -> UnreadableError:
    if not head.strip():
        return UnreadableError("empty_file", "The file is empty")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        may_be_ours = re.match(rb"(?is)..\0?\{|.*c\0a\0c\0h\0e", head)
        return UnreadableError("unreadable_file" if may_be_ours else "foreign_file", "Saved as UTF-16; logs are UTF-8")
    return UnreadableError("foreign_file", "Not a log of an agent or a usage file that cachelab reads")


def _problem(line: int | None, error: Exception, action: str) -> Problem:
    if isinstance(error, UnreadableError):
        return Problem(line, str(error), action, code=error.code)
    if isinstance(error, OSError) and not isinstance(error, compressed.DAMAGE):
        problem = f"Cannot be read: {error.strerror or type(error).__name__}"
    else:
        problem = compressed.DAMAGED
    return Problem(line, problem, action, code="unreadable_file")
