"""Columns and expressions as keys."""

import polars as pl
import pytest

import cachelab
from cachelab import CachelabError
from tests.logs import chain

LONG = pl.col("prompt_tokens") > 40_000


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(tz="UTC")


def costs(frame, *keys):
    return {row[:-1]: row[-1] for row in frame.group_by(keys).agg(total=pl.col("cost").sum()).rows()}


def test_a_column_of_each_type_is_a_key_and_each_group_a_filter(demo):
    for name in ("thinking", "on_branch", "epoch", "baseline_lifetime", "limit_used", "session_id", "week", "hour"):
        groups = demo.summary(name)
        assert groups["requests"].sum() == demo.requests.height
        value, requests = groups[name, "requests"].row(0)
        assert demo.filter(**{name: value}).requests.height == requests


def test_each_sum_takes_expressions_beside_names(demo):
    size = pl.when(LONG).then(pl.lit("big")).cast(pl.Enum(["big"])).alias("size")
    by = ["agent", LONG.alias("long"), "thinking", size]
    names = "agent", "long", "thinking", "size"
    expected = costs(demo.requests, *by)
    assert costs(demo.summary(by).with_columns(cost="known_cost"), *names) == pytest.approx(expected)
    assert costs(demo.spend(by), *names) == pytest.approx(expected)
    repriced = demo.reprice("claude-haiku-4-5", by).with_columns(cost="known_cost")
    assert costs(repriced, *names) == pytest.approx(expected)
    recorded = demo.what_if(by).filter(policy="recorded").rename({"cost_low": "cost"})
    assert costs(recorded, *names) == pytest.approx(expected)
    responses = demo.requests.filter(kind="assistant").with_columns(cost="prompt_cost")
    assert costs(demo.profile(["source", *by]), *names) == pytest.approx(costs(responses, *by))


def test_a_key_with_the_name_of_a_sum_gets_a_prefix():
    history = chain((0, 0, 8000), (0, 8000, 0), (0, 8000, 0)).load()
    assert history.summary("hit_rate")["by_hit_rate", "requests"].rows() == [(0, 1), (100, 2)]
    assert history.summary("cost")["by_cost", "cost"].rows() == [pytest.approx((0.8, 1.6)), (10, 10)]
    spend = history.spend([pl.col("cost") > 1, pl.col("cache_read").alias("by_cost")])
    assert spend.columns[:2] == ["by_by_cost", "by_cost"]
    assert spend["cost"].sum() == pytest.approx(11.6)


def test_expressions_that_print_alike_have_their_own_sums():
    history = chain((1, 0, 0), (2, 0, 0), (3, 0, 0)).load()
    for least, requests in ((1, [1, 2]), (2, [2, 1])):
        key = pl.col("input").map_batches(lambda values, least=least: values > least, pl.Boolean)
        assert history.summary(key)["requests"].to_list() == requests


def test_expressions_can_be_constant_several_or_of_derived_keys(demo):
    assert demo.summary(pl.lit("all").alias("of"))["of", "requests"].rows() == [("all", demo.requests.height)]
    assert demo.summary(pl.col("agent", "role")).equals(demo.summary(["agent", "role"]), null_equal=True)
    assert demo.summary(pl.col("week").dt.week())["week"].to_list() == [15, 16, 17]
    assert demo.summary(["cause", LONG])["requests"].sum() == demo.misses.height
    assert demo.summary(["session", "session_id", pl.col("session_id")]).height == demo.summary("session").height


def test_an_empty_selection_takes_any_key(demo):
    nothing = demo.filter(project="none")
    for method in (nothing.summary, nothing.spend, nothing.profile, nothing.what_if):
        assert method(["thinking", LONG, pl.lit(1)]).is_empty()


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (pl.col("cost").sum(), "one value for each request"),
        (["day", pl.len()], "one value for each request"),
        (pl.col("model").unique(), "one value for each request"),
        (pl.col("colour") > 1, "by 'colour'. Choose from day, .*thinking"),
        (pl.col("model").dt.year(), "by that expression"),
        ("events", "no single value"),
        (["day", pl.col("day").dt.weekday()], "Two keys have the name 'day'"),
    ],
    ids=range(7),
)
def test_what_is_no_key_raises_one_error(demo, by, message):
    with pytest.raises(CachelabError, match=message):
        demo.summary(by)


def test_a_pieces_own_key_is_taken_only_by_name():
    with pytest.raises(CachelabError, match="Give 'source' by its name"):
        chain((1, 0, 0)).load().profile(pl.col("source") == "user")
