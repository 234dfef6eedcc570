"""Findings that name a setting, and the losses that are no misses."""

from datetime import timedelta

import polars as pl
import pytest
from msgspec.structs import replace

import cachelab
from cachelab import simulate
from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE
from tests.logs import COST, PRICES, START, PiLog, chain, load, of_logs
from tests.read.samples import only_log


def paused(pauses, hourly=False, requests=30):
    log, size = PiLog(), 50_000
    log.response(0, 0, size, extra={"cacheWrite1h": size * hourly})
    for n in range(1, requests):
        read = 0 if n <= pauses else size
        written = size + 100 - read
        log.response(0, read, written, wait=600 if n <= pauses else 10, extra={"cacheWrite1h": written * hourly})
        size += 100
    return log.load()


def test_the_best_estimate_decides_even_where_the_high_end_loses():
    history = paused(5)
    finding = history.findings.row(0, named=True)
    policy = history.what_if().row(by_predicate=pl.col("policy") == finding["subject"], named=True)
    assert policy["change_low"] <= policy["change"] < 0 < policy["change_high"]
    assert (finding["recoverable"], finding["misses"]) == (pytest.approx(-policy["change"]), 5)
    assert (finding["per_30_days"], finding["effect"]) == (None, "free")
    assert finding["setting"] in finding["advice"]
    assert finding["advice"].endswith("`history.filter(agent='pi', role='main').compare(at='2026-03-03')`")


def test_a_cure_is_not_advised_where_only_its_low_end_saves():
    log = chain((0, 0, 50_000))
    for n in range(40):  # Requests miss after short pauses too, so an hour would cure few.
        log.response(0, *((50_000, 0) if n == 39 else (0, 50_000)), wait=600 if n < 30 else 10)
    history = log.load()
    policy = history.what_if().row(by_predicate=pl.col("policy") == "retention_1h", named=True)
    assert policy["change_low"] < 0 < policy["change"]
    assert "retention_1h" not in history.findings["subject"]


@pytest.mark.parametrize(("requests", "advised"), [(20, True), (19, False)])
def test_a_policy_takes_twenty_requests(requests, advised):
    assert ("policy" in paused(5, requests=requests).findings["topic"]) == advised


def test_a_miss_has_one_finding_of_its_cause_and_each_agent_gets_its_own_advice():
    history = cachelab.demo()
    findings = history.findings
    claimed = pl.concat(history.misses_of(name) for name in findings.filter(topic="cause")["id"])
    assert claimed.select("session_id", "entry_id").is_unique().all()
    assert findings["recoverable"].fill_null(0).is_sorted(descending=True)
    assert not findings.filter(pl.col("agent") != "pi")["advice"].str.contains("tap install|PI_").any()
    with pytest.raises(cachelab.CachelabError, match="no finding 'nothing'"):
        history.misses_of("nothing")


def test_compaction_is_priced_and_advised_for_long_contexts_only():
    def grown(last):
        sizes = range(10_000, last, 2000)
        return chain((0, 0, 8000), *((0, size - 2000, 2000) for size in sizes)).load()

    long, short = grown(300_000), grown(100_000)
    assert long.findings.row(0, named=True)["subject"] == "compact_200k"
    changes = dict(long.what_if()["policy", "change"].rows())
    assert changes["compact_100k"] < changes["compact_200k"] < changes["compact_400k"] == 0
    assert short.findings.is_empty()


@pytest.mark.parametrize(
    ("size", "requests", "wait", "found"),
    [(2048, 4, 300, True), (2047, 4, 300, False), (2048, 3, 300, False), (2048, 4, 301, False)],
)
def test_long_prompts_in_quick_succession_without_any_caching_are_a_loss(size, requests, wait, found):
    log = PiLog()
    for _ in range(requests):
        log.response(size, wait=wait)
    assert ("never_cached" in log.load().findings["topic"]) == found


