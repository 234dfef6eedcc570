from datetime import timedelta

import pytest

from tests.logs import PiLog, chain, load

FIRST, MISS = (0, 0, 10_000), (0, 0, 11_000)


def only_miss(log, **options):
    (miss,) = log.load(**options).misses.to_dicts()
    return miss


def test_a_miss_is_more_than_the_threshold_and_costs_the_premium():
    log = chain(FIRST, (0, 8976, 1024), (0, 8975, 1025))
    miss = only_miss(log)
    assert (miss["entry_id"], miss["missed_tokens"], miss["idle"]) == ("s3", 1025, timedelta(seconds=10))
    assert miss["miss_cost"] == pytest.approx(1.025 * 1.15)
    assert (miss["cause"], miss["basis"], miss["suspects"]) == ("unexplained", "none", ["unexplained"])
    assert miss["evidence"].startswith("The log shows no cause (idle for 10 s); 1,025 of 10,000 reusable tokens were")
    assert log.load().requests["missed_tokens"].to_list() == [None, None, 1025]
    assert log.load(miss_threshold=1023).misses.height == 2


def test_the_baseline_looks_past_a_cancelled_response():
    assert only_miss(chain(FIRST, (0, 0, 0), MISS))["baseline_entry_id"] == "s1"


def test_warming_is_a_baseline_and_renews_the_lifetime():
    log = chain(FIRST)
    warm = log.warm(10_000, wait=280)
    log.response(*MISS, wait=280)
    miss = only_miss(log)
    assert (miss["baseline_entry_id"], miss["cause"]) == (warm, "unexplained")


def test_warming_repeats_the_settings_of_the_last_request():
    log = PiLog()
    log.response(*FIRST, thinkingLevel="low")
    log.add("thinking_level_change", thinkingLevel="high")
    log.warm(10_000)
    log.response(*MISS)
    assert only_miss(log)["cause"] == "thinking_changed"


def test_nothing_misses_across_an_epoch_or_without_cache_accounting():
    log = chain((10_000, 0, 0), (11_000, 0, 0))
    log.add("compaction")
    log.response(*MISS)
    assert log.load().misses.is_empty()


def test_history_has_the_misses_of_every_branch_and_a_session_those_of_its_own():
    log = chain(FIRST, MISS)
    log.response(0, 10_000, 5, parent="s1")
    history = log.load()
    assert history.misses["entry_id", "on_branch"].rows() == [("s2", False)]
    assert (history.session().misses.height, history.session().at("s2").misses.height) == (0, 1)


def test_file_order_stands_in_for_a_broken_link_and_problems_says_so():
    log = chain(FIRST)
    log.response(*MISS, parent="gone")
    assert only_miss(log)["baseline_entry_id"] == "s1"
    assert log.load().problems["code"].item() == "missing_parent"


@pytest.mark.parametrize(
    ("fields", "cause", "basis", "evidence"),
    [
        ({"model": "small"}, "model_changed", "recorded", "from acme/large to acme/small"),
        ({"responseModel": "small"}, "model_changed", "recorded", "from acme/large to acme/small"),
        ({"wait": 301}, "expired", "inferred", "past its lifetime of 5 min"),
        ({"wait": 300}, "unexplained", "none", "idle for 5 min)"),
        ({"thinkingLevel": "high"}, "thinking_changed", "recorded", "from low to high"),
        ({"wait": -5}, "overlap", "inferred", "started 5 s before"),
        ({"timestamp": None, "thinkingLevel": None, "wait": 900}, "unexplained", "none", "no cause;"),
    ],
)
def test_the_state_at_the_two_requests_names_the_cause(fields, cause, basis, evidence):
    log = PiLog()
    log.response(*FIRST, thinkingLevel="low")
    log.response(*MISS, **{"thinkingLevel": "low"} | fields)
    miss = only_miss(log)
    assert (miss["cause"], miss["basis"]) == (cause, basis)
    assert evidence in miss["evidence"]


def test_every_cause_that_holds_is_a_suspect_in_order():
    log = PiLog()
    log.message("system", sections={"rules": "a"}, toolsAdded=[{"name": "read"}])
    log.response(*FIRST)
    log.message("system", sections={"rules": "abc"}, toolsRemoved=[{"name": "read"}])
    log.add("context_edit")
    log.response(*MISS, wait=400, model="small")
    assert only_miss(log)["suspects"] == [
        "model_changed",
        "expired",
        "tools_changed",
        "system_changed",
        "history_edited",
    ]
    changes = log.session().prefix_changes["category", "section", "change", "length_after", "source"]
    assert changes.rows() == [("system", "rules", "changed", 3, "log"), ("tools", "read", "removed", None, "log")]
    assert log.session().event(log.leaf)["prefix_changes"][0]["length_before"] == 1


