"""Read a Claude Code transcript on from where an earlier process left it.

The cache folder keeps the entries that a status needs, and no text. Each of Claude Code's lines can be understood
with little of what came before, so a new reader starts at the last response but one. What it makes of the last
response and the lines after it replaces what was kept.
"""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from cachelab.live.outlook import prompt_tokens
from cachelab.live.status import losses
from cachelab.live.tail import Tail, identity, whole_lines
from cachelab.model import log as model
from cachelab.model.log import Log, UnreadableError
from cachelab.read.agents import claude
from cachelab.read.agents.claude.reader import Reader
from cachelab.read.files import recognise
from cachelab.read.io.stamp import stamp
from cachelab.store import disk
from cachelab.text.cleaning import digest

_KEPT_SECONDS = 7 * 86_400
_PREFIX = "status-"


class _Mark(Struct, array_like=True):
    """A place in the file: the lines and the bytes before it."""

    lines: int = 0
    offset: int = 0


class _Kept(Struct):
    log: Log
    restart: _Mark  # Where a new reader begins.
    settled: int  # The entries before this line stay as they are.
    end: _Mark
    identity: int
    written: int


def read_on(file: str) -> Log | None:
    """Return a transcript's main session with only its requests and compactions, or None if it has none.

    >>> _ = Path("log.jsonl").write_text('{"type": "user", "uuid": "a", "parentUuid": null, "sessionId": "s"}')
    >>> read_on("log.jsonl").session_id
    's'
    """
    name, version = _PREFIX + digest(os.path.realpath(file)), _version()
    with suppress(OSError, ValueError, UnreadableError), Path(file).open("rb") as stream:
        kept = disk.recall(name, version, _Kept)
        fresh = _extended(kept, file, stream) if kept else None
        if fresh is None:
            _forget_old()
            fresh = _whole(file, stream)
        if fresh is not None:
            if fresh is not kept:
                disk.remember(name, version, fresh)
            return fresh.log
    tail = Tail(file)  # It is compressed, another agent's or unreadable.
    tail.update()
    return _main(tail.logs)


def _whole(file: str, stream: IO[bytes]) -> _Kept | None:
    offsets = [stream.seek(0)]
    lines = _counted(stream, offsets)
    reader, seen = recognise(file, lines)
    if not isinstance(reader, Reader):
        return None
    reader.feed(chain(seen, lines))
    log = _main(reader.logs())
    return _kept(_slim(log), stream, 0, offsets) if log else None


def _extended(kept: _Kept, file: str, stream: IO[bytes]) -> _Kept | None:
    """Add the new lines, or return None if the file was replaced."""
    size, written = stream.seek(0, os.SEEK_END), os.fstat(stream.fileno()).st_mtime_ns
    if size < kept.end.offset or _identity(stream, kept.end.offset) != kept.identity:
        return None
    if size == kept.end.offset:  # A write that added nothing replaced the file.
        return kept if written == kept.written else None
    offsets = [stream.seek(kept.restart.offset)]
    reader = Reader(file)
    reader.line = kept.restart.lines
    reader.feed(_counted(stream, offsets))
    log = _main(reader.logs())
    if log is None:
        return None
    entries = [entry for entry in kept.log.entries if entry.line < kept.settled]
    # Claude Code can write old lines again.
    ids = {entry.entry_id for entry in entries}
    keys = {entry.request_key: entry for entry in entries if entry.request_key}
    for entry in _slim(log).entries:
        earlier = keys.get(entry.request_key or "")
        repeated = entry.entry_id in ids or (earlier is not None and prompt_tokens(earlier) == prompt_tokens(entry))
        if entry.line >= kept.settled and not repeated:
            entries.append(entry)
    problems = kept.log.problems + [each for each in _slim(log).problems if (each.line or 0) > kept.end.lines]
    grown = replace(kept.log, session_id=log.session_id, entries=entries, problems=problems)
    return _kept(grown, stream, kept.restart.lines, offsets)


def _kept(log: Log, stream: IO[bytes], skipped: int, offsets: list[int]) -> _Kept:
    """Choose where to go on. `offsets` are those of the lines after the first `skipped`, and of the end."""
    starts = sorted({entry.line for entry in log.entries[-100:] if entry.kind == "assistant" and entry.line > skipped})
    restart, settled = starts[-2:] if len(starts) > 1 else (skipped + 1, skipped + 1)
    end = _Mark(skipped + len(offsets) - 1, offsets[-1])
    mark, written = _Mark(restart - 1, offsets[restart - 1 - skipped]), os.fstat(stream.fileno()).st_mtime_ns
    return _Kept(log, mark, settled, end, _identity(stream, end.offset), written)


def _counted(stream: IO[bytes], offsets: list[int]) -> Iterator[bytes]:
    for line in whole_lines(stream):
        offsets.append(offsets[-1] + len(line))
        yield line


def _main(logs: list[Log]) -> Log | None:
    return min(logs, key=lambda log: log.subagent, default=None)


def _slim(log: Log) -> Log:
    entries = [entry for entry in log.entries if entry.kind or entry.type == "compaction"]
    return Log(log.agent, log.session_id, simulated=log.simulated, entries=entries, problems=losses(log))


def _identity(stream: IO[bytes], offset: int) -> int:
    inode, first, last = identity(stream, offset)
    return zlib.crc32(b"%d %b %b" % (inode, first, last))


def _version() -> str:
    code = [__file__, model.__file__, *sorted(map(str, Path(claude.__file__).parent.glob("*.py")))]
    return digest(" ".join(map(stamp, code)))


def _forget_old() -> None:
    with suppress(OSError):
        for path in disk.cache_folder().glob(f"{_PREFIX}*"):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
