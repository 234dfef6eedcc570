"""What goes into an archive's files, and what is done with those that are damaged."""

from collections.abc import Iterable

from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.model.log import Log, UnreadableError
from cachelab.providers.prices import PriceTable
from cachelab.store.archive import archive_file, format_1
from cachelab.store.archive.archive_file import Stored
from cachelab.store.archive.folder import Folder


def stripped(log: Log) -> Log:
    """Leave out what belongs to one load alone."""
    problems = [problem for problem in log.problems if problem.code not in ("two_labels", "replaced_rows")]
    return replace(log, depends={}, problems=problems)


def clear_damaged(folder: Folder, names: Iterable[str], logs: list[Log], *, is_repaired: bool) -> None:
    """Remove a session's damaged files. One that held more than `logs` stays, so that loads still report the loss."""
    for name in names:
        verdicts = [archive_file.held_by(name, log) for log in logs]
        if True in verdicts:
            folder.remove(name)
        elif None in verdicts and is_repaired:
            folder.set_aside(name)


def read(folder: Folder, names: list[str]) -> tuple[list[Stored], list[str]]:
    """Return the sound files, latest first, and the names of the damaged ones. A file of a newer format is neither."""
    held, damaged = [], []
    for name in sorted(names):
        try:
            stored = archive_file.decode(name, folder.read(name))
        except (FileNotFoundError, PermissionError):  # Just replaced by another writer, or not ours to read.
            continue
        except UnreadableError as error:
            if error.code == "damaged_archive":
                damaged.append(name)
            continue
        if stored.format == 1 and format_1.ALTERED in stored.log.problems:
            damaged.append(name)
        else:
            held.append(stored)
    return sorted(held, key=lambda stored: snapshots.rank(stored.log)), damaged


def priced(log: Log, table: PriceTable) -> Log:
    """Put what `prices=` now says of the session's models over what it said before."""
    used = {(entry.provider, entry.model, entry.served_model) for entry in log.entries if entry.kind}
    return replace(log, prices=snapshots.layered([table.to_archive(used), log.prices]))
