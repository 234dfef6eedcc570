"""Keep the files of a source in the order of their last write, at a bounded cost for each poll."""

# A Path for each of thousands of files is measurably slower.
# ruff: noqa: PTH111, PTH116, PTH120
import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from cachelab.read.sources import Source, find, places

RECENT = 100  # So many of the newest paths are looked at on each poll,
IN_TURN = 1000  # and so many of the others.
_LIST_EVERY = 120  # Polls. It finds what no folder shows, such as the first log in a folder that was empty.


class Newest:
    """The files in `source`. Among thousands, a write to an old one is noticed when its turn comes."""

    def __init__(self, source: Source, agent: str | None) -> None:
        self._source, self._agent = source, agent
        self._files, self._folders = _Times(), _Times()
        self._polls = 0

    @property
    def files(self) -> list[str]:
        """The files as of the last `update`, the newest first."""
        return self._files.order

    def update(self) -> list[str]:
        """Look again, and return `files`. Many files are listed again when one of their folders has changed."""
        self._polls += 1
        if self._folders.check() or len(self.files) <= IN_TURN or self._polls % _LIST_EVERY == 0:
            self._list()
        self._files.check()
        return self.files

    def _list(self) -> None:
        files = find(self._source, self._agent)
        roots = [os.path.realpath(os.path.expanduser(place)) for place in places(self._source, self._agent)]
        self._folders.keep(_folders(files, roots))
        self._files.keep(files)


class _Times:
    """Paths with the times of their last writes."""

    def __init__(self) -> None:
        self.order: list[str] = []
        self._written: dict[str, int] = {}
        self._turns: deque[str] = deque()

    def keep(self, paths: Iterable[str]) -> None:
        before = self._written
        self._written = {path: before[path] if path in before else _written(path) for path in paths}
        self._turns = deque(path for path in self._turns if path in self._written)
        self._turns += (path for path in self._written if path not in before)
        self._sort()

    def check(self) -> bool:
        """Look at the paths that are due, and tell whether one has changed."""
        due = {*self.order[:RECENT], *islice(self._turns, IN_TURN)}
        self._turns.rotate(-IN_TURN)
        changed = {path: time for path in due if (time := _written(path)) != self._written[path]}
        if changed:
            self._written.update(changed)
            self._sort()
        return bool(changed)

    def _sort(self) -> None:
        self.order = sorted(self._written, key=self._written.__getitem__, reverse=True)


def _folders(files: list[str], roots: list[str]) -> set[str]:
    """Return the roots, each file's folder, and the folders between them."""
    folders, inside = set(roots), tuple(root + os.sep for root in roots)
    for folder in {file.rpartition(os.sep)[0] for file in files}:
        folders.add(folder)
        while (folder := os.path.dirname(folder)).startswith(inside):
            folders.add(folder)
    return folders


def _written(path: str) -> int:
    """Return when a file or folder last changed. SQLite writes beside its database first."""
    latest = 0
    for each in (path,) if path.endswith(".jsonl") else (path, f"{path}-wal"):
        with suppress(OSError, ValueError):
            latest = max(latest, os.stat(each).st_mtime_ns)
    return latest
