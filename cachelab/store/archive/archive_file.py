"""One file of an archive: a session's entries as Parquet, with the rest of its `Log` in the metadata."""

import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

import msgspec
from msgspec.structs import replace

from cachelab.model.keeping import Keep
from cachelab.model.log import Entry, Log, UnreadableError
from cachelab.read import files
from cachelab.read.io.results import FileResult
from cachelab.store.archive import format_1
from cachelab.text.cleaning import digest

FORMAT = 2
FORMAT_KEY = "cachelab.format"
LOG_KEY = "cachelab.log"
CHECKSUM_KEY = "cachelab.checksum"

_ABOUT = ("session_id", "agent", "project", "label")  # Repeated on each row, for those who query the files directly.
_NAME = re.compile(r"(?P<session>[\w.-]+-[0-9a-f]{16})-(?P<requests>[0-9a-f]{8})?[0-9a-f]{16}\.parquet")
_SEAL, _BLANK = b"blake2b-128:", b"0" * 32


class Stored(NamedTuple):
    """What a file holds."""

    name: str
    log: Log
    format: int
    understood: bool  # False if a later release stored a field that this one would lose by rewriting the file.


def session_of(file: str) -> str | None:
    """Return the part of an archive file's name that tells its session; None for any other name."""
    name = _parts(file)
    return name["session"] if name else None


def stem(log: Log) -> str:
    """Return what `session_of` gives for this session's files."""
    return f"{log.agent}-{digest(log.session_id)}"


def held_by(file: str, log: Log) -> bool | None:
    """Tell from its name alone whether `log` has every request of a file. A name of format 1 does not say."""
    name = _parts(file)
    if name is None or name["requests"] is None:
        return None
    return int(name["requests"], 16) in _request_sums(log)


def _parts(file: str) -> re.Match[str] | None:
    return _NAME.fullmatch(os.path.basename(file)) if file.endswith(".parquet") else None  # noqa: PTH119 - also a URL


def _request_sums(log: Log) -> Iterator[int]:
    """Yield a checksum of the first requests, for each number of them from none to all."""
    value = 0
    yield value
    for entry in log.entries:
        if entry.kind:
            value = zlib.crc32(f"{entry.start or entry.time or entry.entry_id}\n".encode(), value)
            yield value


def encode(log: Log) -> tuple[str, bytes]:
    """Return the name and the bytes of a session's file."""
    import polars as pl

    from cachelab.read.io.batch import as_frame

    entries = as_frame(log.entries)
    about = (pl.lit(getattr(log, name), pl.String).alias(name) for name in _ABOUT)
    metadata = {
        FORMAT_KEY: str(FORMAT),
        LOG_KEY: msgspec.json.encode(replace(log, entries=[])).decode(),
        CHECKSUM_KEY: (_SEAL + _BLANK).decode(),
    }
    buffer = io.BytesIO()
    entries.select(*about, pl.all()).write_parquet(buffer, metadata=metadata)
    checksum = _checksum(buffer.getvalue())
    before, _, after = buffer.getvalue().rpartition(_SEAL + _BLANK)
    *_, requests = _request_sums(log)
    return f"{stem(log)}-{requests:08x}{checksum[:16].decode()}.parquet", before + _SEAL + checksum + after


def _checksum(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).hexdigest().encode()


def decode(file: str, data: bytes) -> Stored:
    """Read a file of any format up to ours. Its checksum is tested before a byte of it is parsed."""
    import polars as pl

    from cachelab.read.io.batch import as_entries

    before, sealed, after = data.rpartition(_SEAL)
    if sealed and after[: len(_BLANK)] != _checksum(before + _SEAL + _BLANK + after[len(_BLANK) :]):
        raise _damaged()
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(data))
        version = int(metadata[FORMAT_KEY])
        if version != 1 and not sealed:
            raise _damaged()
        if version > FORMAT:
            message = f"Archive format {version} is newer than format {FORMAT}; upgrade cachelab"
            raise UnreadableError("newer_format", message)
        header, rows = msgspec.json.decode(metadata[LOG_KEY], type=dict), pl.read_parquet(io.BytesIO(data))
        if version == 1:
            header = format_1.upgraded(header)
            if _parts(file) and not format_1.is_intact(file, metadata[LOG_KEY], rows):
                header["problems"].append(format_1.ALTERED)
        log = replace(msgspec.convert(header, Log), entries=as_entries(rows))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, KeyError, ValueError):
        if sealed:
            raise UnreadableError("newer_format", "A later release wrote this archive file; upgrade cachelab") from None
        raise _damaged() from None
    understood = set(header) <= set(Log.__struct_fields__) and set(rows.columns) <= {*_ABOUT, *Entry.__struct_fields__}
    return Stored(file, log, version, understood)


def _damaged() -> UnreadableError:
    return UnreadableError("damaged_archive", "The archive file is damaged")


def _read(file: str, stream: IO[bytes]) -> list[Log]:
    return [decode(file, stream.read()).log]


def _read_parquet(file: str, stream: IO[bytes], keep: Keep) -> list[Log] | FileResult:
    """Tell an archive file that was renamed from other Parquet, which may hold usage rows."""
    from cachelab.read.usage import tables

    data = stream.read()
    footer = data[-8 - int.from_bytes(data[-8:-4], "little") :]
    if FORMAT_KEY.encode() in footer or LOG_KEY.encode() in footer:  # Either, since one may be damaged.
        return [decode(file, data).log]
    return tables.read_parquet(file, io.BytesIO(data), keep)


def _reader_of(head: bytes, keep: Keep) -> files.ReadWhole | None:
    return partial(_read_parquet, keep=keep) if head.startswith(b"PAR1") else files.whole_reader(head, keep)


def read_file(file: str, keep: Keep = ()) -> FileResult:
    """Read a log or an archive file. What has the name of an archive file is one, however little is left of it."""
    return files.read_file(file, keep, (lambda *_: _read) if session_of(file) else _reader_of)
