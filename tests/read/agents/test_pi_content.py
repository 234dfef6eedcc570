import pytest

from cachelab.read.pieces import IMAGE_CHARS
from tests.logs import PiLog, usage
from tests.read.agents.sent import entering, pieces, purposes
from tests.read.samples import counts, only_log

IMAGE = {"type": "image", "data": "A" * 90_000}
SKILL = '<skill name="tidy" location="/a/SKILL.md">\nTidy up.\n</skill>'


def text(chars):
    return {"type": "text", "text": "x" * chars}


def call(name):
    return {"type": "toolCall", "name": name, "arguments": {}}


@pytest.fixture
def log():
    return PiLog()


@pytest.fixture
def read(log, tmp_path):
    return lambda: only_log(log.write(tmp_path / "s.jsonl"))


def test_a_tool_loop_is_sized_without_details_or_base64(log, read):
    log.user(content=[text(10), IMAGE])
    log.response(9, content=[{"type": "thinking", "thinking": "é\n" * 10}, text(30), call("read")])
    log.message("toolResult", toolName="read", content=[text(40), IMAGE], details={"diff": "x" * 999})
    assert entering(read()) == [
        [("user", None, 10 + IMAGE_CHARS)],
        [
            ("reasoning", None, 20),
            ("reply", None, 30),
            ("tool_call", "read", 2),
            ("tool_result", "read", 40 + IMAGE_CHARS),
        ],
    ]


def test_encrypted_reasoning_is_as_long_as_its_signature_holds(log, read):
    log.response(9, content=[{"type": "thinking", "thinking": "short", "thinkingSignature": "A" * 398}])
    assert pieces(read().entries) == [("reasoning", None, 300)]


@pytest.mark.parametrize("reason", ["error", "aborted"])
def test_a_response_that_failed_is_not_sent_again(log, read, reason):
    log.response(9, content=[text(30)], stopReason=reason)
    assert pieces(read().entries) == []


def test_a_skill_is_apart_from_the_users_words_and_lasts_for_its_turn_and_branch(log, read):
    log.user(content=f"{SKILL}\n\nnow")
    first = log.response(9, stopReason="toolUse")
    log.response(9)
    log.user(content="go")
    log.response(9)
    log.response(9, parent=first)
    assert pieces(read().entries)[:2] == [("skill", "tidy", len(SKILL)), ("user", None, 5)]
    assert purposes(read()) == [("command", "tidy"), ("command", "tidy"), ("user", None), ("command", "tidy")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"role": "bashExecution", "command": "ls", "output": "a.py"}, [("injected", "shell_output", 6)]),
        ({"role": "bashExecution", "command": "ls", "output": "a.py", "excludeFromContext": True}, []),
        ({"role": "pythonExecution", "code": "1+1", "output": "2"}, [("injected", "shell_output", 4)]),
        ({"role": "hookMessage", "customType": "lint", "content": "abc"}, [("injected", "lint", 3)]),
        ({"role": "custom", "customType": "see /a/b", "content": "abc"}, [("injected", "extension_message", 3)]),
        ({"role": "developer", "content": "abc"}, [("injected", "system_message", 3)]),
        ({"role": "fileMention", "files": [{"path": "a", "content": "abc"}]}, [("injected", "attached_file", 3)]),
        ({"role": "toolResult", "toolName": "cat a.py", "content": "abc"}, [("tool_result", None, 3)]),
        (
            {"role": "toolResult", "toolName": "find", "addedToolNames": ["a"]},
            [("tool_result", "find", 0), ("tool_schemas", None, 1)],
        ),
    ],
)
def test_other_messages(log, read, message, expected):
    log.message(**message)
    assert pieces(read().entries) == expected


def test_an_extensions_message_begins_a_turn_only_while_the_model_is_idle(log, read):
    def notify():
        log.add("custom_message", customType="watch", content="done")

    log.user(content="go")
    notify()
    log.response(9, stopReason="toolUse")
    notify()
    log.response(9)
    notify()
    log.response(9)
    notify()
    log.user(content="go")
    log.response(9)
    assert [starter for starter, _ in purposes(read())] == ["user", "user", "notification", "user"]


def test_a_ping_belongs_to_no_turn(log, read):
    log.user(content=SKILL)
    log.response(9)
    log.warm(9)
    assert purposes(read()) == [("command", "tidy"), (None, None)]


def test_only_a_later_system_message_is_a_piece(log, read):
    log.message("system", content="x" * 99, toolsAdded=[{"name": "read"}])
    log.user(content="go")
    log.response(9)
    log.message("system", sections={"rules": "abc", "old": None}, toolsAdded=[{"name": "a"}])
    assert entering(read()) == [[("user", None, 2)], [("injected", "system_message", 3), ("tool_schemas", None, 14)]]


@pytest.mark.parametrize("boundary", ["compaction", "branch_summary"])
def test_a_summary_and_the_messages_that_it_keeps_are_the_summary(log, boundary):
    kept = log.user(content="x" * 250)
    log.response(1100, content=[text(9)])
    log.add(boundary, summary="x" * 900, firstKeptEntryId=kept, usage=usage(50))
    log.response(1600)
    tokens = dict(log.load().profile("source").select("source", "tokens").rows())
    assert tokens == {"first_prompt": 1000, "user": 100, "summary": 600}


def test_oh_my_pi_states_its_subagents_type_and_loads_a_skill_as_an_extension_would(log, read):
    log.add("session_init", agent="scout", task="look")
    log.add("custom_message", customType="skill-prompt", content="abc", details={"name": "tidy"}, attribution="user")
    log.response(9)
    assert (read().subagent_type, purposes(read())) == ("scout", [("command", "tidy")])
    assert pieces(read().entries) == [("skill", "tidy", 3)]


@pytest.mark.parametrize(
    ("kind", "starter", "source"),
    [
        ("external_user", "user", "user"),
        ("inter_session", "teammate", "injected"),
        ("internal_system", "notification", "injected"),
    ],
)
def test_openclaw_says_who_wrote_a_message(log, read, kind, starter, source):
    log.user(content="abc", provenance={"kind": kind})
    log.response(9)
    assert (purposes(read()), pieces(read().entries)[0][0]) == ([(starter, None)], source)


@pytest.mark.parametrize("odd", [7, None, {"type": "text", "text": 7}, {"type": ["toolCall"]}])
def test_a_block_of_another_shape_costs_only_its_own_size(log, read, odd):
    log.response(9, content=[odd, {"type": "text", "text": "half \ud83d"}])
    assert (counts(read()), pieces(read().entries), read().problems) == ([(9, 0, 0, 0)], [("reply", None, 6)], [])
