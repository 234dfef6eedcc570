"""Follow whichever session was written to last."""

from contextlib import suppress
from pathlib import Path

from cachelab.live.tail import Tail
from cachelab.model.log import Log
from cachelab.read.sources import Source, find, places, without_credentials
from cachelab.read.stamp import stamp
from cachelab.tap import file as tap
from cachelab.text.labels import printable

POLL_SECONDS = 1.0


class Follower:
    """The latest session in `source`, as of the last `update`. Only the latest file is read."""

    def __init__(self, source: Source = None, agent: str | None = None) -> None:
        self.file: str | None = None
        self.log: Log | None = None
        self._places, self._agent = places(source, agent), agent
        self._source = None if source is None else self._places
        self._tails: dict[str, Tail] = {}
        self._tap_stamp = ""

    def update(self) -> bool:
        """Look for new lines and newer sessions, and tell whether `log` or the tap's file for it changed."""
        updated, chosen = set(), None
        for file in sorted(find(self._source, self._agent), key=_written, reverse=True):
            tail = self._tails.setdefault(file, Tail(file))
            if tail.update():
                updated.add(file)
            logs = [log for log in tail.logs if self._agent in (None, log.agent)]
            log = max(logs, key=lambda log: (not log.subagent, _last_time(log)), default=None)
            if log and not log.subagent:
                chosen = file, log
                break
            if log:  # A subagent is followed only where there is no main session.
                chosen = chosen or (file, log)
        before = self.file, self._tap_stamp
        self.file, self.log = chosen or (None, None)
        self._tap_stamp = stamp(tap.file_of(self.log.session_id)) if self.log else ""
        return (self.file, self._tap_stamp) != before or self.file in updated

    def why_none(self) -> str:
        """Say where there is no log, and what was wrong with the first file that was tried."""
        reason = next((f" {tail.problems[0].problem}." for tail in self._tails.values() if tail.problems), "")
        return printable(f"No agent logs in {', '.join(map(without_credentials, self._places))}.{reason}")


def _written(file: str) -> int:
    """Return when a file last changed. SQLite writes beside its database first."""
    latest = 0
    for path in (file, f"{file}-wal") if not file.endswith(".jsonl") else (file,):
        with suppress(OSError):
            latest = max(latest, Path(path).stat().st_mtime_ns)
    return latest


def _last_time(log: Log) -> int:
    return next((entry.time for entry in reversed(log.entries) if entry.time), log.started or 0)
