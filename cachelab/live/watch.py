"""A notebook cell that keeps itself current."""

import secrets
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from cachelab.live import line
from cachelab.live.follow import POLL_SECONDS, Follower
from cachelab.live.shown import Status
from cachelab.live.status import Marks, status_of
from cachelab.model.log import Log
from cachelab.providers.prices import PriceTable
from cachelab.text.cleaning import printable

Bundle = dict[str, str]  # One output, by MIME type.

_by_cell: dict[str, tuple[int, list["Watch"]]] = {}  # The number of its last run, and the watchers that this started.


class Watch:
    """The handle of one live view. `status` is what it shows: None while it is disabled or has no log."""

    def __init__(
        self,
        follower: Follower,
        table: PriceTable,
        analyse: Callable[[list[tuple[str, Log]]], Any],
        render: Callable[..., str],
        script: str,
    ) -> None:
        self.status: Status | None = None
        self._follower, self._table = follower, table
        self._analyse, self._render = analyse, render
        self._marks: dict[str, tuple[Marks, list[int | None]]] = {}  # By session, with the responses before them.
        self._enabled, self._since, self._key = True, time.time() * 1000, secrets.token_hex(4)
        self._lock, self._stopped = threading.RLock(), threading.Event()
        follower.update()
        self._mark(Marks(run=len(self._responses())))
        self._line, self._view = _Line(self._key, script), _Output()
        self._threads = [
            threading.Thread(target=self._run, name="cachelab.watch", daemon=True),
            threading.Thread(target=self._beat, name="cachelab.watch.beat", daemon=True),
        ]
        with self._lock:
            for thread in self._threads:  # The first view can take longer than the line may be silent.
                thread.start()
            try:
                self._draw()
            except BaseException:  # Nobody gets a handle to stop it with.
                self._stopped.set()
                raise
        _take_over_cell(self)

    @property
    def session(self) -> Any:
        """The `Session` that is being watched, as it stands now; None while there is no log."""
        with self._lock:
            file, log = self._follower.file, self._follower.log
            return self._analyse([(file, log), *self._follower.relatives()]) if file and log else None

    def reset(self) -> None:
        """Count from here: ◆ and ◇ show n/a until the next response."""
        with self._lock:
            self._follower.update()
            self._mark(Marks(reset=len(self._responses())))
            self._draw()

    def disable(self) -> None:
        """Hide the view and stop reading, until `enable`."""
        with self._lock:
            self._enabled = False
            self._draw()

    def enable(self) -> None:
        """Catch up with the log and show the view again."""
        with self._lock:
            self._enabled = True
            self._follower.update()
            self._draw()

    def stop(self) -> None:
        """Stop for good, and leave the last view in the cell, without its countdown.

        >>> import cachelab
        >>> handle = cachelab.watch(agent="codex")  # doctest: +ELLIPSIS
        Waiting. No agent logs in ...
        >>> handle.stop()
        >>> handle
        <cachelab.watch: stopped>
        """
        if self._stopped.is_set():
            return
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        self._line.beat(is_last=True)

    def __repr__(self) -> str:
        state = "running" if self._enabled else "disabled"
        return f"<cachelab.watch: {'stopped' if self._stopped.is_set() else state}>"

    def _run(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            with self._lock:
                try:
                    if self._enabled and self._follower.update():
                        self._draw()
                except Exception as error:  # Nobody can catch it in this thread, and a stale view would mislead.
                    self._line.show(printable(f"cachelab.watch could not update: {error}"))

    def _beat(self) -> None:
        while not self._stopped.wait(line.BEAT_SECONDS):
            self._line.beat()

    def _responses(self) -> list[int | None]:
        """Return each response's time, by which a replaced log is told from one that grew."""
        log = self._follower.log
        return [entry.start or entry.time for entry in log.entries if entry.kind == "assistant"] if log else []

    def _mark(self, marks: Marks) -> None:
        if self._follower.log:
            self._marks[self._follower.log.session_id] = marks, self._responses()

    def _marks_of(self, log: Log) -> Marks:
        if log.session_id not in self._marks:
            return Marks(run=0 if (log.started or 0) >= self._since else None)
        marks, before = self._marks[log.session_id]
        if before and self._responses()[: len(before)] != before:
            del self._marks[log.session_id]
            return Marks()
        return marks

    def _draw(self) -> None:
        file, log = self._follower.file, self._follower.log
        if self._stopped.is_set():
            return
        if not self._enabled or file is None or log is None:
            self.status = None
            self._line.show(f"Waiting. {self._follower.why_none()}" if self._enabled else "Disabled.")
            self._view.show({"text/plain": ""})
            return
        self.status = status_of(log, self._table, self._marks_of(log))
        self._line.show(self.status)
        if _in_notebook():
            session = self.session
            self._view.show({"text/plain": repr(session), "text/html": self._render(session, keeps=self._key)})


def _take_over_cell(watch: Watch) -> None:
    """Stop the watchers of this cell's earlier runs. Their outputs are gone, and their handles mostly too."""
    shell: Any = get_ipython()
    cell = getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId")
    if cell is None:
        return
    run, watchers = _by_cell.get(cell, (None, []))
    if run != shell.execution_count:
        while watchers:
            watchers.pop().stop()
    _by_cell[cell] = shell.execution_count, [*watchers, watch]


def _in_notebook() -> bool:
    return hasattr(get_ipython(), "kernel")


class _Output:
    """One output of the cell."""

    def __init__(self) -> None:
        self._handle = DisplayHandle()  # type: ignore[no-untyped-call]
        self._shown: Bundle | None = None

    def show(self, bundle: Bundle) -> None:
        """Redraw it if it differs. Outside a notebook, print its text."""
        if bundle == self._shown:
            return
        if _in_notebook():
            self._handle.display(bundle, raw=True, update=self._shown is not None)  # type: ignore[no-untyped-call]
        elif bundle["text/plain"]:
            print(bundle["text/plain"])
        self._shown = bundle


class _Line:
    """The first output: a status, or a message in its place. It has its own lock, so a slow view does not delay it."""

    def __init__(self, key: str, script: str) -> None:
        self._key, self._script = key, script
        self._output, self._lock, self._beats = _Output(), threading.RLock(), count()
        self._shown: Status | str = ""

    def show(self, shown: Status | str) -> None:
        with self._lock:
            self._shown = shown
            self.beat()

    def beat(self, *, is_last: bool = False) -> None:
        """Send it again, by which a notebook knows that it is live."""
        with self._lock:
            if not self._shown:
                return
            bundle = {"text/plain": str(self._shown)}
            if _in_notebook():
                beat = next(self._beats)
                bundle["text/html"] = line.html(
                    self._shown, key=self._key, beat=beat, is_last=is_last, keep=self._script
                )
            self._output.show(bundle)
