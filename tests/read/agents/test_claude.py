import pytest

import cachelab
from cachelab.read.agents import claude
from cachelab.read.files import read_file
from tests.read.samples import branch, claude_session, counts, iso, ms, only_log, requests, write
from tests.read.samples import claude_line as line
from tests.read.samples import claude_response as response
from tests.read.samples import claude_result as result
from tests.read.samples import claude_usage as usage
from tests.read.samples import claude_user as user


@pytest.fixture
def read(tmp_path):
    return lambda *lines: only_log(write(tmp_path / "s.jsonl", lines))


def ids(entries):
    return [entry.entry_id for entry in entries]


def test_lines_that_share_a_message_id_are_one_request_with_the_largest_output(read):
    same = {"id": "msg"}
    log = read(
        user("u", None, 1),
        response("a", "u", 3, usage(output=2), same),
        response("b", "a", 5, usage(output=50), same),
        response("c", "b", 5, usage(output=7), same),
    )
    (request,) = requests(log)
    assert counts(log) == [(3, 0, 2000, 50)]
    assert (request.start, request.time, request.version, request.provider) == (ms(1), ms(5), "2.1.0", "anthropic")


def test_a_gateway_that_fills_in_usage_on_the_last_line_is_counted_in_full(read):
    zeros, same = usage(0, 0, input_tokens=0, cache_creation_input_tokens=0), {"id": "msg", "model": "glm-4.6"}
    log = read(response("a", None, 0, zeros, same), response("b", "a", 0, usage(70), same))
    assert (counts(log), log.entries[0].provider) == ([(3, 70, 2000, 9)], None)


def test_parallel_tool_calls_fork_nothing_and_the_next_request_starts_after_the_slowest(read):
    log = read(
        response("a", None, 1),
        response("b", "a", 2, message={"id": "msg_a"}),
        result("slow", "a", 400),
        result("fast", "b", 3),
        line("progress", "p", "fast", 3),
        response("c", "p", 405),
    )
    assert ids(branch(log)) == ["a", "slow", "fast", "c"]
    assert log.entries[-1].start == ms(400)


@pytest.mark.parametrize(("parent", "kept"), [("a", ["u", "a"]), (None, [])])
def test_a_rewind_leaves_its_requests_off_the_branch(read, parent, kept):
    first_try = [user("u", None), response("a", "u"), user("v", "a"), response("b", "v")]
    log = read(*first_try, user("w", parent), response("c", "w"))
    assert (ids(branch(log)), len(requests(log)), log.problems) == ([*kept, "w", "c"], 3, [])


def test_a_broken_link_is_joined_to_the_previous_line_and_reported(read):
    log = read(response("a", None), line("progress", "p", "gone"), response("b", "p"))
    assert (ids(branch(log)), [problem.line for problem in log.problems], log.gaps) == (["a", "b"], [2], False)


def test_lines_written_again_change_nothing(read):
    lines = [user("u", None), response("a", "u"), user("v", "a"), response("b", "v")]
    assert read(*lines, *(line | {"parentUuid": None} for line in lines[:2])) == read(*lines)


def test_compaction_starts_an_epoch_and_microcompaction_edits_history(read):
    log = read(
        response("a", None),
        line("system", "m", "a", subtype="microcompact_boundary"),
        line("system", "c", None, subtype="compact_boundary", logicalParentUuid="m"),
        user("summary", "c", isCompactSummary=True),
        response("b", "a"),  # A kept message can stay the parent of what follows the boundary.
    )
    assert [entry.type for entry in branch(log)] == ["assistant", "history_edit", "compaction", "assistant"]


def test_only_what_a_person_sent_is_a_user_message(read):
    log = read(
        user("typed", None),
        user("meta", "typed", isMeta=True),
        result("tool", "meta"),
        user("background", "tool", origin={"kind": "task-notification"}),
    )
    assert [entry.entry_id for entry in log.entries if entry.type == "user"] == ["typed"]


def test_synthetic_responses_and_a_subagents_summed_usage_are_not_requests(read):
    log = read(
        response("a", None),
        line("progress", "p", "a", data={"type": "bash_progress", "message": "text"}),
        result("r", "p") | {"toolUseResult": {"usage": usage()}},
        response("error", "r", message={"model": "<synthetic>"}),
        response("b", "error"),
    )
    assert (ids(branch(log)), log.problems) == (["a", "r", "b"], [])


@pytest.mark.parametrize(("five", "hour", "expected"), [(500, 1500, 1500), (2000, 0, 0), (0, 0, None)])
def test_the_one_hour_share_is_known_only_from_a_split_that_holds_tokens(read, five, hour, expected):
    split = {"ephemeral_5m_input_tokens": five, "ephemeral_1h_input_tokens": hour}
    log = read(response("a", None, 0, usage(cache_creation=split)), response("b", "a"))
    assert [entry.cache_write_1h for entry in log.entries] == [expected, None]


@pytest.mark.parametrize(
    ("reason", "cause", "code"),
    [("tools_changed", "tools_changed", None), ("unavailable", None, "unavailable"), ("Some free text", None, None)],
)
def test_the_providers_miss_reason_is_kept_as_a_cause_or_a_code_and_never_as_text(read, reason, cause, code):
    log = read(response("a", None, message={"diagnostics": {"cache_miss_reason": {"type": reason}}}))
    assert (log.entries[0].reported_cause, log.entries[0].reported_reason) == (cause, code)


def test_how_a_request_was_served_is_kept_as_the_log_has_it(read):
    served = {"speed": "fast", "service_tier": "priority", "inference_geo": "us"}
    details = {"server_tool_use": {"web_search_requests": 2}, "output_tokens_details": {"thinking_tokens": 4}}
    log = read(response("a", None, 0, usage(**served, **details)), response("b", "a", 0, usage(inference_geo="")))
    found = [(e.speed, e.tier, e.region, e.web_searches, e.reasoning) for e in log.entries]
    assert found == [("fast", "priority", "us", 2, 4), (None,) * 5]