@pytest.mark.parametrize(
    ("model", "read_price", "found"), [("gemini-x", 999, True), ("gemini-x", 1000, False), ("unheard-of", 100, False)]
)
def test_a_model_without_a_lifetime_caches_if_its_family_is_known_and_its_reads_are_cheaper(model, read_price, found):
    log = PiLog()
    for _ in range(4):
        log.response(9000, model=model)
    prices = {"providers": {"acme": {"models": [{"id": model, "cost": COST | {"cacheRead": read_price}}]}}}
    assert ("never_cached" in log.load(prices=prices).findings["topic"]) == found


def writing(*hourly):
    """Make a log for each day, of ten writes of 2,000 tokens of which so many are kept for an hour."""
    logs = [PiLog(f"d{day}", START + timedelta(day)) for day in range(len(hourly))]
    for log, tokens in zip(logs, hourly, strict=True):
        for n in range(10):
            log.response(0, 2000 * n, 2000, extra={"cacheWrite1h": tokens})
    return logs


@pytest.mark.parametrize(("hourly", "found"), [(1001, True), (1000, False)])
def test_a_day_has_one_hour_writes_if_most_of_its_written_tokens_are(hourly, found):
    assert ("retention_dropped" in load(*writing(hourly, hourly, 0)).findings["topic"]) == found


def test_a_drop_in_retention_is_priced_from_its_day_on():
    logs = writing(0, 2000, 2000, 0)
    logs[-1].response(0, 0, 20_000, wait=600)
    finding = load(*logs).findings.filter(topic="retention_dropped")
    # An hour reads the 20,000 missed tokens in place of writing them, and makes 40,000 written ones dearer.
    assert finding["dollars", "recoverable"].row(0) == pytest.approx((20 * 1.15, 20 * (2 - 0.1) - 40 * 0.75))


@pytest.mark.parametrize(("long_days", "later_writes", "found"), [(2, 10, True), (1, 10, False), (2, 9, False)])
def test_one_hour_writes_that_give_way_are_dated(long_days, later_writes, found):
    logs = [PiLog(f"d{day}", START + timedelta(day)) for day in range(long_days + 1)]
    for log in logs:
        for n in range(later_writes if log is logs[-1] else 10):
            log.response(0, 2000 * n, 2000, extra={"cacheWrite1h": 2000 * (log is not logs[-1])})
    days = load(*logs).findings.filter(topic="retention_dropped")["day"].to_list()
    assert days == [(START + timedelta(long_days)).date()] * found


@pytest.mark.parametrize(("sessions", "step", "found"), [(10, 1.04, True), (9, 1.04, False), (10, 1.06, False)])
def test_short_sessions_that_each_pay_for_a_like_start_are_a_loss(sessions, step, found):
    logs = [
        chain((0, 0, round(9000 * step**n)), name=f"s{n}", start=START + timedelta(minutes=n)) for n in range(sessions)
    ]
    assert ("shared_prefix" in load(*logs).findings["topic"]) == found


def test_sharing_a_start_saves_only_what_was_not_read_already():
    logs = [chain((0, 1000, 8000), name=f"s{n}", start=START + timedelta(minutes=n)) for n in range(10)]
    assert load(*logs).findings.filter(topic="shared_prefix")["dollars"].item() == pytest.approx(9 * 8 * 1.15)


def switching(*models):
    """Load 10,000 tokens that each model in turn is sent twice. `large` costs ten times as much as `cheap`."""
    log = PiLog()
    for model in models:
        log.response(0, 0, 10_000, 100, model=model)
        log.response(0, 10_000, 0, 100, model=model)
    cheap = {"id": "cheap", "cost": {name: price / 10 for name, price in COST.items()}}
    prices = {"providers": {"acme": {"models": [*PRICES["providers"]["acme"]["models"], cheap]}}}
    return log.load(prices=prices)


@pytest.mark.parametrize("models", [("large", "cheap", "large"), ("cheap", "large", "cheap", "large")])
def test_staying_on_one_model_saves_the_difference_of_two_whole_bills(models):
    history = switching(*models)
    finding = history.findings.row(by_predicate=pl.col("subject") == "model_changed", named=True)
    cured = history.requests.filter(pl.col("eligible_tokens").is_not_null())["cause"].is_null().mean()
    switches, requests = len(models) - 1, 2 * len(models)
    stayed = 12.5 + (requests - 1) * 1 + requests * 0.5 + switches * (1 - cured) * 11.5
    assert finding["recoverable"] == pytest.approx(max(history.requests["cost"].sum() - stayed, 0))
    assert finding["effect"] == "changes_work"


