"""What the reader of Claude Code takes to have been sent, and what each request was for."""

import json
import pickle

import pytest

import cachelab
from cachelab.read.agents.claude.reader import Reader
from cachelab.read.pieces import IMAGE_CHARS
from tests.read.samples import MARKER, TEXT, claude_line, claude_usage, counts, only_log, requests, write

IMAGE = {"type": "image", "source": {"type": "base64", "data": "A" * 90_000}}
IDLE = '<teammate-message teammate_id="a" color="red">\n{"type":"idle_notification","from":"a"}\n</teammate-message>'
NEWS = '<teammate-message teammate_id="b" summary="a > b">\nDone.\n</teammate-message>'
NOTIFICATION = "<task-notification>Done.</task-notification>"


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}} | more


def text(chars):
    return {"type": "text", "text": "x" * chars}


def call(name, id="t", **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def response(*blocks, id=None, **more):
    message = {"id": id, "model": "claude-sonnet-4-5", "content": list(blocks), "usage": claude_usage()}
    return {"type": "assistant", "message": message} | more


def result(content="", id="t", is_error=False, **more):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}], **more)


def attachment(type, rendered=None, **fields):
    return {"type": "attachment", "attachment": {"type": type} | fields, "rendered": rendered}


def command(name):
    return user(f"<command-message>x</command-message>\n<command-name>{name}</command-name>")


def chained(lines, start=0, **common):
    """Hang each line from the one before it, a second later."""
    name = common.get("agentId", "m")
    return [
        claude_line("", f"{name}{n}", f"{name}{n - 1}" if n else None, start + n, gitBranch="main") | common | line
        for n, line in enumerate(lines)
    ]


@pytest.fixture
def read(tmp_path):
    return lambda *lines: only_log(write(tmp_path / "s.jsonl", chained(lines)))


def pieces(log):
    return [(piece.source, piece.name, piece.chars) for entry in log.entries for piece in entry.pieces or ()]


def purposes(log):
    return [(request.started_by, request.activity) for request in requests(log)]


def test_a_response_over_many_lines_holds_its_own_pieces_and_each_result_has_its_tool(read):
    log = read(
        user("héllo"),
        response(text(30), id="a"),
        response(call("Read", "r"), id="a"),
        result("x" * 500, "r", toolUseResult={"file": "x" * 9000}),
        response(call("Bash", "b"), id="a"),
        {"type": "progress", "data": {"type": "bash_progress", "output": "x" * 9000}},
        result([text(40), IMAGE], "b"),
    )
    assert [[(each.name or each.source, each.chars, each.line) for each in entry.pieces] for entry in log.entries] == [
        [("user", 5, 1)],
        [("reply", 30, 2), ("Read", 2, 3), ("Bash", 2, 5)],
        [("Read", 500, 4)],
        [("Bash", 40 + IMAGE_CHARS, 7)],
    ]


def test_a_result_that_is_logged_before_its_call_gets_its_tool(read):
    log = read(response(text(1), id="a"), result("xx"), response(call("Grep"), id="a"))
    assert pieces(log)[-1] == ("tool_result", "Grep", 2)


def test_references_to_tools_are_schemas(read):
    log = read(response(call("ToolSearch")), result([{"type": "tool_reference", "tool_name": "Monitor"}]))
    assert [piece[:2] for piece in pieces(log)] == [("tool_call", "ToolSearch"), ("tool_schemas", None)]


@pytest.mark.parametrize(("shown", "signature", "chars"), [(0, 10_250, 6000), (500, 10_250, 6000), (500, 0, 500)])
def test_reasoning_is_as_long_as_its_signature_says(read, shown, signature, chars):
    log = read(response({"type": "thinking", "thinking": "x" * shown, "signature": "x" * signature}))
    assert pieces(log) == [("reasoning", None, pytest.approx(chars, abs=2))]


