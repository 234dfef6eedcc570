"""Work out where a session stands from its `Log`, without Polars, so that it is quick enough for a status bar."""

from bisect import bisect_left
from typing import NamedTuple

from cachelab.live.outlook import Announced, outlook_of, prompt_tokens
from cachelab.live.shown import Scope, Speed, Status, Turn
from cachelab.model.log import Entry, Log
from cachelab.observe.tap import file as tap
from cachelab.providers.prices import PriceTable
from cachelab.read.registry import profile
from cachelab.text.cleaning import clean

MAX_TURNS = 20
MIN_WINDOW_MS, MAX_SPEED = 100, 5000


class Marks(NamedTuple):
    """How many of a log's responses came before the current run, and before the last reset."""

    run: int | None = None
    reset: int | None = None


def status_of(log: Log, table: PriceTable, marks: Marks | None = None, announced: Announced | None = None) -> Status:
    """Work out a log's status. The tap's file and `marks` say where the run started and was reset.

    >>> entry = Entry(1, "a", None, "assistant", kind="assistant", input=10, cache_read=90, cache_write=0)
    >>> status_of(Log("pi", "s", entries=[entry]), PriceTable(), announced=Announced(model="large"))
    ◆ 90% ◇ 90% ▲ n/a ▸ n/a ■ large
    """
    table, announced = table.of_session(log.prices), announced or Announced()
    responses = [entry for entry in log.entries if entry.kind == "assistant"]
    seen = tap.read(log.session_id)
    marks = marks or Marks()
    tap_run, tap_reset = _before(responses, seen.run), _before(responses, seen.reset)
    reset = _latest(tap_reset, marks.reset)
    run = _latest(marks.run if tap_run is None else tap_run, reset)

    whole = _scope(responses)
    shown = whole if reset is None else _scope(responses[reset:])
    numbers = range(reset or 0, len(responses))
    cache_seen = shown.hit_rate is not None
    turns = tuple(_turn(responses, number, cache_seen) for number in numbers[-MAX_TURNS:])
    rejected = [number for number in numbers if _rejected(responses[number], seen)]

    last = responses[-1] if responses else None
    fresh = last if len(responses) > max(tap_run or 0, reset or 0) else None  # Both clear the timings and the prefix.
    tapped = seen.responses.get(fresh.start) if fresh else None
    model = announced.model or (last.model if last else None)
    window = _context_window(last, seen, table, announced)
    timed = "start" in profile(log.agent).always  # An estimated start is good for idle time, but not for a speed.
    used = _context_tokens(log)
    return Status(
        session_id=clean(log.session_id),
        simulated=log.simulated,
        hit_rate=shown.hit_rate,
        latest_hit_rate=turns[-1].hit_rate if turns else None,
        context_percent=100 * used / window if used and window else None,
        context_window=window or None,
        speed=_speed(fresh, tapped) if fresh and timed else None,
        model=clean(model) if model else None,
        current_run=None if run is None else _scope(responses[run:]),
        whole_session=whole,
        since_reset=None if reset is None else shown,
        turns=turns,
        prefix_status=tapped.prefix_status if tapped else None,
        prefix_changed=tuple(tapped.changed) if tapped else (),
        unclassified_400_count=len(rejected),
        unclassified_400=tuple(_turn(responses, number, cache_seen) for number in rejected[-MAX_TURNS:]),
        warming_requests=sum(entry.kind == "cache_warm" for entry in log.entries),
        problems=_losses(log, seen),
        outlook=outlook_of(log.entries, table, announced),
    )


def _losses(log: Log, seen: tap.Tap) -> int:
    """Count the problems that may have cost a status some of its responses. A status follows no links."""
    of_tap = [problem for problem in seen.problems if problem not in log.problems]
    return sum(problem.code != "joined_link" for problem in log.problems) + len(of_tap)


def _latest(*marks: int | None) -> int | None:
    return max((mark for mark in marks if mark is not None), default=None)


def _before(responses: list[Entry], time: int | None) -> int | None:
    return None if time is None else bisect_left(responses, time, key=lambda entry: entry.time or entry.start or 0)


def _scope(responses: list[Entry]) -> Scope:
    counted = [entry for entry in responses if prompt_tokens(entry)]
    uncached = sum(entry.input or 0 for entry in counted)
    read, written = sum(entry.cache_read or 0 for entry in counted), sum(entry.cache_write or 0 for entry in counted)
    hit_rate = 100 * read / (uncached + read + written) if read or written else None
    return Scope(len(responses), len(counted), uncached, read, written, hit_rate)


def _turn(responses: list[Entry], index: int, cache_seen: bool) -> Turn:
    entry = responses[index]
    hit_rate = 100 * (entry.cache_read or 0) / prompt if cache_seen and (prompt := prompt_tokens(entry)) else None
    return Turn(
        index + 1, entry.model and clean(entry.model), entry.input, entry.cache_read, entry.cache_write, hit_rate
    )


def _rejected(entry: Entry, seen: tap.Tap) -> bool:
    tapped = seen.responses.get(entry.start)
    return entry.http_status == 400 or (tapped is not None and 400 in tapped.http_statuses)


def _context_window(entry: Entry | None, seen: tap.Tap, table: PriceTable, announced: Announced) -> int | None:
    if announced.context_window:
        return announced.context_window
    if entry is None or announced.model not in (None, entry.model):
        return table.context_window(announced.provider, announced.model)
    tapped = seen.responses.get(entry.start)
    stated = entry.context_window or (tapped.context_window if tapped else None)
    return stated or table.context_window(entry.provider, entry.model)


def _context_tokens(log: Log) -> int | None:
    last = next((e for e in reversed(log.entries) if e.kind == "assistant" or e.type == "compaction"), None)
    if last is None or last.kind != "assistant" or last.output is None:
        return None
    prompt = prompt_tokens(last)
    return prompt + last.output if prompt else None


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