def test_curing_one_of_two_causes_saves_nothing():
    def saved(wait):
        log = chain((0, 0, 9000), *[(0, 9000, 0)] * 9)
        log.response(0, 0, 9000, model="small", wait=wait)
        return log.load().findings["recoverable"].item()

    assert (saved(300), saved(301)) == (pytest.approx(0.9 * 10.35), 0)


@pytest.mark.parametrize(("later", "saved"), [(3, 0.8 * 10.35 - 4), (9, 0)])
def test_not_editing_saves_the_miss_less_reading_what_was_taken_out(later, saved):
    log = chain((0, 0, 19_000), (0, 19_000, 0))
    log.add("context_edit")
    for number in range(later + 1):
        log.response(0, *((9000, 0) if number else (0, 9000)))
    assert log.load().findings.filter(subject="history_edited")["recoverable"].item() == pytest.approx(saved)


@pytest.mark.parametrize(("output", "listed"), [(180_000, True), (182_000, False)])
def test_a_finding_is_listed_from_one_percent_of_its_agents_bill(output, listed):
    log = chain((0, 0, 9000, output), *[(0, 9000, 0)] * 9)
    log.response(0, 0, 9000, model="small")
    assert log.load().findings["subject", "listed"].rows() == [("model_changed", listed)]


@pytest.mark.parametrize(("sessions", "found"), [(5, True), (4, False)])
def test_the_subagents_finding_takes_five_sessions_however_many_subagents_they_have(sessions, found):
    workload = Workload(program=CLAUDE, habits=Habits(chances={"subagent": 0.9}), days=range(sessions), turns=(4, 4))
    history = cachelab.load(simulate.write("logs", agents=workload.run(0)), cache=False)
    assert history.requests.filter(role="subagent")["session_id"].n_unique() > 5
    assert ("subagents" in history.findings["subject"]) == found


@pytest.mark.parametrize(("price", "advised"), [(0.54, True), (0.53, False)])
def test_a_policy_must_save_a_cent(price, advised):
    """Each of 25,000 tokens would have been written for three quarters of the input price less."""
    log = PiLog()
    for turn in range(25):
        log.response(0, 1000 * turn, 1000, extra={"cacheWrite1h": 1000})
    cost = {name: dollars * price / 1000 for name, dollars in COST.items()}
    model = PRICES["providers"]["acme"]["models"][0] | {"cost": cost}
    assert (
        "retention_5m" in log.load(prices={"providers": {"acme": {"models": [model]}}}).findings["subject"]
    ) == advised


def test_compacting_before_a_break_saves_the_miss_less_the_compaction_and_what_is_fetched_again():
    log = chain((0, 0, 10_000), (0, 10_000, 190_000))
    log.user(wait=7200)
    log.response(0, 0, 200_000)
    findings = of_logs([replace(only_log(log.write()), agent="claude")], PRICES).findings
    # A compaction leaves the first prompt and 20,000 tokens, and so drops 170,000.
    miss, call, summary, cold_start, fetched = 200 * 1.15, 200 * 0.1, 4 * 5, 30 * 1.15, 0.08 * 170 * 1.25
    assert findings.filter(subject="expired")["recoverable"].item() == pytest.approx(
        miss - call - summary - cold_start - fetched
    )


def test_cold_starts_include_the_first_request_after_a_compaction():
    logs = [chain((0, 0, 10_000), name=f"s{n}", start=START + timedelta(n)) for n in range(5)]
    logs[0].add("compaction")
    logs[0].response(0, 0, 10_000)
    (finding,) = load(*logs).findings.filter(subject="cold_starts").to_dicts()
    assert finding["dollars"] == pytest.approx(6 * 12.5)
    assert "after a compaction, as 1 of these were" in finding["evidence"]
