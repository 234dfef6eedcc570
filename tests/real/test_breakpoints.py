"""Breakpoints and settings break a prefix exactly when a cache that follows the providers' guides loses it."""

import random

import pytest

import cachelab
from tests.programs import Provider
from tests.real import agreement, edits
from tests.real.breakpoints import Documented
from tests.real.prompts import MARK

pytestmark = pytest.mark.external

TEXTS = [edits.prose(random.Random(seed), 1200) for seed in range(40)]
TOOLS = [{"name": name, "description": name * 50, "input_schema": {"type": "object"}} for name in ("find", "fetch")]
ROLES = ("user", "assistant")
THINKING = {"type": "enabled", "budget_tokens": 1024}


def claude(turns, *marks, edited=None, **settings):
    """Return a body with two tools, two system blocks and so many messages, and a breakpoint on each named part."""

    def block(part, fields):
        fields = fields | ({"text": "Edited. " + fields["text"]} if part == edited else {})
        return fields | (MARK if part in marks else {})

    def text(part, number):
        return block(part, {"type": "text", "text": TEXTS[number]})

    body = {
        "model": "claude-sonnet-5",
        "max_tokens": 2000,
        "tools": [block(f"tools[{n}]", tool) for n, tool in enumerate(TOOLS)],
        "system": [text(f"system[{n}]", n) for n in range(2)],
        "messages": [{"role": ROLES[n % 2], "content": [text(f"messages[{n}]", n + 2)]} for n in range(turns)],
    }
    return body | settings


def gpt(turns, *marks, edited=None, **settings):
    def item(n):
        part = f"messages[{n}]"
        block = {"type": ("input_text", "output_text")[n % 2], "text": "Edited. " * (part == edited) + TEXTS[n + 2]}
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}} if part in marks else {}
        return {"role": ROLES[n % 2], "content": [block | mark]}

    return {"model": "gpt-5.6", "instructions": TEXTS[0], "input": [item(n) for n in range(turns)]} | settings


def chat(turns, **settings):
    messages = [{"role": ROLES[n % 2], "content": TEXTS[n + 2]} for n in range(turns)]
    return {"model": "gpt-5.6", "messages": [{"role": "system", "content": TEXTS[0]}, *messages]} | settings


class Ledger(Documented):
    """Keeps, for each request, what the one before had left in the cache and this one did not read."""

    def __init__(self):
        super().__init__()
        self.lost, self.left = [], 0

    def _count(self, api, model, body):
        prompt, read, written = super()._count(api, model, body)
        self.lost.append(max(self.left - read, 0))
        self.left = read + written
        return prompt, read, written


def run(bodies, tmp_path):
    """Return the tokens that the stand-in lost on each request, and the rows of each."""
    provider = Ledger()
    with (
        provider.anthropic() as anthropic,
        provider.openai() as openai,
        cachelab.record(tmp_path / "calls.jsonl") as recording,
    ):
        for body in bodies:
            if "max_tokens" in body:
                anthropic.beta.messages.create(**body)
            else:
                (openai.responses if "input" in body else openai.chat.completions).create(**body)
    return provider.lost, agreement.rows(recording.history)


def both(make, before, after):
    """Return two turns of a conversation that is cached to its end, with these settings."""
    caching = MARK if make is claude else {}
    return make(3, **caching, **before), make(5, **caching, **after)


