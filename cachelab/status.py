"""A session's status line and its long form, worked out from a `Log` without Polars."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from cachelab.labels import HIGH_FROM, MODERATE_FROM, clean, count, plural, rate
from cachelab.read import tap
from cachelab.read.log import Entry, Log

if TYPE_CHECKING:
    from cachelab.providers.prices import PriceTable

MAX_TURNS = 20
CONTEXT_WARNING, CONTEXT_ERROR = 70, 90
MIN_WINDOW_MS, MAX_SPEED = 100, 5000

Tone = Literal["text", "warning", "error", "dim"]  # As Pi's themes name them.


class Marks(NamedTuple):
    """How many of a log's responses came before the current run, and before the last reset."""

    run: int | None = None
    reset: int | None = None


@dataclass(frozen=True)
class Scope:
    """Sums over the `counted` responses, of `responses`, that have usage."""

    responses: int
    counted: int
    input: int
    cache_read: int
    cache_write: int
    hit_rate: float | None


@dataclass(frozen=True)
class Turn:
    """One response, numbered from the file's first."""

    number: int
    model: str | None
    input: int | None
    cache_read: int | None
    cache_write: int | None
    hit_rate: float | None


@dataclass(frozen=True)
class Speed:
    """Output tokens a second in the last response, and the window that they were measured over."""

    tokens_per_second: float
    basis: Literal["decode window", "request duration", "entry time minus start time"]
    reasoning: float | None = None
    answer: float | None = None


@dataclass(frozen=True, repr=False)
class Status:
    """Where a session stands. `str()` gives the line and `details()` the long form; None shows as n/a."""

    session_id: str
    simulated: bool
    hit_rate: float | None
    latest_hit_rate: float | None
    context_percent: float | None
    context_window: int | None
    speed: Speed | None
    model: str | None
    current_run: Scope | None
    whole_session: Scope
    since_reset: Scope | None
    turns: tuple[Turn, ...]
    prefix_status: str | None
    prefix_changed: tuple[str, ...]
    unclassified_400_count: int
    unclassified_400: tuple[Turn, ...]
    warming_requests: int
    problems: int

    def segments(self) -> list[tuple[str, Tone]]:
        """Return the parts of the line, each with its colour."""
        used = self.context_percent
        context = "n/a" if used is None else f"{used:.0f}%/{_size(self.context_window or 0)}"
        full = used or 0
        parts: list[tuple[str, Tone]] = [
            (f"◆ {_percent(self.hit_rate)}", "text"),
            (f"◇ {_percent(self.latest_hit_rate)}", "warning"),
            (f"▲ {context}", "error" if full > CONTEXT_ERROR else "warning" if full > CONTEXT_WARNING else "text"),
            (f"▸ {_pace(self.speed.tokens_per_second)}", "text") if self.speed else ("▸ n/a", "dim"),
            (f"■ {self.model or 'n/a'}", "text"),
        ]
        return [*parts, ("(simulated)", "dim")] if self.simulated else parts

    def details(self) -> str:
        """Return the long form: scopes, speed, prefix status, rejected requests and the last turns."""
        return "\n".join(f"{label:<18}{text}" for label, text in self._rows())

    def __repr__(self) -> str:
        return " ".join(text for text, _ in self.segments())

    def _rows(self) -> Iterator[tuple[str, str]]:
        yield "Session", self.session_id + " (simulated)" * self.simulated
        yield "Current run", _scope_text(self.current_run, "no run start is known")
        yield "Whole session", _scope_text(self.whole_session) + "; shown as ◆" * (self.since_reset is None)
        yield "Since reset", _scope_text(self.since_reset, "no reset") + "; shown as ◆" * bool(self.since_reset)
        speed = f"{_pace(self.speed.tokens_per_second)} by {self.speed.basis}" if self.speed else "n/a"
        if self.speed and (self.speed.reasoning or self.speed.answer):
            speed += f" (reasoning {_pace(self.speed.reasoning)}, answer {_pace(self.speed.answer)})"
        yield "Speed", speed
        changed = f" ({', '.join(self.prefix_changed)})" if self.prefix_changed else ""
        yield "Prefix", (self.prefix_status or "n/a (the tap has not seen the last request)") + changed
        rejected = ", ".join(f"turn {turn.number} ({turn.model or 'n/a'})" for turn in self.unclassified_400)
        yield "Unclassified 400", f"{self.unclassified_400_count:,}, reason unknown: {rejected}" if rejected else "none"
        if self.warming_requests:
            yield "Idle warming", f"{plural(self.warming_requests, 'request')}, not counted as responses"
        if self.problems:
            yield "Problems", f"{self.problems:,} in the log, so sums may be incomplete; see history.problems"
        for turn in self.turns:
            yield f"Turn {turn.number}", f"{_rate(turn.hit_rate)} ({_tokens(turn)})"


