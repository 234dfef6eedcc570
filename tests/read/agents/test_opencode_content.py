import json
from contextlib import closing

import pytest

from cachelab.read.pieces import IMAGE_CHARS
from tests.read.agents.sent import entering, pieces, purposes
from tests.read.samples import (
    counts,
    ms,
    only_log,
    opencode_database,
    opencode_export,
    opencode_response,
    opencode_tokens,
    write_database,
    write_export,
)
from tests.read.samples import opencode_user as user

FINISH = {"type": "step-finish", "tokens": opencode_tokens()}
USER, REPLY = ("user", None, 2), ("reply", None, 2)


def text(words="go", **more):
    return {"type": "text", "text": words} | more


def tool(name, **state):
    return {"type": "tool", "tool": name, "name": name, "state": {"status": "completed"} | state}


def response(at, *parts, **more):
    return opencode_response(at, **more) | {"parts": list(parts)}


def second(at, type, **more):
    """Make a message of version 2."""
    counted = {"tokens": opencode_tokens()} if type == "assistant" else {}
    return {"id": f"msg_{at:03}", "type": type, "time": {"created": ms(at)}} | counted | more


@pytest.fixture(params=[write_export, write_database])
def read(request, tmp_path):
    return lambda *messages, **info: only_log(request.param(tmp_path / "log", opencode_export(list(messages), **info)))


@pytest.fixture
def read_2(tmp_path):
    return lambda *messages: only_log(write_export(tmp_path / "log", opencode_export(list(messages))))


def test_each_step_has_its_own_parts_and_results_without_their_metadata(read):
    ran = tool("read", input="abc", output="abcd", metadata={"preview": "x" * 99}, attachments=[{"url": "A" * 90_000}])
    thought = {"type": "reasoning", "text": "abcde"}
    assert entering(read(user(1, text()), response(2, thought, ran, FINISH, text(), FINISH))) == [
        [USER],
        [("reasoning", None, 5), ("tool_call", "read", 3), ("tool_result", "read", 4 + IMAGE_CHARS)],
        [REPLY],
    ]


@pytest.mark.parametrize(
    ("state", "chars"),
    [
        ({"output": "abcd", "time": {"compacted": ms(9)}}, 4),
        ({"status": "error", "error": "abc", "metadata": {"output": "abcde"}}, 3),
        ({"status": "error", "error": "abc", "metadata": {"output": "abcde", "interrupted": True}}, 5),
    ],
)
def test_a_result_that_was_pruned_later_or_failed(read, state, chars):
    assert pieces(read(response(1, tool("bash", **state), FINISH)).entries)[-1] == ("tool_result", "bash", chars)


def test_a_prompt_has_its_attachments_and_not_what_is_ignored(read):
    files = [{"type": "file", "mime": mime} for mime in ("text/plain", "image/png")]
    parts = [text(), text("abc", ignored=True), text("abcd", synthetic=True), text("<system-reminder>", synthetic=True)]
    assert pieces(read(user(1, *parts, *files)).entries) == [
        USER,
        ("injected", "attached_file", 4),
        ("injected", "system_reminder", 17),
        ("user", None, IMAGE_CHARS),
    ]


@pytest.mark.parametrize(("error", "expected"), [("APIError", []), ("MessageAbortedError", [REPLY])])
def test_version_1_sends_an_interrupted_response_and_not_a_failed_one(read, error, expected):
    assert pieces(read(response(1, text(), error={"name": error})).entries) == expected


def test_the_users_own_shell_command_is_no_call_of_the_models(read):
    note = text("The following tool was executed by the user", synthetic=True)
    log = read(
        user(1, note), response(2, tool("bash", input="ls", output="a.py")), user(3, text()), response(4, FINISH)
    )
    assert entering(log)[0] == [*(("injected", "shell_output", chars) for chars in (43, 2, 4)), USER]


def test_a_skill_is_in_force_from_the_next_request_and_through_a_compaction(read):
    log = read(
        user(1, text()),
        response(2, tool("skill", input={"name": "lost"}, status="error"), FINISH),
        response(3, tool("skill", input={"name": "tidy"}, output="abcd"), FINISH, FINISH),
        user(4, {"type": "compaction"}),
        response(5, text(), FINISH, summary=True),
        user(6, text(synthetic=True)),
        response(7, FINISH),
        user(8, text()),
        response(9, FINISH),
    )
    assert entering(log)[2][-1] == ("skill", "tidy", 4)
    assert [activity for _, activity in purposes(log)] == [None, None, "tidy", "tidy", "tidy", None]
    assert {starter for starter, _ in purposes(log)} == {"user"}


