"""Spread the reading over processes. Polars is imported only once they are busy."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cachelab.errors import CachelabError
from cachelab.read.files import read_batch

if TYPE_CHECKING:
    from cachelab.read.batch import Batch

_WORTH_PROCESSES = 48 << 20  # Bytes. Less is read sooner than a process starts.
_REMOTE_BYTES = 4 << 20  # What waiting for a remote file is worth.
_MAX_WORKERS = 16


@contextmanager
def reading(jobs: list[list[str]], executor: Any = None) -> Iterator[Iterator["Batch"]]:
    """Start reading each list of files, and give their batches in order."""
    if executor is not None:
        from cachelab.read.batch import read

        yield _with_progress(_standard(executor).map(read, jobs), jobs)
    elif len(jobs) < 2 or sum(_size(file) for job in jobs for file in job) < _WORTH_PROCESSES:
        yield _with_progress(_unpacked(map(read_batch, jobs)), jobs)
    else:
        with _processes(min(len(jobs), _MAX_WORKERS)) as pool:
            packs: Any = pool.map(read_batch, jobs)
            with closing(packs):  # So that an interrupt cancels the jobs that have not begun.
                yield _with_progress(_unpacked(packs), jobs)


def _processes(most: int) -> Executor:
    """Fork where that is safe: on Linux, before any thread runs. Elsewhere, as in Jupyter, start afresh."""
    if sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        return ProcessPoolExecutor(min(most, len(os.sched_getaffinity(0))), get_context("fork"))
    import loky  # Unlike multiprocessing, it does not run an unguarded script again.

    return cast(Executor, loky.ProcessPoolExecutor(min(most, loky.cpu_count())))


def _standard(executor: Any) -> Executor:
    if hasattr(executor, "get_executor"):  # Dask, which would otherwise reuse the result for a file that grew.
        executor = executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise CachelabError(f"executor= takes a Dask Client or a concurrent.futures Executor, not {executor!r}.")
    return executor


def _size(file: str) -> int:
    with suppress(OSError, ValueError):
        return Path(file).stat().st_size
    return _REMOTE_BYTES if "://" in file else 0


def _unpacked(packs: Iterator[Any]) -> Iterator["Batch"]:
    from cachelab.read.batch import unpacked

    yield from (unpacked(*pack) for pack in packs)


def _with_progress(batches: Iterator["Batch"], jobs: list[list[str]]) -> Iterator["Batch"]:
    if "ipykernel" not in sys.modules and not sys.stderr.isatty():
        yield from batches
        return
    from tqdm import tqdm

    with tqdm(desc="Reading", total=sum(map(len, jobs)), unit=" files", delay=1, leave=False) as bar:
        for batch in batches:
            bar.update(len(batch.results))
            yield batch
