"""The caps that cachelab prints, pasted into the real agents, leave as much of a result as was priced."""

import json
import re
import sys
from pathlib import Path

import pytest

from cachelab.read.registry import DESCRIPTORS
from tests.real.agents import Claude, Codex, OpenCode1, OpenCode2
from tests.real.stand_in import TOKEN, Step, turns
from tests.work import Work, load

pytestmark = pytest.mark.external

SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
LINE = "the quick brown fox jumps over the lazy dog again\n"
SMALL, LARGE = 9000, 27_000  # Characters: under every cap, and between the caps and the agents' defaults.
LOGS = {
    Claude: {},
    Codex: {"agent": "codex", "model": "gpt-5.5"},
    OpenCode1: {"agent": "opencode", "version": "1.19.5"},
    OpenCode2: {"agent": "opencode", "version": "2.2.5"},
}


def serve_files(agent):
    """Give the agent an MCP server, and allow its tool."""
    command, *args = SERVER
    if type(agent) is Claude:
        server = {"command": command, "args": args, "alwaysLoad": True}
        agent.write("project/.mcp.json", {"mcpServers": {"files": server}})
        allowed = {"enabledMcpjsonServers": ["files"], "permissions": {"allow": ["mcp__files"]}}
        agent.write(".claude/settings.json", allowed)
    elif type(agent) is Codex:
        server = f"{{command = {json.dumps(command)}, args = {json.dumps(args)}}}"
        agent.paste(".codex/config.toml", f"mcp_servers.files = {server}")
    else:
        servers = {"mcp": {"files": {"type": "local", "command": SERVER}}}
        agent.paste(".config/opencode/opencode.json", json.dumps(servers))


def results(agent, call):
    """Return how many characters the model gets of a small file and of a large one."""
    files = [agent.project / f"{size}.txt" for size in (SMALL, LARGE)]
    for file in files:
        file.write_text(LINE * (int(file.stem) // len(LINE)), encoding="utf-8")
    requests = agent.run(steps=[Step(tools=call(str(file))) for file in files])
    return [len(json.dumps(turns(request.body)[-1])) for request in requests[1:]]


def shell(tool, argument="command"):
    return lambda file: {tool: {argument: f"cat {file}", "description": "Print it"}}


def script(file):
    return {"exec": f"text((await tools.exec_command({{cmd: 'cat {file}'}})).output)"}


def computed(file):
    return {"execute": {"code": f"return {json.dumps(LINE)}.repeat({int(Path(file).stem) // len(LINE)})"}}


@pytest.mark.parametrize(
    ("kind", "model", "tool", "call"),
    [
        (Claude, None, "Bash", shell("Bash")),
        (Claude, None, "Read", lambda file: {"Read": {"file_path": file}}),
        (Claude, None, "mcp__files__fetch", lambda file: {"mcp__files__fetch": {"file": file}}),
        (Codex, "gpt-5.5", "exec_command", shell("exec_command", "cmd")),
        (Codex, "gpt-5.5", "mcp__files__fetch", lambda file: {"mcp__files.fetch": {"file": file}}),
        (Codex, None, "exec", script),
        (OpenCode1, None, "bash", shell("bash")),
        (OpenCode1, None, "files_fetch", lambda file: {"files_fetch": {"file": file}}),
        (OpenCode2, None, "shell", shell("shell")),
        (OpenCode2, None, "execute", computed),
    ],
)
def test_a_cap_leaves_small_results_alone_and_of_large_ones_what_was_priced(home, provider, kind, model, tool, call):
    agent = kind(home, provider)
    agent.model = model or agent.model
    if "files" in tool:
        serve_files(agent)
    small, large = results(agent, call)
    assert (small > SMALL, large > LARGE) == (True, True)

    history = load(Work(first=2000, **LOGS[kind]).use(tool, LARGE, times=3).use(times=20))
    [plan] = history.plan.to_dicts()
    agent.paste(plan["file"], plan["snippet"])
    cap, left = priced(history.requests["agent"][0], tool)
    assert results(agent, call) == [
        pytest.approx(small, rel=0.01),
        pytest.approx(left * (TOKEN if cap.unit == "tokens" else 1), rel=0.1),
    ]


def priced(agent, tool):
    """Return the cap that reaches a tool, and what the replay takes it to leave."""
    caps = [setting.cap for setting in DESCRIPTORS[agent].settings if setting.cap]
    return next((cap, left) for cap in caps for tools, left in cap.leaves.items() if re.fullmatch(tools, tool))


@pytest.mark.parametrize(("kind", "argument"), [(OpenCode1, "filePath"), (OpenCode2, "path")])
def test_opencodes_cap_does_not_reach_file_reads(home, provider, kind, argument):
    agent = kind(home, provider)
    [plan] = load(Work(first=2000, **LOGS[kind]).use("bash", LARGE, times=3).use(times=20)).plan.to_dicts()
    agent.paste(plan["file"], plan["snippet"])
    assert results(agent, lambda file: {"read": {argument: file}})[1] > LARGE