def test_what_a_provider_ran_within_a_response_stands_between_its_calls(read):
    blocks = call("advisor") | {"type": "server_tool_use"}, {"tool_use_id": "t", "content": "x" * 8}, text(5)
    line = response(*blocks)
    kinds = ("message", "advisor_message", "message")
    line["message"]["usage"]["iterations"] = [claude_usage(type=kind) for kind in kinds]
    held = [[piece.source for piece in entry.pieces or ()] for entry in read(line).entries]
    assert held == [["tool_call", "tool_result"], [], ["reply"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (attachment("hook_success", hookEvent="PostToolUse", content="xx", stdout="x" * 99), None),
        (attachment("hook_success", hookEvent="SessionStart", content="", stdout="x" * 99), None),
        (attachment("hook_success", hookEvent="SessionStart", content="xx", stdout="xx"), ("hook_success", 2)),
        (attachment("hook_system_message", content="xx"), None),
        (attachment("prompt_snapshot", systemPrompt=["xx"]), None),
        (attachment("hook_additional_context", content=["xx", "x"], hookName="Stop"), ("hook_additional_context", 3)),
        (attachment("skill_listing", content="xxx", names=["x"]), ("skill_listing", 3)),
        (attachment("skill_listing", [{"content": "x" * 9}], content="xxx"), ("skill_listing", 9)),
        (attachment("task_reminder", content=[]), ("task_reminder", 430)),
        (attachment("plan_mode", reminderType="full"), ("plan_mode", 4704)),
        (attachment("plan_mode", reminderType="sparse"), ("plan_mode", 6)),
        (attachment("file", content={"type": "image", "file": {"base64": "A" * 90_000}}), ("file", IMAGE_CHARS)),
        (attachment("queued_command", prompt="xx"), ("user", 202)),
        (attachment("queued_command", prompt="xx", commandMode="task-notification"), ("task_notification", 202)),
        (attachment("teammate_mailbox", messages=[{"text": '{"type":"idle_notification"}'}]), ("idle_notice", 28)),
        (attachment("teammate_mailbox", messages=[{"text": "xx"}]), ("teammate_message", 2)),
        (attachment("never_seen", files=[{"text": "xxxx"}]), ("never_seen", 4)),
        (attachment(TEXT, text="xx"), ("other", 2)),
        (attachment("instructions", text="xx"), ("instructions", 2)),
        ({"type": "system", "subtype": "local_command", "content": "xx"}, ("local_command", 2)),
        ({"type": "system", "subtype": "away_summary", "content": "xx"}, None),
        (user("Stop hook feedback: x", isMeta=True), ("hook_feedback", 21)),
        (user("Go on.", isMeta=True), ("other", 6)),
    ],
)
def test_only_what_is_sent_is_a_piece(read, line, expected):
    found = [(name or source, chars) for source, name, chars in pieces(read(response(), line))]
    assert found == ([expected] if expected else [])


def test_a_version_that_logs_what_it_sends_has_sent_nothing_else(read):
    unknown = attachment("never_seen", text="xx")
    log = read(response(), attachment("date", [{"content": "x"}]), unknown, unknown | {"version": "2.0.0"})
    assert pieces(log) == [("injected", "date", 1), ("injected", "never_seen", 2)]


def test_a_start_keeps_its_hooks_and_leaves_instruction_files_to_the_first_prompt(read):
    hook = attachment("hook_additional_context", content=["xx"])
    log = read(hook, user("x"), attachment("instructions", files=[{"content": "xxx"}]), response())
    assert pieces(log) == [("injected", "hook_additional_context", 2), ("user", None, 1)]


def test_a_reminder_before_the_users_words_is_apart_from_them(read):
    log = read(user("<system-reminder>x</system-reminder>\nhello"))
    assert pieces(log) == [("injected", "system_reminder", 37), ("user", None, 5)]


def test_a_summary_that_a_log_begins_with_is_not_its_first_prompt(tmp_path):
    lines = [{"type": "system", "subtype": "compact_boundary"}, user("x" * 3400, isCompactSummary=True), response()]
    profile = cachelab.load(write(tmp_path / "s.jsonl", chained(lines))).profile("source")
    assert dict(profile["source", "tokens"].rows()) == {"summary": 1000, "first_prompt": 1003}


