"""Keep sessions as Parquet, one file each, after their logs are gone.

Writers need no lock. A file's name comes from its bytes, so they never collide. A writer removes a file only after
merging it into one of a higher revision that is safely in place, so no two can each rely on the other's file.
"""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from cachelab.errors import CachelabError
from cachelab.merge import snapshots, stand_ins
from cachelab.model.log import Log, UnreadableError
from cachelab.model.tables import Tables
from cachelab.providers.prices import PriceTable
from cachelab.read.io.batch import as_entries
from cachelab.read.io.finding import without_credentials
from cachelab.store.archive import archive_file, format_1
from cachelab.store.archive.archive_file import Stored
from cachelab.store.archive.folder import Folder


def archive(tables: Tables, table: PriceTable, location: str | os.PathLike[str]) -> int:
    """Merge the sessions into the archive, and return how many of them it lacked or held differently."""
    try:
        folder = Folder(os.fspath(location))
        listed = folder.sessions()
        changed = sum(_update(folder, listed.get(stem, []), logs, table) for stem, logs in _sessions(tables))
        for names in folder.sessions().values():
            if len(names) > 1:  # Left by a writer that was killed, or by two at once.
                _update(folder, names, [], PriceTable())
    except (OSError, ValueError, ImportError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CachelabError(
            without_credentials(f"Cannot archive to {location}: {reason}. What it held is whole.")
        ) from None
    return changed


def _sessions(tables: Tables) -> Iterator[tuple[str, list[Log]]]:
    """Give the logs of one session id at a time, with their entries, and without what belongs to this load alone."""
    rows = tables.rows.wide().partition_by("log", as_dict=True, include_key=False)
    numbers: dict[str, list[int]] = {}
    for number, log in enumerate(tables.headers):
        if (number,) in rows:
            numbers.setdefault(archive_file.stem(log), []).append(number)
    for stem, same in numbers.items():
        yield stem, [_to_keep(replace(tables.headers[n], entries=as_entries(rows[n,]))) for n in same]


def _to_keep(log: Log) -> Log:
    problems = [problem for problem in log.problems if problem.code != "two_labels"]
    return replace(log, depends={}, problems=problems)


def _update(folder: Folder, names: list[str], logs: list[Log], table: PriceTable) -> int:
    """Merge logs of one session id with its files, and return how many sessions changed."""
    held, damaged = _read(folder, names)
    revision = 1 + max((stored.log.revision or 0 for stored in held), default=0)
    sessions = _merged(logs, held, table)
    changed = 0
    current: set[str] = set()
    for log, olds in sessions:
        equal = next((old for old in olds if old.log == replace(log, revision=old.log.revision)), None)
        others = [old for old in olds if old is not equal and old.understood]
        if equal and equal.format == archive_file.FORMAT and not others:
            current.add(equal.name)
        else:
            name, data = archive_file.encode(replace(log, revision=revision))
            folder.write(name, data)
            current.add(name)
            if equal is None:
                changed += 1
    for stored in held:
        if stored.name not in current and stored.understood:
            folder.remove(stored.name)
    for name in set(damaged) - current:
        # One that held more than we have stays, so that loads go on reporting the loss.
        verdicts = [archive_file.held_by(name, log) for log, _ in sessions]
        if True in verdicts:
            folder.remove(name)
        elif None in verdicts and logs:
            folder.set_aside(name)
    return changed


def _merged(logs: list[Log], held: list[Stored], table: PriceTable) -> list[tuple[Log, list[Stored]]]:
    """Return each session that is worth keeping, with the files that went into it."""
    sessions = []
    for log, copies in snapshots.merged([*logs, *(stored.log for stored in held)]):
        olds = [held[copy - len(logs)] for copy in sorted(copies) if copy >= len(logs)]
        sessions.append((_priced(log, table) if len(olds) < len(copies) else log, olds))
    spare = stand_ins.superseded([stand_ins.summary(log) for log, _ in sessions])
    return [session for position, session in enumerate(sessions) if position not in spare]


def _read(folder: Folder, names: list[str]) -> tuple[list[Stored], list[str]]:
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


def _priced(log: Log, table: PriceTable) -> Log:
    """Put what `prices=` now says of the session's models over what it said before."""
    used = {(entry.provider, entry.model, entry.served_model) for entry in log.entries if entry.kind}
    return replace(log, prices=snapshots.layered([table.to_archive(used), log.prices]))
