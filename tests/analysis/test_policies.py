import pytest

from tests.logs import PiLog, chain


def change(log, policy):
    return log.load().what_if().filter(policy=policy)["change_low", "change_high"].row(0)


def paused(seconds):
    log = chain((0, 0, 10_000))
    log.response(0, 0, 10_000, wait=seconds)
    return log


def test_one_hour_retention_cures_a_pause_under_an_hour_at_the_low_end():
    assert change(paused(1000), "retention_1h") == pytest.approx((15 - 19, 15))
    assert change(paused(4000), "retention_1h") == pytest.approx((15, 15))


def test_five_minute_retention_writes_again_after_a_pause_except_what_was_shared():
    log = PiLog()
    log.response(0, 2000, 8000, extra={"cacheWrite1h": 8000})
    log.response(0, 10_000, 0, wait=1000)
    assert change(log, "retention_5m") == pytest.approx((-6 + 8 * 1.15, -6 + 10 * 1.15))


@pytest.mark.parametrize(("seconds", "pings", "cured"), [(1000, 3, 11.5), (1920, 6, 11.5), (1930, 6, 0)])
def test_warming_pings_for_at_most_half_an_hour_and_after_the_last_request(seconds, pings, cured):
    assert change(paused(seconds), "keep_warm") == pytest.approx((pings + 6 - cured, pings + 6))


def test_a_stable_prefix_cures_neither_expiry_nor_a_model_switch():
    log = paused(1000)
    log.response(0, 0, 10_000, model="small")
    log.response(0, 0, 10_000, model="small")
    assert change(log, "stable_prefix") == pytest.approx((-11.5, 0))


def test_without_a_cache_every_token_is_input():
    policies = chain((0, 0, 1000, 100), (0, 1000, 0, 100)).load().what_if()
    costs = dict(policies["policy", "cost_high"].rows())
    assert (costs["recorded"], costs["no_cache"]) == pytest.approx((2.35, 3))


def test_a_policy_that_the_provider_does_not_offer_changes_nothing():
    log = PiLog()
    for _ in range(2):
        log.response(1000, 9000, 0, wait=1000, provider="deepseek", model="deepseek-chat")
    assert [change(log, policy) for policy in ("retention_1h", "retention_5m", "keep_warm")] == [(0, 0)] * 3


def test_unpriced_requests_are_left_out_and_counted():
    log = paused(10)
    log.response(1, 9, 0, model="unheard-of")
    assert log.load().what_if()["cost_high", "requests", "unpriced"].row(0) == (pytest.approx(25), 2, 1)


def test_a_compaction_pays_for_its_call_and_a_cold_start_and_then_reads_less():
    history = chain((0, 2000, 14_000), (0, 16_000, 74_000), (0, 90_000, 20_000), (0, 110_000, 1000)).load()
    # It leaves the head and a summary of 4,000 tokens, and so drops 80,000. The first 2,000 stay cached.
    call, cold_start, saved = 100_000 * 0.1 + 4000 * 5, 18_000 * (1.25 - 0.1), (70_000 + 80_000) * 0.1 + 10_000 * 1.25
    low = (call + cold_start - saved) / 1000
    row = history.what_if().filter(policy="compact_100k")["change_low", "change", "change_high"].row(0)
    assert row == pytest.approx((low, low + 0.1 * 80 * 1.25, low + 0.25 * 80 * 1.25))
