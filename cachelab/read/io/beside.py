"""Read the small files that an agent keeps beside a log, such as the one that names its project."""

from pathlib import Path

from cachelab.model.log import Log, Problem
from cachelab.read.io.decode import Record, objects, salvage
from cachelab.read.io.stamp import stamp


def text(log: Log, path: Path) -> str | None:
    """Return a file's text, or None if there is none. Either way, `log` now depends on it."""
    if not path.is_absolute():  # The log was read from a URL.
        return None
    log.depends = log.depends | {str(path): stamp(path)}
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else None
    except OSError:
        _report(log, path)
        return None


def record(log: Log, path: Path, shape: type[Record]) -> Record:
    """Return the JSON object in a file. With no file, or a damaged one, every field has its default."""
    content, bad = text(log, path), list[str]()
    if content is None:
        return shape()
    try:
        found = salvage(next(objects(content.encode())), shape, bad)
    except (ValueError, StopIteration):
        found, bad = shape(), ["all"]
    if bad:
        _report(log, path)
    return found


def _report(log: Log, path: Path) -> None:
    problem = f"The file {path.name} that belongs to this log is damaged or cannot be read"
    log.problems.append(Problem(None, problem, "Went on without it", code="unreadable_file"))
