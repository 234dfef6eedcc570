"""The secret that keys a recording's digests, so that nobody with only the file can test a guess at its text."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cachelab.observe.folder import data_folder

_SIZE = 32
_OF_THIS_PROCESS = os.urandom(_SIZE)


def keyed_digest(stored: bool = True) -> Callable[[str], str]:
    """Return a function that fingerprints text in 16 hex digits, with the `stored` secret or this process's own."""
    keyed = hashlib.blake2b(key=_secret() if stored else _OF_THIS_PROCESS, digest_size=8)

    def digest(text: str) -> str:
        state = keyed.copy()
        state.update(text.encode(errors="surrogatepass"))
        return state.hexdigest()

    return digest


def _secret() -> bytes:
    try:
        file = data_folder() / "secret"
        if not file.exists():
            _create(file)
        stored = file.read_bytes()
    except (OSError, RuntimeError):  # The second is for a user without a home folder.
        return _OF_THIS_PROCESS
    return stored if len(stored) == _SIZE else _OF_THIS_PROCESS


def _create(file: Path) -> None:
    """A link appears whole and replaces nothing, so of processes that start together, all take the first one's."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft, suppress(FileExistsError):
        draft.write(os.urandom(_SIZE))
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, file)
