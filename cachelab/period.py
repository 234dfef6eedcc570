"""Understand `since=`, `until=` and `tz=`."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo

from cachelab.errors import CachelabError

Moment: TypeAlias = str | date | timedelta | None

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def zone(tz: str | tzinfo | None) -> tzinfo | None:
    """Look a time zone up by name. None stands for the system's."""
    try:
        return tz if tz is None or isinstance(tz, tzinfo) else ZoneInfo(tz)
    except (KeyError, ValueError, TypeError, OSError):
        raise CachelabError(f"Unknown time zone {tz!r}. Use a name such as 'UTC' or 'Europe/Paris'.") from None


def period(since: Moment, until: Moment, tz: tzinfo | None) -> tuple[datetime | None, datetime | None]:
    """Return the first moment inside and the first one after. A date as `until` is included whole.

    >>> [str(moment) for moment in period("2026-03-01", "2026-03-01", UTC)]
    ['2026-03-01 00:00:00+00:00', '2026-03-02 00:00:00+00:00']
    """
    start, end = moment("since", since, tz), moment("until", until, tz, 1)
    if start and end and start >= end:
        raise CachelabError(f"since ({since}) is not before until ({until}).")
    return start, end


def moment(name: str, given: Moment, tz: tzinfo | None, add_days: int = 0) -> datetime | None:
    """Read the argument `name` as a moment. A date stands for its start, `add_days` later."""
    if given is None:
        return None
    try:
        value = _parse(given.strip()) if isinstance(given, str) else given
        if isinstance(value, timedelta):
            return datetime.now(UTC) - value
        if not isinstance(value, datetime):
            value = datetime.combine(value + timedelta(add_days), time())
        return value.replace(tzinfo=value.tzinfo or tz).astimezone(UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        raise CachelabError(
            f"Cannot read {name}={given!r}. Use a span such as '7d', '12h' or '2w', or a date such as '2026-03-01'."
        ) from None


def _parse(text: str) -> date | timedelta:
    if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])", text):
        return timedelta(**{_UNITS[span[2]]: float(span[1])})
    return date.fromisoformat(text) if len(text) <= len("2026-03-01") else datetime.fromisoformat(text)
