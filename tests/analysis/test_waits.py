"""What a pause was for, and the cure that follows from that."""

from pathlib import Path

import pytest

import cachelab
from tests.logs import PiLog
from tests.read import samples
from tests.read.samples import claude_line, claude_response, claude_user, codex_event, codex_item, ms

COLD = samples.claude_usage(0, cache_creation_input_tokens=50_000)


def told(history):
    """Return what the one miss waited for, and the waits that got a finding."""
    (miss,) = history.misses.to_dicts()
    assert miss["cause"] == "expired"
    return miss["waited_for"], miss["awaited_tool"], history.findings.filter(topic="wait")["subject"].to_list()


def claude(tools, *between):
    """Load a response that calls tools, then some lines as (second, type, fields), and then a miss."""
    calls = [{"type": "tool_use", "id": name, "name": name} for name in tools]
    lines = [claude_user("0", None), claude_response("1", "0", 1, COLD, {"content": calls})]
    for at, kind, fields in between:
        lines.append(claude_line(kind, str(len(lines)), str(len(lines) - 1), at, **fields))
    lines.append(claude_response("last", str(len(lines) - 1), between[-1][0] + 1, COLD))
    return cachelab.load(samples.write(Path("s.jsonl"), lines), cache=False)


def result(at, tool):
    return at, "user", {"message": {"content": [{"type": "tool_result", "tool_use_id": tool}]}}


def says(at, text="Go on."):
    return at, "user", {"message": {"content": text}}


def retry(at, status):
    return at, "system", {"subtype": "api_error", "error": {"status": status}}


def gives_up(at, error):
    return at, "assistant", {"isApiErrorMessage": True, "error": error, "message": {"model": "<synthetic>"}}


@pytest.mark.parametrize(
    ("tools", "between", "expected"),
    [
        (["Bash"], [result(600, "Bash")], ("tool", "Bash", ["tool"])),
        (["AskUserQuestion"], [result(600, "AskUserQuestion")], ("user", "AskUserQuestion", ["question"])),
        (["ExitPlanMode"], [result(600, "ExitPlanMode")], ("user", "ExitPlanMode", ["question"])),
        (["Task", "Bash"], [result(5, "Bash"), result(600, "Task")], ("subagent", "Task", ["subagent"])),
        (["Task", "Bash"], [result(5, "Task"), result(600, "Bash")], ("tool", "Bash", ["tool"])),
        (["Bash"], [result(600, "another")], ("tool", None, [])),
        (["Bash"], [result(5, "Bash"), retry(200, 529), retry(400, 529), retry(600, 529)], ("request", None, [])),
        (["Bash"], [result(5, "Bash"), gives_up(590, "unknown"), says(600)], ("request", None, [])),
        (["Bash"], [result(5, "Bash"), says(600, "[Request interrupted by user]")], ("request", None, [])),
        (["Bash"], [result(5, "Bash"), gives_up(10, "rate_limit"), says(9000)], ("limit", None, [])),
        (["Bash"], [result(5, "Bash"), retry(10, 429), retry(600, 429)], ("limit", None, [])),
        ([], [says(600), gives_up(605, "unknown"), says(610)], ("user", None, [])),
        ([], [says(600, "<task-notification>")], ("background", None, ["background"])),
        ([], [(600, "attachment", {"attachment": {}})], (None, None, [])),
    ],
)
def test_what_claude_code_waited_for(tools, between, expected):
    history = claude(tools, *between)
    assert told(history) == expected
    assert history.findings["action"].str.contains("Allow routine").any() == (expected[2] == ["tool"])


def test_the_evidence_names_the_tool_or_says_that_the_log_does_not_show():
    assert "waiting for the tool Bash" in claude(["Bash"], result(600, "Bash")).misses["evidence"].item()
    unknown = claude([], (600, "attachment", {"attachment": {}}))
    assert "waiting for something that the log does not show" in unknown.misses["evidence"].item()


def test_an_error_that_claude_code_logs_as_a_reply_is_an_event():
    events = claude([], gives_up(10, "rate_limit"), says(600)).misses["events"].item()
    assert {"api_error", "usage_limit"} <= set(events)


