"""A program on Pydantic AI is recorded with no change to it, and its break is placed in the program's own file."""

import asyncio
import itertools
from pathlib import Path

import pytest

import cachelab
from tests.real import sdks
from tests.real.breakpoints import Documented

pytestmark = pytest.mark.external

RULES = "Antworte höflich und kurz. " * 60
CLOCK = "It is now 2026-03-14 09:3"


def support(model, *, ticks, **settings):
    """Return an agent whose instructions end in the time, which moves on with each request or stands still."""
    agent = pytest.importorskip("pydantic_ai").Agent(model, model_settings={"max_tokens": 8} | settings)
    minutes = itertools.count(step=int(ticks))

    @agent.instructions
    def instructions():
        return f"{RULES}{CLOCK}{next(minutes)}."

    @agent.tool_plain
    def find_order(number: int) -> str:
        """Say where an order is."""
        return f"Order {number} is on its way. " * 60

    return agent


async def converse(agent, client, questions):
    """Return the usage of each request."""
    history = []
    async with client:
        for question in questions:
            result = await agent.run(question, message_history=history)  # The site.
            history = result.all_messages()
    return [message.usage for message in history if message.kind == "response"]


def is_the_programs(site):
    file, _, line = site.rpartition(":")
    lines = Path(__file__).read_text().splitlines()
    return Path(file).name == Path(__file__).name and lines[int(line) - 1].endswith("# The site.")


@pytest.mark.parametrize("ticks", [True, False])
def test_a_tool_loop_breaks_on_each_request_while_its_instructions_hold_the_time(ticks):
    models = pytest.importorskip("pydantic_ai.models.anthropic")
    providers = pytest.importorskip("pydantic_ai.providers.anthropic")
    calls = [{"name": "find_order", "input": {"number": number}} for number in (7, 8)]
    client = Documented(*calls, "Both are on their way.", "You are welcome.").anthropic(asynchronous=True)
    model = models.AnthropicModel("claude-sonnet-5", provider=providers.AnthropicProvider(anthropic_client=client))
    agent = support(model, ticks=ticks, anthropic_cache=True)
    with cachelab.record() as recording:
        usage = asyncio.run(converse(agent, client, ["Where are orders 7 and 8?", "Thank you."]))

    history = recording.history
    lost = [before.input_tokens - after.cache_read_tokens for before, after in itertools.pairwise(usage)]
    assert [tokens > 0 for tokens in lost] == [ticks] * 3
    assert (history.sessions.height, history.requests.height) == (1, 4)
    assert all(map(is_the_programs, history.requests["site"]))
    expected = [("system[0]", len(RULES + CLOCK), "time", tokens) for tokens in lost if tokens]
    assert history.breaks.sort("line").select("part", "offset", "varying", "tokens").rows() == expected
    assert history.misses["cause"].to_list() == ["system_changed"] * len(expected)


def test_the_break_is_where_a_real_cache_stopped_reading(server):
    models = pytest.importorskip("pydantic_ai.models.openai")
    providers = pytest.importorskip("pydantic_ai.providers.openai")
    client = pytest.importorskip("openai").AsyncOpenAI(base_url=f"{server.url}/v1", **sdks.OPTIONS)
    agent = support(models.OpenAIChatModel("tiny", provider=providers.OpenAIProvider(openai_client=client)), ticks=True)
    with cachelab.record() as recording:
        _, second = asyncio.run(converse(agent, client, ["Where is order 7?", "And order 8?"]))

    (broken,) = recording.history.breaks.to_dicts()
    read = server.prompt()[: second.cache_read_tokens].decode().partition("[system]")[2]
    assert (broken["part"], broken["offset"], broken["varying"]) == ("system[0]", len(read), "time")
    assert is_the_programs(broken["site"])
