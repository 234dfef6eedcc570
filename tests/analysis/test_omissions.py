from pathlib import Path

import pytest

import cachelab
from cachelab.model.log import Entry, Log
from cachelab.read import subagents
from tests.logs import PRICES, chain, of_logs
from tests.read import samples
from tests.read.samples import claude_line, claude_response, claude_usage, ms, write

EACH = (3 * 3 + 2000 * 3.75 + 9 * 15) / 1e6  # What one sample response of Claude Code costs.
SUBAGENTS = ("subagents", "unloaded_subagents", "subagent_cost")


def total(history):
    return history.summary([]).row(0, named=True)


def spending(name, *seconds, parent=None, model="large", **header):
    """Make a session whose requests cost a dollar each."""
    usage = {"provider": "acme", "model": model, "input": 1000, "cache_read": 0, "cache_write": 0, "output": 0}
    entries = [
        Entry(n, f"{name}{n}", f"{name}{n - 1}" if n > 1 else None, "assistant", ms(at), "assistant", **usage)
        for n, at in enumerate(seconds, 1)
    ]
    return Log(
        "pi", name, parent_session=parent, subagent=bool(parent), started=ms(seconds[0]), entries=entries, **header
    )


def subagent_lines(count, agent="a"):
    return [
        claude_response(f"{agent}{n}", f"{agent}{n - 1}" if n else None, 10 + n, isSidechain=True, agentId=agent)
        for n in range(count)
    ]


def claude_logs(place, *more):
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    write(Path(place), subagent_lines(2))
    return write(Path("s.jsonl"), [claude_response("m", None), *more])


def test_a_session_names_its_subagents_at_any_depth_and_a_whole_history_leaves_none_out():
    logs = [spending("s", 0), spending("child", 1, 2, parent="s"), spending("grandchild", 3, parent="child")]
    history = of_logs(logs, PRICES)
    expected = [("child", 2, 1, 1), ("grandchild", 1, 0, 0), ("s", 1, 2, 3)]
    for frame in (history.sessions, history.summary("session")):
        assert sorted(frame["session_id", "cost", "subagents", "subagent_cost"].rows()) == expected
    assert history.summary([])["cost", "subagents"].row(0) == (4, 0)
    assert "leaves out" not in repr(history)
    assert "leaves out 2 subagents that cost $3.00. The two together are at least $4.00." in repr(history.session())
    assert total(history.filter(session_id=["s", "child"]))["subagent_cost"] == 1


def test_a_subagent_that_is_left_out_counts_on_the_day_that_it_began():
    day = 86_400
    logs = [spending("s", 0, day, 2 * day), spending("child", day + 1, 2 * day + 1, parent="s")]
    assert of_logs(logs, PRICES).filter(role="main").summary("day")["subagent_cost"].to_list() == [0, 2, 0]


def test_an_unpriced_subagent_is_not_free_and_a_cycle_of_parents_ends():
    logs = [spending("a", 0, parent="b"), spending("b", 1, parent="a", model="unheard-of")]
    history = of_logs(logs, PRICES)
    assert history.sessions["subagents", "subagent_cost", "known_subagent_cost"].rows() == [(1, None, None), (1, 1, 1)]
    assert "leaves out 1 subagent of unknown cost." in repr(history.session("a"))


@pytest.mark.parametrize("place", ["s/subagents/agent-a.jsonl", "s/subagents/workflow/agent-a.jsonl", "agent-a.jsonl"])
def test_subagents_beside_a_named_log_are_summed_but_not_loaded(place):
    log = claude_logs(place)
    write(Path("agent-b.jsonl"), [line | {"sessionId": "other"} for line in subagent_lines(1, "b")])
    history = cachelab.load(log)
    assert history.requests.height == history.sessions.height == 1
    for frame in (history.sessions, history.summary("day")):
        assert frame[SUBAGENTS].row(0) == (1, 1, pytest.approx(2 * EACH))
    assert "name the folder" in repr(history)
    assert cachelab.load(".").summary([])[SUBAGENTS].row(0) == (0, 0, 0)


