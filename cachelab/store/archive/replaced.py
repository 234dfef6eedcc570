"""Load an archive while another process adds to it, and so replaces files between their listing and their reading."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from cachelab.read.io import workers
from cachelab.store.archive.archive_file import read_file, session_of

if TYPE_CHECKING:
    from cachelab.read.io.batch import Batch

_MAX_ROUNDS = 100  # After that, a file that is gone is reported like any other.


def caught_up(batch: "Batch", search: Callable[[], Iterable[str]]) -> "Batch":
    """List the sources again, and read the successors of archive files that were gone or that the listing missed."""
    from cachelab.read.io.batch import joined

    for _ in range(_MAX_ROUNDS):
        tried = {result.file: result for result in batch.results if session_of(result.file)}
        if not tried:
            break
        listed = {file for file in search() if session_of(file)}
        sessions = set(map(_session, listed))
        gone = {file for file, result in tried.items() if result.transient and file not in listed}
        settled = set(map(_session, tried)) - set(map(_session, gone))
        wanted = sorted(file for file in listed if file not in tried and _session(file) not in settled)
        replaced = {file for file in gone if _session(file) in sessions}
        if not replaced and not wanted:
            break
        kept = batch.take(result.file for result in batch.results if result.file not in replaced)
        batch = joined([kept, workers.read_batch(read_file, wanted)])
    return batch


def _session(file: str) -> str:
    """Return what the paths of one session's files in one folder have in common."""
    return file.rpartition("-")[0]
