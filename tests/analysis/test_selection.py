"""The parts of the bill, filters, blocks and comparisons."""

from datetime import timedelta

import polars as pl
import pytest

import cachelab
from tests.logs import START, PiLog, chain, load, usage


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(tz="UTC")


def test_each_dollar_goes_to_its_part():
    log = chain((100, 0, 8000, 10), (0, 8000, 1000), (0, 0, 10_000))
    log.add("compaction", provider="acme", model="large", usage=usage(500, cost={"input": 0.5}))
    log.response(100, model="unpriced")
    spend = log.load().spend()
    parts = {"side_calls": 0.5, "output": 0.05, "cold_starts": 10.1, "misses": 10.35, "context": 1.7, "new_input": 2.5}
    assert dict(spend["part", "cost"].rows()) == pytest.approx(parts | {"other": 0})
    assert set(spend["unpriced"]) == {1}


@pytest.mark.parametrize("key", ["agent", "role", "project", "day"])
def test_the_parts_of_each_group_add_up_to_its_requests(demo, key):
    parts = dict(demo.spend(key).group_by(key).agg(pl.col("cost").sum()).rows())
    assert parts == pytest.approx(dict(demo.requests.group_by(key).agg(pl.col("cost").sum()).rows()))


def test_net_savings_take_off_the_premium_for_writes():
    total = chain((0, 0, 8000), (0, 8000, 0)).load().summary([])
    assert total["savings", "net_savings"].row(0) == pytest.approx((7.2, 5.2))


def test_a_filter_changes_no_request_and_disjoint_ones_add_up(demo):
    long = pl.col("prompt_tokens") > 40_000
    assert demo.filter(long, agent="claude").requests.equals(demo.requests.filter(long, agent="claude"))
    halves = [demo.filter(each).summary([]) for each in (long, ~long)]
    for name in ("known_cost", "misses", "requests"):
        assert sum(half[name].item() for half in halves) == pytest.approx(demo.summary([])[name].item())


def test_a_filter_is_described_by_its_equalities_and_the_columns_of_its_conditions(demo):
    odd = (pl.col("cost") > 1) | (pl.col("cost") < pl.col("miss_cost"))
    assert "where a condition on cost, miss_cost holds and agent = claude" in repr(
        demo.filter(odd).filter(agent="claude")
    )
    assert demo.filter(demo.requests["on_branch"]).scope.filters == ("a condition holds",)


def test_a_project_matches_by_its_path_or_its_whole_last_part():
    history = load(chain((0, 0, 9), name="a", cwd="/src/shop"), chain((0, 0, 8), name="b", cwd="C:\\src\\workshop"))
    for name, sessions in (("shop", ["a"]), ("/src/shop/", ["a"]), ("workshop", ["b"]), ("src", [])):
        assert history.filter(project=name).sessions["session_id"].to_list() == sessions


def test_an_empty_selection_gives_empty_frames_and_an_unknown_column_the_choices(demo):
    nothing = demo.filter(project="none")
    for name in ("sessions", "entries", "records", "requests", "misses", "findings", "triggers", "models"):
        assert getattr(nothing, name).is_empty()
        assert getattr(nothing, name).schema == getattr(demo, name).schema
    assert nothing.summary("day").is_empty()
    with pytest.raises(cachelab.CachelabError, match=r"no column 'projekt'\. Choose from .*project"):
        demo.filter(projekt="a")


@pytest.mark.parametrize(("seconds", "hours"), [(17_989, [9, 9]), (17_990, [9, 14])])
def test_a_block_lasts_five_hours_from_the_hour_of_its_first_request(seconds, hours):
    log = chain((0, 0, 9000))
    log.response(0, 9000, 0, wait=seconds)
    assert [block.hour for block in log.load().requests["block"]] == hours


def sides(before, after, model="large"):
    """Compare sessions of 20 requests, given how many miss in each."""
    logs = []
    for day, misses in enumerate([*before, *after]):
        logs.append(log := PiLog(f"d{day}", START + timedelta(day)))
        for n in range(21):
            counts = (0, 9000) if n <= misses else (9000, 0)
            log.response(0, *counts, model=model if day >= len(before) else "large")
    frame = load(*logs).compare(at=(START + timedelta(len(before))).date())
    return frame.row(by_predicate=pl.col("measure") == "miss_rate", named=True)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([8, 9, 10, 11, 12], [1, 2, 1, 2, 1], "better"),
        ([1, 2, 1, 2, 1], [8, 9, 10, 11, 12], "worse"),
        ([8, 9, 10, 11, 12], [1, 2, 1, 2], "too few sessions"),
        ([0, 0, 0, 0, 20], [0, 0, 0, 0, 0], "no clear change"),  # By requests it would be clear.
    ],
)
def test_the_verdict_goes_by_sessions(before, after, verdict):
    row = sides(before, after)
    assert (row["verdict"], row["before"], row["mix_changed"]) == (verdict, sum(before), False)


def test_a_comparison_says_when_the_models_changed_too():
    row = sides([8] * 5, [1] * 5, model="small")
    assert row["mix_changed"]
    assert "The mix of models changed too" in row["note"]


def test_compare_takes_one_way_to_split(demo):
    with pytest.raises(cachelab.CachelabError, match="takes one of these"):
        demo.compare(pl.col("cost") > 0, at="2026-04-10")


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        (pl.col("cost") >= 0.5, "cost >= 0.5"),
        (pl.col("model") != "large", "model != large"),
        (pl.col("time") < START, "time < 2026-03-02 09:00:00+00:00"),
        (pl.col("input") > pl.len(), "a condition on input holds"),
        (pl.col("input") == pl.Series([1, 2]), "a condition on input holds"),
        (pl.col("input").is_in([1]), "a condition on input holds"),
    ],
)
def test_a_comparison_with_a_value_is_worded_and_any_other_names_its_columns(predicate, words):
    assert chain((1, 9, 0), (2, 9, 0)).load().filter(predicate).scope.filters == (words,)
