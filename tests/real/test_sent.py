"""The pieces that cachelab finds in the real agents' logs are the texts that the provider was sent."""

import json
import subprocess

import pytest

import cachelab
from cachelab.read.files import read_file
from tests.read.agents.sent import entering
from tests.real.agents import Codex, OpenCode1, OpenCode2, Pi
from tests.real.stand_in import SPAWN, TOOL, Step

pytestmark = pytest.mark.external

SKILL = "---\nname: tidy\ndescription: Tidies.\n---\n" + "Tidy up. " * 50
LOOP = [Step(tools=TOOL, text="Let me look."), Step(text="It says hi.")]


def sent(request):
    """Return who wrote each text of a prompt's conversation, and its length. A call has its tool's name instead."""
    found = []
    for turn in request.body.get("input") or request.body["messages"]:
        content = turn.get("content", [turn])
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] in ("tool_use", "function_call"):
                found.append(("call", block["name"]))
            elif block["type"] in ("tool_result", "function_call_output"):
                found.append(("input", len(block.get("content") or block["output"])))
            elif "text" in block:
                found.append(("reply" if turn["role"] == "assistant" else "input", len(block["text"])))
    return found


def logged(home, pattern):
    """Return the same for the main session's last prompt, from its pieces."""
    (log,) = (log for file in home.glob(pattern) for log in read_file(str(file)).logs if not log.subagent)
    return [
        ("call", name) if source == "tool_call" else ("reply" if source == "reply" else "input", chars)
        for pieces in entering(log)[:-1]
        for source, name, chars in pieces
    ]


def purposes(*columns):
    return cachelab.load().requests.sort("time").select("started_by", "activity", *columns).rows()


def test_pi(home, provider):
    pi = Pi(home, provider)
    pi.write(".pi/agent/skills/tidy/SKILL.md", SKILL)
    pi.run(prompt="/skill:tidy", steps=LOOP)
    (last,) = pi.run("--continue", prompt="and again")
    assert logged(home, ".pi/agent/sessions/*/*.jsonl") == sent(last)
    assert purposes() == [("command", "tidy"), ("command", "tidy"), ("user", None)]


def test_codex(home, provider):
    codex = Codex(home, provider)
    codex.write("project/.agents/skills/tidy/SKILL.md", SKILL)
    git = ["git", "-C", codex.project, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q", "-b", "topic"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Begin"], check=True)
    codex.run(prompt="use $tidy", steps=LOOP)
    (last,) = codex.run("resume", json.loads(codex.output.splitlines()[0])["thread_id"], prompt="and again")
    _system_prompt, *conversation = sent(last)
    assert logged(home, ".codex/sessions/**/*.jsonl") == conversation
    assert purposes("git_branch") == [("user", "tidy", "topic"), ("user", "tidy", "topic"), ("user", None, "topic")]


def test_codex_logs_a_result_whole_and_sends_it_cut(home, provider):
    codex = Codex(home, provider)
    codex.paste("~/.codex/config.toml", "tool_output_token_limit = 100\n")
    *_, last = codex.run(steps=LOOP)
    assert "tokens truncated" in json.dumps(last.body["input"][-1])
    assert logged(home, ".codex/sessions/**/*.jsonl")[-1][1] == pytest.approx(sent(last)[-1][1], abs=40)


def test_opencode_1(home, provider):
    opencode = OpenCode1(home, provider)
    opencode.write("project/notes.txt", "a note\n" * 20)
    opencode.run("--file", "notes.txt", "--", steps=LOOP)
    *_, last = opencode.run("--continue", steps=[Step(tools=SPAWN)])
    _system_prompt, *conversation = sent(last)
    assert logged(home, ".local/share/opencode/*.db") == conversation
    assert set(purposes("subagent_type")) == {("user", None, None), ("user", None, "general")}


def test_opencode_2(home, provider):
    opencode = OpenCode2(home, provider)
    opencode.write("project/.agents/skills/tidy/SKILL.md", SKILL)
    opencode.run("--agent", "plan", steps=[Step(tools={"skill": {"id": "tidy"}})])
    opencode.run("--continue", "--agent", "build", steps=LOOP)
    *_, last = opencode.run("--continue", steps=[Step(tools=SPAWN)])
    assert logged(home, ".local/share/opencode/*.db") == sent(last)
    assert set(purposes("subagent_type")) == {("user", None, None), ("user", "tidy", None), ("user", None, "general")}
