"""Read only the files that changed since the last load. The index never changes a result.

Files are spread over shards by their path, so that one growing log rewrites one small shard.
"""

import os
import time
import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from cachelab.model.keeping import Keep
from cachelab.read.io import workers
from cachelab.read.io.results import FileResult
from cachelab.read.io.stamp import stamp
from cachelab.read.usage import SOURCES
from cachelab.store import disk
from cachelab.store.archive import archive_file
from cachelab.store.index import checkpoints
from cachelab.store.index.tail import Tail
from cachelab.store.index.version import code_version

if TYPE_CHECKING:
    import polars as pl

    from cachelab.read.io.batch import Batch

_SHARDS = 16
_UNUSED = ("index-1[6-9]", "index-[23]?")  # Earlier releases wrote 32, and nothing else would ever remove the rest.
_FILES_PER_JOB = 100
_CLOCK_TICK = 0.02  # Seconds. A write within one tick of another may leave the same stamp.


class _Stored(Struct):
    stamps: dict[str, str] = {}
    keeps: dict[str, Keep] = {}  # What `keep` named when each file was read.
    results: list[FileResult] = []
    rows: list[bytes] = []  # Arrow IPC streams, without the columns that hold nothing.


class _Shard:
    def __init__(self, number: int, files: list[str], cache: bool, keep: Keep) -> None:
        self._name, self._cache = f"index-{number:02}", cache
        self._stored = (disk.recall(self._name, code_version(), _Stored) if cache else None) or _Stored()
        self._stamps = {file: stamp(file) for file in (*files, *self._stored.stamps)}
        self._keeps = self._stored.keeps | dict.fromkeys(files, keep)
        self._current = [result.file for result in self._stored.results if self._is_current(result)]
        stale = sorted(set(files).difference(self._current))
        # A log that has changed once is likely to grow again.
        self.growing = [file for file in stale if file in self._stored.stamps or checkpoints.is_due_at_once(file)]
        self.of_agents = set(stale) <= {result.file for result in self._stored.results if not _is_programs(result)}
        self.jobs = [stale[start : start + _FILES_PER_JOB] for start in range(0, len(stale), _FILES_PER_JOB)]

    def _is_current(self, result: FileResult) -> bool:
        if not result.logs and stamp(f"{result.file}-wal"):  # No session holds the stamp of this database's journal.
            return False
        if _is_programs(result) and self._keeps[result.file] != self._stored.keeps[result.file]:
            return False
        others = (stamp(file) == seen for log in result.logs for file, seen in log.depends.items())
        return self._stamps[result.file] == self._stored.stamps[result.file] and all(others)

    def parts(self, fresh: list["Batch"]) -> tuple[list[FileResult], list["pl.DataFrame"]]:
        """Return the wanted files and any others that it holds, with their rows. Store what is worth keeping."""
        import polars as pl

        from cachelab.model.tables import filled
        from cachelab.read.io.batch import Batch, joined, whole

        stored, self._stored = self._stored, _Stored()
        frames = list(map(pl.read_ipc_stream, stored.rows)) if self._current else []
        if not fresh and len(self._current) == len(stored.results):
            return stored.results, frames
        if self._current:
            fresh.append(Batch(stored.results, whole([frames])).take(self._current))
        batch = joined(fresh)
        lasting = sorted(r.file for r in batch.results if self._stamps[r.file] and not r.transient)
        gained, lost = len(lasting) > len(self._current), len(stored.results) > len(self._current)
        if self._cache and (gained or lost):
            kept = batch.take(lasting)
            rows = [filled(frame).write_ipc_stream(None, compression="lz4").getvalue() for frame in kept.rows]
            stamps = {file: self._stamps[file] for file in lasting}
            keeps = {file: self._keeps[file] for file in lasting}
            disk.remember(self._name, code_version(), _Stored(stamps, keeps, kept.results, rows))
        return batch.results, list(map(filled, batch.rows))


def _is_programs(result: FileResult) -> bool:
    return any(log.agent in SOURCES for log in result.logs)


def read(files: list[str], *, cache: bool, executor: Any, meanwhile: Callable[[], object], keep: Keep = ()) -> "Batch":
    """Return the entries of the files, from the index where they have not changed. `meanwhile` runs in a thread."""
    groups: dict[int, list[str]] = {}
    for file in files:
        groups.setdefault(zlib.crc32(os.fsencode(file)) % _SHARDS, []).append(file)
    shards = [_Shard(number, group, cache, keep) for number, group in groups.items()]
    shards.sort(key=lambda shard: bool(shard.jobs))  # The others are opened while workers read.
    jobs = [job for shard in shards for job in shard.jobs]
    if cache and jobs:
        time.sleep(_CLOCK_TICK)
        disk.sweep(disk.cache_folder())
        for pattern in _UNUSED:
            disk.sweep(disk.cache_folder(), pattern, seconds=0)
    # A cluster's workers have no cache folder of ours.
    growing = {file for shard in shards for file in shard.growing} if cache and executor is None else set()
    of_agents = all(shard.of_agents for shard in shards)
    with workers.reading(jobs, partial(_read_file, growing, keep), executor, of_agents=of_agents) as batches:
        from cachelab.read.io.batch import Batch, joined, whole

        Thread(target=meanwhile).start()  # Only now, since a thread would have ruled out forking.
        parts = [shard.parts(list(islice(batches, len(shard.jobs)))) for shard in shards]
    if not parts:
        return joined([])
    batch = Batch([result for results, _ in parts for result in results], whole(frames for _, frames in parts))
    return batch if len(batch.results) == len(files) else batch.take(files)


def _read_file(growing: set[str], keep: Keep, file: str) -> FileResult:
    if file in growing and Path(file).is_file():  # A pipe can be opened only once.
        tail = Tail(file, keep, lasting=True)
        tail.update()
        if not tail.waits:  # A load reports a half-written line, and does not wait for it.
            return tail.result
    return archive_file.read_file(file, keep)
