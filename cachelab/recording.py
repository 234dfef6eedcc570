"""Record the calls that a program makes to its models."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self
from uuid import UUID

from cachelab.errors import CachelabError, NoLogsError
from cachelab.observe.recorder import exchange, hooks, sites
from cachelab.observe.recorder.recorder import Recorder
from cachelab.text.cleaning import clean

if TYPE_CHECKING:
    from cachelab.history import History


class Recording:
    """The calls made inside `with cachelab.record() as recording:`. It can be entered again, and then goes on."""

    def __init__(self, path: str | os.PathLike[str] | None = None, *, _stored_secret: bool = True) -> None:
        self._recorder, self._is_temporary = Recorder(path, stored_secret=_stored_secret), path is None
        self._package = sites.MAIN  # The program whose lines are sites, wherever it is installed.
        self._loaded: tuple[int, History] | None = None  # With the size that the file had.

    def __enter__(self) -> Self:
        hooks.start(self._recorder, self._package)
        return self

    def __exit__(self, *_: object) -> None:
        hooks.stop(self._recorder, self._package)

    @property
    def path(self) -> Path | None:
        """The file. A temporary one goes when this object does. It is None only if a full disk left no room for one."""
        return self._recorder.file

    @property
    def history(self) -> "History":
        """The calls that have ended so far, as `load(recording.path)` gives them.

        Raises:
            NoLogsError: There is no call.
        """
        from cachelab.loading import load

        size = self.path.stat().st_size if self.path and self.path.exists() else 0
        if size and (self._loaded is None or self._loaded[0] != size):
            with suppress(NoLogsError):  # The file may only say that calls are lacking.
                self._loaded = size, load(self.path, cache=not self._is_temporary)
        if not size or self._loaded is None:
            hint = "Call a model inside the block, through the anthropic, openai or google-genai SDK."
            raise NoLogsError("The recording holds no call.", " ".join(self._recorder.missed) or hint)
        return self._loaded[1]

    def __repr__(self) -> str:
        calls, breaks = self._recorder.calls, self._recorder.breaks
        counts = f"{calls:,} call{'s' * (calls != 1)} with {breaks:,} break{'s' * (breaks != 1)}"
        place = "" if self._is_temporary or not self.path else f", in {self.path}"
        return " ".join([f"<Recording of {counts}{place}>", *self._recorder.missed])


def record(path: str | os.PathLike[str] | None = None) -> Recording:
    """Record the calls that this process makes inside a `with` block through the SDKs of Anthropic, OpenAI and Google.

    Nothing that is sent or received changes, and the file holds no text of a prompt or an answer.

    Args:
        path: A file to write or add to, or a folder that gets a new file. By default, a temporary file.

    Raises:
        CachelabError: The path cannot be written, or holds something else.

    >>> with record() as recording:
    ...     pass  # Call your model here, and then look at `recording.history`.
    >>> recording
    <Recording of 0 calls with 0 breaks>
    """
    recording = Recording(path)
    if (caller := sites.package_of(sys._getframe(1).f_globals)) != "cachelab":
        recording._package = caller
    return recording


@contextmanager
def conversation(name: str | int | UUID) -> Iterator[None]:
    """Say that the calls inside a `with` block are of one conversation, so that each is compared with the one before.

    It holds for this thread and for the tasks that it starts. The name is stored in the recording.

    >>> with record() as recording, conversation("ticket-7"):
    ...     pass  # Call your model here.
    >>> recording
    <Recording of 0 calls with 0 breaks>
    """
    if not isinstance(name, str | int | UUID) or not str(name).strip():
        raise CachelabError(f"A conversation cannot be named {name!r}. Give a text, a number or a UUID.")
    before = exchange.conversation.get()
    exchange.conversation.set(clean(str(name)))
    try:
        yield
    finally:  # A token could not be reset from another context, in which a generator or a fixture may end.
        exchange.conversation.set(before)
