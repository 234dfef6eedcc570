"""Spread the reading over processes. Polars is imported only once they are busy."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cachelab.errors import CachelabError
from cachelab.read.io import progress
from cachelab.read.io.results import FileResult, pack

if TYPE_CHECKING:
    from cachelab.read.io.batch import Batch

_WORTH_FORKING, _WORTH_STARTING = 8 << 20, 48 << 20  # Bytes. Less is read sooner than such a process starts.
_REMOTE_BYTES = 4 << 20  # What waiting for a remote file is worth.
_MAX_WORKERS = 16

ReadFile = Callable[[str], FileResult]


@contextmanager
def reading(
    jobs: list[list[str]], read: ReadFile, executor: Any = None, *, of_agents: bool = False
) -> Iterator[Iterator["Batch"]]:
    """Start reading each list of files, and give their batches in order.

    A single job that is known to be `of_agents` can have a worker too. A table would take its memory twice there.
    """
    with progress.counting(sum(map(len, jobs))) as advance:
        if executor is not None:
            yield _counted(_standard(executor).map(partial(read_batch, read), jobs), advance)
        elif len(jobs) < (1 if of_agents else 2) or (pool := _processes(jobs)) is None:
            yield _counted(_unpacked(map(partial(_packed, read), jobs)), advance)
        else:
            with pool:
                packs: Any = pool.map(partial(_packed, read), jobs)
                with closing(packs):  # So that an interrupt cancels the jobs that have not begun.
                    yield _counted(_unpacked(packs), advance)


def read_batch(read: ReadFile, files: list[str]) -> "Batch":
    """Read files into a frame; this is what a cluster's worker runs."""
    from cachelab.read.io.batch import unpacked

    return unpacked(*_packed(read, files))


def _packed(read: ReadFile, files: list[str]) -> tuple[list[FileResult], bytes]:
    return pack(map(read, files))


def _processes(jobs: list[list[str]]) -> Executor | None:
    """Fork where that is safe: on Linux, before any thread runs. Elsewhere, as in Jupyter, start afresh.

    A process that can fork has yet to import Polars, so even one worker saves it time.
    """
    size, most = sum(_size(file) for job in jobs for file in job), min(len(jobs), _MAX_WORKERS)
    if size < _WORTH_FORKING:
        return None
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    if current_process().daemon:  # A worker of a `multiprocessing.Pool` may have no children.
        return None
    with suppress(OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        if sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1:
            cores = len(os.sched_getaffinity(0))
            return ProcessPoolExecutor(min(most, cores), get_context("fork"), _ignore_interrupts)
        if most > 1 and size >= _WORTH_STARTING:
            import loky  # Unlike multiprocessing, it does not run an unguarded script again.

            return cast(Executor, loky.ProcessPoolExecutor(min(most, loky.cpu_count()), initializer=_ignore_interrupts))
    return None


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the workers too, and each would print a traceback. Their parent ends them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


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
    from cachelab.read.io.batch import unpacked

    yield from (unpacked(*pack) for pack in packs)


def _counted(batches: Iterator["Batch"], advance: Callable[[int], None]) -> Iterator["Batch"]:
    for batch in batches:
        advance(len(batch.results))
        yield batch