def test_a_changed_section_is_named():
    log = PiLog()
    log.message("system", sections={"rules": "a", "date": "Monday"})
    log.response(*FIRST)
    log.message("system", sections={"date": "Tuesday"})
    log.response(*MISS)
    assert "system prompt (date changed)" in only_miss(log)["evidence"]


def test_changes_that_are_undone_before_the_request_are_no_cause():
    log = PiLog(thinkingLevel="low")
    log.message("system", sections={"rules": "a"})
    log.response(*FIRST)
    for level, rules in (("high", "b"), ("low", "a")):
        log.add("thinking_level_change", thinkingLevel=level)
        log.message("system", sections={"rules": rules})
    log.response(*MISS)
    assert only_miss(log)["cause"] == "unexplained"


def test_an_edit_before_the_baseline_is_no_cause():
    log = PiLog()
    log.add("context_edit")
    log.response(*FIRST)
    log.response(*MISS)
    assert only_miss(log)["cause"] == "unexplained"


@pytest.mark.parametrize(("wait", "cause"), [(3000, "unexplained"), (3700, "expired")])
def test_a_one_hour_write_keeps_its_lifetime_through_later_reads(wait, cause):
    log = PiLog()
    log.response(*FIRST, extra={"cacheWrite1h": 10_000})
    log.response(5, 10_000, 0)
    log.response(*MISS, wait=wait)
    assert only_miss(log)["cause"] == cause


@pytest.mark.parametrize(
    ("model", "wait", "first", "cause"),
    [
        ("gpt-4o", 550, 9000, "unexplained"),
        ("gpt-4o", 650, 9000, "expired"),
        ("gpt-5.4", 1750, 9000, "unexplained"),
        ("gpt-5.4", 1850, 9000, "expired"),
        ("gpt-5.6", 1700, 9000, "unexplained"),
        ("deepseek-chat", 90_000, 9000, "unexplained"),
        ("claude-opus-4-5", 10, 4095, "below_minimum"),
        ("claude-opus-4-5", 10, 4096, "unexplained"),
    ],
)
def test_provider_facts_hold_behind_a_gateway(model, wait, first, cause):
    log = PiLog()
    log.response(first, provider="gateway", model=model)
    log.response(*MISS, wait=wait, provider="gateway", model=model)
    assert only_miss(log)["cause"] == cause


def test_a_turn_is_the_users_until_a_request_sends_it():
    log = PiLog()
    log.user()
    log.response(stopReason="error")
    log.response(*FIRST)
    log.message("toolResult")
    log.response(*FIRST)
    assert log.load().requests["turn"].to_list() == ["user", "user", "tool"]


def test_since_selects_after_the_comparison():
    log = chain(FIRST)
    log.response(*MISS, wait=86_400)
    history = log.load(since="2026-03-03")
    assert (history.requests.height, history.misses["cause"].to_list(), history.records.height) == (1, ["expired"], 2)
    assert log.load(until="2026-03-02").requests["entry_id"].to_list() == ["s1"]


def forked(original, name="fork"):
    fork = PiLog(name, original.now, parentSession=f"/old/2026_{original.name}.jsonl")
    fork.lines += original.lines[1:]
    fork.leaf = original.leaf
    return fork


def test_a_copy_belongs_to_its_original_and_is_still_a_baseline():
    original = chain(FIRST, MISS)
    fork = forked(original)
    fork.response(*MISS)
    history = load(fork, original)
    assert history.requests["session_id"].to_list() == ["s", "s", "fork"]
    assert history.session("fork").misses["baseline_entry_id"].to_list() == ["s2"]
    assert history.session("fork").totals.records == 3


def test_copies_count_once_when_their_original_is_not_loaded():
    original = chain(FIRST, MISS)
    assert forked(original).load().requests.height == load(forked(original), forked(original, "b")).requests.height == 2


def test_an_id_alone_or_equal_usage_alone_makes_no_copy():
    logs = [PiLog(name) for name in "abc"]
    logs[0].response(*FIRST, id="same")
    logs[1].response(*MISS, id="same")
    logs[2].response(*FIRST, id="other")
    assert load(*logs).requests.height == 3


def test_a_repeated_line_is_billed_once():
    log = chain(FIRST, MISS)
    log.lines.append(log.lines[1])
    assert log.load().requests.height == 2
