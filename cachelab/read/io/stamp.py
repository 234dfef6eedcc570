"""Tell whether a local file has changed without reading it."""

import os


def stamp(path: str | os.PathLike[str]) -> str:
    """Return text that differs after any write to the file, and is empty while there is no file."""
    try:
        found = os.stat(path)  # noqa: PTH116 - a Path for each of thousands of files is measurably slower
    except (OSError, ValueError):
        return ""
    # Opening a database as root changes the owner, and so the ctime, of SQLite's write-ahead log.
    changed = 0 if os.fspath(path).endswith("-wal") else found.st_ctime_ns
    return f"{found.st_size}:{found.st_mtime_ns}:{changed}:{found.st_ino}"
