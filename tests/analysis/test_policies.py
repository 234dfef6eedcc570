import pytest
from msgspec.structs import replace

import cachelab
from tests.logs import PRICES, PiLog, chain, load, of_logs
from tests.read.samples import only_log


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


def test_five_minute_retention_writes_again_at_the_price_that_the_log_reports():
    log = chain((0, 0, 10_000))
    log.response(0, 10_000, 1000, wait=1000, extra={"cost": {"cacheWrite": 3}})
    assert change(log, "retention_5m")[1] == pytest.approx(10 * (3 - 0.1))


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


GROWTH = [(0, 2000, 14_000), (0, 16_000, 74_000), (0, 90_000, 20_000), (0, 110_000, 1000)]


def compacting(history, **where):
    row = history.filter(**where).what_if().filter(policy="compact_100k")
    return row["change_low", "change", "change_high", "compactions"].row(0)


@pytest.mark.parametrize(("agent", "call"), [("claude", 100_000 * 0.1), ("pi", 64_000 * 1.0)])
def test_a_compaction_pays_for_its_call_and_a_cold_start_and_then_reads_less(agent, call):
    """Claude Code's call reads the cached prompt. Pi's sends what is dropped as a new one."""
    log = only_log(chain(*GROWTH).write())
    # It leaves the first prompt and 20,000 tokens, and so drops 64,000. The first 2,000 stay cached.
    summary, cold_start, saved = 4000 * 5, 34_000 * (1.25 - 0.1), (54_000 + 64_000) * 0.1 + 10_000 * 1.25
    low = (call + summary + cold_start - saved) / 1000
    expected = low, low + 0.08 * 64 * 1.25, low + 0.25 * 64 * 1.25, 1
    assert compacting(of_logs([replace(log, agent=agent)], PRICES)) == pytest.approx(expected)


def compacted(times, left, name="c", cwd="/app", fetched=0):
    """Make a log whose compactions drop 50,000 tokens. It grows by 100 a request, and by `fetched` once after each."""
    log = PiLog(name, cwd=cwd)
    for epoch in range(times + 1):
        if epoch:
            log.add("compaction")
        sizes = [
            left,
            *range(left + fetched + 100, left + fetched + 2100, 100),
            *range(left + 48_000, left + 50_001, 100),
        ]
        for size in sizes:
            log.response(0, size - 100, 100)
    return log


def test_three_compactions_give_the_size_from_the_project_or_else_the_label_and_never_from_another():
    def low(*others, label="ana"):
        sources = {"ana": [chain(*GROWTH).write()]}
        sources.setdefault(label, []).extend(log.write() for log in others)
        return compacting(cachelab.load(sources, prices=PRICES, cache=False), session_id="s")[0]

    own, elsewhere = compacted(3, 10_000), compacted(3, 50_000, "e", "/other")
    assert low(compacted(2, 10_000)) == low(own, label="ci") == low(compacted(3, 36_000)) == pytest.approx(low())
    assert low(own, elsewhere) == low(own) != low(elsewhere) != low()


@pytest.mark.parametrize(("times", "share"), [(10, 0.2), (9, 0.08)])
def test_ten_compactions_give_the_share_that_is_fetched_again(times, share):
    low, best, *_ = compacting(load(chain(*GROWTH), compacted(times, 36_000, fetched=10_000)), session_id="s")
    assert best - low == pytest.approx(share * 64 * 1.25)


def test_a_session_that_starts_above_the_size_is_compacted_at_once():
    def compactions(first):
        return compacting(load(chain((0, 0, first)), compacted(3, 36_000)), session_id="s")[-1]

    assert (compactions(100_000), compactions(100_001)) == (0, 1)