def test_a_command_is_in_force_until_the_next_message(read):
    body, stated = user([text(70)], isMeta=True), {"attributionSkill": "commit"}
    log = read(command("/commit"), body, response(call("Bash")), result(), response(**stated), user("x"), response())
    assert purposes(log) == [("command", "/commit"), ("command", "/commit"), ("user", None)]
    assert ("skill", "commit", 70) in pieces(log)


@pytest.mark.parametrize(
    ("input", "between", "more"),
    [({"skill": "pdf"}, [], {"sourceToolUseID": "t"}), ({"command": "pdf"}, [command("pdf")], {})],
)
def test_a_skill_is_in_force_once_it_is_loaded(read, input, between, more):
    body = user([text(70)], isMeta=True, **more)
    log = read(user("x"), response(call("Skill", **input)), result(), *between, body, response(), user("x"), response())
    assert purposes(log) == [("user", None), ("user", "pdf"), ("user", None)]
    assert ("skill", "pdf", 70) in pieces(log)


def test_a_skill_that_fails_to_load_is_not_in_force_and_a_stated_one_is(read):
    failed = response(call("Skill", skill="pdf")), result(is_error=True)
    log = read(user("x"), *failed, response(), response(attributionSkill="docs"))
    assert [activity for _, activity in purposes(log)] == [None, None, "docs"]


def test_a_local_command_is_no_activity_but_one_with_a_body_is(read):
    local, output = user("<command-name>/model</command-name>"), user("<local-command-stdout>x</local-command-stdout>")
    prompt, added = user("<command-name>/ship</command-name>"), user("xx", isMeta=True)
    log = read(local, output, added, response(), local, user("x"), response(), prompt, added, response())
    assert purposes(log) == [("command", None), ("user", None), ("command", "/ship")]
    assert [piece for piece in pieces(log) if piece[0] == "skill"] == [("skill", "ship", 2)]


@pytest.mark.parametrize(
    "lines",
    [
        [user(f"/{MARKER} is slow")],
        [user(f"See <command-message>x</command-message><command-name>/{MARKER}</command-name>")],
        [user(f"<command-name>/{MARKER}</command-name> is what the log says")],
        [command(f"/home/{MARKER}"), user("x", isMeta=True)],
        [command(f"/say {MARKER}"), user("x", isMeta=True)],
        [user(f"Base directory for this skill: /{MARKER}", isMeta=True)],
        [response(call("Skill", skill=TEXT)), result(), user("x", isMeta=True, sourceToolUseID="t")],
        [response(call("Agent", subagent_type=TEXT, prompt=MARKER)), result(toolUseResult={"agentId": "a"})],
        [response(call(TEXT), attributionSkill=TEXT, gitBranch=TEXT), result()],
        [response(call("Read")), result(command(f"/{MARKER}")["message"]["content"])],
    ],
)
def test_text_never_becomes_a_name(read, lines):
    assert MARKER not in repr(read(*lines, response()))


@pytest.mark.parametrize(
    ("line", "started_by", "kind"),
    [
        (user(IDLE), "teammate", "idle_notice"),
        (user(f"{IDLE}\n\n{IDLE}"), "teammate", "idle_notice"),
        (user(f"{IDLE}\n\n{NEWS}"), "teammate", "teammate_message"),
        (user(f"Another Claude session sent a message:\n{IDLE}", isMeta=True), "teammate", "idle_notice"),
        (user("x", origin={"kind": "peer"}, isMeta=True), "teammate", "teammate_message"),
        (user(NOTIFICATION), "notification", "task_notification"),
        (user("x", origin={"kind": "task-notification"}), "notification", "task_notification"),
    ],
)
def test_a_notice_begins_a_turn(read, line, started_by, kind):
    log = read(command("/ship"), response(text(1)), line, response())
    assert purposes(log) == [("command", "/ship"), (started_by, None)]
    assert pieces(log)[-1][:2] == ("injected", kind)


def test_a_turn_goes_on_through_a_notification_and_a_compaction(read):
    compaction = {"type": "system", "subtype": "compact_boundary"}, user("x", isCompactSummary=True)
    log = read(command("/ship"), response(call("Bash")), result(), user(NOTIFICATION), *compaction, response())
    assert purposes(log) == [("command", "/ship")] * 2