def test_those_logs_are_read_once_and_only_for_a_frame_that_needs_them(monkeypatch):
    searches, search = [], subagents.with_missing
    monkeypatch.setattr(subagents, "with_missing", lambda *given: searches.append(given) or search(*given))
    history = cachelab.load(claude_logs("s/subagents/agent-a.jsonl"))
    assert (history.requests.height, len(searches)) == (1, 0)
    for each in (history, history.filter(role="main"), history.session().history):
        assert total(each)["unloaded_subagents"] == 1
    assert "leaves out 1 subagent" in history.save("page.html", anonymous=True).read_text(encoding="utf-8")
    assert len(searches) == 1


def test_what_progress_lines_hold_of_a_subagent_is_not_left_out_again():
    data = {"type": "agent_progress", "agentId": "a", "message": subagent_lines(1)[0]}
    history = cachelab.load(claude_logs("s/subagents/agent-a.jsonl", claude_line("progress", "p", "m", 10, data=data)))
    assert history.summary([])["cost", "subagent_cost"].row(0) == pytest.approx((2 * EACH, EACH))
    assert history.session().history.sessions["cost", "subagent_cost"].row(0) == pytest.approx((EACH, 2 * EACH))


def test_the_agents_own_total_stands_beside_the_same_sessions_cost():
    claude_logs(
        "s/subagents/agent-a.jsonl", *({"type": "cost-state", "sessionId": "s", "totalCostUSD": n} for n in (1, 2))
    )
    chain((1000, 0, 0)).write("pi.jsonl")
    history = cachelab.load(".", prices=PRICES, agent="claude")
    assert history.summary([])["agent_cost", "logged_cost", "agent_cost_sessions"].row(0) == pytest.approx(
        (2, 3 * EACH, 1)
    )
    for shown in (history, history.session("s")):
        assert "own total for 1 whole session with subagents is $2.00, where the logs show $0.02." in repr(shown)
    assert total(cachelab.load("pi.jsonl"))["agent_cost"] is None


def test_output_that_was_counted_early_and_side_calls_make_a_lower_bound():
    lines = [
        claude_response(n, None, 0, claude_usage(), {"stop_reason": end}) for n, end in (("a", None), ("b", "end_turn"))
    ]
    history = cachelab.load(write(Path("s.jsonl"), lines))
    assert history.summary([])["early_outputs", "unlogged_side_calls", "unsplit_writes"].row(0) == (1, True, 0)
    assert "lower bound: it leaves out some output of 1 request that was logged before it ended, and any" in repr(
        history
    )


@pytest.mark.parametrize(
    ("fields", "unlogged"), [({}, True), ({"usage": {"input": 1, "cacheRead": 0, "cacheWrite": 0}}, False)]
)
def test_a_compaction_without_usage_is_an_unlogged_side_call(fields, unlogged):
    log = chain((1000, 0, 0))
    log.add("compaction", **fields)
    assert total(log.load())["unlogged_side_calls"] is unlogged


@pytest.mark.parametrize(("model", "unsplit"), [("claude-sonnet-4-5", 1), ("gpt-5.4", 0)])
def test_opencode_cannot_show_one_hour_writes_where_a_model_has_them(model, unsplit):
    export = samples.opencode_export([samples.opencode_response(1, samples.opencode_tokens(), modelID=model)])
    history = cachelab.load(samples.write_export(Path("export.json"), export))
    assert (total(history)["unsplit_writes"], "one-hour writes" in repr(history)) == (unsplit, bool(unsplit))


def test_unpriced_requests_are_counted_by_model_and_reason():
    log = chain((1000, 0, 0))
    log.response(1, 0, 0, None)
    for _ in range(2):
        log.response(1, 0, 0, model="unheard-of")
    history = log.load()
    assert history.unpriced.rows() == [
        ("acme", "unheard-of", "standard", "model", 2),
        ("acme", "large", "standard", "counts", 1),
    ]
    assert "Unpriced: 2 requests to unheard-of (acme): no price is known for this model." in repr(history)
    assert history.filter(model="large").unpriced["reason"].to_list() == ["counts"]


def test_a_real_session_gives_its_subagents_sum(shared):
    text = repr(cachelab.load(shared / "sessions/claude/with-subagents.jsonl"))
    assert "$1.97" in text
    assert "2 subagents that cost $1.52. The two together are at least $3.49." in text
