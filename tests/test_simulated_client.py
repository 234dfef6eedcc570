import sys
from datetime import timedelta

import pytest

import cachelab
from cachelab import simulate
from cachelab.simulate.messages import Messages

MODEL, MARK = "claude-sonnet-4-6", {"type": "ephemeral"}
HELLO = {"role": "user", "content": "Hello"}


def block(text, mark=None):
    return {"type": "text", "text": text} | ({"cache_control": mark} if mark else {})


def bill(provider, *system, minutes=0, **fields):
    request = {"model": MODEL, "system": list(system), "messages": [HELLO]} | fields
    usage = provider.answer(request, simulate.START + timedelta(minutes=minutes))["usage"]
    return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"], usage["input_tokens"]


RULES = "r" * (8000 - len('{"type": "text", "text": ""}'))  # 2,000 tokens as a block.


def test_only_what_lies_before_a_breakpoint_is_written_and_read():
    provider = Messages()
    assert bill(provider, block(RULES)) == (0, 0, 2009)
    assert bill(provider, block(RULES, MARK), block("noon")) == (0, 2000, 17)
    assert bill(provider, block(RULES, MARK), block("dusk")) == (2000, 0, 17)
    assert bill(provider, block("noon"), block(RULES, MARK)) == (0, 2008, 9)
    assert bill(provider, block(RULES)) == (0, 0, 2009)
    assert bill(provider, block("Too short", MARK)) == (0, 0, 19)


def test_the_requests_own_breakpoint_is_at_its_end_and_a_setting_loses_the_messages():
    provider = Messages()
    assert bill(provider, block(RULES, MARK), cache_control=MARK) == (0, 2009, 0)
    assert bill(provider, block(RULES, MARK), cache_control=MARK, messages=[HELLO] * 2) == (2009, 9, 0)
    assert bill(provider, block(RULES, MARK), cache_control=MARK, tool_choice={"type": "any"}) == (2000, 9, 0)


@pytest.mark.parametrize(("ttl", "minutes", "read"), [("5m", 5, 2000), ("5m", 6, 0), ("1h", 60, 2000), ("1h", 61, 0)])
def test_a_prefix_lasts_as_long_as_its_breakpoint_asks(ttl, minutes, read):
    provider, rules = Messages(), block(RULES, MARK | {"ttl": ttl})
    bill(provider, rules)
    assert bill(provider, rules, minutes=minutes)[0] == read


def test_without_the_sdk_the_client_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(cachelab.CachelabError, match="pip install -U anthropic"):
        simulate.anthropic_client()


@pytest.mark.external
def test_the_real_sdk_gets_plain_and_streamed_answers_that_load_as_simulated():
    anthropic = pytest.importorskip("anthropic")
    request = {"model": MODEL, "system": [block(RULES, MARK)], "messages": [HELLO]}
    with simulate.anthropic_client() as client:
        first = client.messages.create(max_tokens=50, **request)
        with client.messages.stream(max_tokens=50, **request) as stream:
            second = stream.get_final_message()
        with pytest.raises(anthropic.NotFoundError, match="is simulated"):
            client.messages.count_tokens(**request)
    assert second.content[0].text == "This is simulated answer 2."
    history = cachelab.load([first, second])
    assert history.requests["cache_read", "cache_write", "output"].rows() == [(0, 2000, 7), (2000, 0, 7)]
    assert history.simulated
