"""A notebook cell that keeps itself current."""

import threading
import time
from collections.abc import Callable
from html import escape

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from cachelab.live.follow import POLL_SECONDS, Follower
from cachelab.live.status import Marks, Status, status_of
from cachelab.model.log import Log
from cachelab.providers.prices import PriceTable
from cachelab.text.labels import printable

Bundle = dict[str, str]  # One output, by MIME type.

_STYLES = {
    "text": "",
    "warning": "color:var(--jp-warn-color0,#b45309)",
    "error": "color:var(--jp-error-color1,#d32f2f);font-weight:bold",
    "dim": "color:var(--jp-content-font-color2,#6b6b6b)",
}


class Watch:
    """The handle of one live view. `status` is what it shows: None while it is disabled or has no log."""

    def __init__(self, follower: Follower, table: PriceTable, render: Callable[[str, Log], Bundle]) -> None:
        self.status: Status | None = None
        self._follower, self._table, self._render = follower, table, render
        self._marks: dict[str, Marks] = {}  # By session.
        self._enabled, self._since = True, time.time() * 1000
        self._lock, self._stopped = threading.RLock(), threading.Event()
        follower.update()
        self._mark(Marks(run=self._responses()))
        self._line, self._view = _Output(), _Output()
        self._draw()
        self._thread = threading.Thread(target=self._run, name="cachelab.watch", daemon=True)
        self._thread.start()

    def reset(self) -> None:
        """Count from here: ◆ and ◇ show n/a until the next response."""
        with self._lock:
            self._follower.update()
            self._mark(Marks(reset=self._responses()))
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
        """Stop for good, and leave the last view in the cell."""
        self._stopped.set()
        self._thread.join()

    def __repr__(self) -> str:
        return (
            f"<cachelab.watch: {'stopped' if self._stopped.is_set() else 'running' if self._enabled else 'disabled'}>"
        )

    def _run(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            with self._lock:
                try:
                    if self._enabled and self._follower.update():
                        self._draw()
                except Exception as error:  # Nobody can catch it in this thread, and a stale view would mislead.
                    self._line.show({"text/plain": printable(f"cachelab.watch could not update: {error}")})

    def _responses(self) -> int:
        return sum(entry.kind == "assistant" for entry in self._follower.log.entries) if self._follower.log else 0

    def _mark(self, marks: Marks) -> None:
        if self._follower.log:
            self._marks[self._follower.log.session_id] = marks

    def _draw(self) -> None:
        file, log = self._follower.file, self._follower.log
        if self._stopped.is_set():
            return
        if not self._enabled or file is None or log is None:
            self.status = None
            self._line.show({"text/plain": f"Waiting. {self._follower.why_none()}" if self._enabled else "Disabled."})
            self._view.show({"text/plain": ""})
            return
        is_new = (log.started or 0) >= self._since
        self.status = status_of(log, self._table, self._marks.get(log.session_id, Marks(run=0 if is_new else None)))
        self._line.show({"text/plain": str(self.status), "text/html": _html(self.status)})
        if get_ipython():
            self._view.show(self._render(file, log))


class _Output:
    """One output of the cell, redrawn only when it differs. Outside IPython its text is printed."""

    def __init__(self) -> None:
        self._handle = DisplayHandle()  # type: ignore[no-untyped-call]
        self._shown: Bundle | None = None

    def show(self, bundle: Bundle) -> None:
        if bundle == self._shown:
            return
        if get_ipython():
            self._handle.display(bundle, raw=True, update=self._shown is not None)  # type: ignore[no-untyped-call]
        elif bundle["text/plain"]:
            print(bundle["text/plain"])
        self._shown = bundle


def _html(status: Status) -> str:
    line = " ".join(f'<span style="{_STYLES[tone]}">{escape(text)}</span>' for text, tone in status.segments())
    summary = f'<summary style="cursor:pointer;font-family:monospace;font-size:1.15em">{line}</summary>'
    return f'<details class="cachelab-status tex2jax_ignore">{summary}<pre>{escape(status.details())}</pre></details>'
