"""The simulator knows the true size of all that it sends, and the profile must find that in its logs."""

from collections import Counter
from dataclasses import replace

import pytest

from cachelab.simulate import kits
from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE, CODEX, OPENCODE, PI
from tests.benchmarks.simulated import load

EVENTS = dict.fromkeys(("image", "prompt_command", "skill", "tool_search", "subagent"), 0.08)
PLAIN = Habits(chances={"parallel": 0.4}, kit=kits.PI)
IN_CLAUDE = Habits(acts={"hear_teammates": 0.1}, chances=EVENTS | PLAIN.chances, kit=kits.CLAUDE_WITH_MCP)
WORKLOADS = {
    "claude": Workload(program=CLAUDE, habits=IN_CLAUDE, days=range(3)),
    "codex": Workload(program=CODEX, habits=replace(PLAIN, kit=kits.CODEX), days=range(3)),
    "opencode": Workload(program=OPENCODE, habits=PLAIN, days=range(3)),
    "pi": Workload(program=PI, habits=PLAIN, days=range(3)),
}


def sent(agent):
    """Yield each thing's source and name, its tokens, and the number of requests that held it. Nothing is rewound."""
    program, later = agent.conversation.program, len(agent.conversation.calls)
    yield ("first_prompt", None), program.tools + program.system, later
    for step in agent.conversation.steps:
        later -= step.kind == "response"
        if later:
            yield from (((part.source, part.name), part.tokens, later) for part in step.parts)


def assert_close(profile, measure, truth):
    found = {(source, name): value for source, name, value in profile["source", "name", measure].rows()}
    assert set(found) - {("unlogged", None)} <= set(truth)
    for key in found | truth:
        assert abs(found.get(key, 0) - truth[key]) <= 0.05 * truth[key] + 0.003 * truth.total(), key


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_profile_recovers_the_tokens_of_each_thing(name):
    agents, truth = WORKLOADS[name].run(0), Counter()
    for agent in agents:
        for key, tokens, _ in sent(agent):
            truth[key] += tokens
    assert_close(load(agents).profile(), "tokens", truth)


def test_where_nothing_misses_each_thing_costs_one_write_and_a_read_for_each_later_request():
    always_warm = replace(WORKLOADS["claude"], program=replace(CLAUDE, minutes=(600, 600)))
    agents, truth = always_warm.run(1), Counter()
    for agent in agents:
        per_token = {"claude-opus-4-6": 5e-6, "claude-sonnet-4-6": 3e-6}[agent.conversation.setup.model]
        for key, tokens, requests in sent(agent):
            truth[key] += tokens * per_token * (1.25 + 0.1 * (requests - 1))
    assert_close(load(agents).profile(), "cost", truth)
