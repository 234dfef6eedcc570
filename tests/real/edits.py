"""Seeded prompts, and what programs do to them between two requests. No edit says whether it breaks the cache."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.real.prompts import Prompt, Tool, Turn

WORDS = (  # noqa: SIM905
    "order refund parcel invoice customer policy answer briefly never always check the a of before after account "
    'warehouse ticket delay price stock courier label "quoted" back\\slash café Größe naïve заказ 注文 配送 📦 🙂'
).split()


def prose(rng, chars):
    """Return about so many characters of sentences, with letters of one to four bytes."""
    text = ""
    while len(text) < chars:
        text += " ".join(rng.choices(WORDS, k=rng.randint(5, 12))).capitalize() + rng.choice([". ", ". ", ".\n"])
    return text.strip()


def tool(rng):
    properties = {
        "query": {"type": "string", "description": prose(rng, 20)},
        "limit": {"type": "integer", "description": prose(rng, 20)},
    }
    name = f"{rng.choice(['find', 'get', 'list'])}_{''.join(rng.choices('abcdefghijklmnop', k=6))}"
    return Tool(name, prose(rng, 40), {"type": "object", "properties": properties, "required": ["query"]})


def question(rng):
    return Turn("user", [prose(rng, 60) for _ in range(rng.choice([1, 1, 1, 2]))])


def stamp(rng, kind):
    day = f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    time = f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    return {"date": day, "time": time, "id": str(uuid.UUID(int=rng.getrandbits(128), version=4))}[kind]


LABELS = {"time": "Now: ", "date": "Today: ", "id": "Request: "}


def opening(rng, tools):
    """Return a conversation's first prompt, with at least so many tools. Its system prompt has each kind of stamp."""
    lines = [prose(rng, 200) for _ in range(4)] + [label + stamp(rng, kind) + " ." for kind, label in LABELS.items()]
    rng.shuffle(lines)
    cut = rng.choice([len(lines), rng.randrange(1, len(lines))])
    system = ["\n".join(part) for part in (lines[:cut], lines[cut:]) if part]
    offered = [tool(rng) for _ in range(max(tools, rng.choice([0, 0, 1, 3])))]
    return Prompt(offered, system, [question(rng)], blocks=rng.random() < 0.5, automatic=rng.random() < 0.5)


def go_on(rng, prompt, reply, call=False):
    """Append the model's reply and a question, or a call of a tool and its result."""
    if call:
        query = " ".join(rng.choices([word for word in WORDS if word.isalpha()], k=6))
        name, id = rng.choice(prompt.tools).name, f"call_{rng.getrandbits(48):012x}"
        prompt.turns += [Turn("call", [query], name, id), Turn("result", [prose(rng, 250)], name, id)]
    else:
        prompt.turns += [Turn("assistant", [reply]), question(rng)]


def insert(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["x", " ", "é", "文", "🙃", " and so on "]) + text[at:]


def delete(rng, text):
    at = rng.randrange(len(text) - 1)
    return text[:at] + text[min(at + rng.randint(1, 5), len(text) - 1) :]


