"""Each of Claude Code's requests counts once, whatever its message id and wherever it is repeated."""

import pytest

import cachelab
from tests.read.samples import claude_line as line
from tests.read.samples import claude_response as response
from tests.read.samples import claude_result as result
from tests.read.samples import claude_usage as usage
from tests.read.samples import claude_user as user
from tests.read.samples import counts, only_log, write

REAL_ID = "msg_01AbCdEfGhJkLmNpQrStUvWx"
# What a gateway can put on every response: a message id, and a request id.
CONSTANTS = [("proxy", None), ("proxy", "req"), ("msg_0", "req_0"), (REAL_ID, None), ("", "req"), ("", None)]


def gateway(session, at, reads, message_id, request_id):
    """Return a tool loop whose responses share their ids."""
    lines, parent = [user(f"{session}u", None, at)], f"{session}u"
    for number, read in enumerate(reads):
        name = f"{session}{number}"
        lines += [response(name, parent, at + number, usage(read), {"id": message_id}, requestId=request_id)]
        lines += [result(parent := f"{name}r", name, at + number)]
    return [each | {"sessionId": session} for each in lines]


def reads(folder):
    return sorted(cachelab.load(folder).requests["cache_read"])


@pytest.mark.parametrize("ids", CONSTANTS)
def test_a_repeated_id_drops_no_request_in_a_file_or_across_files(tmp_path, ids):
    write(tmp_path / "a.jsonl", gateway("a", 0, [0, 10, 20], *ids))
    write(tmp_path / "b.jsonl", gateway("b", 100, [0, 10], *ids))
    assert reads(tmp_path) == [0, 0, 10, 10, 20]


def test_one_request_sessions_with_equal_counts_and_a_gateways_id_all_count(tmp_path):
    for at, name in enumerate("abc"):
        write(tmp_path / f"{name}.jsonl", gateway(name, at, [0], "proxy", None))
    assert reads(tmp_path) == [0, 0, 0]


@pytest.mark.parametrize("ids", CONSTANTS)
def test_a_forks_copies_still_count_once_under_a_repeated_id(tmp_path, ids):
    lines = gateway("a", 0, [0, 10, 20], *ids)
    write(tmp_path / "a.jsonl", lines[:5])
    write(tmp_path / "fork.jsonl", [each | {"sessionId": "fork"} for each in lines])
    assert reads(tmp_path) == [0, 10, 20]


def test_the_same_prompt_sent_again_after_a_rewind_is_a_new_request(tmp_path):
    same = {"id": "proxy"}
    lines = [user("u", None), response("a", "u", 1, message=same), user("v", None), response("b", "v", 9, message=same)]
    assert len(counts(only_log(write(tmp_path / "s.jsonl", lines)))) == 2


@pytest.mark.parametrize(
    ("early", "stop"),
    [(usage(70), None), (usage(0, input_tokens=0, cache_creation_input_tokens=0), None), (usage(65), "tool_use")],
    ids=["equal counts", "zeros at first", "an estimate at first"],
)
def test_a_tool_that_answers_between_two_lines_does_not_split_their_response(tmp_path, early, stop):
    lines = [
        response("a", None, 1, early, {"id": "m", "stop_reason": None}),
        result("r", "a", 2),
        response("b", "r", 3, usage(70, 50), {"id": "m", "stop_reason": stop}),
    ]
    assert counts(only_log(write(tmp_path / "s.jsonl", lines))) == [(3, 70, 2000, 50)]


def subagent(message_id):
    """Return a subagent's own lines, and its parent's. Those repeat only its tool calls and their results."""
    own = [
        user("x", None, 2),
        response("x1", "x", 3, usage(10, 1), {"id": message_id(1)}),
        response("x2", "x1", 4, usage(10, 1), {"id": message_id(1)}),
        result("x3", "x2", 5),
        response("x4", "x3", 6, usage(20, 1), {"id": message_id(2)}),
        result("x5", "x4", 7),
        response("x6", "x5", 8, usage(30, 99), {"id": message_id(3)}),
    ]
    copies = [{key: each[key] for key in ("type", "uuid", "timestamp", "message")} for each in own[:1] + own[2:6]]
    progress = [
        line("progress", f"p{n}", "a", data={"type": "agent_progress", "agentId": "a1", "message": copy})
        for n, copy in enumerate(copies)
    ]
    return [each | {"isSidechain": True, "agentId": "a1"} for each in own], [response("a", None, 1), *progress]


def test_a_subagent_without_a_log_is_counted_from_progress_lines_and_reported(tmp_path):
    history = cachelab.load(write(tmp_path / "s.jsonl", subagent(lambda n: f"{REAL_ID}{n}")[1]))
    rows = history.requests.sort("time").select("session_id", "cache_read", "turn").rows()
    assert rows[1:] == [("a1@s", 10, "user"), ("a1@s", 20, "tool")]
    assert history.sessions.filter("subagent").select("parent_session", "complete").rows() == [("s", False)]
    assert history.problems.select("code", "line").rows() == [("subagent_without_log", 2)]
    assert history.session().totals.cache_read == 0


@pytest.mark.parametrize("message_id", [lambda n: f"{REAL_ID}{n}", lambda n: "proxy"], ids=["own ids", "one id"])
@pytest.mark.parametrize(("kept", "expected"), [(7, [0, 10, 20, 30]), (4, [0, 10, 20])], ids=["whole", "cut short"])
def test_progress_lines_count_only_where_the_subagents_log_lacks_the_response(tmp_path, message_id, kept, expected):
    own, parent = subagent(message_id)
    write(tmp_path / "s.jsonl", parent)
    write(tmp_path / "agent-a1.jsonl", own[:kept])
    assert reads(tmp_path) == expected
