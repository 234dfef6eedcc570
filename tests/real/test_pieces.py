"""What cachelab takes the real Claude Code to have sent is what the provider received."""

import json
import subprocess
from collections import Counter

import pytest

import cachelab
from cachelab.read.files import read_file
from tests.real.agents import Claude
from tests.real.stand_in import SPAWN, Step

pytestmark = pytest.mark.external

TIMES = 400  # Each planted word is repeated so often that Claude Code's own wording around it hardly counts.


def planted(word):
    return f"{word} " * TIMES


def hook(output):
    return [{"hooks": [{"type": "command", "command": f"echo '{output}'"}]}]


def test_claude_code_with_hooks_a_command_a_skill_and_a_subagent(home, provider):
    claude = Claude(home, provider)
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "topic", claude.project], check=True)
    claude.write("project/src/a.txt", planted("FILETEXT"))
    claude.write("project/src/CLAUDE.md", planted("NESTEDTEXT"))
    claude.write("project/.claude/skills/tidy/SKILL.md", f"---\ndescription: Tidy\n---\n{planted('SKILLTEXT')}")
    claude.write("project/.claude/commands/go.md", f"---\ndescription: Go\n---\n{planted('COMMANDTEXT')}")
    claude.write("project/.claude/agents/critic.md", "---\nname: critic\ndescription: Looks\n---\nLook.")
    context = {"hookEventName": "UserPromptSubmit", "additionalContext": planted("CONTEXTTEXT")}
    hooks = {
        "SessionStart": hook(planted("STARTTEXT")),
        "UserPromptSubmit": hook(json.dumps({"systemMessage": planted("UNSENT"), "hookSpecificOutput": context})),
        "PostToolUse": hook(planted("UNSENT")),
    }
    claude.write(".claude/settings.json", {"permissions": {"allow": ["Skill"]}, "hooks": hooks})
    calls = {
        "Read": {"file_path": str(claude.project / "src/a.txt")},
        "ToolSearch": {"query": "select:CronList"},
        "Agent": SPAWN["Agent"] | {"subagent_type": "critic"},
    }
    steps = [*(Step(tools={name: input}) for name, input in calls.items()), Step()]
    sent = claude.run(steps=[*steps, Step(tools={"Skill": {"skill": "tidy"}})], prompt="/go")

    (file,) = home.glob(".claude/projects/*/*.jsonl")
    chars = Counter()
    for entry in read_file(str(file)).logs[0].entries[:-1]:
        for piece in entry.pieces or ():
            chars[piece.source, piece.name] += piece.chars
    received = json.dumps(sent[-1].body["messages"])
    words = {
        ("tool_result", "Read"): "FILETEXT",
        ("injected", "nested_memory"): "NESTEDTEXT",
        ("skill", "tidy"): "SKILLTEXT",
        ("skill", "go"): "COMMANDTEXT",
        ("injected", "hook_additional_context"): "CONTEXTTEXT",
        ("injected", "hook_success"): "STARTTEXT",
    }
    expected = {piece: received.count(word) * (len(word) + 1) for piece, word in words.items()}
    assert {piece: chars[piece] for piece in words} == pytest.approx(expected, rel=0.06)
    assert "UNSENT" not in received
    assert chars.total() == pytest.approx(len(received), rel=0.15)  # The rest is JSON, and the first prompt's.
    assert ("tool_schemas", None) in chars

    found = cachelab.load().requests["role", "started_by", "activity", "subagent_type", "git_branch"].rows()
    assert Counter(found) == {
        ("main", "command", "/go", None, "topic"): 4,
        ("subagent", "user", "/go", "critic", "topic"): 1,
        ("main", "command", "tidy", None, "topic"): 1,
    }
