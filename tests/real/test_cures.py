"""Each cure is followed to the letter, and then the cache loses nothing. `test_breakpoints` does so for the rest."""

import random
from contextlib import ExitStack
from functools import partial
from itertools import pairwise, product
from typing import get_args

import pytest

import cachelab
from cachelab.model.vocabulary import Change, Level, Varying
from cachelab.text.breaks import cure
from tests.real import edits, sdks
from tests.real.breakpoints import Documented

pytestmark = pytest.mark.external

TURNS = 4


def newest(prompt, text):
    prompt.turns[-1].texts[-1] += f" {text}"


def value(kind, turn):
    rng = random.Random(turn)
    return edits.stamp(rng, kind) if kind else f"The queue is {['empty', 'short', 'long', 'full'][turn]}."


# Each program changes the prompt before a turn is sent, in the way that breaks or in the way of the cure.


def varying_tool(kind, prompt, turn, cured):
    prompt.tools[0].description = "Finds an order." + ("" if cured else f" {value(kind, turn)}")
    if cured:
        newest(prompt, value(kind, turn))


def varying_system(kind, prompt, turn, cured):
    prompt.system[0] = "Help the customer." + ("" if cured else f" {value(kind, turn)}")
    if cured:
        newest(prompt, value(kind, turn))


def varying_message(kind, prompt, turn, cured):
    prompt.turns[0].texts = [f"Where is my order? {value(kind, 0 if cured else turn)}"]
    if cured and turn and not kind:
        newest(prompt, value(kind, turn))


def shuffled_tools(prompt, turn, cured):
    prompt.tools.reverse()
    if cured:
        prompt.tools.sort(key=lambda tool: tool.name)


def shuffled_system(prompt, turn, cured):
    prompt.system.reverse()
    if cured:
        prompt.system.sort()


def shuffled_messages(prompt, turn, cured):
    if turn == 2 and not cured:
        prompt.turns[0], prompt.turns[2] = prompt.turns[2], prompt.turns[0]


def late_tool(prompt, turn, cured):
    if turn == (0 if cured else 2):
        prompt.tools.append(edits.tool(random.Random(cured)))
    if turn == 2 and cured:
        newest(prompt, "You may now use the last tool.")


def late_system(prompt, turn, cured):
    if turn == 2 and cured:
        newest(prompt, "Offer a refund.")
    elif turn == 2:
        prompt.system.append("Offer a refund.")


def late_message(prompt, turn, cured):
    if turn == 2:
        (prompt.turns[-1] if cured else prompt.turns[0]).texts.append("The parcel has been found.")


def dropped_tool(prompt, turn, cured):
    if turn == 2 and cured:
        newest(prompt, "Use the last tool no more.")
    elif turn == 2:
        prompt.tools.pop()


def dropped_system(prompt, turn, cured):
    if turn == 2 and cured:
        newest(prompt, "The last rules no longer apply.")
    elif turn == 2:
        prompt.system.pop()


def dropped_messages(prompt, turn, cured):
    if turn >= 2 and not cured:
        del prompt.turns[:2]


VARYING = {"tools": varying_tool, "system": varying_system, "messages": varying_message}
PROGRAMS = {
    **{
        (level, "text_changed", kind): partial(VARYING[level], kind)
        for level, kind in product(VARYING, [None, "time", "date", "id"])
    },
    ("tools", "reordered", None): shuffled_tools,
    ("system", "reordered", None): shuffled_system,
    ("messages", "reordered", None): shuffled_messages,
    ("tools", "added", None): late_tool,
    ("system", "added", None): late_system,
    ("messages", "added", None): late_message,
    ("tools", "removed", None): dropped_tool,
    ("system", "removed", None): dropped_system,
    ("messages", "removed", None): dropped_messages,
}


@pytest.fixture(scope="module", params=["llama.cpp", "stand-in"])
def send(request):
    """Chat Completions go to the server, and Messages to the stand-in, which reads only at breakpoints."""
    for name in ("anthropic", "openai"):
        pytest.importorskip(name)
    with ExitStack() as stack:
        if request.param == "llama.cpp":
            url, api = request.getfixturevalue("server").url, "chat"
        else:
            url, api = stack.enter_context(Documented().serving()), "messages"
        sender = stack.enter_context(sdks.connect(url))
        yield lambda prompt: sender(api, "sync", prompt.body(api))


def talk(send, program, seed, turns=TURNS):
    """Return the answers in a conversation."""
    rng, answers = random.Random(seed), []
    prompt = edits.opening(rng, 2)
    prompt.system = [edits.prose(rng, 100), edits.prose(rng, 400)]
    for turn in range(turns):
        program(prompt, turn)
        answers.append(send(prompt))
        edits.go_on(rng, prompt, answers[-1].text)
    return answers


def lost(answers):
    return sum(max(before.prompt - after.read, 0) for before, after in pairwise(answers))


@pytest.mark.parametrize(("level", "change", "varying"), PROGRAMS)
def test_a_cure_keeps_the_whole_prefix(send, level, change, varying):
    program, seed = PROGRAMS[level, change, varying], f"{level} {change} {varying}"
    with cachelab.record() as recording:
        with cachelab.conversation("broken"):
            broken = talk(send, partial(program, cured=False), seed)
        with cachelab.conversation("cured"):
            cured = talk(send, partial(program, cured=True), f"cured {seed}")
    assert (lost(broken) > 0, lost(cured)) == (True, 0)
    breaks = recording.history.breaks
    assert set(breaks["cure"]) == {cure(f"{level}[0]", change, varying=varying)}
    assert breaks.height == sum(lost(pair) > 0 for pair in pairwise(broken))


def test_every_cure_for_a_part_is_tried():
    changes = set(get_args(Change)) - {"setting_changed", "breakpoint_removed"}
    every = product(get_args(Level), changes, [None, *get_args(Varying)])
    worded = {cure(f"{level}[0]", change, varying=varying) for level, change, varying in every}
    assert worded == {cure(f"{level}[0]", change, varying=varying) for level, change, varying in PROGRAMS}


def test_trimming_rarely_leaves_less_to_pay_for_than_a_sliding_window(send):
    def trim(count, prompt, turn):
        if len(prompt.turns) > 9:
            del prompt.turns[:count]

    sliding, rare = (talk(send, partial(trim, count), count, turns=13) for count in (2, 8))
    assert sum(each.prompt - each.read for each in rare[5:]) < sum(each.prompt - each.read for each in sliding[5:]) / 2
