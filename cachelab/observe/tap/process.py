"""The tap's process: Pi's events come in on stdin, and the footer and notices go out on stdout, a JSON line each."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from cachelab.model.log import prefix_key
from cachelab.observe.prefix.observation import Observation
from cachelab.observe.prefix.scopes import Scopes
from cachelab.observe.tap import file as tap
from cachelab.text.cleaning import clean

Event = dict[str, Any]


class Status(Protocol):
    """What the footer and `/cachelab` show."""

    def segments(self) -> Sequence[tuple[str, str]]: ...

    def details(self) -> str: ...


class Request(NamedTuple):
    """What is kept of a request until its response ends."""

    time: int
    model: tuple[str | None, str | None]
    context_window: int | None
    observation: Observation
    prefix: str | None


class Recorder:
    """Turn one run's events into the tap's records and into replies for Pi."""

    def __init__(self, run: Event, status: Callable[[Event], Status]) -> None:
        self._session: str = run["session"]
        self._log = Path(run["file"]) if run.get("file") else None
        self._scopes, self._status = Scopes(), status
        self._latest: Observation | None = None
        self._enabled = True
        self._unwritten: list[tap.Record] = [tap.Run(tap.FORMAT, run["time"])]
        self._known_prefixes: set[str] = set()
        self._requests: list[Request] = []
        self._signals: list[Event] = []  # HTTP statuses and first deltas.
        self._selected: Event = {}  # The model that the user chose since the last response.
        self._footer: object = None
        self._failure: str | None = None

    def handle(self, event: Event) -> dict[str, object]:
        """Take in an event, and return what Pi should now show."""
        kind, reply = event["type"], dict[str, object]()
        if kind == "selected":
            self._footer = None  # Send it again, even if it reads the same.
            self._selected = event if "model" in event else self._selected
        elif kind == "end":
            self._selected = {}
        if kind == "command":
            reply["notice"] = self._command(event["word"], event["time"])
        elif not self._enabled:
            return reply
        elif kind == "request":
            self._request(event)
        elif kind in ("http", "delta"):
            self._signals.append(event)
        elif kind == "end":
            self._end(event)
        if kind in ("run", "command", "written", "end"):
            self._write()
        if kind in ("run", "command", "written", "selected") and (footer := self._segments()) != self._footer:
            reply["footer"] = self._footer = footer
        return reply

    def _request(self, event: Event) -> None:
        names = {name: event.get(name) for name in ("provider", "api", "model", "endpoint")}
        observation, sections = self._scopes.observe(event.get("payload"), (self._session, *names.values()))
        if event.get("oversize") and observation.status == "unknown":  # The extension did not pass it on.
            observation = Observation("skipped", reason="over the size limit")
        self._latest, key = observation, None
        if sections is not None:
            sections = [replace(each, name=each.name and clean(each.name)) for each in sections]
            key = prefix_key(sections)
            if key not in self._known_prefixes:
                self._known_prefixes.add(key)
                self._unwritten.append(tap.Prefix(key, sections))
        model = names["provider"], names["model"]
        self._requests.append(Request(event["time"], model, _count(event.get("context_window")), observation, key))

    def _end(self, event: Event) -> None:
        """Record a response with what happened since it started. Anything earlier was idle warming."""
        start = event["start"]
        requests = [request for request in self._requests if request.time >= start]
        signals = [signal for signal in self._signals if signal["time"] >= start]
        self._requests, self._signals = [], []
        response = tap.Response(start, event["time"], reasoning=_count(event.get("reasoning")))
        response.http_statuses = [signal["status"] for signal in signals if signal["type"] == "http"]
        if requests:  # Without one, the tap was enabled in mid-stream and may have missed the first delta.
            response.first_thinking = next((s["time"] for s in signals if s.get("thinking") is True), None)
            response.first_answer = next((s["time"] for s in signals if s.get("thinking") is False), None)
        if len({request.prefix for request in requests}) == 1:
            request = requests[0]
            response.prefix, response.prefix_status = request.prefix, request.observation.status
            response.changed = list(request.observation.changed)
            if request.model == (event.get("provider"), event.get("model")):  # Else Pi routed it elsewhere.
                response.context_window = request.context_window
        self._unwritten.append(response)

    def _command(self, word: str, time: int) -> str:
        if word == "disable":
            self._enabled, self._requests, self._signals = False, [], []
            self._scopes.last.clear()
            return "cachelab is disabled: nothing is recorded until /cachelab enable"
        if word == "enable":
            self._enabled = True
            return "cachelab is enabled"
        if word == "reset":
            self._unwritten.append(tap.Reset(time))
            self._scopes.last.clear()
            self._latest = None
            return "cachelab counts from here"
        if word not in ("", "prefix"):
            return "Usage: /cachelab [prefix | reset | enable | disable]"
        if not self._enabled:
            return "cachelab is disabled; /cachelab enable turns it on"
        if word == "prefix":
            return str(self._latest or "Prefix n/a (no request yet)")
        return f"{(status := self._status(self._selected))}\n{status.details()}"

    def _write(self) -> None:
        """Append to the tap's file once Pi has a log, so that a session that is never saved leaves nothing."""
        if self._log is None:
            self._unwritten = []
        elif self._unwritten and self._log.exists():
            try:
                tap.append(self._session, self._unwritten)
            except OSError as error:
                self._failure = f"(cannot write the tap's file: {error.strerror})"
            else:
                self._unwritten, self._failure = [], None

    def _segments(self) -> list[tuple[str, str]]:
        if not self._enabled or os.environ.get("CACHELAB_FOOTER") == "0":
            return []
        return [*self._status(self._selected).segments(), *([(self._failure, "error")] if self._failure else [])]


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**53 else None


def serve(follow: Callable[[Event], Callable[[Event], Status]]) -> None:
    """Serve one run of Pi, until it closes the pipe. `follow` gets the run's first event, and gives its status."""
    recorder = None
    for line in sys.stdin.buffer:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        recorder = recorder or Recorder(event, follow(event))
        if reply := recorder.handle(event):
            with suppress(OSError):  # Pi may have gone, and its last events are still worth recording.
                os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")
