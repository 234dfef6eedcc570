"""The profile meets the true figures of made-up sessions, and adds up on real ones."""

import json

import polars as pl
import pytest

import cachelab

pytestmark = pytest.mark.external


@pytest.mark.parametrize("file", ["claude.jsonl", "pi.jsonl", "codex.jsonl", "opencode.json"])
def test_each_figure_of_a_made_up_session(shared, file):
    folder = shared / "context-cases"
    cases = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    (expected,) = (case["pieces"] for case in cases if case["files"] == [file])
    found = dict.fromkeys(expected, 0.0)
    for source, name, cost in cachelab.load(folder / file).profile()["source", "name", "cost"].rows():
        key = f"{source}:{name}" if source == "tool_result" else source
        found[key] = found.get(key, 0) + cost
    slack = 0.01 * sum(expected.values())
    assert found == {key: pytest.approx(expected.get(key, 0), abs=0.08 * expected.get(key, 0) + slack) for key in found}


def prompt_cost(history):
    return history.requests.filter(kind="assistant")["prompt_cost"].sum()


def costs(profile):
    summed = profile.group_by("source", "name").agg(pl.col("cost").sum()).filter(pl.col("cost") > 1e-9)
    return {(source, name): cost for source, name, cost in summed.rows()}


def test_real_logs_add_up_and_little_is_unlogged(shared):
    history = cachelab.load(shared / "field")
    whole = costs(history.profile())
    assert history.pieces["cost"].sum() == pytest.approx(prompt_cost(history))
    assert costs(history.profile(["day", "activity", "source", "name"])) == pytest.approx(whole)

    halves = [history.filter(pl.col("line") % 2 == rest) for rest in (0, 1)]
    assert [half.pieces["cost"].sum() for half in halves] == pytest.approx(list(map(prompt_cost, halves)))
    assert costs(pl.concat(half.profile() for half in halves)) == pytest.approx(whole)

    main = history.filter(role="main").profile(["agent", "source"])
    for agent in ("claude", "codex"):
        own = main.filter(agent=agent)
        assert own.filter(source="unlogged")["cost"].sum() <= 0.1 * own["cost"].sum()
