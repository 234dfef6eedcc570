"""Findings on large results, and the caps that are replayed."""

import json

import polars as pl
import pytest

from tests.work import OPUS, Work, beside, bill, found, load, subagent

BASH = "context:Bash:tool_result"


def noisy(chars=28_000, tool="Bash", large=4, after=10, **options):
    work = Work(first=2000, **options)
    for _ in range(large):
        work.use(tool, chars).use(times=after)
    return work.respond()


@pytest.mark.parametrize(
    ("options", "tool", "left", "setting"),
    [
        ({}, "Bash", 2400, '"bashOutputMaxChars": 10000'),
        ({}, "Read", 19_900, '"env": {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "5000"}'),
        ({}, "mcp__db__query", 1900, '"env": {"MAX_MCP_OUTPUT_TOKENS": "5000"}'),
        ({"agent": "codex", "model": "gpt-5.5"}, "exec_command", 10_000, "tool_output_token_limit = 2500"),
        ({"agent": "codex", "model": "gpt-5.5"}, "exec", 12_000, "tool_output_token_limit = 2500"),
        ({"agent": "opencode", "version": "1.19.5"}, "bash", 10_000, '"tool_output": {"max_bytes": 10000}'),
    ],
)
def test_a_caps_saving_is_the_difference_of_two_whole_bills(options, tool, left, setting):
    before, after = noisy(28_000, tool, **options), noisy(left, tool, **options)
    finding = found(load(before), f"context:{tool}:tool_result")
    assert (finding.setting, finding.effect, finding.listed) == (setting, "changes_work", True)
    assert finding.recoverable == pytest.approx(bill(before) - bill(after), rel=0.005)


def test_the_sentence_can_be_counted_again_and_leads_to_a_line():
    history = load(noisy().use("Bash", 10_000).respond())
    large = history.pieces.filter(pl.col("chars") > 10_000, source="tool_result", name="Bash")
    finding = found(history, BASH)
    assert f"4 results of Bash with over 10,000 characters cost ${large['cost'].sum():.2f}" in finding.sentence
    assert "All 5 results" in finding.evidence
    assert "see line 2 of log." in finding.evidence
    assert history.requests_of(finding.id).height == large["requests"].max()


@pytest.mark.parametrize(
    ("options", "tool"), [({"agent": "pi"}, "bash"), ({}, "Grep"), ({"agent": "opencode"}, "read")]
)
def test_without_a_cap_there_is_no_number(options, tool):
    history = load(noisy(tool=tool, **options))
    finding = found(history, f"context:{tool}:tool_result")
    assert (finding.setting, finding.recoverable, finding.listed, history.plan.height) == (None, None, True, 0)


@pytest.mark.parametrize(("chars", "reported"), [(10_000, False), (10_001, True)])
def test_a_result_is_large_above_ten_thousand_characters(chars, reported):
    assert bool(found(load(noisy(chars, "Grep")), "context:Grep:tool_result")) == reported


@pytest.mark.parametrize(("share", "reported"), [(0.0501, True), (0.0499, False)])
def test_large_results_must_be_a_twentieth_of_the_bill(share, reported):
    dollars = found(load(noisy()), BASH).dollars
    assert bool(found(beside([noisy()], dollars, share), BASH)) == reported


@pytest.mark.parametrize(("large", "after", "reported"), [(2, 20, False), (3, 20, True), (4, 4, True), (3, 5, False)])
def test_it_takes_three_large_results_and_twenty_requests(large, after, reported):
    assert bool(found(load(noisy(large=large, after=after)), BASH)) == reported


@pytest.mark.parametrize(("small", "reported"), [(7, True), (9, False)])
def test_large_results_must_be_a_third_of_their_tools_cost(small, reported):
    others = [noisy(9900, "Grep", name=f"o{n}") for n in range(small)]
    assert bool(found(load(noisy(40_000, "Grep"), *others), "context:Grep:tool_result")) == reported


@pytest.mark.parametrize(("sessions", "each", "advised"), [(4, 10, True), (5, 2, False), (8, 1, True), (9, 1, False)])
def test_a_cap_that_recent_results_keep_to_is_not_advised(sessions, each, advised):
    later = [Work(f"l{n}", first=2000, day=1).use("Bash", 2400, times=each).respond() for n in range(sessions)]
    assert bool(found(load(noisy(), *later), BASH)) == advised


@pytest.mark.parametrize(("chars", "advised"), [(13_000, False), (13_001, True)])
def test_results_that_a_cap_has_cut_are_not_taken_for_large_ones(chars, advised):
    history = load(noisy(chars, "exec_command", agent="codex", model="gpt-5.5"))
    assert bool(found(history, "context:exec_command:tool_result")) == advised


def test_a_cap_is_priced_on_all_the_tools_that_it_reaches():
    one, other = noisy(tool="mcp__a__x", large=5), noisy(tool="mcp__b__y", name="o")
    both = found(load(one, other), "context:mcp__a__x:tool_result")
    assert "9 results of mcp__a__x and mcp__b__y" in both.sentence
    assert both.recoverable == pytest.approx(load(one).plan["saving"].sum() + load(other).plan["saving"].sum())


def test_disjoint_selections_share_the_saving():
    history = load(noisy(large=8))
    early = pl.col("line") < 90
    parts = [found(history.filter(side), BASH).recoverable for side in (early, ~early)]
    assert sum(parts) == pytest.approx(found(history, BASH).recoverable)


def test_a_compaction_ends_what_a_cap_saves():
    def work(chars):
        made = noisy(chars)
        made.add("compaction")
        made.prompt, made.cached = 3000, {}
        return made.use(times=50)

    assert found(load(work(28_000)), BASH).recoverable == pytest.approx(
        bill(work(28_000)) - bill(work(2400)), rel=0.005
    )


def test_the_plan_counts_a_cap_and_a_cheaper_model_once():
    def work(chars, model):
        return subagent("review", times=0, model=model).use("Bash", chars, times=10).use(times=30)

    history = load(work(28_000, OPUS))
    [plan] = history.plan.to_dicts()
    assert json.loads(plan["snippet"]).keys() == {"bashOutputMaxChars", "env"}
    assert plan["saving"] == pytest.approx(bill(work(28_000, OPUS)) - bill(work(2400, "claude-sonnet-5")), rel=0.005)
    assert plan["saving"] < history.findings.filter(pl.col("id").is_in(plan["findings"]))["recoverable"].sum() * 0.8


def test_compaction_gets_no_credit_for_what_a_cap_has_kept_out():
    history = load(noisy(large=28))
    [plan] = history.plan.to_dicts()
    assert plan["findings"] == [f"claude:{BASH}", "claude:policy:compact_100k"]
    assert plan["saving"] == pytest.approx(found(history, BASH).recoverable)
    assert "nothing more is saved by compacting at 100,000 tokens" in plan["note"]


def test_a_free_setting_keeps_its_whole_saving_beside_a_cap():
    work = noisy()
    for _ in range(6):
        work.send("user", None, 100).respond(pause=20)
    history = load(work)
    [plan] = history.plan.to_dicts()
    assert plan["free"] == pytest.approx(found(history, "policy:retention_1h:main").recoverable)
    assert 0 < plan["changes_work"] < found(history, BASH).recoverable
