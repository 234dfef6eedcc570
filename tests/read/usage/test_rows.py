from datetime import timedelta

import polars as pl
import pytest

import cachelab
from tests.logs import PRICES, START


def rows(**columns):
    times = [START + timedelta(minutes=minutes) for minutes in (0, 1, 20)]
    counts = {"input": 5, "cache_read": [0, 9000, 0], "cache_write": [9000, 100, 9200]}
    return pl.DataFrame({"session_id": "a", "time": times, **counts} | columns)


def test_rows_get_the_whole_analysis_in_time_order():
    history = cachelab.load(rows(model="claude-sonnet-4-5", output=10).reverse())
    assert history.records["entry_id", "epoch"].rows() == [("R3", 0), ("R2", 0), ("R1", 0)]
    assert history.misses["cause", "cost_source"].rows() == [("expired", "model-estimate")]
    assert str(history.session().status()).startswith("◆ 33% ◇ 0%")


def test_only_a_given_epoch_makes_a_boundary():
    history = cachelab.load(rows(epoch=[0, None, 1]).lazy())
    assert (history.records["epoch"].to_list(), history.misses.height) == ([0, 0, 1], 0)


def test_what_is_not_given_stays_unknown():
    request = cachelab.load(rows(session_id=7)).requests.row(0, named=True)
    assert (request["session_id"], request["model"], request["output"], request["cost"]) == ("7", None, None, None)


def test_bad_values_are_problems_with_their_row():
    history = cachelab.load(rows(input=[5.0, float("nan"), -1.5], session_id=["a", "a", None]))
    assert history.records["prompt_tokens"].to_list() == [9005, None, None]
    assert history.problems["line", "problem"].rows()[0] == (2, "Unreadable value in input")
    assert history.summary([])["unthreaded"].item() == 1


def test_times_in_any_zone_or_none_are_utc():
    for frame in (
        rows().with_columns(pl.col("time").dt.convert_time_zone("Asia/Tokyo")),
        rows().with_columns(pl.col("time").dt.replace_time_zone(None)),
    ):
        assert cachelab.load(frame).records["time"][0] == START


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (rows().drop("cache_read"), "no column cache_read"),
        (rows(time="today"), "Column time is String"),
        (rows(input="5"), "Column input is String"),
        (rows(model=[[1], [2], [3]]), "Column model is List"),
        (rows().clear(), "no rows"),
    ],
)
def test_a_wrong_column_is_named(frame, message):
    with pytest.raises(cachelab.CachelabError, match=message):
        cachelab.load(frame)


def test_own_prices_apply_to_rows_without_a_provider_also_in_an_archive():
    history = cachelab.load(rows(model="large"), prices=PRICES)
    history.archive("kept")
    assert history.misses["miss_cost"].to_list() == cachelab.load("kept").misses["miss_cost"].to_list()
    assert history.misses["miss_cost"].item() == pytest.approx(9105 * ((5 + 9200 * 1.25) / 9205 - 0.1) / 1000)
