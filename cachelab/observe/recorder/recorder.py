"""One recording: it compares each call with those before it, and writes it down."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cachelab.model.recording import FORMAT, Call, Comparison, Gap, Lack, Request, is_answered
from cachelab.observe.prefix.comparer import Comparer
from cachelab.observe.recorder import file, secret

OnBreak = Callable[[Request, Comparison, tuple[str, str] | None], None]

lock = threading.RLock()  # Over all recorders.
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock, or a comparer, in the midst of use.
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]


class Recorder:
    """Once it has met a fault it does nothing more, and no method raises."""

    def __init__(self, path: object, *, run: str | None = None, stored_secret: bool = True) -> None:
        self._run = run
        self.calls = self.compared = self.breaks = 0
        self.missed: list[str] = []
        self.on_break: OnBreak | None = None
        self.is_quiet = self.is_stopped = False
        self.digest = secret.keyed_digest(stored_secret)
        self.key = self.digest("key")
        self.file: Path | None = None
        self.folder: Path | None = None  # Sites are named from here, wherever the program goes later.
        self._comparer = Comparer(self.digest)
        self._jobs: deque[Callable[[], Any]] = deque()
        self._is_busy = False
        with suppress(OSError):
            self.folder = Path.cwd()
        try:
            self.file = file.temporary(self) if path is None else file.chosen(path)
        except OSError as error:
            self.stop(error)

    def see(self, request: Request, texts: list[str]) -> None:
        """Compare a request that the provider has begun to answer."""
        self._alone(lambda: self._see(request, texts))

    def write(self, call: Call) -> None:
        self._alone(lambda: self._write(call))

    def miss(self, reason: str, lacks: Lack = "passed_by") -> None:
        """Say once why the recording lacks calls, and note that in its file if it can still be written."""
        with lock:
            if reason in self.missed:
                return
            self.missed.append(reason)
            with suppress(Exception):
                if self.file:
                    file.append(self.file, Gap(format=FORMAT, lacks=lacks, run=self._run))
        if not self.is_quiet:
            _say(f"cachelab: {reason}\n")

    def stop(self, error: Exception) -> None:
        """An error's own message may quote a prompt, so only the system's words or its kind are given."""
        with lock:
            was_stopped, self.is_stopped = self.is_stopped, True
        if was_stopped:
            return
        if isinstance(error, OSError) and error.errno:
            reason = f"its file cannot be written ({os.strerror(error.errno)})"
        else:
            reason = f"of a fault in cachelab ({type(error).__name__})"
        self.miss(f"The recording stopped because {reason}. It lacks all later calls.", "stopped")

    def _see(self, request: Request, texts: list[str]) -> None:
        comparison = self._comparer.see(request, texts)
        self.compared += bool(comparison and comparison.meant)
        if comparison and comparison.broken:
            self.breaks += 1
            if self.on_break:
                self.on_break(request, comparison, self._comparer.excerpts(comparison.broken))

    def _write(self, call: Call) -> None:
        assert self.file
        if call.status and is_answered(call.status):
            self._comparer.answered(call.request)
        call.run = self._run
        file.append(self.file, call)
        self.calls += 1

    def _alone(self, job: Callable[[], Any]) -> None:
        """The garbage collector can close a stream in the midst of a job, on the same thread. That one then waits."""
        with lock:
            self._jobs.append(job)
            while self._jobs and not self._is_busy:
                try:
                    self._is_busy = True
                    job = self._jobs.popleft()
                    if not self.is_stopped:
                        job()
                except Exception as error:
                    self.stop(error)
                finally:
                    self._is_busy = False


def _say(text: str) -> None:
    """A warning could be made an error, and text that stays in the buffer of a closed stream changes the exit code."""
    with suppress(Exception):
        if sys.__stderr__ and sys.stderr is sys.__stderr__:
            os.write(sys.__stderr__.fileno(), text.encode())
        else:
            sys.stderr.write(text)
