"""A recording's file, which processes can share."""

import errno
import os
import secrets
import shutil
import tempfile
import time
import weakref
from io import FileIO
from pathlib import Path

import msgspec

from cachelab.errors import CachelabError
from cachelab.model.recording import Call, Gap

_START = b'{"cachelab_recording":'
_FULL = (errno.ENOSPC, errno.EDQUOT)


def chosen(path: object) -> Path:
    """Return the file for a path that a user gave. A full disk is no mistake of theirs, so it raises `OSError`."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "://" in text:
        raise CachelabError(f"Cannot record to {path!r}. Give the path of a local file or folder.")
    try:
        place = Path(text).expanduser().absolute()
        return _in_folder(place) if text.endswith(("/", os.sep)) or place.is_dir() else _checked(place)
    except (OSError, ValueError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno in _FULL:
            raise
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise CachelabError(f"Cannot record to {text!r}: {reason}. Choose another path.") from None


def _in_folder(folder: Path) -> Path:
    """The file comes with the first call, so that programs that make none leave nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.jsonl"


def _checked(file: Path) -> Path:
    if not file.parent.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists() and not file.is_file():
        raise ValueError("it is no ordinary file")
    with _opened(file) as stream:
        stream.seek(0)
        first = stream.read(len(_START)).partition(b"\n")[0]
        if not _START.startswith(first) or (not first and stream.tell()):  # The first line may be torn.
            raise ValueError("it holds something that is no recording")
    return file


def temporary(owner: object) -> Path:
    """Return a file that lasts as long as its owner does in this process."""
    folder = tempfile.mkdtemp(prefix="cachelab-")
    weakref.finalize(owner, _remove, folder, os.getpid())
    return Path(folder, "recording.jsonl").absolute()


def _remove(folder: str, maker: int) -> None:
    if os.getpid() == maker:
        shutil.rmtree(folder, ignore_errors=True)


def append(file: Path, record: Call | Gap) -> None:
    """Add a line in one write. No descriptor is kept, since a program may close it and use its number again."""
    line = msgspec.json.encode(record) + b"\n"
    with _opened(file) as stream:
        stream.seek(max(stream.tell() - 1, 0))
        if stream.read(1) not in b"\n":  # The last line is torn.
            line = b"\n" + line
        if stream.write(line) != len(line):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _opened(file: Path) -> FileIO:
    return FileIO(file, "a+", opener=lambda path, flags: os.open(path, flags, 0o600))