EXPLICIT = {"prompt_cache_options": {"mode": "explicit"}}
SCHEMA = {"name": "answer", "schema": {"type": "object"}}
KEPT = {
    "a breakpoint moves forward": (claude(3, "messages[2]"), claude(5, "messages[4]")),
    "a breakpoint stays": (claude(3, "messages[2]"), claude(5, "messages[2]")),
    "a breakpoint is added": (claude(3, "system[1]"), claude(5, "system[1]", "messages[4]")),
    "an earlier breakpoint goes": (claude(3, "system[1]", "messages[2]"), claude(5, "messages[4]")),
    "explicit becomes automatic": (claude(3, "messages[2]"), claude(5, **MARK)),
    "automatic becomes explicit": (claude(3, **MARK), claude(5, "messages[4]")),
    "a message changes after the last breakpoint": (
        claude(3, "system[1]"),
        claude(5, "system[1]", edited="messages[0]"),
    ),
    "a system block changes after the last breakpoint": (
        claude(3, "system[0]"),
        claude(5, "system[0]", edited="system[1]"),
    ),
    "nothing was cached": (claude(3), claude(5, edited="system[0]")),
    "tool_choice, where no message is cached": (
        claude(3, "system[1]"),
        claude(5, "system[1]", tool_choice={"type": "any"}),
    ),
    "thinking, where no message is cached": (claude(3, "system[1]"), claude(5, "system[1]", thinking=THINKING)),
    "speed, where only tools are cached": (claude(3, "tools[1]"), claude(5, "tools[1]", speed="fast")),
    "a default is spelled out": both(claude, {}, {"tool_choice": {"type": "auto"}, "speed": "standard"}),
    "limits and metadata": both(claude, {}, {"max_tokens": 9, "stop_sequences": ["x"], "metadata": {"user_id": "u"}}),
    "gpt: a breakpoint moves forward": (gpt(3, "messages[2]", **EXPLICIT), gpt(5, "messages[4]", **EXPLICIT)),
    "gpt: a change after the last breakpoint": (
        gpt(3, "messages[0]", **EXPLICIT),
        gpt(5, "messages[0]", edited="messages[2]", **EXPLICIT),
    ),
    "gpt: a breakpoint goes, and the implicit one stays": (gpt(3, "messages[2]"), gpt(5)),
    "gpt: limits and metadata": both(gpt, {}, {"max_output_tokens": 99, "metadata": {"run": "2"}, "store": False}),
}
BREAKPOINTS = {
    "the only one goes": (claude(3, "system[1]"), claude(5), "system[1]"),
    "the last one goes": (claude(3, "system[1]", "messages[2]"), claude(5, "system[1]"), "messages[2]"),
    "one moves back": (claude(3, "messages[2]"), claude(5, "messages[0]"), "messages[2]"),
    "automatic caching goes": (claude(3, **MARK), claude(5), "messages[2]"),
    "gpt: the only one goes": (gpt(3, "messages[2]", **EXPLICIT), gpt(5, **EXPLICIT), "messages[2]"),
}
SETTINGS = [
    (claude, "model", "claude-sonnet-5", "claude-opus-5"),
    (claude, "tool_choice", {"type": "auto"}, {"type": "any"}),
    (claude, "thinking", {"type": "disabled"}, THINKING),
    (claude, "thinking", THINKING, THINKING | {"budget_tokens": 1500}),
    (claude, "speed", "standard", "fast"),
    (claude, "output_config.effort", "low", "medium"),
    (gpt, "model", "gpt-5.6", "gpt-5.5"),
    (gpt, "prompt_cache_key", "a", "b"),
    (gpt, "service_tier", "default", "flex"),
    (gpt, "reasoning.effort", "low", "high"),
    (gpt, "text.verbosity", "low", "high"),
    (gpt, "text.format", {"type": "text"}, {"type": "json_schema"} | SCHEMA),
    (chat, "prompt_cache_key", "a", "b"),
    (chat, "reasoning_effort", "low", "high"),
    (chat, "verbosity", "low", "high"),
    (chat, "response_format", {"type": "text"}, {"type": "json_schema", "json_schema": SCHEMA}),
]


@pytest.mark.parametrize("name", KEPT)
def test_what_keeps_the_cache_is_no_break(name, tmp_path):
    lost, rows = run(KEPT[name], tmp_path)
    assert lost == [0, 0]
    assert [broken for _, broken, _ in rows] == [None, None]


@pytest.mark.parametrize("name", BREAKPOINTS)
def test_a_lost_breakpoint_is_a_break_that_its_cure_mends(name, tmp_path):
    first, second, part = BREAKPOINTS[name]
    (_, lost), (_, (_, broken, _)) = run([first, second], tmp_path / "broken")
    assert (broken["part"], broken["change"]) == (part, "breakpoint_removed")
    assert lost > 0
    assert broken["tokens"] == pytest.approx(lost, rel=0.05 if "input" in first else 0)

    assert broken["cure"].endswith("on that block, or in a conversation move it on to the newest message.")
    for mark in (part, "messages[4]"):
        cured = gpt(5, mark, **EXPLICIT) if "input" in first else claude(5, mark)
        lost, (_, (_, broken, _)) = run([first, cured], tmp_path / mark.replace("[", "").replace("]", ""))
        assert (lost, broken) == ([0, 0], None)


