"""One file of an archive: a session's entries as Parquet, with the rest of its `Log` in the metadata."""

import io
from typing import IO

import msgspec

from cachelab.model.log import Entry, Log, UnreadableError
from cachelab.read import files
from cachelab.read.descriptor import Document

FORMAT = 1
FORMAT_KEY = "cachelab.format"
LOG_KEY = "cachelab.log"


def recognises(head: bytes) -> bool:
    """Tell whether this is Parquet."""
    return head.startswith(b"PAR1")


def read(file: str, stream: IO[bytes]) -> list[Log]:
    """Return the session in an archive file."""
    import polars as pl

    data = stream.read()
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(data))
        if FORMAT_KEY not in metadata:
            raise UnreadableError(
                "unreadable_file", "Parquet that is not from a cachelab archive; for your own rows use load(frame)"
            )
        if (version := int(metadata[FORMAT_KEY])) > FORMAT:
            raise UnreadableError(
                "newer_format", f"Archive format {version} is newer than format {FORMAT}; upgrade cachelab"
            )
        log = msgspec.json.decode(metadata[LOG_KEY], type=Log)
        rows = pl.read_parquet(io.BytesIO(data)).with_columns(pl.col(pl.Datetime).dt.epoch("ms"))
        log.entries = msgspec.json.decode(rows.write_json(), type=list[Entry])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, msgspec.MsgspecError, KeyError, ValueError):
        raise UnreadableError("damaged_archive", "The archive file is damaged") from None
    return [log]


DOCUMENTS = (Document(recognises, read),)


def read_file(file: str) -> files.FileResult:
    """Read a log or an archive file."""
    return files.read_file(file, DOCUMENTS)
