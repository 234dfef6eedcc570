"""Keep the reader of a growing log as it stood at some byte, so that another process can go on from there."""

import io
import os
import pickle
import re
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from cachelab.read.io.lines import LineReader
from cachelab.store import disk
from cachelab.store.index.version import code_version
from cachelab.text.cleaning import KEYS_IN_PYTHON, digest

EVERY_BYTES = 1 << 20  # Less is read sooner than a checkpoint is written.
_LARGE_BYTES = 16 << 20  # Less is read again while a new process still imports.
_RECENT_SECONDS, _KEPT_SECONDS = 86_400, 7 * 86_400
_PREFIX = "reader-"
_OURS = ("cachelab.read.", "cachelab.model.")
_OTHERS = ("collections.defaultdict", "datetime.datetime", "datetime.timedelta", "datetime.timezone")


def is_due_at_once(file: str) -> bool:
    """Tell whether a log is so large and so recent that it gets a checkpoint before it has been seen to grow."""
    with suppress(OSError, ValueError):
        found = Path(file).stat()
        return found.st_size >= _LARGE_BYTES and found.st_mtime > time.time() - _RECENT_SECONDS
    return False


def keep(file: str, stream: IO[bytes], reader: LineReader[Any], offset: int) -> None:
    """Store a reader that has read `offset` bytes. Its names are not cleaned yet, so one with a key is not stored."""
    if not reader.holds_no_text:
        return
    with suppress(OSError, RecursionError):
        state = pickle.dumps(reader)
        if not re.search(KEYS_IN_PYTHON.encode(), state):
            disk.remember(_name(file), code_version(), (offset, _checksum(stream, offset), state))
        disk.sweep(disk.cache_folder(), f"{_PREFIX}*", _KEPT_SECONDS)


def recall(file: str, stream: IO[bytes]) -> tuple[LineReader[Any], int] | None:
    """Return a stored reader and its offset, if the file still has every byte that it read."""
    if os.fstat(stream.fileno()).st_size < EVERY_BYTES:
        return None
    with suppress(pickle.UnpicklingError):
        if kept := disk.recall(_name(file), code_version(), tuple[int, int, bytes]):
            offset, checksum, state = kept
            if _checksum(stream, offset) == checksum:
                return _Unpickler(io.BytesIO(state)).load(), offset
    return None


def _name(file: str) -> str:
    return _PREFIX + digest(file)


def _checksum(stream: IO[bytes], offset: int) -> int:
    checksum = stream.seek(0)
    for start in range(0, offset, EVERY_BYTES):
        checksum = zlib.crc32(stream.read(min(EVERY_BYTES, offset - start)), checksum)
    return checksum


class _Unpickler(pickle.Unpickler):
    """Build only a reader's own classes, so that a file in the cache folder can run no other code."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_OURS) or f"{module}.{name}" in _OTHERS:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(name)
