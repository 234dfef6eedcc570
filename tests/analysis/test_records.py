"""The decision table, the comparisons and the bands."""

from datetime import timedelta

import pytest

from tests.logs import PiLog, chain, usage


def column(session, name):
    return session.records[name].to_list()


def test_a_response_with_cache_activity_is_a_known_sample():
    session = chain((10, 0, 90), (10, 90, 0)).session()
    assert column(session, "hit_rate") == session.trend()["hit_rate"].to_list() == [0, 90]
    assert (session.totals.hit_rate, session.complete) == (45, True)


def test_zeros_before_the_provider_shows_a_cache_are_unknown_and_stay_so():
    session = chain((100, 0, 0), (10, 90, 0)).session()
    assert session.records["hit_rate", "savings", "prompt_tokens"].row(0) == (None, None, 100)
    assert column(session, "prompt_cost")[0] == pytest.approx(0.1)
    assert column(session, "previous_entry_id") == [None, None]
    totals = session.totals
    assert (totals.hit_rate, totals.known_hit_rate, totals.known_records, totals.savings) == (None, 90, 1, None)
    assert session.complete


def test_zeros_after_the_provider_shows_a_cache_are_a_complete_miss_even_in_a_later_epoch():
    log = chain((10, 0, 90))
    log.add("compaction")
    log.response(100)
    assert log.session().records["hit_rate", "savings", "band"].row(1) == (0, 0, "Low")


def test_the_support_signal_is_per_provider_and_per_branch():
    log = PiLog()
    root = log.user()
    log.response(10, 90, 0)
    log.response(10, 90, 0, parent=root, provider="other")
    log.response(100)
    assert column(log.session(), "hit_rate") == [90, None]


def test_a_response_without_tokens_is_unknown_and_breaks_the_comparison():
    session = chain((10, 0, 90), (0, 0, 0), (10, 90, 0)).session()
    assert session.records["prompt_tokens", "hit_rate", "prompt_cost", "cost_source"].row(1) == (0, None, 0, "reported")
    assert column(session, "previous_entry_id") == [None] * 3


@pytest.mark.parametrize(("reason", "status"), [("error", "error"), ("aborted", "cancelled"), ("toolUse", "recorded")])
def test_failed_responses_keep_their_recorded_usage(reason, status):
    log = PiLog()
    log.response(10, 90, 0, stopReason=reason)
    assert log.session().records["status", "hit_rate"].row(0) == (status, 90)


@pytest.mark.parametrize("bad", [None, -7323, "12", True, 1.5, float("nan"), float("inf"), 2**53 + 1, [], {}])
def test_a_malformed_count_makes_the_row_and_the_totals_unknown(bad):
    history = chain((10, 0, 90), (bad, 90, 0), (10, 90, 0)).load()
    session, totals = history.session(), history.session().totals
    assert session.records["input", "cache_read", "prompt_tokens", "hit_rate", "prompt_cost"].row(1) == (None,) * 5
    assert (totals.input, totals.cache_read, totals.prompt_cost, totals.savings, totals.hit_rate) == (None,) * 5
    assert (totals.records, totals.known_hit_rate, session.complete) == (3, 45, False)
    assert column(session, "previous_entry_id") == [None] * 3
    assert set(history.problems["line"]) == {3}


def test_whole_floats_and_the_largest_count_are_counts():
    assert column(chain((12.0, 2**53, 0)).session(), "prompt_tokens") == [2**53 + 12]


def test_a_total_too_large_for_its_column_is_unknown_and_does_not_wrap():
    history = chain(*[(0, 2**53, 0)] * 1100).load()
    assert history.sessions["cache_read", "hit_rate"].row(0) == history.summary([])["cache_read", "hit_rate"].row(0)
    assert history.sessions["cache_read", "hit_rate"].row(0) == (None, 100)


@pytest.mark.parametrize("boundary", ["compaction", "branch_summary"])
def test_a_summary_with_usage_is_an_auxiliary_row_and_starts_an_epoch(boundary):
    log = chain((10, 0, 90))
    log.add(boundary, usage=usage(100))
    log.response(10, 90, 0)
    session = log.session()
    assert session.records["kind", "provider", "model", "epoch", "hit_rate"].row(1) == (boundary, None, None, 1, None)
    assert column(session, "previous_entry_id") == [None] * 3
    assert session.trend()["new_epoch"].to_list() == [False, True]


