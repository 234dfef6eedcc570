"""How rates, money, counts and times are put into words."""

from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo

MODERATE_FROM, HIGH_FROM = 50, 90


def rate(value: float | None) -> str:
    """Show a percentage with at most two decimals, never rounded to zero, into another band or up to 100.

    >>> rate(93.4), rate(89.999), rate(0.001), rate(None)
    ('93.4%', '<90%', '<0.01%', 'unknown')
    """
    if value is None:
        return "unknown"
    if 0 < value < 0.01:
        return "<0.01%"
    shown = round(value, 2)
    if value < shown and shown in (MODERATE_FROM, HIGH_FROM, 100):
        return f"<{shown:g}%"
    return f"{shown:g}%"


def share(percent: float | None) -> str:
    """Show a part of a whole as a whole percentage, unless that would be all or nothing.

    >>> share(16.4), share(0.25)
    ('16%', '0.25%')
    """
    return f"{percent:.0f}%" if percent is not None and 1 <= percent <= 99 else rate(percent)


def money(dollars: float | None) -> str:
    """Show dollars to the cent, or to four decimals where that would read as nothing.

    >>> money(1234.5), money(0.0031), money(None)
    ('$1,234.50', '$0.0031', 'unknown')
    """
    if dollars is None:
        return "unknown"
    size = abs(dollars)
    if 0 < size < 0.0001:
        return "<$0.0001"
    amount = f"${size:.4f}" if 0 < size < 0.01 else f"${size:,.2f}"
    return f"-{amount}" if dollars < 0 else amount


def count(number: int | None) -> str:
    """Show a whole number with thousands separators."""
    return "unknown" if number is None else f"{number:,}"


def plural(number: int, noun: str) -> str:
    """Count a noun.

    >>> plural(1, "miss"), plural(1200, "miss"), plural(2, "record")
    ('1 miss', '1,200 misses', '2 records')
    """
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def part_of(part: int, whole: int, noun: str) -> str:
    """Count a part of something, or just the whole if that is the part.

    >>> part_of(2, 3, "record"), part_of(3, 3, "record")
    ('2 of 3 records', '3 records')
    """
    return f"{part:,} of {plural(whole, noun)}" if part < whole else plural(whole, noun)


def listed(names: Iterable[str], most: int = 3) -> str:
    """Put names into a sentence, and count those that there is no room for.

    >>> listed(["a"]), listed(["a", "b", "c"]), listed(["a", "b", "c", "d", "e"])
    ('a', 'a, b and c', 'a, b, c and 2 more')
    """
    words = list(names)
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def marked(text: str, simulated: bool) -> str:
    """Say so after a heading if its data is simulated."""
    return f"{text} (simulated)" if simulated else text


def moment(time: datetime | None, zone: tzinfo | None) -> str:
    """Show a time in a zone, which it names. A `zone` of None is the system's.

    >>> from zoneinfo import ZoneInfo
    >>> moment(datetime.fromisoformat("2026-07-01T12:00Z"), ZoneInfo("Europe/Paris"))
    '2026-07-01 14:00:00 CEST'
    """
    return "unknown" if time is None else f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def span(length: timedelta | None) -> str:
    """Show a duration in its largest sensible unit.

    >>> span(timedelta(seconds=42)), span(timedelta(seconds=330))
    ('42 s', '5.5 min')
    """
    if length is None:
        return "unknown"
    seconds = length.total_seconds()
    size, unit = (3600, "h") if abs(seconds) >= 7200 else (60, "min") if abs(seconds) >= 120 else (1, "s")
    return f"{round(seconds / size, 1):g} {unit}"