def test_an_anonymous_page_does_not_name_a_users_tool(tmp_path):
    history = claude(["mcp__acme__deploy"], result(600, "mcp__acme__deploy"))
    assert "mcp__acme__deploy" in history.save(tmp_path / "named.html").read_text(encoding="utf-8")
    page = history.save(tmp_path / "hidden.html", anonymous=True).read_text(encoding="utf-8")
    assert ("acme" in page, "the tool mcp__Server A__Tool A" in page) == (False, True)


@pytest.mark.parametrize(
    ("error", "wait", "expected"), [("529 overloaded", 5, "request"), ("You have hit your usage limit", 900, "limit")]
)
def test_a_failed_response_in_pi_is_part_of_the_pause(error, wait, expected):
    log = PiLog()
    log.user()
    log.response(0, 0, 9000)
    log.message("toolResult", toolName="bash")
    log.response(wait=400, stopReason="error", errorMessage=error)
    log.user(wait=wait)
    log.response(0, 0, 9100)
    assert told(log.load()) == (expected, None, [])


def codex_call(name, until):
    return [
        codex_item("function_call", 2, name=name, call_id="c"),
        codex_item("function_call_output", until, call_id="c"),
    ]


LIMIT = codex_event("task_complete", 4, error={"codex_error_info": "usage_limit_exceeded"})


@pytest.mark.parametrize(
    ("first", "between", "expected"),
    [
        (codex_call("exec_command", 7200), [], ("tool", "exec_command", ["tool"])),
        (codex_call("request_user_input", 7200), [], ("user", "request_user_input", ["question"])),
        (codex_call("wait_agent", 7200), [], ("subagent", "wait_agent", ["subagent"])),
        (codex_call("exec_command", 3), [LIMIT, *samples.codex_turn(7200)], ("limit", None, [])),
        (codex_call("exec_command", 3), samples.codex_turn(7200), ("user", None, [])),
    ],
)
def test_what_codex_waited_for_though_it_counts_a_response_after_its_results(first, between, expected):
    count = samples.codex_count(samples.codex_usage(50_000, 128), 50_000) | {"timestamp": first[-1]["timestamp"]}
    lines = [samples.codex_meta(), *samples.codex_turn(1), *first, count, *between]
    lines += [
        codex_item("message", 7201, role="assistant"),
        samples.codex_count(samples.codex_usage(51_000), 101_000, 7202),
    ]
    assert told(cachelab.load(samples.write(Path("s.jsonl"), lines), cache=False)) == expected


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("tool", "expected"), [("bash", "tool"), ("question", "user"), ("task", "subagent")])
def test_what_opencode_waited_for_though_its_response_lasts_as_long_as_its_tools(version, tool, expected):
    tokens, time = samples.opencode_tokens(), {"created": ms(2), "completed": ms(601)}
    part = {"type": "tool", "tool": tool, "state": {"time": {"start": ms(3), "end": ms(600)}}}
    content = [{"type": "tool", "name": tool, "time": {"created": ms(3), "completed": ms(600)}}]
    calling = {"parts": [part]} if version == 1 else {"content": content}
    messages = [samples.opencode_user(1), samples.opencode_response(2, tokens, time=time, **calling)]
    export = samples.opencode_export([*messages, samples.opencode_response(602, tokens)])
    assert told(cachelab.load(samples.write_export(Path("s.json"), export), cache=False))[:2] == (expected, tool)


def test_the_three_tools_that_were_waited_for_most_are_named():
    lines = [claude_user("0", None)]
    for number, tool in enumerate("AAAABBBCCDE"):
        call = {"content": [{"type": "tool_use", "id": f"t{number}", "name": tool}]}
        at, kind, fields = result(600 * (number + 1), f"t{number}")
        lines.append(claude_response(f"r{number}", lines[-1]["uuid"], 600 * number + 1, COLD, call))
        lines.append(claude_line(kind, f"u{number}", f"r{number}", at, **fields))
    findings = cachelab.load(samples.write(Path("s.jsonl"), lines)).findings
    assert "By tool, that is 4 for A, 3 for B and 2 for C." in findings.filter(topic="wait")["evidence"].item()
