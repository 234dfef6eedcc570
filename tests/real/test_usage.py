"""cachelab finds the logs that the real agents write, and loads the usage that the provider sent."""

import json

import pytest

import cachelab
from tests.real.agents import Claude, Codex, OpenCode1, OpenCode2, Pi
from tests.real.stand_in import SPAWN, TOOL, Step

pytestmark = pytest.mark.external

CALL, DELEGATE = [Step(tools=TOOL)], [Step(tools=SPAWN)]


def check(provider, roles, summaries):
    history = cachelab.load()
    loaded = history.requests.select("input", "cache_read", "cache_write", "output").rows()
    assert sorted(loaded) == [request.usage for request in provider.requests]
    assert set(history.requests["role"]) == roles
    assert sum(request.summary for request in provider.requests) == summaries
    assert history.problems.is_empty()


def test_claude_code_with_a_resume_a_fork_and_a_subagent(home, provider):
    claude = Claude(home, provider)
    claude.run(steps=CALL)
    claude.run("--continue", steps=DELEGATE)
    claude.run("--continue", "--fork-session")
    check(provider, {"main", "subagent"}, summaries=0)


def test_codex_with_a_resume_a_fork_and_a_compaction(home, provider):
    codex = Codex(home, provider)
    codex.run(steps=CALL)
    session = json.loads(codex.output.splitlines()[0])["thread_id"]
    codex.run("fork", session, steps=CALL)
    codex.run("resume", session, steps=[Step(250_000)])
    codex.run("resume", session)
    check(provider, {"main"}, summaries=1)


def test_pi_with_a_resume_a_fork_and_a_compaction(home, provider):
    pi = Pi(home, provider)
    pi.crosses(1_000_000 - 16_384)
    pi.run("--continue", steps=CALL)
    pi.run("--fork", *home.glob(".pi/agent/sessions/*/*.jsonl"))
    check(provider, {"main"}, summaries=1)


@pytest.mark.parametrize(("version", "full"), [(OpenCode1, 99_000), (OpenCode2, 900_000)])
def test_opencode_with_a_resume_a_fork_a_subagent_and_a_compaction(home, provider, version, full):
    opencode = version(home, provider)
    opencode.run(steps=CALL)
    session = json.loads(opencode.output.splitlines()[0])["sessionID"]
    opencode.run("--session", session, "--fork")
    opencode.run("--session", session, steps=DELEGATE)
    opencode.run("--session", session, steps=[Step(full, TOOL)])
    check(provider, {"main", "subagent"}, summaries=1)
