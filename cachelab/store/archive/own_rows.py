"""Archive a user's own rows. A correction can move a row to another session, so their files are updated together."""

from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from cachelab.merge import own_rows, snapshots
from cachelab.model.log import Log
from cachelab.model.tables import Rows, Tables, filled
from cachelab.providers.prices import PriceTable
from cachelab.read.io.batch import Batch, as_entries, joined, unpacked
from cachelab.read.io.results import FileResult, header, pack
from cachelab.store.archive import archive_file, kept
from cachelab.store.archive.archive_file import Stored
from cachelab.store.archive.folder import Folder
from cachelab.text.cleaning import digest

_ROWS_AT_ONCE = 50_000


class _Held(NamedTuple):
    """An archive file without its entries, and digests of what it held."""

    stored: Stored
    exact: str
    content: str


def update(
    folder: Folder, names: list[str], tables: Tables, chosen: Container[int], table: PriceTable
) -> tuple[int, int]:
    """Merge the `chosen` logs with the named files. Return how many sessions changed, and how many rows were replaced.

    The other logs of `tables` still show which rows their files have.
    """
    numbers = [number for number, log in enumerate(tables.headers) if log.agent == own_rows.AGENT]
    loaded = tables.only(*numbers)
    held, damaged, batch = _read(folder, names)
    logs = [*loaded.headers, *(header(each.stored.log) for each in held)]
    files = [*loaded.logs["file"], *(each.stored.name for each in held)]
    parts = own_rows.current(files, logs)
    if not parts:
        return 0, 0
    entries, usage = loaded.rows
    sizes = entries["log"].rle().struct.field("len").to_list()
    own = Batch([FileResult("", loaded.headers, sizes=sizes)], Rows(entries.drop("log"), usage))
    merged = own_rows.merged([logs[part] for part in parts], joined([own, batch]).of_logs(parts))
    olds = {place: held[part - len(numbers)] for place, part in enumerate(parts) if part >= len(numbers)}
    unchosen = {place for place, part in enumerate(parts) if place not in olds and numbers[part] not in chosen}
    spread = Counter(part for session in merged.sessions for part in session.parts)
    revision = 1 + max((log.revision or 0 for log in logs), default=0)

    changed, stay, spared = 0, set(), set()
    for session, log in _with_entries(merged):
        before = [olds[part] for part in session.parts if part in olds]
        given = [part for part in session.parts if part not in olds]
        if unchosen and unchosen.issuperset(given) and all(spread[part] == 1 for part in session.parts if part in olds):
            spared.update(session.parts)
            continue
        log = replace(kept.stripped(log), spans={})
        log = kept.priced(log, table) if given else log
        exact, content = _digests(log)
        changed += all(old.content != content for old in before)
        match [old for old in before if old.stored.understood or old.exact == exact]:
            case [old] if old.exact == exact and old.stored.format == archive_file.FORMAT:
                stay.add(old.stored.name)
            case _:
                whole = [part for part in session.parts if part in olds and spread[part] == 1]
                ended = {olds[part].stored.name for part in whole if part in merged.corrected}
                name, data = archive_file.encode(
                    replace(log, revision=revision, replaces=sorted({*log.replaces, *ended}))
                )
                folder.write(name, data)
                stay.add(name)
        same = [
            name for name in damaged if name not in stay and archive_file.session_of(name) == archive_file.stem(log)
        ]
        kept.clear_damaged(folder, same, [log], is_repaired=bool(given))
    spared.update(part for part in olds if unchosen and not spread[part])
    stay.update(olds[part].stored.name for part in spared if part in olds)
    for each in held:
        if each.stored.name not in stay and each.stored.understood:
            folder.remove(each.stored.name)
    gone = (part for part in olds if part not in spared and olds[part].stored.understood)
    return changed, sum(merged.corrected.get(part, 0) for part in gone)


def _read(folder: Folder, names: list[str]) -> tuple[list[_Held], list[str], Batch]:
    """Return the sound files, latest first, the names of the damaged ones, and the rows of the former."""
    held: dict[str, _Held] = {}
    damaged, batches = [], []
    waiting: list[FileResult] = []
    rows = 0
    for name in names:
        sound, broken = kept.read(folder, [name])
        damaged += broken
        for stored in sound:
            held[name] = _Held(stored._replace(log=replace(stored.log, entries=[])), *_digests(stored.log))
            waiting.append(FileResult(name, [stored.log]))
            rows += len(stored.log.entries)
        if rows > _ROWS_AT_ONCE:
            batches.append(unpacked(*pack(waiting)))
            waiting, rows = [], 0
    order = sorted(held, key=lambda name: (snapshots.rank(held[name].stored.log), name))
    return [held[name] for name in order], damaged, joined([*batches, unpacked(*pack(waiting))]).take(order)


def _with_entries(merged: own_rows.Merged) -> Iterator[tuple[own_rows.Session, Log]]:
    rows, start = filled(merged.rows.wide()).with_columns(parent_id=merged.rows.entries["parent_id"]), 0
    for session in merged.sessions:
        yield session, replace(session.log, entries=as_entries(rows.slice(start, session.size)))
        start += session.size


def _digests(log: Log) -> tuple[str, str]:
    """Digest all of a session, and all but where its rows stood."""
    rows = [replace(entry, line=0, entry_id="", parent_id=None, source=None) for entry in log.entries]
    log = replace(log, revision=None, replaces=[])
    exact, content = (msgspec.json.encode(each).decode() for each in (log, replace(log, entries=rows, problems=[])))
    return digest(exact), digest(content)
