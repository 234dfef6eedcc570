"""What Gemini, Qwen, Copilot, Kimi, Cline and Goose sent, and what for."""

from pathlib import Path

import pytest

import cachelab
from cachelab.read.files import read_file
from cachelab.read.pieces import IMAGE_CHARS
from tests.read import formats, samples
from tests.read import more_samples as more
from tests.read.agents.test_linear_logs import write
from tests.read.talks import linear, words
from tests.read.talks.words import AGENT, BRANCH, COMMAND, KIND, ROWS, SKILL, TOOL, text

SLASHED = f"/{COMMAND}"
USER, REPLY, THOUGHT = ("user", None, 100), ("reply", None, 120), ("reasoning", None, 110)
CALL, RESULT = ("tool_call", TOOL, 100), ("tool_result", TOOL, 3000)
KEY = len("output")  # Gemini's results are objects.


def main_log(content):
    return read_file(str(write("log", content))).logs[0]


def between_requests(log):
    """Return the pieces before the first request, and those from each request to the next."""
    groups = [[]]
    for entry in log.entries:
        if entry.kind:
            groups.append([])
        groups[-1] += [(piece.source, piece.name, piece.chars) for piece in entry.pieces or ()]
    return groups


def purposes(log):
    return [(entry.started_by, entry.activity) for entry in samples.requests(log)]


def goose(messages, **options):
    return lambda path: linear.write_goose(path, messages, **options)


SENT = {
    "gemini": [
        [USER],
        [("reasoning", None, 0), CALL, ("tool_result", TOOL, 3000 + KEY)],
        [("reasoning", None, 0), ("tool_call", "activate_skill", 100), ("skill", SKILL, 900 + KEY)],
        [REPLY, ("skill", SLASHED, 900), ("injected", "hook_context", 200)],
        [REPLY],
    ],
    "qwen": [
        [USER],
        [THOUGHT, CALL, ("tool_result", TOOL, 3000 + KEY)],
        [("tool_call", "skill", len(f"skill{SKILL}")), ("skill", SKILL, 900 + KEY)],
        [REPLY, ("skill", SLASHED, 900), ("injected", "hook_context", 200)],
        [REPLY],
    ],
    "copilot": [
        [USER, ("injected", "prompt_context", 60)],
        [THOUGHT, CALL, RESULT],
        [("tool_call", "skill", 100), ("skill", SKILL, 900), ("tool_result", "skill", 70)],
        [REPLY, ("skill", COMMAND, 900), USER],
        [REPLY],
    ],
    "kimi_code": [
        [USER],
        [THOUGHT, CALL, RESULT],
        [("tool_call", "Skill", 100), ("tool_result", "Skill", 70), ("skill", SKILL, 900)],
        [REPLY, ("skill", SLASHED, 900), ("injected", KIND, 200)],
        [REPLY],
    ],
    "kimi_cli": [
        [USER],
        [THOUGHT, CALL, RESULT],
        [("tool_call", "Agent", 100), ("tool_result", "Agent", 3000)],
        [REPLY],
        [REPLY],
    ],
    "cline": [
        [USER],
        [THOUGHT, CALL, RESULT],
        [("tool_call", "skills", 100), ("skill", SKILL, 900)],
        [REPLY, ("skill", SLASHED, 900), ("user", None, 200), ("injected", KIND, 200)],
        [REPLY],
    ],
    "goose": [
        [USER],
        [THOUGHT, CALL, RESULT],
        [("tool_call", "load_skill", 100), ("skill", SKILL, 900)],
        [REPLY, ("skill", SLASHED, 900), ("injected", "turn_context", 200)],
        [REPLY],
    ],
}


def talk(agent):
    content = getattr(linear, agent)()
    return goose(content) if agent == "goose" else content


