import time
from datetime import UTC, date, datetime

import pytest

from cachelab import CachelabError
from tests.logs import PiLog, chain, load


def test_the_rate_is_weighted_and_an_empty_request_hides_nothing():
    row = chain((0, 0, 100), (0, 0, 0), (0, 900, 0)).load().summary("session").row(0, named=True)
    assert (row["session_id"], row["hit_rate"], row["requests"], row["known_requests"]) == ("s", 90, 3, 2)
    assert row["coverage"] == pytest.approx(200 / 3)


def test_unknown_parts_null_the_totals_and_leave_labelled_partial_sums():
    log = chain((0, 0, 2000), (0, 0, 2000), (-1, 0, 0))
    log.response(0, 0, 2000, model="unheard-of")
    row = log.load().summary([]).row(0, named=True)
    assert [row[name] for name in ("input", "prompt_tokens", "hit_rate", "cost", "miss_cost")] == [None] * 5
    assert (row["known_prompt_tokens"], row["unpriced"], row["misses"], row["unpriced_misses"]) == (6000, 2, 2, 1)
    assert (row["known_cost"], row["known_miss_cost"]) == pytest.approx((5, 2.3))


@pytest.mark.parametrize(("tz", "day"), [("UTC", 1), ("Asia/Kathmandu", 2), ("America/Los_Angeles", 1)])
def test_days_are_those_of_the_zone(tz, day):
    log = chain((1, 9, 0), start=datetime(2026, 3, 1, 18, 15, tzinfo=UTC))
    periods = log.load(tz=tz).summary(["day", "week", "month"])["day", "week", "month"].row(0)
    assert periods == (date(2026, 3, day), date(2026, 3, 2) if day == 2 else date(2026, 2, 23), date(2026, 3, 1))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a system whose zone TZ sets")
def test_days_follow_a_system_zone_that_has_no_name(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XYZ+11")
        time.tzset()
        days = chain((1, 9, 0)).load(tz=None).summary()["day"].to_list()
    time.tzset()
    assert days == [date(2026, 3, 1)]


def test_a_request_without_a_time_has_no_day_and_is_not_lost():
    log = chain((1, 9, 0), (1, 9, 0))
    del log.lines[1]["timestamp"]
    assert log.load().summary()["day", "requests"].rows() == [(date(2026, 3, 2), 1), (None, 1)]


def test_by_cause_counts_only_misses():
    log = chain((0, 0, 2000), (0, 0, 2000))
    log.response(0, 0, 2000, wait=999)
    rows = load(log, PiLog("empty")).summary(["agent", "cause"])["agent", "cause", "requests", "missed_tokens"].rows()
    assert rows == [("pi", "expired", 1, 2000), ("pi", "unexplained", 1, 2000)]


@pytest.mark.parametrize("by", ["colour", ["day", 3], None])
def test_an_unknown_key_lists_the_known_ones(by):
    with pytest.raises(CachelabError, match="Choose from day, week"):
        chain((1, 9, 0)).load().summary(by)
