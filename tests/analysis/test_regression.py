from datetime import date, timedelta

import polars as pl
import pytest

from cachelab.analysis.regression import regressions
from tests.logs import START, PiLog, load


def found(*days):
    """Tell whether days of (misses, requests) show a regression."""
    rows = [
        {"day": date(2026, 3, 1) + timedelta(n), "is_miss": k < misses, "turn": "user", "model": "m", "project": None}
        for n, (misses, requests) in enumerate(days)
        for k in range(requests)
    ]
    return not regressions(pl.DataFrame(rows, schema_overrides={"project": pl.String})).is_empty()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([(0, 30)] * 3, [(4, 30), (3, 30), (4, 30)], True),  # A score of 15.9,
        ([(0, 30)] * 3, [(4, 30), (3, 30), (3, 30)], False),  # and of 14.4.
        ([(200, 1000)] * 3, [(301, 1000)] * 3, True),  # Just over 1.5 times the rate,
        ([(200, 1000)] * 3, [(299, 1000)] * 3, False),  # and just under.
        ([(0, 300)] * 3, [(4, 10), (3, 10), (3, 10)], True),
        ([(0, 300)] * 3, [(3, 10)] * 3, False),  # Nine misses.
        ([(0, 300)] * 3, [(5, 10), (5, 10), (5, 9)], False),  # 29 requests.
        ([(0, 300)] * 2, [(5, 10)] * 3, False),  # Two days before.
    ],
)
def test_the_bounds_of_a_regression(before, after, expected):
    assert found(*before, *after) == expected


def test_a_regressions_dollars_are_those_above_the_earlier_rate():
    logs = []
    for day, misses in enumerate([2] * 4 + [16] * 4):
        logs.append(log := PiLog(f"d{day}", START + timedelta(day)))
        log.response(0, 0, 10_000)
        for n in range(20):
            log.response(0, *((0, 10_000) if n < misses else (10_000, 0)))
    rise = load(*logs).findings.row(by_predicate=pl.col("topic") == "regression", named=True)
    assert (rise["misses"], rise["dollars"]) == (64, pytest.approx((64 - 8) * 11.5))
