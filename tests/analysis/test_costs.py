from datetime import UTC, datetime

import pytest

from tests.logs import COST, PiLog, chain


def priced(*counts, prices=None, start=None, **fields):
    log = PiLog(**{"start": start} if start else {})
    log.response(*counts, **fields)
    return log.load(**{"prices": prices} if prices else {}).requests.row(0, named=True)


def table(**cost):
    return {"providers": {"acme": {"models": [{"id": "large", "cost": cost}]}}}


@pytest.mark.parametrize(
    ("reported", "cost", "source"),
    [
        ({"input": 2, "cacheRead": 3, "cacheWrite": 4}, 9, "reported"),
        ({"input": 0, "cacheRead": 0, "cacheWrite": 0}, 2.35, "model-estimate"),
        ({"input": 2, "cacheRead": -1}, 3.35, "mixed"),
    ],
)
def test_a_reported_cost_above_zero_goes_before_the_table(reported, cost, source):
    row = priced(1000, 1000, 1000, extra={"cost": reported})
    assert (row["prompt_cost"], row["cost_source"]) == (pytest.approx(cost), source)


def test_a_component_without_tokens_costs_nothing_whatever_was_reported():
    assert priced(1000, 0, 0, extra={"cost": {"input": 2, "cacheRead": 5}})["prompt_cost"] == 2


@pytest.mark.parametrize("fields", [{"model": "unheard-of"}, {"prices": table(**dict.fromkeys(COST, 0))}])
def test_a_model_without_prices_or_with_only_zeros_is_unpriced(fields):
    row = priced(10, 90, 0, **fields)
    assert (row["prompt_cost"], row["cost"], row["savings"], row["cost_source"]) == (None, None, None, "unavailable")


def test_one_zero_in_the_table_is_a_price():
    assert priced(0, 0, 1000, prices=table(**COST | {"cacheWrite": 0}))["prompt_cost"] == 0


@pytest.mark.parametrize(("prompt", "price"), [(1000, 1000), (1001, 2000), (2001, 3000)])
def test_the_highest_tier_that_the_prompt_strictly_exceeds_applies(prompt, price):
    tiers = [COST | {"inputTokensAbove": above, "input": price} for above, price in ((2000, 3000), (1000, 2000))]
    row = priced(0, prompt, 0, prices=table(**COST, tiers=tiers))
    assert row["savings"] == pytest.approx(prompt * (price - 100) / 1e6)


@pytest.mark.parametrize(("one_hour", "kept", "cost"), [(400, 400, 0.75 + 0.8), (5000, 1000, 2)])
def test_one_hour_writes_cost_twice_the_input_and_are_at_most_the_writes(one_hour, kept, cost):
    row = priced(0, 0, 1000, extra={"cacheWrite1h": one_hour})
    assert (row["cache_write_1h"], row["prompt_cost"]) == (kept, pytest.approx(cost))


def test_savings_use_the_rows_own_unit_prices_and_are_never_negative():
    assert priced(10, 100, 0, extra={"cost": {"input": 1, "cacheRead": 2}})["savings"] == pytest.approx(8)
    assert priced(10, 100, 0, extra={"cost": {"input": 1, "cacheRead": 20}})["savings"] == 0


def test_the_miss_premium_is_unknown_without_its_prices_even_with_nothing_rebilled():
    log = PiLog()
    for counts in ((0, 0, 100), (0, 100, 0)):
        log.response(*counts, model="unheard-of")
    assert log.session().records["rebilled_tokens", "miss_premium"].row(1) == (0, None)


def test_cost_adds_output_and_needs_its_count():
    assert priced(1000, 0, 0, 100)["cost"] == pytest.approx(1.5)
    assert priced(1000, 0, 0, None)["cost"] is None


@pytest.mark.parametrize(
    ("provider", "model", "when"),
    [
        ("anthropic", "claude-sonnet-4-5", (2026, 3, 1, 9)),
        ("openai", "o3", (2025, 5, 1, 9)),
        ("openai", "o3", (2025, 8, 1, 9)),
        ("deepseek", "deepseek-chat", (2025, 8, 1, 9)),
        ("deepseek", "deepseek-chat", (2025, 8, 1, 20)),
    ],
)
@pytest.mark.parametrize("read", [5_000, 300_000])
def test_list_prices_agree_with_genai_prices_by_date_hour_and_tier(provider, model, when, read):
    from genai_prices import Usage, calc_price

    moment, counts = (
        datetime(*when, tzinfo=UTC),
        Usage(input_tokens=read + 700, cache_read_tokens=read, output_tokens=50),
    )
    expected = calc_price(counts, model, provider_id=provider, genai_request_timestamp=moment).total_price
    assert priced(700, read, 0, 50, provider=provider, model=model, start=moment)["cost"] == pytest.approx(
        float(expected)
    )


def test_a_partial_sum_is_never_the_total():
    log = chain((1000, 0, 1000))
    log.response(10, 90, 0, model="unheard-of")
    session = log.session()
    totals = session.totals
    assert (totals.prompt_cost, totals.known_prompt_cost, totals.priced_records) == (None, pytest.approx(2.25), 1)
    assert "$2.25 over 1 of 2 requests (a partial sum)" in repr(session)


def test_a_free_cancelled_response_does_not_make_an_unpriced_session_cost_zero():
    log = chain((0, 0, 0))
    log.response(10, 90, 0, model="unheard-of")
    history = log.load()
    assert history.session().totals.known_prompt_cost is history.summary([])["known_cost"].item() is None
    assert history.what_if()["cost_low"].count() == 0
