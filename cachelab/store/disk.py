"""Write files so that a kill or a full disk leaves the old ones whole."""

import os
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

_T = TypeVar("_T")
_ABANDONED_AFTER = 86_400  # Seconds.


def replace(path: Path, data: bytes, *, mode: int, durable: bool) -> None:
    """Put `data` at `path` in one step."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        _sync(path.parent)


def _sync(folder: Path) -> None:
    """Put a new name on the disk, so that a power cut cannot undo it and keep a later removal."""
    with suppress(OSError):  # Windows and some network file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sweep(folder: Path, pattern: str = ".*.draft", seconds: int = _ABANDONED_AFTER) -> None:
    """Remove the files that were not written for so long: by default, the drafts of writers that were killed."""
    with suppress(OSError):
        for path in folder.glob(pattern):
            if path.stat().st_mtime < time.time() - seconds:
                path.unlink()


def cache_folder() -> Path:
    """Return where the index is kept."""
    if moved := os.environ.get("CACHELAB_CACHE_DIR"):
        return Path(moved).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("cachelab")


def remember(name: str, version: str, value: object) -> None:
    """Keep a value in the cache folder, for its owner alone. Failing only costs time later."""
    with suppress(OSError, UnicodeError):  # The latter for a file name that is not Unicode.
        data = msgspec.msgpack.encode(value)
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        replace(cache_folder() / name, _seal(version, data) + data, mode=0o600, durable=False)


def recall(name: str, version: str, shape: type[_T]) -> _T | None:
    """Return what `remember` kept, unless it is absent, damaged or of another version."""
    with suppress(OSError, msgspec.MsgspecError):
        stored = memoryview((cache_folder() / name).read_bytes())
        size = len(_seal(version, b""))
        if stored[:size] == _seal(version, stored[size:]):
            return msgspec.msgpack.decode(stored[size:], type=shape)
    return None


def _seal(version: str, data: bytes | memoryview) -> bytes:
    return f"{version} {zlib.crc32(data):08x}\n".encode()
