"""Everything that cachelab knows about one agent, or one kind of usage file. It imports no reader."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from cachelab.model.keeping import Keep
from cachelab.model.profile import Profile

_MORE_LINES = rb"[^\n]*\}\r?\n\{"  # A log of lines can start with a whole document.
_OPENING = rb'(?:\xef\xbb\xbf)?\s*\{((?:[^{}]|\{[^{}]*\})*?)"messages"\s*:\s*\['
_OPENING_BYTES = 4096


class Format(NamedTuple):
    """How one kind of file is recognised, and what reads it."""

    recognises: Callable[..., bool]
    reader: str  # As `module:name`.
    keeps: bool = False  # Its reader takes `keep`.

    def load(self, keep: Keep = ()) -> Any:
        """Import the reader."""
        module, name = self.reader.split(":")
        reader = getattr(import_module(module), name)
        return partial(reader, keep=keep) if self.keeps else reader


@dataclass(frozen=True, kw_only=True)
class Descriptor(Profile):
    """A profile, with where the logs are and how they are recognised and read."""

    locations: Callable[[], list[Path]] = list
    subagent_logs: Callable[[list[Path]], Iterable[Path]] | None = None  # Beside these logs of main sessions.
    lines: tuple[Format, ...] = ()  # Told by the object on one line, and read by a `LineReader`.
    documents: tuple[Format, ...] = ()  # Told by the first bytes. The reader takes the file's name and its stream.
    databases: tuple[Format, ...] = ()  # Both functions take a connection and the names of its tables.


def folder(variable: str, default: str | Path) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser()


def opens_with(*keys: bytes, marker: bytes) -> Callable[[bytes], bool]:
    """Return a test for a document with a list `messages`, which follows these keys or holds the pattern `marker`.

    >>> has_id = opens_with(b'"id"', marker=b'"mine"')
    >>> has_id(b'{"id": 1, "messages": []}'), has_id(b'{"messages": ["mine"]}'), has_id(b'{"id": 1}\\n{"messages": []}')
    (True, True, False)
    """

    def recognises(head: bytes) -> bool:
        start = head[:_OPENING_BYTES]
        found = re.match(_OPENING, start) if b'"messages"' in start else None
        if found is None or re.match(_MORE_LINES, head):
            return False
        return all(key in found[1] for key in keys) or re.search(marker, head) is not None

    return recognises
