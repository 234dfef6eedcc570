import pickle

import pytest

from cachelab.read.agents.codex.reader import Reader
from cachelab.read.pieces import IMAGE_CHARS
from tests.read.agents.sent import entering, pieces, purposes
from tests.read.samples import (
    codex_count,
    codex_line,
    codex_meta,
    codex_record,
    codex_usage,
    jsonl,
    ms,
    only_log,
    requests,
    write,
)
from tests.read.samples import codex_event as event

SKILL = "<skill>\n<name>tidy</name>\n<path>/a/SKILL.md</path>\nTidy up.\n</skill>"
NOTICE = "<subagent_notification>done</subagent_notification>"
START, PROMPTED = event("task_started"), event("user_message", message="repeated")


def item(type, **more):
    return codex_line("response_item", type=type, **more)


def message(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])


def prompt(text="go"):
    return [START, message("user", text), PROMPTED]


def count(number):
    return codex_count(codex_usage(100 * number), 1000 * number, number)


def call(name="shell", **more):
    return item("function_call", name=name, call_id=name, arguments="12345", **more)


def result(name="shell", output="1234567"):
    return item("function_call_output", call_id=name, output=output)


REPLY, USER = message("assistant", "abc"), ("user", None, 2)
LOOP = [("tool_call", "shell", 5), ("tool_result", "shell", 7)]
ORDERS = {
    "usage after the results": [call(), result(), count(1), REPLY, count(2)],
    "usage before the results": [call(), count(1), result(), REPLY, count(2)],
    "usage before the response": [count(1), call(), result(), count(2), REPLY],
    "both records": [call(), codex_record(codex_usage(100), "r"), result(), count(1), REPLY, count(2)],
}


@pytest.fixture
def read(tmp_path):
    return lambda *lines, **more: only_log(write(tmp_path / "s.jsonl", [codex_meta(**more), *lines]))


@pytest.mark.parametrize("order", ORDERS)
def test_a_response_and_its_results_enter_the_next_prompt_wherever_its_usage_stands(read, order):
    log = read(*prompt(), *ORDERS[order], event("agent_message", message="abc"), *prompt(), count(3))
    assert entering(log) == [[USER], LOOP, [("reply", None, 3), USER], []]


@pytest.mark.parametrize("order", ORDERS)
def test_a_reader_that_is_stored_after_each_line_finds_the_same_and_holds_no_text(read, order):
    lines = [*prompt("wombat"), message("user", SKILL), *ORDERS[order], *prompt("wombat"), REPLY, count(3)]
    reader = Reader("s.jsonl")
    for line in [codex_meta(), *lines]:
        reader.feed([jsonl([line])])
        reader.logs()
        stored = pickle.dumps(reader)
        assert b"wombat" not in stored
        reader = pickle.loads(stored)
    assert reader.logs()[0].entries == read(*lines).entries


def test_a_request_without_output_does_not_take_the_next_ones(read):
    log = read(*prompt(), REPLY, count(1), count(2), call(), result(), count(3))
    assert entering(log) == [[USER], [("reply", None, 3)], [], LOOP]


def test_instructions_are_the_first_prompt_and_later_ones_are_injected(read):
    listing, place = "<skills_instructions>a</skills_instructions>", "<environment_context>a</environment_context>"
    context = [
        item("additional_tools", role="developer", tools=["abcd"]),
        message("developer", "You are Codex.", listing),
        message("user", "# AGENTS.md instructions for /a", place),
    ]
    first, second, _ = entering(read(*context, *prompt(), REPLY, count(1), *context, *prompt(), REPLY, count(2)))
    shown = [("injected", "skill_listing", len(listing)), ("injected", "environment_context", len(place))]
    assert first == [*shown, USER]
    assert second[1:] == [
        ("tool_schemas", None, 4),
        ("injected", "instructions", 14),
        shown[0],
        ("injected", "instructions", 31),
        shown[1],
        USER,
    ]


def test_only_a_message_with_an_event_is_the_users_and_its_tag_is_no_name(read):
    log = read(*prompt("<secret>"), REPLY, count(1), message("user", "<secret>"), REPLY, count(2))
    assert [each[-1] for each in entering(log)[:2]] == [("user", None, 8), ("injected", "context", 8)]


def test_the_event_may_come_before_its_message(read):
    assert entering(read(START, PROMPTED, message("user", "go"), REPLY, count(1)))[0] == [USER]


def test_a_rollback_takes_its_turns_message_off_the_branch(read):
    undone = [*prompt("x" * 99), call(), result(), count(2), event("thread_rolled_back", num_turns=1)]
    log = read(*prompt(), REPLY, count(1), *undone, *prompt(), REPLY, count(3))
    assert entering(log)[1] == [("reply", None, 3), USER]


