"""A program that has a break, and the same program after its cure. The provider's cache is simulated."""

import json

import pytest

from cachelab.model.recording import Request
from cachelab.observe.prefix.comparer import Comparer
from cachelab.observe.prefix.outline import outline
from cachelab.text.breaks import cure
from cachelab.text.cleaning import digest
from tests.programs import Provider

BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
ALL = ("read", "write", "search")


def now(turn):
    return f" It is 10:00:0{turn}."


def request(turn, tools=ALL, note="", system=("Be brief.",), said=lambda _: "", first=0, marked=True, **settings):
    """Make the request of one turn of a conversation. `said` gives the end of each user message."""
    turns = [(("user", f"Question {at}.{said(at)}"), ("assistant", f"Answer {at}.")) for at in range(first, turn + 1)]
    messages = [{"role": role, "content": [{"type": "text", "text": text}]} for pair in turns for role, text in pair]
    messages[-2]["content"][0] |= BREAKPOINT if marked else {}
    return {
        "model": "claude-sonnet-4-5",
        "tools": [{"name": name, "description": f"Use it.{note}", "input_schema": {}} for name in tools],
        "system": [{"type": "text", "text": text} for text in system],
        "messages": messages[:-1],
    } | settings


def run(program):
    """Return the cures of a program's breaks, and whether the provider read all that it had cached."""
    comparer, provider, cures, cached, reads_all = Comparer(digest), Provider(), set(), 0, True
    for turn in range(3):
        body = request(turn, **program(turn))
        outlined, texts = outline("messages", body, body["model"], digest)
        comparison = comparer.see(Request(str(turn), "key", turn, outlined, "app.py:1", "chat"), texts)
        if broken := comparison and comparison.broken:
            cures.add(cure(broken.part, broken.change, varying=broken.varying))
        usage = json.loads(provider.answer("/v1/messages", json.dumps(body).encode()).chunks[0])["usage"]
        reads_all &= usage["cache_read_input_tokens"] == cached
        cached = usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"]
    return cures, reads_all


CASES = {
    "Take the time out of the system prompt": (lambda turn: {"system": [now(turn)]}, {"said": now}),
    "Take the time out of the tool's definition": (lambda turn: {"note": now(turn)}, {"said": now}),
    "Make the time once": (lambda turn: {"said": lambda _: now(turn)}, {"said": now}),
    "Send the same system prompt": (lambda turn: {"system": [ALL[turn]]}, {"said": ALL.__getitem__}),
    "Send the same tool definitions": (lambda turn: {"note": ALL[turn]}, {"said": ALL.__getitem__}),
    "Send earlier messages exactly": (lambda turn: {"said": lambda at: " Hurry." * (at == turn)}, {}),
    "Send the tools, and the keys": (lambda turn: {"tools": ALL[turn:] + ALL[:turn]}, {"tools": sorted(ALL)}),
    "Send every tool from the first call on": (lambda turn: {"tools": ALL[: turn + 1]}, {"said": ALL.__getitem__}),
    "Keep sending every tool": (lambda turn: {"tools": ALL[turn:]}, {"said": ALL.__getitem__}),
    "Send the whole system prompt": (lambda turn: {"system": ALL[: turn + 1]}, {"system": ALL}),
    "Keep sending the whole system prompt": (lambda turn: {"system": ALL[turn:]}, {"system": ALL}),
    "Keep every earlier message": (lambda turn: {"first": max(turn - 1, 0)}, {}),
    "Keep to one model": (lambda turn: {"model": f"claude-{ALL[turn]}"}, {}),
    "Keep the cache breakpoint": (lambda turn: {"marked": not turn}, {}),
}


@pytest.mark.parametrize("advice", CASES)
def test_a_cure_is_given_for_its_fault_and_ends_it(advice):
    faulty, cured = CASES[advice]
    (given,), reads_all = run(faulty)
    assert (given.startswith(advice), reads_all) == (True, False)
    assert run(lambda _: cured) == (set(), True)
