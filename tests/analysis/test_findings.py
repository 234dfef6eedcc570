from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cachelab
from tests.logs import START, PiLog, chain, load


def test_a_healthy_or_short_history_has_no_pattern_policy_or_regression():
    assert chain((0, 0, 9000), *[(0, 9000, 5)] * 30).load().findings.is_empty()
    assert chain(*[(0, 0, 9000)] * 4).load().findings["topic"].to_list() == ["cause"]


def turns(read_on_user_turns, **fields):
    log = PiLog()
    for _ in range(12):
        log.user()
        log.response(0, read_on_user_turns, 9000 - read_on_user_turns, **fields)
        log.response(0, 9000, 0, **fields)
    return log


@pytest.mark.parametrize(("read", "pattern"), [(0, "11 of them read nothing"), (3000, "11 of them read exactly 3,000")])
def test_unexplained_misses_are_one_finding_with_their_patterns(read, pattern):
    evidence = turns(read).load().findings.filter(subject="unexplained")["evidence"].item()
    assert pattern in evidence
    assert "11 of them fell on user turns" in evidence


def test_a_log_without_user_messages_has_no_turn_pattern():
    history = load(chain(*[(0, 0, 9000)] * 12, name="bare"), turns(9000))
    assert "fell on" not in history.findings.filter(subject="unexplained")["evidence"].item()
    assert "tool loops" not in history._repr_html_()


def test_unpriced_findings_are_ranked_by_tokens():
    log = turns(0, model="unheard-of")
    log.response(0, 0, 9000, model="another")
    findings = log.load().findings
    assert (findings["dollars"].count(), findings["tokens"].is_sorted(descending=True)) == (0, True)
    assert findings["sentence"][-1].endswith("9,000 tokens, at an unknown price.")


def test_a_policy_that_saves_is_advised():
    log = PiLog()
    for turn in range(25):
        log.response(0, 1000 * turn, 1000, extra={"cacheWrite1h": 1000})
    finding = log.load().findings.row(by_predicate=pl.col("topic") == "policy", named=True)
    assert (finding["subject"], finding["recoverable"]) == ("retention_5m", pytest.approx(18.75))


def days(misses_by_day, gap=10, first=0):
    rows = [
        (f"day{day}", START + timedelta(day, gap * n), 0, *((0, 9000) if n <= misses else (9000, 0)), f"1.{day // 10}")
        for day, misses in enumerate(misses_by_day, first)
        for n in range(41)
    ]
    frame = pl.DataFrame(rows, ["session_id", "time", "input", "cache_read", "cache_write", "version"], orient="row")
    return frame.with_columns(model=pl.lit("claude-m"), project=pl.lit("p"), cache_write_1h=0)


def regressions(source):
    return cachelab.load(days(source) if isinstance(source, list) else source, tz="UTC").findings.filter(
        topic="regression"
    )


def test_more_expiry_is_no_regression():
    assert regressions(days([2] * 10 + [16] * 6, gap=400)).is_empty()


def test_a_team_or_project_that_joins_and_always_missed_more_is_no_regression():
    early, late = days([2] * 10), days([16] * 6, first=10)
    assert regressions(pl.concat([early, late])).height == 1
    assert regressions({"ana": early, "ci": late}).is_empty()
    assert regressions(pl.concat([early, late.with_columns(project=pl.lit("q"))])).is_empty()


def test_a_lasting_rise_is_dated_once_with_what_changed_then():
    (finding,) = regressions([2] * 10 + [16] * 6).to_dicts()
    assert finding["day"] == (START + timedelta(10)).date()
    assert "40% of requests in p miss for a reason other than expiry" in finding["sentence"]
    assert "version went from 1.0 to 1.1" in finding["evidence"]


@pytest.mark.parametrize(
    "misses_by_day",
    [[2] * 16, [2] * 14 + [30] * 2, [2] * 8 + [20] * 4 + [2] * 4, [2] * 12 + [38, 2, 2, 3], [16] * 8 + [2] * 8],
    ids=["steady", "too recent", "passed", "one bad day", "improved"],
)
def test_what_is_not_a_lasting_rise_is_no_regression(misses_by_day):
    assert regressions(misses_by_day).is_empty()


def test_a_regression_names_the_cause_that_rose_and_costs_the_misses_above_the_earlier_rate():
    """Updates cause ten misses on every day. Fourteen without a cause join them on the last six."""
    updates = pl.int_range(pl.len()).over("session_id").clip(0, 10)
    rows = days([10] * 10 + [24] * 6).with_columns(version=pl.format("1.{}", updates), model=pl.lit("claude-opus-4-6"))
    (finding,) = regressions(rows).to_dicts()
    assert "What rose most is the 84 misses that had no cause" in finding["evidence"]
    assert finding["dollars"] == pytest.approx(84 * 9000 * (6.25 - 0.5) / 1e6)


def test_findings_and_their_order_are_the_same_on_the_engine_of_commands_and_on_that_of_notebooks():
    def frames(engine):
        with pl.Config(engine_affinity=engine):
            history = cachelab.demo(tz="UTC")
            return history.findings, history.plan, history.what_if("agent")

    of_commands, of_notebooks = frames("in-memory"), frames("streaming")
    for pair in zip(of_commands, of_notebooks, strict=True):
        assert_frame_equal(*pair)
    tied = of_commands[0].filter(topic="model", agent="claude")
    assert tied["recoverable"][0] == tied["recoverable"][1]
    assert tied["id"].to_list()[:2] == ["claude:model:code-reviewer:subagent_type", "claude:model:subagents"]