@pytest.mark.parametrize(("make", "name", "old", "new"), SETTINGS)
def test_a_changed_setting_is_a_break_that_its_cure_mends(make, name, old, new, tmp_path):
    outer, _, inner = name.partition(".")
    old, new = ({outer: {inner: value} if inner else value} for value in (old, new))
    (_, lost), (_, (_, broken, miss)) = run(both(make, old, new), tmp_path / "broken")
    assert (broken["part"], broken["change"], broken["tokens"]) == (name, "setting_changed", lost)
    assert (miss["missed_tokens"], miss["basis"]) == (lost, "recorded")

    assert broken["cure"].startswith("Keep to one model" if name == "model" else f"Send the same {name} on every call")
    lost, (_, (_, broken, _)) = run(both(make, new, new), tmp_path / "cured")
    assert (lost, broken) == ([0, 0], None)


def test_an_edit_loses_all_since_the_breakpoint_before_it(tmp_path):
    bodies = claude(3, "tools[1]", "messages[2]"), claude(5, "tools[1]", "messages[4]", edited="messages[2]")
    (_, lost), (_, (_, broken, _)) = run(bodies, tmp_path)
    assert (broken["part"], broken["change"], broken["tokens"]) == ("messages[2]", "text_changed", lost)
    assert lost > sum(map(len, TEXTS[:5]))


def test_a_marked_system_block_that_only_grew_is_lost_to_the_next_question(tmp_path):
    first, second = claude(1, "system[1]"), claude(1, "system[1]", edited="messages[0]")
    second["system"][1]["text"] += " Be kind."
    (_, lost), (_, (_, broken, _)) = run([first, second], tmp_path)
    assert (broken["part"], broken["offset"], broken["tokens"]) == ("system[1]", len(TEXTS[1]), lost)


@pytest.mark.parametrize(("turns", "is_lost"), [(21, False), (23, True)])
def test_a_breakpoint_that_moves_past_the_lookback_is_a_miss_and_no_break(turns, is_lost, tmp_path):
    (_, lost), (_, (_, broken, miss)) = run([claude(3, **MARK), claude(turns, **MARK)], tmp_path)
    assert (bool(lost), bool(miss), broken) == (is_lost, is_lost, None)


def wandering(rng):
    """Yield the turns of a conversation whose breakpoints move at random, and whose settings change now and then."""
    settings = {}
    for turns in range(1, 17, 2):
        parts = ["tools[1]", "system[0]", "system[1]", *(f"messages[{n}]" for n in range(turns))]
        if rng.random() < 0.3:
            settings |= rng.choice([{"thinking": THINKING | {"budget_tokens": 1024 + turns}}, {"speed": "fast"}])
        yield claude(turns, *rng.sample(parts, rng.randrange(4)), **settings, **rng.choice([{}, {}, MARK]))


@pytest.mark.parametrize("seed", range(8))
def test_wandering_breakpoints_break_exactly_when_the_cache_is_lost(seed, tmp_path):
    lost, rows = run(wandering(random.Random(seed)), tmp_path)
    assert any(lost)
    assert [bool(broken) for _, broken, _ in rows] == [bool(tokens) for tokens in lost]


def declared(*names):
    return [{"function_declarations": [{"name": name, "description": name * 50} for name in names]}]


def gemini(turns, system=TEXTS[0], tools=("find", "fetch"), first=TEXTS[2], **config):
    texts = [first, *TEXTS[3 : turns + 2]]
    contents = [{"role": ("user", "model")[n % 2], "parts": [{"text": text}]} for n, text in enumerate(texts)]
    config |= {"system_instruction": system, "tools": declared(*tools)}
    return {"model": "gemini-2.5-flash", "contents": contents, "config": config}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"temperature": 0.5}, []),
        ({"system": TEXTS[0][:700] + "#" + TEXTS[0][700:]}, [("system[0]", "text_changed", 700)]),
        ({"first": TEXTS[2][:90] + "#" + TEXTS[2][90:]}, [("messages[0]", "text_changed", 90)]),
        ({"tools": ("fetch", "find")}, [("tools[0]", "reordered", None)]),
    ],
)
def test_googles_sdk_breaks_exactly_when_an_implicit_cache_is_lost(given, expected, stream):
    with Provider().google() as client, cachelab.record() as recording:
        send = client.models.generate_content_stream if stream else client.models.generate_content
        answers = [send(**body) for body in (gemini(3), gemini(5, **given))]
        before, after = ((list(answer)[-1] if stream else answer).usage_metadata for answer in answers)
    lost = before.prompt_token_count - (after.cached_content_token_count or 0)
    breaks = recording.history.breaks
    assert breaks.select("part", "change", "offset").rows() == expected
    assert breaks["tokens"].to_list() == ([lost] if lost else [])
