"""Tell whether a local file has changed without reading it."""

import os


def stamp(path: str | os.PathLike[str]) -> str:
    """Return text that differs after any write to the file, and is empty while there is no file."""
    try:
        found = os.stat(path)  # noqa: PTH116 - a Path for each of thousands of files is measurably slower
    except (OSError, ValueError):
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}"
