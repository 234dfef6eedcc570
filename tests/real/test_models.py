"""The models that cachelab advises for subagents, pasted into the real agents, go where they were priced."""

import json
import subprocess

import pytest

from cachelab.providers.tiers import CHEAPER
from tests.real.agents import Claude, Codex, OpenCode1, OpenCode2
from tests.real.stand_in import SPAWN, TASK, Step
from tests.work import HAIKU, OPUS, SONNET, load, subagent

pytestmark = pytest.mark.external


def follow(agent, kind, /, **options):
    [plan] = load(subagent(kind, **options)).plan.to_dicts()
    agent.paste(plan["file"], plan["snippet"])


def models(requests):
    return [request.body["model"] for request in requests]


def spawned(claude, *calls):
    """Return the model of each subagent, having seen that the main conversation stays on its own."""
    steps = [step for call in calls for step in (Step(tools={"Agent": SPAWN["Agent"] | call}), Step())]
    used = models(claude.run(steps=steps))
    assert set(used[::2]) == {OPUS}
    return used[1::2]


def test_claude_code_moves_every_subagent_whatever_it_asks_for(home, provider):
    claude = Claude(home, provider)
    claude.write(".claude/agents/own.md", f"---\nname: own\ndescription: Reviews.\nmodel: {HAIKU}\n---\nReview.")
    calls = [{"subagent_type": kind} for kind in ("general-purpose", "Explore", "Plan", "own")] + [{"model": "opus"}]
    assert spawned(claude, *calls) == [OPUS, OPUS, OPUS, HAIKU, OPUS]
    follow(claude, "own")
    assert spawned(claude, *calls) == [SONNET] * 5


@pytest.mark.parametrize("front", [f"model: {HAIKU}", "description: Commits."])
def test_a_model_in_a_commands_definition_switches_the_conversation(home, provider, front):
    claude = Claude(home, provider)
    claude.write(".claude/commands/commit.md", f"---\n{front}\n---\nCommit.")
    assert models(claude.run(prompt="/commit")) == [HAIKU if HAIKU in front else OPUS]


@pytest.mark.parametrize(
    ("model", "tool", "arguments", "moved"),
    [
        ("gpt-5.6-sol", "collaboration.spawn_agent", {"task_name": "a"}, "gpt-5.6-terra"),
        ("gpt-5.5", "multi_agent_v1.spawn_agent", {"agent_type": "explorer"}, "gpt-5.6-terra"),
        ("gpt-5.5", "multi_agent_v1.spawn_agent", {"agent_type": "worker"}, "gpt-5.6-terra"),
        ("gpt-5.5", "multi_agent_v1.spawn_agent", {"agent_type": "plain"}, "gpt-5.6-terra"),
        ("gpt-5.5", "multi_agent_v1.spawn_agent", {"agent_type": "own"}, "gpt-5.6-luna"),
    ],
)
def test_codex_moves_the_subagents_that_name_no_model(home, provider, model, tool, arguments, moved):
    codex = Codex(home, provider)
    codex.model = model
    for name, more in (("plain", ""), ("own", 'model = "gpt-5.6-luna"')):
        role = f'name = "{name}"\ndescription = "Reviews."\ndeveloper_instructions = "Review."\n{more}'
        codex.write(f".codex/agents/{name}.toml", role)
    follow(codex, "worker", agent="codex", model=model)
    spawn = Step(tools={tool: arguments | {"message": "hello"}})
    answer = provider.answer

    def after_the_subagent(body):
        """The parent would end the run, so it is kept busy until its subagent has asked."""
        if len(provider.requests) and body["model"] == model and set(models(provider.requests)) == {model}:
            provider.steps = [Step(tools={"list_agent_models": {}})] * (len(provider.requests) < 50)
        return answer(body)

    provider.answer = after_the_subagent
    used = models(codex.run(steps=[spawn]))
    assert (used[0], set(used)) == (model, {model, moved})


def test_codex_has_every_model_that_it_can_be_given(home, provider):
    codex = Codex(home, provider)
    command = [codex.path, "debug", "models", "--bundled"]
    catalog = json.loads(subprocess.run(command, capture_output=True, env=codex.environment, check=True).stdout)
    assert {name for name in CHEAPER.values() if "gpt" in name} <= {model["slug"] for model in catalog["models"]}


@pytest.mark.parametrize(("kind", "version"), [(OpenCode1, "1.19.5"), (OpenCode2, "2.2.5")])
@pytest.mark.parametrize(("advised", "other"), [("general", "explore"), ("explore", "general")])
def test_opencode_moves_one_type_alone(home, provider, kind, version, advised, other):
    agent = kind(home, provider)
    agent.model = f"anthropic/{OPUS}"
    if kind is OpenCode1:
        own = {"options": {"baseURL": f"{provider.url}/v1", "apiKey": "none"}, "models": {OPUS: {}, SONNET: {}}}
        agent.paste(".config/opencode/opencode.json", json.dumps({"provider": {"anthropic": own}}))
    follow(agent, advised, agent="opencode", version=version)
    calls = [{"task": TASK | {"subagent_type": name}, "subagent": TASK | {"agent": name}} for name in (advised, other)]
    used = models(agent.run(steps=[Step(tools=calls[0]), Step(), Step(tools=calls[1])]))
    assert used == [OPUS, SONNET, OPUS, OPUS, OPUS]