@pytest.mark.parametrize("agent", SENT)
def test_only_what_the_model_was_sent_is_a_piece_and_each_is_there_once(agent):
    log = main_log(talk(agent))
    assert between_requests(log) == SENT[agent]
    assert not log.problems
    own = [entry for entry in log.entries for piece in entry.pieces or () if piece.source in ("reply", "tool_call")]
    assert all(entry.kind for entry in own)


@pytest.mark.parametrize("agent", SENT)
def test_a_skill_is_in_force_from_the_next_request_and_a_command_for_its_turn(agent):
    skill, command = {"kimi_cli": (None, SKILL), "copilot": (SKILL, COMMAND)}.get(agent, (SKILL, SLASHED))
    assert purposes(main_log(talk(agent))) == [("user", None), ("user", None), ("user", skill), ("command", command)]


@pytest.mark.parametrize("agent", SENT)
def test_a_branch_and_a_type_of_subagent_are_given_only_where_they_are_logged(agent):
    requests = cachelab.load(write("log", talk(agent))).requests
    assert set(requests.filter(role="main")["git_branch"]) == {BRANCH if agent in ("qwen", "copilot") else None}
    assert set(requests["subagent_type"]) - {None} == ({AGENT} if agent in ("qwen", "copilot", "kimi_cli") else set())


def test_kimis_own_logs_of_subagents_have_their_types():
    write("code/agents/main/wire.jsonl", linear.kimi_code("main"))
    write("code/agents/agent-0/wire.jsonl", linear.kimi_code("child"))
    write("cli/subagents/a1/wire.jsonl", more.kimi_cli_session())
    write("cli/subagents/a1/meta.json", {"subagent_type": "explore", "description": samples.TEXT})
    types = cachelab.load(sorted(Path().glob("c*/**/wire.jsonl"))).requests["subagent_type"]
    assert dict(types.value_counts().rows()) == {None: 4, AGENT: 4, "explore": 3}


def test_an_older_gemini_log_has_results_only_with_their_calls_and_a_subagents_only_as_messages():
    lines = linear.gemini()
    older = [line for line in lines if line.get("type") != "user" or "functionResponse" not in line["content"][0]]
    unanswered = [line for line in lines if "result" not in line.get("toolCalls", [{}])[0]]
    assert between_requests(main_log(older)) == between_requests(main_log(unanswered)) == SENT["gemini"]


def test_gemini_lists_its_history_again_without_adding_pieces_or_beginning_a_turn():
    lines = linear.gemini()
    latest = list({line["id"]: line for line in lines[1:]}.values())
    assert between_requests(main_log([*lines, {"$set": {"messages": latest}}])) == SENT["gemini"]
    summary, kept = (more.gemini_message("g", n, "user", each) for n, each in ((1, "<state_snapshot>"), (2, "kept")))
    after = [{"$set": {"messages": [summary, kept]}}, more.gemini_message("g", 3, "gemini", row=ROWS[0])]
    assert purposes(main_log([*lines, *after]))[-1] == ("command", SLASHED)


@pytest.mark.parametrize("typed", ["/tmp is full, see @notes", "/tmp/a.py is slow, see @notes"])
def test_a_gemini_prompt_that_begins_with_a_path_is_no_command(typed):
    sent = [{"text": typed}, {"text": "\n--- Content from referenced files ---"}, {"inlineData": {"data": "A" * 99}}]
    prompt = more.gemini_message("g", 1, "user") | {"content": sent, "displayContent": typed}
    log = main_log([linear.gemini()[0], prompt, more.gemini_message("g", 2, "gemini", row=ROWS[0])])
    assert between_requests(log)[0] == [("user", None, len(typed)), ("injected", "referenced_files", 38 + IMAGE_CHARS)]
    assert purposes(log) == [("user", None)]


