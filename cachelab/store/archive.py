"""Keep sessions as Parquet, one file each, after their logs are gone.

A file's name comes from its content, so writers never collide. A file is removed only once a fuller
one of the same session is safely in place. `archive_file` reads them back.
"""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

import fsspec
import msgspec
import polars as pl
from msgspec.structs import replace

from cachelab.errors import CachelabError
from cachelab.model.log import Log
from cachelab.model.tables import Rows, Tables
from cachelab.providers.prices import PriceTable
from cachelab.read import batch, parallel, snapshots
from cachelab.read.files import FileResult
from cachelab.read.sources import without_credentials
from cachelab.store import archive_file, disk
from cachelab.text.labels import digest


def archive(tables: Tables, table: PriceTable, folder: str | os.PathLike[str]) -> int:
    """Store the sessions that the folder lacks or holds in part, and return how many those were."""
    try:
        place = _Folder(os.fspath(folder))
        sessions = tables.rows.wide().partition_by("log", as_dict=True, include_key=False)
        return sum(
            place.add(log, entries, table)
            for number, log in enumerate(tables.headers)
            if (entries := sessions.get((number,))) is not None
        )
    except (OSError, ValueError, ImportError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CachelabError(
            without_credentials(f"Cannot archive to {folder}: {reason}. What it held is whole.")
        ) from None


class _Folder:
    def __init__(self, location: str) -> None:
        self._is_remote = "://" in location
        self._filesystem, self._root = fsspec.url_to_fs(location)
        self._filesystem.makedirs(self._root, exist_ok=True)
        self._filesystem.invalidate_cache()
        self._files: dict[str, list[str]] = {}
        for path in self._filesystem.find(self._root, maxdepth=1):
            if path.endswith(".parquet"):
                self._files.setdefault(path.rpartition("/")[2].rpartition("-")[0], []).append(path)
        if not self._is_remote:
            disk.sweep(Path(self._root))

    def add(self, log: Log, entries: pl.DataFrame, table: PriceTable) -> bool:
        session = f"{log.agent}-{digest(log.session_id)}"
        earlier = self._files.setdefault(session, [])
        log = replace(
            log,
            depends={},
            prices=table.to_archive(entries.select("provider", "model", "served_model").unique().rows()) or log.prices,
        )
        path, data = self._encoded(session, log, entries)
        if path in earlier:
            return False

        urls = {self._filesystem.unstrip_protocol(file) if self._is_remote else file: file for file in earlier}
        held = parallel.read_batch(
            archive_file.read_file, list(urls)
        )  # A file that we cannot read has no log, and is left alone.
        olds = [result for result in held.results if result.logs]
        if not log.prices and (prices := max((old.logs[0].prices for old in olds), default=b"")):
            path, data = self._encoded(session, replace(log, prices=prices), entries)
        new = batch.Batch([FileResult(path, [log], sizes=[entries.height])], Rows.split(entries))
        covered = snapshots.covered(batch.joined([held, new]), [[len(olds), *range(len(olds))]])
        if len(olds) in covered or path in earlier:
            return False
        if self._is_remote:
            self._filesystem.pipe_file(path, data)
        else:
            disk.replace(Path(path), data, mode=0o666, durable=True)
        earlier.append(path)
        for old in (olds[place] for place in covered):
            # Two writers must not each remove the other's file as its equal, so equals are ordered by name.
            if old.sizes[0] < entries.height or urls[old.file] < path:
                with suppress(FileNotFoundError):
                    self._filesystem.rm_file(urls[old.file])
        return True

    def _encoded(self, session: str, log: Log, entries: pl.DataFrame) -> tuple[str, bytes]:
        about = (pl.lit(getattr(log, name), pl.String).alias(name) for name in ("session_id", "agent", "project"))
        rows = entries.select(*about, pl.all()).with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
        header = msgspec.json.encode(log)
        buffer = io.BytesIO()
        rows.write_parquet(
            buffer, metadata={archive_file.FORMAT_KEY: str(archive_file.FORMAT), archive_file.LOG_KEY: header.decode()}
        )
        content = hashlib.blake2b(header + rows.write_csv().encode(), digest_size=8).hexdigest()
        return f"{self._root}/{session}-{content}.parquet", buffer.getvalue()
