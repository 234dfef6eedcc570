"""Everything that cachelab knows about one agent, or one kind of usage file."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from cachelab.model.log import Log
from cachelab.model.profile import Profile
from cachelab.read.io.database import Database
from cachelab.read.io.lines import LineReader


def folder(variable: str, default: str | Path) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser()


class Document(NamedTuple):
    """A format that is read whole. `read` raises `UnreadableError` if there is nothing to save."""

    recognises: Callable[[bytes], bool]  # From the file's first bytes.
    read: Callable[[str, IO[bytes]], list[Log]]


@dataclass(frozen=True, kw_only=True)
class Descriptor(Profile):
    """A profile, with where the logs are and how they are recognised and read."""

    locations: Callable[[], list[Path]] = list
    subagent_logs: Callable[[list[Path]], Iterable[Path]] | None = None  # Beside these logs of main sessions.
    lines: tuple[type[LineReader[Any]], ...] = ()
    documents: tuple[Document, ...] = ()
    databases: tuple[Database, ...] = ()
