"""The same tokens at another model's prices."""

import msgspec
import pytest

import cachelab
from cachelab.model.log import Entry, Log
from tests.logs import COST, RUN_START, of_logs

HALF = {name: price / 2 for name, price in COST.items()}
MODELS = [{"id": "large", "cost": COST}, {"id": "small", "cost": HALF, "contextWindow": 1110}]
PRICES = {"providers": {"acme": {"models": MODELS}}}
WRITTEN = {"input": 0, "cache_read": 0, "cache_write": 100_000, "output": 0}


def history(*requests):
    usual = Entry(1, "e", None, "assistant", RUN_START, "assistant", provider="acme", model="large")
    usual = msgspec.structs.replace(usual, input=10, cache_read=1000, cache_write=100, output=20)
    entries = [msgspec.structs.replace(usual, time=RUN_START + n * 1000, **each) for n, each in enumerate(requests)]
    return of_logs([Log("pi", f"s{n}", entries=[entry]) for n, entry in enumerate(entries)], PRICES)


def total(history, model):
    return history.reprice(model).row(0, named=True)


@pytest.mark.parametrize("model", ["small", "acme/small", " small "])
def test_each_kind_of_token_takes_the_other_price(model):
    row = total(history({}, {}), model)
    assert (row["cost"], row["repriced_cost"], row["difference"]) == pytest.approx((0.67, 0.335, -0.335))
    assert (row["requests"], row["priced_as"]) == (2, "acme/small")
    assert "predicts neither" in row["assumes"]


def test_a_cost_that_the_log_reports_is_not_carried_over():
    row = total(history({"total_cost": 9.0, "output_cost": 8.0}), "small")
    assert (row["cost"], row["repriced_cost"]) == pytest.approx((9, 0.1675))


def test_only_the_selected_requests_are_priced_and_keys_group_them():
    both = history({"activity": "/review"}, {"output": 220})
    assert total(both.filter(activity="/review"), "small")["repriced_cost"] == pytest.approx(0.1675)
    assert both.reprice("small", "activity")["repriced_cost"].to_list() == pytest.approx([0.1675, 0.6675])
    assert both.reprice("large", "activity")["difference"].to_list() == pytest.approx([0, 0])


def test_a_model_without_a_price_can_be_repriced_but_gives_no_difference():
    row = total(history({}, {"model": "local"}), "small")
    assert (row["cost"], row["difference"], row["unpriced"]) == (None, None, 1)
    assert (row["repriced_cost"], row["known_difference"]) == pytest.approx((0.335, -0.1675))


def test_unknown_counts_leave_the_sum_unknown():
    row = total(history({}, {"output": None}), "small")
    assert (row["repriced_cost"], row["known_repriced_cost"]) == (None, pytest.approx(0.1675))


def test_prompts_that_would_not_fit_are_counted():
    both = history({}, {"input": 11})
    assert (total(both, "small")["too_long"], total(both, "large")["too_long"]) == (1, None)


@pytest.mark.parametrize(
    ("fields", "model", "cost"),
    [
        ({}, "claude-haiku-4-5", 0.125),
        ({"cache_write_1h": 100_000}, "claude-haiku-4-5", 0.2),
        ({"cache_write_1h": 100_000}, "gpt-5", 0.125),
        ({"tier": "batch"}, "claude-haiku-4-5", 0.0625),
        ({"speed": "fast"}, "claude-haiku-4-5", 0.125),
    ],
)
def test_a_request_is_served_as_it_was_where_the_model_has_a_price_for_that(fields, model, cost):
    opus = {"provider": "anthropic", "model": "claude-opus-4-6"}
    assert total(history(opus | WRITTEN | fields), model)["repriced_cost"] == pytest.approx(cost)


@pytest.mark.parametrize(("model", "message"), [("lagre", "Did you mean large"), ("", "name of"), (None, "name of")])
def test_a_model_without_prices_is_a_mistake(model, message):
    with pytest.raises(cachelab.CachelabError, match=message):
        history({}).reprice(model)


def test_an_empty_selection_costs_nothing():
    assert total(history({}).filter(role="subagent"), "small")["repriced_cost"] == 0