def status_of(log: Log, table: "PriceTable", marks: Marks | None = None) -> Status:
    """Work out a log's status. The tap's file and `marks` say where the run started and was reset."""
    responses = [entry for entry in log.entries if entry.kind == "assistant"]
    seen = tap.read(log.session_id)
    marks = marks or Marks()
    tap_run, tap_reset = _before(responses, seen.run), _before(responses, seen.reset)
    reset = max((mark for mark in (tap_reset, marks.reset) if mark is not None), default=None)
    run = max((mark for mark in (marks.run if tap_run is None else tap_run, reset) if mark is not None), default=None)

    whole = _scope(responses)
    shown = whole if reset is None else _scope(responses[reset:])
    numbers = range(reset or 0, len(responses))
    cache_seen = shown.hit_rate is not None
    turns = tuple(_turn(responses, number, cache_seen) for number in numbers[-MAX_TURNS:])
    rejected = [number for number in numbers if _rejected(responses[number], seen)]

    last = responses[-1] if responses else None
    fresh = last if len(responses) > max(tap_run or 0, reset or 0) else None  # Both clear the timings and the prefix.
    tapped = seen.responses.get(fresh.start) if fresh else None
    window = last and (last.context_window or table.context_window(last.provider, last.model))
    used = _context_tokens(log)
    return Status(
        session_id=clean(log.session_id),
        simulated=log.simulated,
        hit_rate=shown.hit_rate,
        latest_hit_rate=turns[-1].hit_rate if turns else None,
        context_percent=100 * used / window if used and window else None,
        context_window=window or None,
        speed=_speed(fresh, tapped) if fresh else None,
        model=clean(last.model) if last and last.model else None,
        current_run=None if run is None else _scope(responses[run:]),
        whole_session=whole,
        since_reset=None if reset is None else shown,
        turns=turns,
        prefix_status=tapped.prefix_status if tapped else None,
        prefix_changed=tuple(tapped.changed) if tapped else (),
        unclassified_400_count=len(rejected),
        unclassified_400=tuple(_turn(responses, number, cache_seen) for number in rejected[-MAX_TURNS:]),
        warming_requests=sum(entry.kind == "cache_warm" for entry in log.entries),
        problems=len(log.problems),
    )


def _before(responses: list[Entry], time: int | None) -> int | None:
    return None if time is None else bisect_left(responses, time, key=lambda entry: entry.time or entry.start or 0)


def _prompt(entry: Entry) -> int | None:
    if entry.input is None or entry.cache_read is None or entry.cache_write is None:
        return None
    return entry.input + entry.cache_read + entry.cache_write


def _scope(responses: list[Entry]) -> Scope:
    counted = [entry for entry in responses if _prompt(entry)]
    uncached = sum(entry.input or 0 for entry in counted)
    read, written = sum(entry.cache_read or 0 for entry in counted), sum(entry.cache_write or 0 for entry in counted)
    hit_rate = 100 * read / (uncached + read + written) if read or written else None
    return Scope(len(responses), len(counted), uncached, read, written, hit_rate)


def _turn(responses: list[Entry], index: int, cache_seen: bool) -> Turn:
    entry = responses[index]
    hit_rate = 100 * (entry.cache_read or 0) / prompt if cache_seen and (prompt := _prompt(entry)) else None
    return Turn(
        index + 1, entry.model and clean(entry.model), entry.input, entry.cache_read, entry.cache_write, hit_rate
    )


def _rejected(entry: Entry, seen: tap.Tap) -> bool:
    tapped = seen.responses.get(entry.start)
    return entry.http_status == 400 or (tapped is not None and 400 in tapped.http_statuses)


def _context_tokens(log: Log) -> int | None:
    last = next((e for e in reversed(log.entries) if e.kind == "assistant" or e.type == "compaction"), None)
    if last is None or last.kind != "assistant" or last.output is None:
        return None
    return (prompt := _prompt(last)) and prompt + last.output


def _speed(entry: Entry, tapped: tap.Response | None) -> Speed | None:
    output = entry.output or 0
    if tapped and (deltas := [time for time in (tapped.first_thinking, tapped.first_answer) if time]):
        reasoning, first = tapped.reasoning or 0, min(deltas)
        if tapped.first_thinking is None:  # Reasoning that was not streamed happened before the window.
            output -= reasoning
        overall = _per_second(output, tapped.end - first)
        if overall and reasoning and tapped.first_answer and tapped.first_answer > first:
            thinking = _per_second(reasoning, tapped.first_answer - first)
            answer = _per_second(output - reasoning, tapped.end - tapped.first_answer)
            return Speed(overall, "decode window", thinking, answer)
        return Speed(overall, "decode window") if overall else None
    if entry.duration_ms is not None:
        overall = _per_second(output, entry.duration_ms)
        return Speed(overall, "request duration") if overall else None
    overall = _per_second(output, entry.time - entry.start) if entry.time and entry.start else None
    return Speed(overall, "entry time minus start time") if overall else None


def _per_second(tokens: int, millis: int) -> float | None:
    if tokens <= 0 or millis < MIN_WINDOW_MS or 1000 * tokens / millis > MAX_SPEED:
        return None
    return 1000 * tokens / millis


def _percent(value: float | None) -> str:
    """Round to a whole percentage, but never to zero, into another band or up to 100."""
    if value is None:
        return "n/a"
    shown = int(value + 0.5)
    return "<1%" if 0 < value < 1 else f"{shown - (value < shown and shown in (MODERATE_FROM, HIGH_FROM, 100))}%"


def _rate(value: float | None) -> str:
    return "n/a" if value is None else rate(value)


def _pace(speed: float | None) -> str:
    return "n/a" if speed is None else "<1 t/s" if speed < 1 else f"{speed:.0f} t/s"


def _size(tokens: int) -> str:
    return f"{round(tokens / 1e6, 2):g}M" if tokens >= 1e6 else f"{tokens / 1e3:.0f}K" if tokens >= 1e3 else str(tokens)


def _tokens(of: Scope | Turn) -> str:
    return f"read {count(of.cache_read)}, write {count(of.cache_write)}, input {count(of.input)}"


def _scope_text(scope: Scope | None, why_none: str = "") -> str:
    if scope is None or not scope.counted:
        return f"n/a ({why_none if scope is None else 'no response with usage'})"
    coverage = f"{scope.counted:,} of " * (scope.counted < scope.responses) + plural(scope.responses, "response")
    return f"{_rate(scope.hit_rate)} over {coverage} ({_tokens(scope)})"
