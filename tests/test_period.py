from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from cachelab import CachelabError
from cachelab.model import period

TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture(autouse=True)
def frozen(monkeypatch):
    """It is Tuesday 31 March 2026, 05:00 in Tokyo, and still Monday in UTC."""

    class Clock(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    class Frozen(datetime, metaclass=Clock):
        @classmethod
        def now(cls, tz):
            return datetime(2026, 3, 30, 20, tzinfo=UTC)

    monkeypatch.setattr(period, "datetime", Frozen)


def local(given, **options):
    return f"{period.moment('since', given, TOKYO, **options).astimezone(TOKYO):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("given", "first", "after"),
    [
        ("today", "2026-03-31", "2026-04-01"),
        (" Yesterday ", "2026-03-30", "2026-03-31"),
        ("this week", "2026-03-30", "2026-04-06"),
        ("last week", "2026-03-23", "2026-03-30"),
        ("this month", "2026-03-01", "2026-04-01"),
        ("last month", "2026-02-01", "2026-03-01"),
        ("2025-12", "2025-12-01", "2026-01-01"),
        ("2025/11/20", "2025-11-20", "2025-11-21"),
        ("2025-1-2", "2025-01-02", "2025-01-03"),
        ("20251120", "2025-11-20", "2025-11-21"),
        (date(2025, 11, 20), "2025-11-20", "2025-11-21"),
    ],
)
def test_a_day_week_or_month_is_whole_and_in_the_zone(given, first, after):
    assert (local(given), local(given, end=True)) == (f"{first} 00:00", f"{after} 00:00")


@pytest.mark.parametrize(
    ("given", "moment"),
    [
        *((text, "2026-03-24 05:00") for text in ("7d", "7 days", "7 days ago", "last 7 days", "1 week", "168h")),
        ("1.5 hours", "2026-03-31 03:30"),
        ("30m", "2026-03-31 04:30"),
        ("1 month", "2026-02-28 05:00"),
        ("now", "2026-03-31 05:00"),
        ("2025/11/20 14:30", "2025-11-20 14:30"),
        ("2025-11-20T14:30:00Z", "2025-11-20 23:30"),
    ],
)
def test_a_span_or_a_time_is_one_moment(given, moment):
    assert local(given) == local(given, end=True) == moment


@pytest.mark.parametrize("given", ["03/04/2026", "3.4.26", "03-04-2026 10:00", "03/04"])
def test_a_date_that_does_not_start_with_its_year_is_ambiguous(given):
    with pytest.raises(CachelabError, match="ambiguous"):
        local(given)


@pytest.mark.parametrize("given", ["2025-13-01", "2025-02-30", "5", "", "7 dayz", "1.5 months", "99999 years", 5])
def test_nothing_else_is_guessed(given):
    with pytest.raises(CachelabError, match="Use a date such as"):
        local(given)