@pytest.mark.parametrize(("finish", "starter"), [("stop", "notification"), ("tool-calls", "user")])
def test_a_background_tasks_notice_begins_a_turn_if_the_model_is_idle(read, finish, starter):
    notice = user(3, text('<task id="a">', synthetic=True))
    log = read(user(1, text()), response(2, FINISH, finish=finish), notice, response(4, FINISH))
    assert (entering(log)[1], purposes(log)[1]) == ([("injected", "task_notification", 13)], (starter, None))


def test_a_command_that_runs_a_subtask_names_the_turn(read):
    task, go_on = response(2, tool("task", output="abcd")), user(3, text(synthetic=True))
    log = read(user(1, {"type": "subtask", "command": "review"}), task, go_on, response(4, FINISH))
    assert (entering(log)[0][1], purposes(log)) == (("tool_result", "task", 4), [("command", "/review")])


@pytest.mark.parametrize("field", ["agent", "mode"])
@pytest.mark.parametrize(("info", "expected"), [({"parentID": "ses_p"}, "explore"), ({}, None)])
def test_only_a_childs_agent_is_a_subagent_type(read, field, info, expected):
    assert read(user(1), response(2, FINISH, **{field: "explore"}), **info).subagent_type == expected


def test_content_of_another_shape_loses_no_usage(read):
    log = read(response(1, text(7), tool("skill", input=[], output={}, attachments=None, content=7), FINISH))
    assert (len(counts(log)), log.problems) == (1, [])


def test_each_message_of_version_2(read_2):
    files = [{"mime": "text/plain", "data": "A" * 8}, {"mime": "image/png", "data": "A" * 90_000}]
    content = [
        {"type": "reasoning", "text": "", "native": "A" * 398},
        tool("read", input="abc", content=[text("abcd"), {"type": "file", "uri": "A" * 90_000}], metadata="x" * 99),
    ]
    log = read_2(
        second(1, "synthetic", text="<system-reminder>"),
        second(2, "user", text="go", files=files, skills=[{"name": "tidy", "text": "abcde"}]),
        second(3, "assistant", content=content, finish="stop"),
        second(4, "system", text="abc"),
        second(5, "shell", command="ls", output={"output": "a.py"}),
        second(6, "shell", command="ls", metadata={"background": True}),
        second(7, "synthetic", text="<subagent a>"),
        second(8, "assistant", content=[{"type": "reasoning", "text": "a"}, text()], error={"type": "provider"}),
    )
    assert entering(log) == [
        [
            ("injected", "system_reminder", 17),
            ("skill", "tidy", 5),
            USER,
            ("injected", "attached_file", 6),
            ("user", None, IMAGE_CHARS),
        ],
        [
            ("reasoning", None, 300),
            ("tool_call", "read", 3),
            ("tool_result", "read", 4 + IMAGE_CHARS),
            ("injected", "system_message", 3),
            ("injected", "shell_output", 6),
            ("injected", "task_notification", 12),
        ],
        [REPLY],
    ]
    assert purposes(log) == [("user", "tidy"), ("notification", None)]


def test_a_skill_that_the_user_loads_lasts_through_the_message_after_it(read_2):
    turn = [second(2, "user", text="go"), second(3, "assistant"), second(4, "user", text="go"), second(5, "assistant")]
    log = read_2(second(1, "skill", name="tidy", text="abc"), *turn)
    assert (entering(log)[0], purposes(log)) == ([("skill", "tidy", 3), USER], [("command", "tidy"), ("user", None)])


def test_version_2_can_keep_a_responses_content_in_rows_of_its_own(tmp_path):
    with closing(opencode_database(tmp_path / "log")) as database:
        database.execute("CREATE TABLE session_part (message_id, session_id, ordinal, data)")
        database.execute(
            "INSERT INTO session_message VALUES ('m', 's', 'assistant', ?)",
            [json.dumps(second(1, "assistant", content=[]))],
        )
        for ordinal, data in [(1, json.dumps(text("abc"))), (0, json.dumps(text())), (2, "{"), (3, None)]:
            database.execute("INSERT INTO session_part VALUES ('m', 's', ?, ?)", [ordinal, data])
    assert pieces(only_log(tmp_path / "log").entries) == [REPLY, ("reply", None, 3)]
