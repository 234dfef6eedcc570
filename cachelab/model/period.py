"""Understand `since=`, `until=` and `tz=`.

Parsers of free-form dates guess: to dateparser, 2025-13-01 is a day in January and 2025-11 is one day, not a month.
"""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from cachelab.errors import CachelabError

Moment: TypeAlias = str | date | timedelta | None

_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_UNITS = {
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), timedelta(minutes=1)),
    **dict.fromkeys(("h", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("w", "week", "weeks"), _WEEK),
}
_SECONDS = dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), timedelta(seconds=1))
_MONTHS = {"mo": 1, "month": 1, "months": 1, "y": 12, "year": 12, "years": 12}
_SPAN = re.compile(r"(?:last )?(\d+(?:\.\d+)?) ?([a-z]+)(?: ago)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)([ t].+)?)?")
_CLOCK = re.compile(r"[ t]\d\d(:\d\d)?(:\d\d)?(\.\d+)?")
_LENGTH = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]*) ?")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?([-/.](\d\d|\d{4}))?([ t]\d.*)?")


def zone(tz: str | tzinfo | None) -> tzinfo | None:
    """Look a time zone up by its name, in any case. None stands for the system's.

    >>> zone("utc").key, zone("europe/paris").key
    ('UTC', 'Europe/Paris')
    """
    if tz is None or isinstance(tz, tzinfo):
        return tz
    with suppress(KeyError, ValueError, TypeError, OSError):
        return ZoneInfo(tz)
    for name in available_timezones():
        if name.lower() == str(tz).strip().lower():
            return ZoneInfo(name)
    raise CachelabError(f"Unknown time zone {tz!r}. Use a name such as 'UTC' or 'Europe/Paris'.")


def period(since: Moment, until: Moment, tz: tzinfo | None) -> tuple[datetime | None, datetime | None]:
    """Return the first moment inside and the first one after. A day, week or month as `until` is included whole.

    >>> [str(moment) for moment in period("2026-03-01", "2026-03", UTC)]
    ['2026-03-01 00:00:00+00:00', '2026-04-01 00:00:00+00:00']
    """
    start, end = moment("since", since, tz), moment("until", until, tz, end=True)
    if start and end and start >= end:
        raise CachelabError(f"since ({since}) is not before until ({until}).")
    return start, end


def moment(name: str, given: Moment, tz: tzinfo | None, *, end: bool = False) -> datetime | None:
    """Read the argument `name`. A day, week or month stands for its start, or with `end` for that of the next.

    >>> str(moment("at", "2025/11/20", UTC))
    '2025-11-20 00:00:00+00:00'
    """
    if given is None:
        return None
    text = " ".join(given.lower().split()) if isinstance(given, str) else ""
    if _YEAR_LAST.fullmatch(text):
        raise CachelabError(
            f"{name}={given!r} is ambiguous, since countries order day and month differently. "
            "Write the year first, as in '2026-03-01'."
        )
    try:
        now = datetime.now(UTC).astimezone(tz)
        value = _parse(text, now) if isinstance(given, str) else given
        if isinstance(value, timedelta):
            return now.astimezone(UTC) - value
        if not isinstance(value, datetime):
            first, after = value if isinstance(value, tuple) else (value, value + _DAY)
            value = datetime.combine(after if end else first, time())
        return value.replace(tzinfo=value.tzinfo or tz).astimezone(UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        raise CachelabError(
            f"Cannot read {name}={given!r}. Use a date such as '2026-03-01', a month such as '2026-03', "
            "a span such as '7d' or '12 hours', or 'today', 'yesterday', 'last week' or 'last month'."
        ) from None


def extent(name: str, given: object, tz: tzinfo | None) -> tuple[datetime, datetime]:
    """Return the first and the last moment of a day, week or month, or of a time as exactly as it is written.

    >>> [str(moment) for moment in extent("time", "2026-03-01 14:30", UTC)]
    ['2026-03-01 14:30:00+00:00', '2026-03-01 14:30:59.999999+00:00']
    """
    text = " ".join(given.lower().split()) if isinstance(given, str) else ""
    first = after = None
    if isinstance(given, str | date) and not _SPAN.fullmatch(text):
        with suppress(CachelabError):
            first, after = moment(name, given, tz), moment(name, given, tz, end=True)
    if first is None or after is None:
        raise CachelabError(
            f"Cannot read {name}={given!r}. Write the year first, as in '2026-03-01', '2026-03' or '2026-03-01 14:00', "
            "or use 'today', 'yesterday', 'last week' or 'last month'."
        )
    if clock := _CLOCK.search(text):
        minutes, seconds, fraction = clock.groups()
        after += timedelta(seconds=10 ** (1 - len(fraction)) if fraction else 1 if seconds else 60 if minutes else 3600)
    return first, max(first, after - timedelta.resolution)


def length(text: str) -> timedelta:
    """Read a span. A bare number is seconds.

    >>> length("1h 30m") == length("90 min") == length("5400")
    True
    """
    text, units = text.strip().lower(), _UNITS | _SECONDS
    parts = _LENGTH.findall(text)
    if not parts or _LENGTH.sub("", text.removeprefix("-")) or any(unit not in units for _, unit in parts):
        raise ValueError(text)
    total = sum((float(size) * units[unit] for size, unit in parts), timedelta())
    return -total if text.startswith("-") else total


def written(value: datetime | None, tz: tzinfo | None, *, end: bool = False) -> str | None:
    """Write a moment so that `moment` reads it back: as a date where it is a midnight.

    >>> written(datetime(2026, 3, 1, tzinfo=UTC), UTC, end=True), written(datetime(2026, 3, 1, 9, tzinfo=UTC), UTC)
    ('2026-02-28', '2026-03-01T09:00:00+00:00')
    """
    if value is None:
        return None
    local = value.astimezone(tz)
    if local.time() != time():
        return local.isoformat()
    return str(local.date() - _DAY if end else local.date())


def _parse(text: str, now: datetime) -> date | timedelta | tuple[date, date]:
    """Return a moment, a day, a span back from now, or a first day and the day after the last."""
    today = now.date()
    monday, first = today - today.weekday() * _DAY, today.replace(day=1)
    named: dict[str, date | tuple[date, date]] = {
        "now": now,
        "today": today,
        "yesterday": today - _DAY,
        "this week": (monday, monday + _WEEK),
        "last week": (monday - _WEEK, monday),
        "this month": (first, _add_months(first, 1)),
        "last month": (_add_months(first, -1), first),
    }
    if text in named:
        return named[text]
    if span := _SPAN.fullmatch(text):
        if span[2] in _UNITS:
            return float(span[1]) * _UNITS[span[2]]
        if span[2] in _MONTHS:
            return _add_months(now, -int(span[1]) * _MONTHS[span[2]])
    if week := re.fullmatch(r"(\d{4})-?w(\d\d?)", text):
        day = date.fromisocalendar(int(week[1]), int(week[2]), 1)
        return day, day + _WEEK
    if parts := _YEAR_FIRST.fullmatch(text):
        day = date(int(parts[1]), int(parts[2]), int(parts[3] or 1))
        if parts[3] is None:
            return day, _add_months(day, 1)
        text = f"{day}{parts[4] or ''}"
    return date.fromisoformat(text.upper()) if len(text) <= len("2026-03-01") else datetime.fromisoformat(text.upper())


def _add_months(day: date, months: int) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return day.replace(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