def test_an_interrupted_response_is_sent_and_is_no_output_of_the_request_before(read):
    log = read(
        *prompt(), REPLY, count(1), *prompt(), call(), result(), event("turn_aborted"), *prompt(), REPLY, count(2)
    )
    assert pieces(requests(log)) == [("reply", None, 3)] * 2
    assert entering(log)[1] == [("reply", None, 3), USER, *LOOP, USER]


def test_a_forks_replay_leaves_nothing_behind(read):
    own = [event("task_started", 9, started_at=ms(9) // 1000), message("user", "go"), PROMPTED, REPLY, count(2)]
    log = read(
        *prompt("x" * 99), message("user", SKILL), REPLY, count(1), call(), result(), *own, at=9, forked_from_id="p"
    )
    assert (entering(log), purposes(log)) == ([[USER], [("reply", None, 3)]], [("user", None)])


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([item("reasoning", summary=[{"text": "x" * 999}], encrypted_content="A" * 398)], [("reasoning", None, 300)]),
        ([item("custom_tool_call", name="apply_patch", input="abc")], [("tool_call", "apply_patch", 3)]),
        ([item("web_search_call")], [("tool_call", "web_search", 0)]),
        ([item("ghost_snapshot", content="abc")], []),
        (
            [item("tool_search_call", arguments="a"), item("tool_search_output", tools=["abcd"])],
            [("tool_call", "tool_search", 1), ("tool_schemas", None, 4)],
        ),
        (
            [call("view_image"), result("view_image", [{"type": "input_image", "image_url": "A" * 90_000}])],
            [("tool_call", "view_image", 5), ("tool_result", "view_image", IMAGE_CHARS)],
        ),
        ([call("cat a.py"), result("cat a.py", 7)], [("tool_call", None, 5), ("tool_result", None, 0)]),
    ],
)
def test_other_items(read, items, expected):
    log = read(*prompt(), *items, count(1))
    assert (entering(log)[1], log.problems) == (expected, [])


@pytest.mark.parametrize(
    ("namespace", "name", "full"),
    [
        ("mcp__docs", "search", "mcp__docs__search"),
        ("mcp__docs__", "search", "mcp__docs__search"),
        ("mcp__codex_apps__github", "_fetch", "mcp__codex_apps__github_fetch"),
        ("collaboration", "wait_agent", "wait_agent"),
    ],
)
def test_an_mcp_tool_is_named_with_its_server(read, namespace, name, full):
    log = read(*prompt(), call(name, namespace=namespace), result(name), count(1))
    assert [name for _, name, _ in entering(log)[1]] == [full, full]


@pytest.mark.parametrize(
    ("policy", "metadata", "chars"),
    [
        ({"mode": "tokens", "limit": 100}, None, 480),
        ({"mode": "bytes", "limit": 100}, None, 120),
        ({"mode": "tokens", "limit": 200}, None, 500),
        (None, {"fallback_token_limit_override": 110}, 440),
        ({"mode": "lines", "limit": 1}, 7, 500),
    ],
)
def test_a_result_is_cut_to_the_limit_that_the_log_states(read, policy, metadata, chars):
    context, long = codex_line("turn_context", truncation_policy=policy), result(output="x" * 500)
    log = read(context, *prompt(), call(), long | {"metadata": metadata}, count(1))
    assert entering(log)[1][-1] == ("tool_result", "shell", chars)


def test_a_skill_lasts_for_its_turn_through_a_message_that_steers_it(read):
    steered = [message("user", "go"), PROMPTED, REPLY, count(2)]
    log = read(*prompt(), message("user", SKILL), call(), result(), count(1), *steered, *prompt(), REPLY, count(3))
    assert entering(log)[0] == [USER, ("skill", "tidy", len(SKILL))]
    assert purposes(log) == [("user", "tidy"), ("user", "tidy"), ("user", None)]


@pytest.mark.parametrize(
    ("opening", "starter"),
    [
        ([message("user", NOTICE)], "notification"),
        ([message("user", NOTICE), message("user", "go"), PROMPTED], "user"),
        ([message("user", "<heartbeat>a</heartbeat>"), PROMPTED], "notification"),
        ([item("agent_message", content="abc")], "teammate"),
        ([], None),
    ],
)
def test_what_began_a_turn(read, opening, starter):
    log = read(*prompt(), REPLY, count(1), START, *opening, REPLY, count(2), message("user", NOTICE), REPLY, count(3))
    assert [began for began, _ in purposes(log)] == ["user", starter, starter]


@pytest.mark.parametrize(
    ("subagent", "expected"),
    [
        ("review", "review"),
        ({"other": "guardian"}, "guardian"),
        ({"thread_spawn": {"agent_role": "explorer"}}, "explorer"),
        ({"thread_spawn": {"agent_nickname": "Ada"}}, None),
    ],
)
def test_the_header_states_the_subagents_type_and_the_branch(read, subagent, expected):
    log = read(count(1), source={"subagent": subagent}, git={"branch": "fix/login"})
    assert (log.subagent_type, log.entries[0].git_branch) == (expected, "fix/login")
