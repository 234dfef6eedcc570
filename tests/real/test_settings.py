"""The settings that cachelab prints, pasted into the real agents, do what it priced."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import polars as pl
import pytest

import cachelab
from cachelab.read.agents.pi.settings import WINDOWS
from tests.real.agents import Claude, Codex, OpenCode2, Pi
from tests.real.habits import calls, history
from tests.real.stand_in import SPAWN, TOOL, Step

pytestmark = pytest.mark.external

LONG = calls(last=240_000, count=300)
PAUSES = calls(pause=40)
SHORT_PAUSES = calls(first=150_000, last=190_000, count=20, pause=6, every=10)
SHORT_PAUSES.append((SHORT_PAUSES[-1][0] + 10, 0, 5000))  # It ends small, so that pings after the end cost little.


def finding(history, subject):
    return history.findings.row(
        by_predicate=(pl.col("topic") == "policy") & pl.col("subject").str.starts_with(subject), named=True
    )


def follow(agent, history, subject):
    """Paste the setting of the one finding whose subject starts so, and return the finding."""
    found = finding(history, subject)
    agent.paste(found["setting_file"], found["setting"])
    return found


def priced_size(finding):
    return 1000 * int(finding["subject"].removeprefix("compact_").removesuffix("k"))


def compactions(requests):
    """Return the size of each prompt that a request for a summary followed."""
    return [first.size for first, second in pairwise(requests) if second.summary]


def ttls(requests):
    return [set(request.ttls) for request in requests]


def delegate(agent):
    """Return the lifetimes in a request of the main conversation, then of a subagent, then of the main one."""
    return ttls(agent.run(steps=[Step(tools=SPAWN)]))


@pytest.mark.parametrize(
    ("kind", "model", "habit"),
    [
        (Claude, "claude-opus-5", LONG),
        (Claude, "claude-opus-5", calls(last=900_000, count=600)),
        (Claude, "claude-haiku-4-5", calls(last=165_000, count=300)),
        (Codex, "gpt-5.6-sol", LONG),
        (Pi, "anthropic/claude-opus-5", LONG),
        (Pi, "openai/gpt-5.4", LONG),  # Pi's window for it is not the API's.
        (OpenCode2, "anthropic/claude-opus-5", LONG),
    ],
)
def test_an_agent_compacts_once_and_just_above_the_priced_size(home, provider, kind, model, habit):
    agent = kind(home, provider)
    agent.model = model
    logs = history(agent, habit)
    size = priced_size(finding(logs, "compact"))
    assert compactions(agent.crosses(size)) == []

    follow(agent, logs, "compact")
    *_, last, summary, _, _, _ = requests = agent.crosses(size)
    assert compactions(requests) == [size + 1000]
    if kind is Pi:  # Its summary is a new prompt, and uncached.
        assert (summary.ttls, summary.body.get("tools"), summary.body.get("prompt_cache_key")) == ([], None, None)
    else:
        assert summary.continues(last)


@pytest.mark.parametrize("kind", [Pi, OpenCode2])
def test_compaction_for_one_model_leaves_another_alone(home, provider, kind):
    agent = kind(home, provider)
    size = priced_size(follow(agent, history(agent, LONG), "compact"))
    agent.model = "anthropic/claude-sonnet-5"
    assert compactions(agent.crosses(size)) == []


def test_the_windows_that_pis_reserves_come_from_are_those_of_its_catalog(home, provider):
    folder = Pi(home, provider).path.parents[1] / "@earendil-works/pi-ai/dist/providers/data"
    catalog = {}
    for name in {name for name, _ in WINDOWS}:
        for models in json.loads((folder / f"{name}.json").read_text(encoding="utf-8")).values():
            catalog |= {(name, model["id"]): model.get("contextWindow") for model in models.values()}
    assert {key: catalog.get(key) for key in WINDOWS} == WINDOWS


def test_codex_ignores_its_limit_below_a_table_as_the_advice_warns(home, provider):
    codex, config = Codex(home, provider), home / ".codex" / "config.toml"
    found = finding(history(codex, LONG), "compact")
    codex.write(config, config.read_text(encoding="utf-8") + found["setting"])
    assert compactions(codex.crosses(priced_size(found))) == []


def test_claude_codes_subagents_compact_at_the_priced_size_too(home, provider):
    claude = Claude(home, provider)
    size = priced_size(follow(claude, history(claude, LONG), "compact"))
    inner = [Step(each, TOOL) for each in (20_000, 40_000, size - 1000, size + 1000)]
    assert compactions(claude.run(steps=[Step(tools=SPAWN), *inner])) == [size + 1000]


@pytest.mark.parametrize("subagent", [False, True])
@pytest.mark.parametrize(("old", "new", "habit"), [("5m", "1h", PAUSES), ("1h", "5m", calls())], ids=["1h", "5m"])
def test_claude_code_changes_retention_for_the_advised_role_only(home, provider, subagent, old, new, habit):
    claude, hourly = Claude(home, provider), old == "1h"
    if hourly:
        claude.environment["ENABLE_PROMPT_CACHING_1H"] = "1"
    assert delegate(claude) == [{old}] * 3
    follow(claude, history(claude, habit, hourly=hourly, subagent=subagent), f"retention_{new}")
    assert delegate(claude) == ([{old}, {new}, {old}] if subagent else [{new}, {old}, {new}])


@pytest.mark.parametrize("kind", [Pi, OpenCode2])
def test_every_breakpoint_gets_an_hour(home, provider, kind):
    agent = kind(home, provider)
    assert ttls(agent.run(steps=[Step(tools=TOOL)])) == [{"5m"}] * 2
    follow(agent, history(agent, PAUSES), "retention_1h")
    assert ttls(agent.run(steps=[Step(tools=TOOL)])) == [{"1h"}] * 2


def test_pi_goes_back_to_five_minutes(home, provider):
    pi = Pi(home, provider)
    pi.environment["PI_CACHE_RETENTION"] = "long"
    follow(pi, history(pi, calls(), hourly=True), "retention_5m")
    assert ttls(pi.run()) == [{"5m"}]


def test_opencode_warms_every_four_minutes_with_the_whole_prompt(home, provider):
    opencode = OpenCode2(home, provider)
    opencode.run("--print-logs")
    assert "scheduled session warming" not in opencode.output
    found = follow(opencode, history(opencode, SHORT_PAUSES), "keep_warm")
    opencode.run("--print-logs")
    [line] = [line for line in opencode.output.splitlines() if "scheduled session warming" in line]
    assert 'interval="240000 millis"' in line

    # Four minutes are too long to wait for.
    opencode.paste(found["setting_file"], '"warming": {"interval": "1 second"}')
    wait = {"shell": {"command": "until [ -e pinged ]; do sleep 0.1; done"}}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(opencode.run, steps=[Step(tools=wait)])
        try:
            provider.wait_for(4)
        finally:
            (opencode.project / "pinged").touch()
    request, ping, *_ = running.result()
    assert ping.parts()[:-1] == request.parts()
    assert "keep-alive" in json.dumps(ping.body["messages"][-1])


def test_pi_warms_an_idle_session_with_the_whole_prompt(home, provider):
    pi = Pi(home, provider)
    pi.write(".pi/agent/settings.json", {"cacheWarming": "off"})
    follow(pi, history(pi, SHORT_PAUSES), "keep_warm")
    brief = {"modelOverrides": {"claude-opus-5": {"promptCache": {"short": 12}}}}  # Pi then pings after two seconds.
    pi.paste(".pi/agent/models.json", json.dumps({"providers": {"anthropic": brief}}))
    provider.steps = [Step(150_000)]
    command = [pi.path, "--offline", "--model", pi.model, "--mode", "rpc"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=pi.environment) as process:
        process.stdin.write(b'{"type": "prompt", "message": "go"}\n')
        process.stdin.flush()
        provider.wait_for(3)
    request, ping, *_ = provider.requests
    assert ping.body == request.body | {"max_tokens": 1}
    assert "cache_warm" in cachelab.load().requests["kind"]


@pytest.mark.parametrize(
    ("habit", "lifetimes"),
    [(calls(last=240_000, count=300, pause=40), {"1h"}), (calls(last=240_000, count=300, pause=90, every=1), set())],
    ids=["retention", "no_cache"],
)
def test_a_plan_of_several_settings_merges_into_a_file_that_has_its_own(home, provider, habit, lifetimes):
    claude = Claude(home, provider)
    claude.write(".claude/settings.json", {"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "31000"}})
    logs = history(claude, habit)
    [plan] = logs.plan.to_dicts()
    claude.paste(plan["file"], plan["snippet"])
    size = priced_size(finding(logs, "compact"))
    requests = claude.crosses(size)
    assert compactions(requests) == [size + 1000]
    assert ttls(each for each in requests if not each.summary) == [lifetimes] * (len(requests) - 1)
    assert requests[0].body["max_tokens"] == 31_000


@pytest.mark.parametrize("kind", [Claude, Codex, Pi, OpenCode2])
def test_a_projects_plan_compacts_in_that_project_only(home, provider, kind):
    agent = kind(home, provider)
    logs = history(agent, LONG)
    [plan] = logs.filter(project=logs.requests["project"][0]).plan.to_dicts()
    agent.paste(plan["file"], plan["snippet"])
    size = priced_size(finding(logs, "compact"))
    assert compactions(agent.crosses(size)) == [size + 1000]
    agent.project = home / "other"
    agent.project.mkdir()
    assert compactions(agent.crosses(size)) == []
