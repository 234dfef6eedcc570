"""Follow whichever session was written to last."""

from collections.abc import Iterator

from cachelab.live.newest import RECENT, Newest
from cachelab.model import recording
from cachelab.model.keeping import Keep
from cachelab.model.log import Log
from cachelab.observe.tap import file as tap
from cachelab.read.io.finding import without_credentials
from cachelab.read.io.stamp import stamp
from cachelab.read.sources import Source, places
from cachelab.store.index.tail import Tail
from cachelab.text.cleaning import printable

POLL_SECONDS = 1.0


class Follower:
    """The latest session in `source`, as of the last `update`. Only the latest file is read."""

    def __init__(self, source: Source = None, agent: str | None = None, keep: Keep = ()) -> None:
        self.file: str | None = None
        self.log: Log | None = None
        self._places, self._agent, self._keep = places(source, agent), agent, keep
        self._newest = Newest(None if source is None else self._places, agent)
        self._tails: dict[str, Tail] = {}
        self._tap_stamp = ""
        self._sorted: tuple[Log, list[Log]] | None = None  # A recording's calls, and its latest conversation.

    def update(self) -> bool:
        """Look for new lines and newer sessions, and tell whether `log` or the tap's file for it changed."""
        updated, chosen = set(), None
        for rank, file in enumerate(self._newest.update()):
            if (rank < RECENT or file not in self._tails) and self._tail(file).update():
                updated.add(file)
            if not (tail := self._tails[file]).logs:
                continue
            logs = [log for log in tail.logs if self._agent in (None, log.agent)]
            if logs and logs[0].agent == recording.AGENT:
                logs = self._latest_conversation(file, logs[0])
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

    def relatives(self) -> list[tuple[str, Log]]:
        """Return the sessions in `source` that `log` descends from, with their files. A fork repeats their requests.

        They are sought in the session's own file, and in files that have their id in the name.
        A recorded conversation goes with all of its file, which has the baselines that only share its sites.
        """
        found: dict[str, tuple[str, Log]] = {}
        file, log = self.file, self.log
        if file and log and log.agent == recording.AGENT:
            return [(file, each) for each in self._tails[file].logs]
        while file and log and (parent := log.parent_session) and parent not in found:
            files = [file, *(other for other in self._newest.files if parent in other)]
            file, log = next(self._sessions(files, parent), (None, None))
            if file and log:
                found[parent] = file, log
        return [(file, log) for file, log in found.values() if log is not self.log]

    def why_none(self) -> str:
        """Say where there is no log, and what was wrong with the first file that was tried."""
        reason = next((f" {each.problem}." for tail in self._tails.values() for each in tail.result.problems), "")
        return printable(f"No agent logs in {', '.join(map(without_credentials, self._places))}.{reason}")

    def _latest_conversation(self, file: str, calls: Log) -> list[Log]:
        """Sort a recording's calls again only if they have changed."""
        from cachelab.observe.recorder.sessions import session
        from cachelab.observe.recorder.threads import threads

        if self._sorted is None or self._sorted[0] is not calls:
            found = sorted(threads([(file, calls)]), key=lambda each: each.turns[-1].call.entries[-1].time or 0)
            self._sorted = calls, [session(thread).log for thread in found[-1:]]
        return self._sorted[1]

    def _tail(self, file: str) -> Tail:
        if file not in self._tails:
            self._tails[file] = Tail(file, self._keep)
        return self._tails[file]

    def _sessions(self, files: list[str], session_id: str) -> Iterator[tuple[str, Log]]:
        for file in files:
            if file != self.file:  # Only `update` reads on in that one, since it must tell of the change.
                self._tail(file).update()
            yield from ((file, log) for log in self._tails[file].logs if log.session_id == session_id)


def _last_time(log: Log) -> int:
    return next((entry.time for entry in reversed(log.entries) if entry.time), log.started or 0)
