from datetime import date, timedelta
from math import log

import polars as pl
import pytest

from cachelab.analysis.aggregate.regression import regressions
from tests.logs import START, PiLog, load


def scores(*days):
    """Return the score of any regression in days of (misses, requests)."""
    rows = [
        {"day": date(2026, 3, 1) + timedelta(n), "is_miss": k < misses, "turn": "user", "model": "m", "project": "p"}
        for n, (misses, requests) in enumerate(days)
        for k in range(requests)
    ]
    return regressions(pl.DataFrame(rows).with_columns(label=pl.lit(None, pl.String)))["score"].to_list()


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
        ([(100, 1000)] * 9, [(400, 1000)] * 5 + [(200, 1000)] * 3, True),
        ([(100, 1000)] * 9, [(400, 1000)] * 5 + [(150, 1000)] * 3, False),  # It has all but gone again.
        ([(100, 1000)] * 3, [(900, 3000), (1, 10), (1, 10), (1, 10), (900, 3000)], False),  # Most days are as before.
        ([(0, 300)] * 2, [(5, 10)] * 3, False),  # Two days before.
    ],
)
def test_the_bounds_of_a_regression(before, after, expected):
    assert bool(scores(*before, *after)) == expected


def test_the_score_is_the_likelihood_ratio_over_the_scatter_of_the_days():
    def fit(misses, requests):
        return misses * log(misses / requests) + (requests - misses) * log(1 - misses / requests)

    gain = 2 * (fit(30, 300) + fit(150, 300) - fit(180, 600))
    scatter = 2 * 6**2 / (100 * 0.1 * 0.9) + 2 * 10**2 / (100 * 0.5 * 0.5)
    days = [(misses, 100) for misses in (4, 16, 10, 50, 60, 40)]
    assert scores(*days) == [pytest.approx(gain / (scatter / (len(days) - 2)))]


def test_a_regressions_dollars_are_those_above_the_earlier_rate():
    logs = []
    for day, misses in enumerate([2] * 4 + [16] * 4):
        logs.append(session := PiLog(f"d{day}", START + timedelta(day)))
        session.response(0, 0, 10_000)
        for n in range(20):
            session.response(0, *((0, 10_000) if n < misses else (10_000, 0)))
    rise = load(*logs).findings.row(by_predicate=pl.col("topic") == "regression", named=True)
    assert (rise["misses"], rise["dollars"]) == (64, pytest.approx((64 - 8) * 11.5))