def replace(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice("#è注📫") + text[at + 1 :]  # Some share their first bytes with letters of `WORDS`.


def retype(rng, text):
    return rng.choice([insert, delete, replace])(rng, text)


def rewrite(rng, text):
    return prose(rng, len(text))


def in_system(change, rng, prompt):
    at = rng.randrange(len(prompt.system))
    prompt.system[at] = change(rng, prompt.system[at])


def restamp(kind, rng, prompt):
    for at, text in enumerate(prompt.system):
        before, label, after = text.partition(LABELS[kind])
        if label:
            new = stamp(rng, kind)
            prompt.system[at] = before + label + new + after[len(new) :]


def extend_system(rng, prompt):
    prompt.system[-1] += " Be kind."


def add_system(rng, prompt):
    prompt.system.insert(rng.randint(0, len(prompt.system)), prose(rng, 30))


def describe_tool(rng, prompt):
    chosen = rng.choice(prompt.tools)
    chosen.description = retype(rng, chosen.description)


def describe_parameter(rng, prompt):
    chosen = rng.choice(prompt.tools).schema["properties"][rng.choice(["query", "limit"])]
    chosen["description"] = retype(rng, chosen["description"])


def reorder_keys(rng, prompt):
    schema = rng.choice(prompt.tools).schema
    schema["properties"] = dict(reversed(schema["properties"].items()))


def reorder_tools(rng, prompt):
    prompt.tools.append(prompt.tools.pop(rng.randrange(len(prompt.tools) - 1)))


def add_tool(rng, prompt):
    prompt.tools.insert(rng.randint(0, len(prompt.tools)), tool(rng))


def remove_tool(rng, prompt):
    prompt.tools.pop(rng.randrange(len(prompt.tools)))


def in_message(which, change, rng, prompt):
    sent = prompt.turns[:-2]
    turn = rng.choice({"first": sent[:1], "middle": sent[1:-1], "last": sent[-1:]}[which])
    at = rng.randrange(len(turn.texts))
    turn.texts[at] = change(rng, turn.texts[at])
    if turn.role == "call":  # OpenAI's APIs escape an argument twice, and the server shows it escaped once.
        turn.texts[at] = re.sub(r'["\\\n]', "", turn.texts[at])


def shorten_result(rng, prompt):
    turn = rng.choice([turn for turn in prompt.turns[:-2] if turn.role == "result"])
    turn.texts[0] = turn.texts[0][: len(turn.texts[0]) // rng.randint(2, 4) + 1] + rng.choice(["", " [cut]"])


def trim(rng, prompt):
    """Keep the first message, and drop the exchange after it."""
    del prompt.turns[1:3]


def slide(rng, prompt):
    """Drop the oldest messages, up to the next question."""
    del prompt.turns[: next(at for at, turn in enumerate(prompt.turns) if at and turn.role == "user")]


def reshape(rng, prompt):
    prompt.blocks = not prompt.blocks


def resample(rng, prompt):
    prompt.sampling = {"temperature": rng.randint(5, 10) / 10, "top_p": rng.randint(90, 99) / 100}


def nothing(rng, prompt):
    pass


@dataclass(frozen=True)
class Edit:
    change: Callable
    # What the request is besides: `next` goes on from the last one, `again` repeats it, `instead` has another last
    # question, and `new` opens another conversation.
    move: str = "next"
    requests: int = 1  # That the conversation needs before it.
    tools: int = 0
    in_place: bool = True  # It changes a text, and moves no part.

    def suits(self, prompt):
        roles = [turn.role for turn in prompt.turns]
        if (self.change is shorten_result and "result" not in roles) or (
            self.move == "instead" and roles[-1] != "user"
        ):
            return False
        return len(roles) >= 2 * self.requests - 1 and len(prompt.tools) >= self.tools


HEAD = {
    "system: characters inserted": {"change": partial(in_system, insert)},
    "system: characters deleted": {"change": partial(in_system, delete)},
    "system: a character replaced": {"change": partial(in_system, replace)},
    "system: a time": {"change": partial(restamp, "time")},
    "system: a date": {"change": partial(restamp, "date")},
    "system: an id": {"change": partial(restamp, "id")},
    "system: text added at the end": {"change": extend_system},
    "system: a block added": {"change": add_system, "in_place": False},
    "tools: a description": {"change": describe_tool, "tools": 1},
    "tools: a parameter's description": {"change": describe_parameter, "tools": 1},
    "tools: schema keys reordered": {"change": reorder_keys, "tools": 1},
    "tools: reordered": {"change": reorder_tools, "tools": 3, "in_place": False},
    "tools: one added": {"change": add_tool, "in_place": False},
    "tools: one removed": {"change": remove_tool, "tools": 2, "in_place": False},
}
EDITS = {
    **{name: Edit(**given) for name, given in HEAD.items()},
    **{f"{name}, with a new question": Edit(**given, move="new") for name, given in HEAD.items()},
    "history: first message retyped": Edit(partial(in_message, "first", retype)),
    "history: first message rewritten": Edit(partial(in_message, "first", rewrite), requests=2),
    "history: middle message retyped": Edit(partial(in_message, "middle", retype), requests=2),
    "history: middle message rewritten": Edit(partial(in_message, "middle", rewrite), requests=3),
    "history: last message retyped": Edit(partial(in_message, "last", retype), requests=2),
    "history: tool result shortened": Edit(shorten_result, requests=3, tools=1),
    "history: trimmed": Edit(trim, requests=3, in_place=False),
    "history: sliding window": Edit(slide, requests=3, in_place=False),
    "appended": Edit(nothing),
    "strings turned into blocks, or back": Edit(reshape),
    "sampling settings": Edit(resample),
    "a new question": Edit(nothing, move="new"),
    "an answer regenerated": Edit(nothing, move="again"),
    "another last question": Edit(nothing, move="instead", requests=2),
}