@pytest.mark.parametrize("odd", [None, 7, [7], {"a": 7}])
def test_content_of_another_type_loses_no_usage(read, odd):
    blocks = call("Skill") | {"input": odd}, {"type": "thinking", "thinking": odd}, {"type": "text", "text": odd}
    lines = attachment("queued_command", odd, prompt=odd, origin=odd), result(odd, toolUseResult=odd)
    assert counts(read(response(*blocks, gitBranch=odd, attributionSkill=odd), *lines)) == [(3, 0, 2000, 9)]


# Subagents

OWN = "msg_01Subagent0Request0Number"
SPAWN = [command("/review"), response(call("Agent", subagent_type="critic", prompt="Look."))]
AFTER = [user("x", gitBranch="next"), response(gitBranch="next")]


def subagent(folder, **stated):
    lines = [user("Look."), response(id=OWN, **stated)]
    lines = chained(lines, 2, agentId="a", isSidechain=True, gitBranch="worktree")
    (folder / "s/subagents").mkdir(parents=True)
    return write(folder / "s/subagents/agent-a.jsonl", lines)


def copied(line):
    return {"type": "progress", "parentToolUseID": "t", "data": {"agentId": "a", "message": line}}


def of_subagents(source):
    return cachelab.load(source).requests.filter(role="subagent")["subagent_type", "activity", "git_branch"].rows()


@pytest.mark.parametrize(
    "link", [result(toolUseResult={"agentId": "a"}), copied(response(id=OWN))], ids=["result", "progress"]
)
def test_a_subagent_has_its_calls_type_and_its_turns_purpose_also_in_the_index_and_an_archive(tmp_path, home, link):
    subagent(tmp_path)
    write(tmp_path / "s.jsonl", chained([*SPAWN, link, *AFTER]))
    cachelab.load(tmp_path).archive(home / "archive")
    assert of_subagents(tmp_path) == of_subagents(home / "archive") == [("critic", "/review", "main")]


@pytest.mark.parametrize(
    "lines",
    [
        [copied(user("Look.")), copied(response(id=OWN))],
        [user("Look.", isSidechain=True, parentUuid=None), response(isSidechain=True)],
    ],
    ids=["progress", "sidechain"],
)
def test_so_has_a_subagent_that_is_only_in_its_parents_file(tmp_path, lines):
    assert of_subagents(write(tmp_path / "s.jsonl", chained([*SPAWN, *lines]))) == [("critic", "/review", "main")]


def test_a_subagent_alone_has_the_type_that_it_states(tmp_path):
    subagent(tmp_path, attributionAgent="critic", attributionSkill="review")
    assert of_subagents(tmp_path) == [("critic", "review", "worktree")]


def test_the_file_that_names_a_subagents_type_can_come_late(tmp_path):
    log = subagent(tmp_path)
    assert of_subagents(tmp_path) == [(None, None, "worktree")]
    log.with_suffix(".meta.json").write_text(json.dumps({"agentType": "critic", "description": TEXT}))
    assert of_subagents(tmp_path) == [("critic", None, "worktree")]


def test_a_reader_that_is_stored_after_each_line_holds_no_text_and_gives_the_same_logs():
    lines = [attachment("hook_additional_context", content=[TEXT]), command("/review"), user(TEXT, isMeta=True)]
    lines += [response(text(1), id="a"), result(TEXT, "r"), response(call("Read", "r", file=TEXT), id="a")]
    lines += [response(call("Agent", subagent_type="critic", prompt=TEXT)), copied(response(call("Bash", "b")))]
    lines += [response(call("Skill", skill="pdf", args=TEXT)), result(TEXT), user(TEXT, isMeta=True), response()]
    data = [json.dumps(line).encode() for line in chained(lines)]
    whole, stepwise = Reader("s.jsonl"), Reader("s.jsonl")
    whole.feed(data)
    for line in data:
        stepwise.feed([line])
        stepwise.logs()
        state = pickle.dumps(stepwise)
        assert MARKER.encode() not in state
        stepwise = pickle.loads(state)
    assert stepwise.logs() == whole.logs()
