"""Keep sessions as Parquet, one file each, after their logs are gone.

Writers need no lock. A file's name comes from its bytes, so they never collide. A writer removes a file only after
merging it into one of a higher revision that is safely in place, so no two can each rely on the other's file.
"""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from cachelab.errors import CachelabError
from cachelab.merge import snapshots, stand_ins
from cachelab.merge.own_rows import AGENT
from cachelab.model import recording
from cachelab.model.log import Log
from cachelab.model.tables import Tables
from cachelab.providers.prices import PriceTable
from cachelab.read.io.batch import as_entries
from cachelab.read.io.finding import without_credentials
from cachelab.store.archive import archive_file, kept, own_rows, recordings
from cachelab.store.archive.archive_file import Stored
from cachelab.store.archive.folder import Folder
from cachelab.text.wording import plural


class Archived(int):
    """How many sessions were new or had changed. `replaced` counts the archived rows that a corrected file replaced."""

    replaced: int

    def __new__(cls, sessions: int, replaced: int = 0) -> "Archived":
        archived = super().__new__(cls, sessions)
        archived.replaced = replaced
        return archived

    def __str__(self) -> str:
        return str(int(self))

    def __repr__(self) -> str:
        return f"{self} (replaced {plural(self.replaced, 'archived row')})" if self.replaced else str(self)


def archive(tables: Tables, chosen: list[int], table: PriceTable, location: str | os.PathLike[str]) -> Archived:
    """Merge the `chosen` sessions into the archive, and return how many of them it lacked or held differently."""
    others = [number for number in chosen if tables.headers[number].agent not in (AGENT, recording.AGENT)]
    recorded = [number for number in chosen if tables.headers[number].agent == recording.AGENT]
    try:
        folder = Folder(os.fspath(location))
        listed = folder.sessions()
        changed = replaced = 0
        if len(others) + len(recorded) < len(chosen):
            own = [name for stem, names in listed.items() if _is_own(stem) for name in names]
            changed, replaced = own_rows.update(folder, own, tables, set(chosen), table)
        for stem, logs in _sessions(tables.only(*others)):
            changed += _update(folder, listed.get(stem, []), logs, table)
        if recorded:
            changed += _update_days(folder, listed, tables.only(*recorded), table)
        for stem, names in folder.sessions().items():
            if len(names) > 1 and _is_own(stem):  # Left by a writer that was killed, or by two at once.
                own_rows.update(folder, names, tables.only(), (), PriceTable())
            elif len(names) > 1 and stem.startswith(f"{recording.AGENT}-"):
                _update_day(folder, names, None, [], PriceTable())
            elif len(names) > 1:
                _update(folder, names, [], PriceTable())
    except (OSError, ValueError, ImportError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CachelabError(
            without_credentials(f"Cannot archive to {location}: {reason}. What it held is whole.")
        ) from None
    return Archived(changed, replaced)


def _is_own(stem: str) -> bool:
    return stem.startswith(f"{AGENT}-")


def _sessions(tables: Tables) -> Iterator[tuple[str, list[Log]]]:
    """Give the logs of one session id at a time, with their entries, and without what belongs to this load alone."""
    rows = tables.rows.wide().partition_by("log", as_dict=True, include_key=False)
    numbers: dict[str, list[int]] = {}
    for number, log in enumerate(tables.headers):
        if (number,) in rows:
            numbers.setdefault(archive_file.stem(log), []).append(number)
    for stem, same in numbers.items():
        yield stem, [kept.stripped(replace(tables.headers[n], entries=as_entries(rows[n,]))) for n in same]


def _update(folder: Folder, names: list[str], logs: list[Log], table: PriceTable) -> int:
    """Merge logs of one session id with its files, and return how many sessions changed."""
    held, damaged = kept.read(folder, names)
    return _store(folder, _merged(logs, held, table), held, damaged, is_repaired=bool(logs))


def _update_days(folder: Folder, listed: dict[str, list[str]], tables: Tables, table: PriceTable) -> int:
    """Merge recorded sessions with the files of their days, and return how many sessions changed."""
    changed: set[str] = set()
    for day, logs in recordings.days(tables):
        changed |= _update_day(folder, listed.get(archive_file.stem(Log(recording.AGENT, day)), []), day, logs, table)
    return len(changed)


def _update_day(folder: Folder, names: list[str], day: str | None, logs: list[Log], table: PriceTable) -> set[str]:
    held, damaged = kept.read(folder, names)
    found = recordings.merged(day or next((stored.log.session_id for stored in held), ""), logs, held, table)
    _store(folder, found, held, damaged, is_repaired=bool(logs))
    return recordings.changed(logs, held, (log for log, _ in found))


def _store(
    folder: Folder,
    sessions: list[tuple[Log, list[Stored]]],
    held: list[Stored],
    damaged: list[str],
    *,
    is_repaired: bool,
) -> int:
    """Put logs in the place of the files that were read, and return how many of them differ from those."""
    revision = 1 + max((stored.log.revision or 0 for stored in held), default=0)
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
    kept.clear_damaged(folder, set(damaged) - current, [log for log, _ in sessions], is_repaired=is_repaired)
    return changed


def _merged(logs: list[Log], held: list[Stored], table: PriceTable) -> list[tuple[Log, list[Stored]]]:
    """Return each session that is worth keeping, with the files that went into it."""
    sessions = []
    for log, copies in snapshots.merged([*logs, *(stored.log for stored in held)]):
        olds = [held[copy - len(logs)] for copy in sorted(copies) if copy >= len(logs)]
        sessions.append((kept.priced(log, table) if len(olds) < len(copies) else log, olds))
    spare = stand_ins.superseded([stand_ins.summary(log) for log, _ in sessions])
    return [session for position, session in enumerate(sessions) if position not in spare]
