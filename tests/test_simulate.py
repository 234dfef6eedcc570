import random
from datetime import date, timedelta

import polars as pl
import pytest

import cachelab
from cachelab import simulate
from cachelab.simulate import START, Agent, programs
from tests.benchmarks.causes import score_causes


def test_the_cache_reads_the_longest_prefix_that_is_still_alive():
    cache, now = simulate.Cache(), simulate.START
    prompt = (("tools", 100), ("system", 20), ("hello", 3))
    assert cache.send("a", prompt, now) == (0, 123)
    assert cache.send("a", (*prompt, ("more", 4)), now + timedelta(minutes=4)) == (123, 4)
    assert cache.send("a", (prompt[0], ("other", 20)), now + timedelta(minutes=8)) == (100, 20)
    assert cache.send("b", prompt, now + timedelta(minutes=8)) == (0, 123)
    assert cache.send("a", prompt, now + timedelta(minutes=14)) == (0, 123)


def test_the_demo_is_seeded_says_that_it_is_simulated_and_shows_a_little_of_everything():
    history = cachelab.demo()
    assert history.requests.equals(cachelab.demo().requests)
    assert not history.requests.equals(cachelab.demo(1).requests)
    assert "simulated" in repr(history)
    assert "Simulated" in repr(history.session())
    assert {"expired", "model_changed", "tools_changed", "unexplained"} <= set(history.misses["cause"])
    assert "cache_warm" in history.requests["kind"]
    assert "cancelled" in history.session().records["status"]
    assert (history.session().leaves.height, history.session().trend()["new_epoch"].any()) == (2, True)
    assert history.sessions.filter(known_records=0).height == 1
    assert history.problems.is_empty()


def test_the_findings_tell_all_that_was_planted_in_the_demo():
    history = cachelab.demo(agent="claude", tz="UTC")
    days = {(row["topic"], row["subject"]): row["day"] for row in history.findings.filter("listed").to_dicts()}
    assert set(days) >= {
        *(("policy", "compact_100k"), ("policy", "retention_1h"), ("trigger", "skill")),
        *(("context", "Bash"), ("context", "design-system"), ("model", "subagents"), ("idle", "teammate")),
    }
    assert (
        "The costliest type was code-reviewer"
        in history.findings.filter(subject="subagents", topic="model")["sentence"].item()
    )
    assert days["context", "first_prompt"] == date(2026, 4, 13)
    assert days["regression", "/simulated/shop"] == date(2026, 4, 19)
    reviewers = history.requests.filter(subagent_type="code-reviewer").drop_nulls("git_branch")
    assert (set(reviewers["model"]), "/review" in reviewers["activity"]) == ({"claude-opus-4-6"}, True)
    assert history.profile("source").filter(source="unlogged")["share"].sum() < 1


@pytest.mark.parametrize("seed", range(2))
def test_no_cause_is_wrong_and_a_planted_regression_is_dated(seed):
    agents = simulate.simulate(seed, habits=bool(seed))
    history = cachelab.load(simulate.write("logs", agents=agents), tz="UTC", cache=False)
    truth = {(agent.id, entry): causes for agent in agents for entry, causes in agent.truth.items()}
    for session, entry, suspects in history.misses["session_id", "entry_id", "suspects"].rows():
        assert set(suspects) == (truth[session, entry] - {"unlogged_changed", "evicted"} or {"unexplained"})
    day = history.findings.filter(pl.col("topic") == "regression")["day"][0]
    assert abs(day - (simulate.START + timedelta(13)).date()).days <= 1


@pytest.mark.parametrize("seed", [1, 11])  # Each has a rewind or a restart that can pass for another cause.
def test_no_miss_gets_a_cause_that_the_simulator_did_not_apply(seed):
    counts = score_causes(seed)
    assert (counts["wrong"], counts["right"] > 30) == (0, True)


@pytest.mark.parametrize(
    ("act", "program", "truth"),
    [
        ("pause", programs.PI, {"expired"}),
        ("long_break", programs.PI, {"expired"}),
        ("warmed_pause", programs.PI, set()),
        ("cancel", programs.PI, set()),
        ("rewind", programs.PI, {"history_edited"}),
        ("compact", programs.PI, set()),
        ("switch_model", programs.PI, {"model_changed"}),
        ("add_tool", programs.PI, {"tools_changed"}),
        ("edit_system", programs.PI, {"system_changed"}),
        ("set_thinking", programs.PI, {"thinking_changed"}),
        ("switch_mode", programs.CLAUDE, {"mode_changed"}),
        ("restart", programs.CLAUDE, {"restarted"}),
        ("upgrade", programs.CLAUDE, {"version_changed"}),
        ("prune", programs.PI, {"history_edited"}),
        ("trim", programs.PI, {"prompt_shrank"}),
        ("rebuild_prompt", programs.PI, {"unlogged_changed"}),
        ("evict", programs.PI, {"evicted"}),
    ],
)
def test_each_act_has_its_truth(act, program, truth):
    agent = Agent(random.Random(0), START, "shop", program=program)
    assert (agent.turn(), agent.turn(), agent.turn(act)) == (set(), set(), truth)