@pytest.mark.parametrize(
    ("subtype", "start", "started_by", "piece"),
    [
        ("notification", "", "notification", ("injected", "notification")),
        ("notification", '<teammate_message from="a">', "teammate", ("injected", "teammate_message")),
        ("mid_turn_user_message", "", "command", ("user", None)),
        (None, "", "user", ("user", None)),
    ],
)
def test_what_begins_a_turn_of_qwen(subtype, start, started_by, piece):
    local = {"type": "system", "subtype": "slash_command", "systemPayload": {"rawCommand": "/stats"}}
    said = linear.qwen_said("user", {"text": text(100, start)}, subtype=subtype)
    log = main_log(linear.qwen() + more.qwen_lines("later", [local, said, *linear.qwen_response(more.UNWRITTEN[0])]))
    assert (purposes(log)[-1][0], between_requests(log)[-2]) == (started_by, [REPLY, (*piece, 100)])


def test_a_qwen_subagent_takes_its_pieces_from_its_own_file_even_if_that_comes_later():
    events = [more.qwen_event(row, subagent_id="a1", subagent_name=AGENT) for row in ROWS[:2]]
    write("app/chats/s.jsonl", more.qwen_lines("s", events))
    assert set(cachelab.load("app").pieces["source"]) == {"first_prompt", "unlogged"}
    bodies = [
        more.qwen_message(ROWS[0]) | linear.qwen_said("assistant"),
        linear.qwen_said("assistant", {"functionCall": {"name": TOOL, "args": words.ARGUMENTS}}),
        linear.qwen_said("tool_result", linear.gemini_result(TOOL, words.RESULT)),
        more.qwen_message(ROWS[1]),
    ]
    own = [line | {"isSidechain": True, "agentId": "a1", "agentName": AGENT} for line in more.qwen_lines("s", bodies)]
    path = write("app/subagents/s/agent-a1.jsonl", own)
    for source in ("app", path):
        history = cachelab.load(source)
        tokens = dict(history.profile(by="source")["source", "tokens"].rows())
        assert tokens == {"first_prompt": 9000, "tool_call": 50, "tool_result": 1050}
        assert history.requests["subagent_type"].to_list() == [AGENT, AGENT]


@pytest.mark.parametrize(
    ("event", "started_by", "piece"),
    [
        (("user.message", {"source": "agent-7"}), "teammate", ("injected", "teammate_message")),
        (("user.message", {"source": "other-7"}), None, ("injected", "message")),
        (("user.message", {"delivery": "steering"}), "command", ("user", None)),
        (("user.message", {"isAutopilotContinuation": True}), "command", ("injected", "continuation")),
        (("system.notification", {}), "notification", ("injected", "notification")),
    ],
)
def test_what_begins_a_turn_of_copilot(event, started_by, piece):
    later = [(event[0], event[1] | {"content": text(100)}), *linear.copilot_response(more.ROWS[0])]
    log = main_log(linear.copilot() + linear.copilot_lines("later", later)[1:])
    assert (purposes(log)[-1][0], between_requests(log)[-2]) == (started_by, [REPLY, (*piece, 100)])


def test_copilot_follows_a_change_of_branch_and_goes_on_through_a_notice_within_a_turn():
    events = [
        ("user.message", {"content": words.PROMPT}),
        *linear.copilot_response(ROWS[0], toolRequests=[{"toolCallId": "1", "name": TOOL}]),
        ("tool.execution_complete", {"toolCallId": "1", "error": {"message": text(80)}}),
        ("tool.execution_complete", {"parentToolCallId": "1", "result": {"content": words.SHOWN}}),
        ("system.notification", {"content": text(90)}),
        ("session.context_changed", {"cwd": "/app", "branch": "fix/login"}),
        *linear.copilot_response(ROWS[1]),
    ]
    log = main_log(linear.copilot_lines("c", events))
    assert between_requests(log)[1][1:] == [("tool_result", TOOL, 80), ("injected", "notification", 90)]
    assert [(e.started_by, e.git_branch) for e in samples.requests(log)] == [("user", BRANCH), ("user", "fix/login")]


