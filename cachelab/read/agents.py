"""The agents that cachelab reads. A new agent is a module beside this one, named here."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Protocol

from cachelab.read import claude, codex, opencode, pi
from cachelab.read.lines import LineReader
from cachelab.read.log import Log


class WholeFileReader(Protocol):
    """A module that reads a database or a document, where a `LineReader` will not do."""

    def recognises(self, head: bytes) -> bool:
        """Tell from the file's first bytes whether it is ours."""

    def read(self, file: str, stream: IO[bytes]) -> list[Log]:
        """Return its sessions. Raise `UnreadableError` if there is nothing to save."""


LOCATIONS: dict[str, Callable[[], list[Path]]] = {
    "pi": pi.locations,
    "claude": claude.locations,
    "codex": codex.locations,
    "opencode": opencode.locations,
}
LINE_READERS: list[type[LineReader[Any]]] = [pi.Reader, claude.Reader, codex.Reader]
WHOLE_FILE_READERS: list[WholeFileReader] = [opencode]
