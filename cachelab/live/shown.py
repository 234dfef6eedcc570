"""A status and its wording: the line and the long form."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from cachelab.live.outlook import Outlook
from cachelab.text.wording import HIGH_FROM, MODERATE_FROM, count, marked, money, part_of, plural, rate, span

CONTEXT_WARNING, CONTEXT_ERROR = 70, 90
LAST_SECONDS = 60  # The countdown turns to the warning colour.

Tone = Literal["text", "warning", "error", "dim"]  # As Pi's themes name them.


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
    outlook: Outlook | None

    def segments(self, *, countdown: bool = False) -> list[tuple[str, Tone]]:
        """Return the parts of the line, each with its colour. `countdown` adds the time that the cache has left now.

        >>> import cachelab
        >>> [text[0] for text, _ in cachelab.demo().session().status().segments(countdown=True)]
        ['◆', '◇', '▲', '▸', '■', '◷', '(']
        """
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
        if countdown:
            parts.append(_countdown(self.outlook))
        if self.simulated:
            parts.append(("(simulated)", "dim"))
        return parts

    def details(self, *, outlook: bool = True) -> str:
        """Return the long form: scopes, the cache's `outlook`, speed, prefix status, rejections and the last turns."""
        return "\n".join(f"{label:<18}{text}" for label, text in self._rows(outlook))

    def __repr__(self) -> str:
        return " ".join(text for text, _ in self.segments())

    def _rows(self, outlook: bool) -> Iterator[tuple[str, str]]:
        whole, since_reset = _scope_text(self.whole_session), _scope_text(self.since_reset, "no reset")
        yield "Session", marked(self.session_id, self.simulated)
        yield "Current run", _scope_text(self.current_run, "no run start is known")
        yield "Whole session", whole if self.since_reset else f"{whole}; shown as ◆"
        yield "Since reset", f"{since_reset}; shown as ◆" if self.since_reset else since_reset
        if outlook:
            yield "Cache", _expiry_text(self.outlook)
            yield "Next request", _next_request_text(self.outlook)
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


def _countdown(outlook: Outlook | None) -> tuple[str, Tone]:
    if outlook is None or (left := outlook.seconds_left()) is None:
        return "◷ n/a", "dim"
    cost = _dollars(outlook.cold_cost)
    if not left:
        return f"◷ {'probably ' if outlook.basis == 'typical lifetime' else ''}cold, next {cost}", "error"
    about = "~" if outlook.basis == "typical lifetime" else ""
    return f"◷ {about}{_clock(left)}, then {cost}", "warning" if left <= LAST_SECONDS else "text"


def _expiry_text(outlook: Outlook | None) -> str:
    if outlook is None:
        return "n/a (no cache was used, or a compaction followed the last request)"
    if (left := outlook.seconds_left()) is None:
        return "n/a (the lifetime or the time of the last request is not known)"
    if outlook.basis == "model changed":
        return "cold, since another model is selected"
    if outlook.basis == "agent":
        return f"{_clock(left)} left, as the agent reports" if left else "expired, as the agent reports"
    lifetime = f"a {outlook.basis} of {span(timedelta(seconds=outlook.lifetime or 0))}"
    if outlook.basis == "typical lifetime":
        return f"about {_clock(left)} left of {lifetime}" if left else f"probably expired after {lifetime}"
    return f"{_clock(left)} left of {lifetime}" if left else f"expired after {lifetime}"


def _next_request_text(outlook: Outlook | None) -> str:
    if outlook is None or outlook.tokens is None:
        return "n/a"
    cold, warm = _dollars(outlook.cold_cost), _dollars(outlook.warm_cost)
    prompt = f"{plural(outlook.tokens, 'token')} so far, at list prices"
    if outlook.seconds_left() == 0:
        return f"{cold} instead of {warm} from the cache ({prompt})"
    return f"{warm} from the cache, {cold} once it has expired ({prompt})"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _dollars(value: float | None) -> str:
    return "n/a" if value is None else money(value)


def _percent(value: float | None) -> str:
    """Round to a whole percentage, but never to zero, into another band or up to 100."""
    if value is None:
        return "n/a"
    shown = int(value + 0.5)
    if value < shown and shown in (MODERATE_FROM, HIGH_FROM, 100):
        shown -= 1
    return "<1%" if 0 < value < 1 else f"{shown}%"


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
    coverage = part_of(scope.counted, scope.responses, "response")
    return f"{_rate(scope.hit_rate)} over {coverage} ({_tokens(scope)})"