def test_kimi_code_may_log_a_steps_usage_before_its_output():
    lines = linear.kimi_code()
    usage = [line for line in lines if line["type"] == "usage.record"]
    early = []
    for line in lines:
        early += [] if line["type"] == "usage.record" else [line]
        early += [usage.pop(0)] if line["type"] == "llm.request" else []
    assert between_requests(main_log(early)) == SENT["kimi_code"]


def test_kimi_code_keeps_the_output_of_a_cancelled_step_before_the_next_prompt():
    cancelled = linear.kimi_step(ROWS[0], linear.kimi_event("content.part", part={"text": words.REPLY}))[:-1]
    schemas = {"type": "context.append_message", "message": {"role": "system", "tools": [{"name": "x" * 96}]}}
    bodies = [
        *linear.kimi_turn(words.PROMPT, kind="user"),
        *cancelled,
        *linear.kimi_turn(text(70), kind="task"),
        schemas,
    ]
    log = main_log(linear.kimi_code_lines("k", [*bodies, *linear.kimi_step(ROWS[0])]))
    assert between_requests(log) == [[USER, REPLY, ("injected", "task", 70), ("tool_schemas", None, 100)], []]
    assert purposes(log) == [("notification", None)]


@pytest.mark.parametrize(
    ("tool", "logged", "sent"),
    [(TOOL, 8000, 8000), (TOOL, 8001, 8000), ("read_files", 50_000, 50_000), ("read_files", 50_001, 50_000)],
)
def test_cline_cuts_each_text_of_a_result(tool, logged, sent):
    content = [{"type": "text", "text": text(logged)}] * 2 + [{"type": "image", "data": "A" * 99}]
    log = main_log(linear.cline_document("c", [linear.cline_response(ROWS[0]), linear.cline_result(tool, content)]))
    assert between_requests(log)[1] == [("tool_result", tool, 2 * sent + IMAGE_CHARS)]


def test_goose_logs_parallel_calls_apart_and_they_are_one_responses():
    messages = linear.goose()
    messages[3:3] = [
        linear.goose_said(10, [linear.goose_call("b")], "assistant"),
        linear.goose_result(10, "b", text(70)),
    ]
    first = samples.requests(main_log(goose(messages)))[0]
    assert [piece.name for piece in first.pieces if piece.source == "tool_call"] == [TOOL, "b"]


@pytest.mark.parametrize(("compactions", "first"), [([], []), ([35], [USER])])
def test_what_goose_hides_from_the_model_counts_only_if_a_compaction_hid_it(compactions, first):
    messages = linear.goose()
    messages[0]["metadata"]["agentVisible"] = False
    assert between_requests(main_log(goose(messages, compactions=compactions)))[0] == first


WITHOUT_CONTENT = {
    **{name: samples.jsonl(formats.LINES[name]()) for name in ("api", "otel", "telemetry", "litellm", "langfuse")},
    **formats.OTHERS,
    "store.db": more.copilot_store,
}


@pytest.mark.parametrize("name", WITHOUT_CONTENT)
def test_a_format_without_content_has_only_a_first_prompt_and_unlogged_growth(name):
    content = WITHOUT_CONTENT[name]
    content(Path(name)) if callable(content) else Path(name).write_bytes(content)
    history = cachelab.load(name)
    assert {"first_prompt"} <= set(history.pieces["source"]) <= {"first_prompt", "unlogged"}
    assert history.pieces["cost"].sum() == pytest.approx(history.requests["prompt_cost"].sum())


@pytest.mark.external
def test_the_pieces_of_real_logs_add_up(shared):
    history = cachelab.load([shared / "more-agents", shared / "field/cli/gemini", shared / "usage-reports"])
    costs = history.requests.filter(kind="assistant")["agent", "prompt_cost"].group_by("agent").sum()
    assert dict(history.profile(by="agent")["agent", "cost"].fill_null(0).rows()) == pytest.approx(dict(costs.rows()))
