"""Run seeded edits against llama.cpp's server, and tell from its counts alone where it stopped reading.

Nothing here uses cachelab. A program means to reuse all of the conversation that it goes on with, and else its tools
and system prompt.
"""

import copy
import json
import random
import re
from dataclasses import dataclass, replace

from tests.real import edits
from tests.real.sdks import MODES, Answer

LEVELS = ("tools", "system", "messages")


@dataclass
class Place:
    level: int
    index: int
    offset: int  # In characters of the block's text.
    block: int | None = None  # In a message that has several.

    @property
    def part(self):
        return f"{LEVELS[self.level]}[{self.index}]"


@dataclass
class Step:
    """One request, and what the server did with it."""

    case: str
    edit: str
    body: dict
    turns: int
    answer: Answer
    before: Answer | None  # To the request before it in the case.
    stop: Place | None  # Where the server stopped reading, if it lost what was meant to be reused.
    lost: int  # Tokens of that.

    @property
    def in_place(self):
        return edits.EDITS[self.edit].in_place

    @property
    def opens(self):
        return edits.EDITS[self.edit].move == "new"


def dumps(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def strings(value):
    """Yield the keys and strings of a JSON value in order, as JSON."""
    if isinstance(value, str):
        yield dumps(value)
    else:
        for each in value.items() if isinstance(value, dict) else value:
            yield from strings(each)


def located(needles, text):
    """Yield where each needle starts, after the one before it."""
    at = 0
    for needle in needles:
        at = text.index(needle, at)
        yield at
        at += len(needle)


def written(fields):
    """Return the JSON in which the offset in a tool or a call counts: its own fields, in one level and sorted."""
    fields = fields | fields.get("function", {})
    return dumps({name: fields[name] for name in sorted(fields.keys() - {"function", "cache_control"})})


def argument_at(message):
    """Return where the text of a call's one argument starts in its JSON."""
    (call,) = message.get("content") or message.get("tool_calls") or [message]
    return re.search(r'query\\?": ?\\?"', written(call)).end()


def runs(api, prompt):
    """Yield each run of text that the server's template copies, and the place of its start in the request."""
    body = prompt.body(api)
    for index, tool in enumerate(prompt.tools):
        whole, schema = written(body["tools"][index]), list(strings(tool.schema))
        for text in strings([tool.name, tool.description]):
            yield text, Place(0, index, whole.index(text))
        for text, offset in zip(schema, located(schema, dumps(tool.schema)), strict=True):
            yield text, Place(0, index, whole.index(dumps(tool.schema)) + offset)
    for index, text in enumerate(prompt.system):
        yield text, Place(1, index, 0)
    messages = body.get("messages") or body["input"]
    for index, turn in enumerate(prompt.turns, len(messages) - len(prompt.turns)):
        offset = argument_at(messages[index]) if turn.role == "call" else 0
        for block, text in enumerate(turn.texts):
            place = Place(2, index, offset, block if len(turn.texts) > 1 else None)
            yield dumps(text)[1:] if turn.role == "call" else text, place


def spans(api, prompt, shown):
    """Return the tokens at which each run starts and ends in the server's prompt, and its place."""
    texts, places = zip(*((text.encode(), place) for text, place in runs(api, prompt)), strict=True)
    starts = located(texts, shown)
    return [(start, start + len(text), place) for start, text, place in zip(starts, texts, places, strict=True)]


def unread(found, shown, read):
    """Return the place of the first character that the server did not read whole, if there is one."""
    for start, end, place in found:
        if read < end:
            chars = len(shown[start:read].decode(errors="ignore"))
            return replace(place, offset=place.offset + chars)
    return None


def verdict(api, old, new, turns, read):
    """Return where reading stopped and the tokens lost, if it stopped before the end of `turns` of the old turns."""
    (prompt, shown), (next_prompt, next_shown) = old, new
    found = spans(api, prompt, shown)
    found = found[: len(found) - sum(len(turn.texts) for turn in prompt.turns[turns:])]
    place = unread(found, shown, read)
    if place is None:
        return None, 0
    # Where a text grew or a part was added, the old one was read whole, and the new one shows the place.
    next_found = spans(api, next_prompt, next_shown)
    next_place = unread(next_found, next_shown, read)
    room = max(end for _, end, each in next_found if turns or LEVELS[each.level] != "messages")
    first = min(place, next_place or place, key=lambda each: (each.level, each.index, each.block or 0, each.offset))
    return first, max(min(found[-1][1], room) - read, 0)


class Program:
    """A conversation that is sent to the server after each change."""

    def __init__(self, server, send, api, name, seed, mode, tools):
        self.server, self.send, self.api = server, send, api
        self.rng = random.Random(f"{api} {name} {seed}")
        self.mode = MODES[mode % len(MODES)]
        self.canned = self.rng.choice([None, None, "Done.", edits.prose(self.rng, 60)])
        self.case = f"{api}, {name}, seed {seed}, {self.mode}, {'canned' if self.canned else 'own'} replies"
        self.prompt = edits.opening(self.rng, tools)
        self.steps, self.last = [], None
        self.ask("a new question", 0)

    def ask(self, name, turns):
        body = copy.deepcopy(self.prompt.body(self.api))
        answer = self.send(self.api, self.mode, body)
        shown = self.server.prompt()
        assert len(shown) == answer.prompt, "A token is no longer a byte."
        now = copy.deepcopy(self.prompt), shown
        stop, lost = verdict(self.api, self.last, now, turns, answer.read) if self.last else (None, 0)
        before = self.steps[-1].answer if self.steps else None
        self.steps.append(Step(self.case, name, body, len(self.prompt.turns), answer, before, stop, lost))
        self.last = now

    def apply(self, name, call=False):
        edit, prompt = edits.EDITS[name], self.prompt
        turns = {"new": 0, "instead": len(prompt.turns) - 1}.get(edit.move, len(prompt.turns))
        if edit.move == "next":
            edits.go_on(self.rng, prompt, self.canned or self.steps[-1].answer.text, call)
        elif edit.move != "again":
            prompt.turns[turns:] = [edits.question(self.rng)]
        edit.change(self.rng, prompt)
        self.ask(name, turns)


def judged(api):
    """Return the edits that the server can judge.

    It ignores breakpoints, so it still reads a system block that has only grown. Anthropic does not, and
    `test_breakpoints` has that case.
    """
    grown = "system: text added at the end, with a new question"
    return [name for name in edits.EDITS if (api, name) != ("messages", grown)]


def run(server, send, api, name, seed):
    """Return the steps of a conversation that grows, is edited, and goes on."""
    edit = edits.EDITS[name]
    program = Program(server, send, api, name, seed, seed + list(edits.EDITS).index(name), edit.tools)
    requests = edit.requests + program.rng.choice([0, 0, 1, 2])
    for number in range(1, requests):
        can_call = bool(program.prompt.tools) and number < requests - 1  # The last one ends in a question.
        program.apply("appended", call=can_call and (number == 1 or program.rng.random() < 0.5))
    program.apply(name)
    program.apply("appended")
    return program.steps


def walk(server, send, api, seed, requests=40):
    """Return the steps of a program that makes one edit after another, over several conversations."""
    program = Program(server, send, api, "a walk", seed, seed, tools=3)
    rng = program.rng
    while len(program.steps) < requests:
        suited = [name for name in judged(api) if edits.EDITS[name].suits(program.prompt)]
        weights = [0.3 if edits.EDITS[name].move == "new" else 1 if name in edits.HEAD else 3 for name in suited]
        (name,) = rng.choices(suited, weights)
        program.apply(name, call=name == "appended" and rng.random() < 0.7)
    return program.steps
