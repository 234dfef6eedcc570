"""The folder of an archive, on a disk or behind a URL. A file appears under its name only once it is whole."""

import uuid
from contextlib import suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from cachelab.store import disk
from cachelab.store.archive import archive_file


class Folder:
    """Files are named without their folder."""

    def __init__(self, location: str) -> None:
        self._filesystem, self._root = fsspec.url_to_fs(location)
        self._is_local = isinstance(self._filesystem, LocalFileSystem)
        self._filesystem.makedirs(self._root, exist_ok=True)
        if self._is_local:
            disk.sweep(Path(self._root))

    def sessions(self) -> dict[str, list[str]]:
        """List the archive files of each session."""
        self._filesystem.invalidate_cache()
        sessions: dict[str, list[str]] = {}
        for path in self._filesystem.find(self._root, maxdepth=1):
            if session := archive_file.session_of(path):
                sessions.setdefault(session, []).append(path.rpartition("/")[2])
        return sessions

    def read(self, name: str) -> bytes:
        data: bytes = self._filesystem.cat_file(f"{self._root}/{name}")
        return data

    def write(self, name: str, data: bytes) -> None:
        if self._is_local:
            disk.replace(Path(self._root, name), data, mode=0o666, durable=True)
            return
        draft = f".{uuid.uuid4().hex}.draft"
        try:
            self._filesystem.pipe_file(f"{self._root}/{draft}", data)
            self._filesystem.mv(f"{self._root}/{draft}", f"{self._root}/{name}")
        except BaseException:
            with suppress(OSError):
                self.remove(draft)
            raise

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):  # Another writer was quicker.
            self._filesystem.rm_file(f"{self._root}/{name}")

    def set_aside(self, name: str) -> None:
        """Keep a file under a name that is not loaded."""
        with suppress(FileNotFoundError):
            self._filesystem.mv(f"{self._root}/{name}", f"{self._root}/{name}.damaged")
