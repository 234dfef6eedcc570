"""Decompress logs, up to a limit."""

import gzip
import io
import sys
import zlib
from contextlib import suppress
from types import ModuleType

from cachelab.model.log import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_DECOMPRESSED_BYTES = 2 << 30
BUFFER = 1 << 18
DAMAGE = (EOFError, zlib.error, zstd.ZstdError, gzip.BadGzipFile)
DAMAGED = "The compressed data is cut short or damaged"
_KEPT_BYTES = 64 << 20


def codec_of(head: bytes) -> ModuleType | None:
    """Return the module that decompresses a file which starts like this, if one must."""
    if head.startswith(b"\x1f\x8b"):
        return gzip
    return zstd if head.startswith(b"\x28\xb5\x2f\xfd") else None


def plain(stream: io.BufferedReader) -> io.BufferedReader:
    """Return a stream of the content, whether it is compressed with gzip, Zstandard or not at all.

    Most files are decompressed once. A huge one is measured first, so that refusing it takes no parsing.
    """
    codec = codec_of(stream.peek(4))
    if codec is None:
        return stream
    size = 0
    with suppress(*DAMAGE), codec.open(stream) as trial:  # The second read meets damage again, and keeps what it can.
        content = trial.read(min(_KEPT_BYTES, MAX_DECOMPRESSED_BYTES))
        size = len(content)
        while size <= MAX_DECOMPRESSED_BYTES and (chunk := trial.read(BUFFER)):
            size += len(chunk)
        if size == len(content):
            return io.BufferedReader(io.BytesIO(content), BUFFER)
    if size > MAX_DECOMPRESSED_BYTES:
        problem = f"Decompresses to more than the limit of {MAX_DECOMPRESSED_BYTES >> 20:,} MB"
        raise UnreadableError("over_limit", problem)
    stream.seek(0)
    return io.BufferedReader(codec.open(stream), BUFFER)


def inflated(data: bytes) -> bytes:
    """Return the content of a database's cell, which may be compressed."""
    try:
        return plain(io.BufferedReader(io.BytesIO(data))).read()
    except DAMAGE:
        raise UnreadableError("unreadable_line", DAMAGED) from None