def test_fast_mode_stays_in_the_prefix_from_its_first_use_until_a_compaction(read):
    log = read(
        response("a", None, 0, usage(speed="standard")),
        response("b", "a", 0, usage(speed="fast")),
        response("c", "b", 0, usage(speed="standard")),
        line("system", "x", "c", subtype="compact_boundary"),
        response("d", "x", 0, usage(speed="standard")),
    )
    assert [entry.mode for entry in requests(log)] == ["standard", "fast", "fast", "standard"]
    assert [entry.speed for entry in requests(log)] == ["standard", "fast", "standard", "standard"]


@pytest.mark.parametrize(
    ("stops", "early"), [([None, None], True), ([None, "end_turn"], False), (["tool_use", None], False), ([], None)]
)
def test_output_is_early_if_no_line_of_the_response_has_a_stop_reason(read, stops, early):
    more = [response(f"n{n}", "a", message={"id": "msg_a", "stop_reason": stop}) for n, stop in enumerate(stops)]
    (request,) = read(response("a", None), *more).entries
    assert request.early_output is early


def test_the_agents_own_total_is_that_of_the_last_cost_state(read):
    states = [{"type": "cost-state", "totalCostUSD": cost} for cost in (1.5, 2.25)]
    assert read(response("a", None), *states).agent_cost == 2.25
    assert read(response("a", None)).agent_cost is None


def test_iterations_that_arrive_on_a_later_line_are_each_a_call(read):
    calls = [usage(1, type="message"), usage(2, type="advisor_message", model="claude-opus-4-5"), usage(3)]
    log = read(
        response("a", None),
        response("b", "a", 0, usage(4, iterations=calls), {"id": "msg_a"}),
        response("c", "b"),
    )
    assert [(entry.kind, entry.cache_read, entry.model) for entry in branch(log)[:3]] == [
        ("assistant", 1, "claude-sonnet-4-5"),
        ("usage", 2, "claude-opus-4-5"),
        ("assistant", 3, "claude-sonnet-4-5"),
    ]
    assert len({entry.request_key for entry in log.entries}) == 4


def test_a_subagent_is_a_session_tied_to_its_parent(read):
    log = read(response("a", None, isSidechain=True, agentId="a1"))
    assert (log.session_id, log.parent_session, log.subagent) == ("a1@s", "s", True)


def test_subagents_within_an_old_transcript_are_sessions_of_their_own(tmp_path):
    side = [user("x", None), user("y", None), response("xa", "x"), response("ya", "y")]
    lines = [response("a", None), *(line | {"isSidechain": True} for line in side), response("b", "a")]
    logs = read_file(str(write(tmp_path / "s.jsonl", lines))).logs
    found = {log.session_id: ids(branch(log)) for log in logs}
    assert found == {"s": ["a", "b"], "x@s": ["x", "xa"], "y@s": ["y", "ya"]}


@pytest.mark.parametrize(
    "mark", [{"sessionId": "s"}, {"forkedFrom": {"sessionId": "s"}}, {"requestSessionId": "s"}, {"isMeta": False}]
)
def test_a_forks_copies_count_once_and_belong_to_the_original(tmp_path, mark):
    write(tmp_path / "z.jsonl", [response("a", None, 1)])
    queued = {"type": "queue-operation", "timestamp": iso(8)}
    copy = response("a", None, 1, sessionId="fork") | mark
    write(tmp_path / "a.jsonl", [queued, copy, response("b", "a", 9, sessionId="fork")])
    found = cachelab.load(tmp_path).requests.sort("time").select("session_id", "entry_id")
    assert found.rows() == [("s", "a"), ("fork", "b")]


def test_a_logged_request_gives_the_true_start_and_what_changed_in_the_prefix(tmp_path):
    def request(name, parent, at, description):
        shape = {"system": [{"text": "same"}], "tools": [{"name": "Bash", "description": description}]}
        return [
            {"type": "api-request-shape", "shapeHash": name, "shape": shape},
            {"type": "api-request", "id": name, "shapeHash": name, "timestamp": iso(at)},
            response(name, parent, at + 5, requestRef=name),
        ]

    path = write(tmp_path / "s.jsonl", request("a", None, 10, "old") + request("b", "a", 30, "new"))
    ((cause, idle, evidence),) = cachelab.load(path).misses.select("cause", "idle", "evidence").rows()
    assert (cause, idle.total_seconds()) == ("tools_changed", 20)
    assert "Bash" in evidence


def test_usage_of_an_unknown_shape_or_place_is_loud_and_other_new_lines_are_not(read):
    log = read(
        response("a", None, 0, {"prompt_tokens": 5}),
        line("novelty", "n", "a"),
        response("b", "n") | {"type": "reply"},
    )
    assert (counts(log), [problem.line for problem in log.problems], log.gaps) == ([(None,) * 4], [1, 3], True)


def test_a_file_of_bookkeeping_is_no_session_and_no_problem(tmp_path):
    found = read_file(str(write(tmp_path / "s.jsonl", claude_session()[:1])))
    assert (found.logs, found.problems) == ([], [])


@pytest.mark.parametrize("record", [{"display": "hi", "sessionId": "s"}, {"agentType": "Explore"}, {"type": []}])
def test_claude_codes_other_files_are_not_claimed(tmp_path, record):
    assert read_file(str(write(tmp_path / "other.jsonl", [record]))).problems[0].code == "foreign_file"


def test_the_config_variable_moves_the_logs(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert claude.locations() == [tmp_path / "projects"]