@pytest.mark.parametrize(("fields", "rows", "complete"), [({}, 2, True), ({"usage": None}, 3, False)])
def test_a_summary_without_usage_only_starts_an_epoch_and_a_malformed_one_has_a_null_row(fields, rows, complete):
    log = chain((10, 0, 90))
    log.add("compaction", **fields)
    log.response(10, 90, 0)
    session = log.session()
    assert (session.records.height, column(session, "epoch")[-1], session.complete) == (rows, 1, complete)


def test_warming_is_counted_but_is_no_point_signal_or_baseline():
    log = PiLog()
    log.warm(100)
    log.response(100)
    first = log.response(10, 0, 90)
    log.warm(100)
    log.add("usage", kind="title", usage=usage(5))
    log.response(10, 90, 0)
    session = log.session()
    assert column(session, "kind") == ["cache_warm", "assistant", "assistant", "cache_warm", "usage", "assistant"]
    assert session.trend()["hit_rate"].to_list() == [None, 0, 90]
    assert column(session, "previous_entry_id") == [None] * 5 + [first]


@pytest.mark.parametrize("switch", [{"model": "small"}, {"provider": "other"}])
def test_a_model_switch_is_flagged_and_still_compared(switch):
    log = chain((10, 0, 90))
    log.response(10, 0, 100, **switch)
    assert log.session().records["model_changed", "rebilled_tokens"].row(1) == (True, 100)


def test_bookkeeping_and_tool_usage_have_no_record_and_keep_the_baseline():
    log = chain((10, 0, 90))
    log.add("custom")
    log.message("toolResult", usage=usage(7))
    log.response(10, 90, 0)
    history = log.load()
    assert history.records["previous_entry_id"].to_list() == [None, "s1"]
    assert history.requests["kind"].to_list() == ["assistant", "tool", "assistant"]


def test_a_comparison_gives_every_change():
    row = chain((0, 800, 200), (100, 600, 500)).session().records.row(1, named=True)
    expected = {"hit_rate_change": -30, "hit_rate_loss": 30, "prompt_change": 200, "cache_read_change": -200}
    expected |= {"eligible_tokens": 1000, "rebilled_tokens": 400, "miss_premium": 0.4 * (725 / 600 - 0.1)}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert (row["model_changed"], row["start_gap"]) == (False, timedelta(seconds=10))


def test_a_start_gap_is_never_negative_and_needs_both_starts():
    log = chain((0, 0, 9))
    log.response(0, 9, 0, wait=-60)
    log.response(0, 9, 0, timestamp=None)
    assert column(log.session(), "start_gap") == [None, timedelta(0), None]


def test_bands_use_the_raw_rate_and_labels_never_round_into_another():
    reads = [0, 1, 499_999, 500_000, 899_999, 900_000, 999_999, 1_000_000]
    trend = chain(*[(0, read, 1_000_000 - read) for read in reads], (0, 0, 0)).session().trend()
    assert trend["label"].to_list() == ["0%", "<0.01%", "<50%", "50%", "<90%", "90%", "<100%", "100%", "unknown"]
    assert trend["band"].to_list() == ["Low"] * 3 + ["Moderate"] * 2 + ["High"] * 3 + ["Unavailable"]


def test_the_trend_keeps_the_latest_points_with_no_separator_before_the_first():
    log = chain(*[(1, 9, 0)] * 8)
    log.add("compaction")
    for _ in range(32):
        log.response(1, 9, 0)
    session = log.session()
    assert (session.trend()["position"].to_list(), session.trend()["new_epoch"].any()) == (list(range(1, 33)), False)
    assert (session.trend(None).height, session.trend(None)["new_epoch"].sum(), session.totals.records) == (40, 1, 40)


def test_a_session_without_usage_is_complete_and_has_no_rate():
    session = PiLog().session()
    assert (session.totals.records, session.totals.prompt_tokens, session.totals.hit_rate) == (0, 0, None)
    assert (session.complete, session.trend().height, session.findings.height, session.leaves.height) == (True, 0, 0, 0)
