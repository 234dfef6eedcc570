"""Record calls against a simulated cache, which has breakpoints or steps, a minimum and a lifetime."""

import json
import random

from tests.recordings import EPHEMERAL, Tape, usage

CHARS_IN_A_TOKEN, MINIMUM, STEP = 4, 1024, 128
_WORDS = ("order", "refund", "parcel", "customer", "policy", "within", "days", "the", "of", "must", "never", "check")


def prose(tokens, seed=0):
    """Make a text of so many tokens, which shares no sentence with that of another seed."""
    rng = random.Random(seed)
    sentences = (" ".join(rng.choices(_WORDS, k=10)).capitalize() + ". " for _ in range(tokens // 8 + 1))
    return "".join(sentences)[: tokens * CHARS_IN_A_TOKEN]


def clock(number):
    return f"It is {9 + number // 60:02}:{number % 60:02}:00. "


def text(words, marked=False):
    return {"type": "text", "text": words} | ({"cache_control": EPHEMERAL} if marked else {})


def claude(system, turns, marks=("system",), **more):
    """Make a request with breakpoints on the `system` prompt, the `last` message, both or neither."""
    messages = [
        {"role": ("user", "assistant")[place % 2], "content": [text(turn, "last" in marks and place == len(turns) - 1)]}
        for place, turn in enumerate(turns)
    ]
    return {"model": "claude-sonnet-4-5", "system": [text(system, "system" in marks)], "messages": messages} | more


def gpt(system, turns, **more):
    messages = [{"role": ("user", "assistant")[place % 2], "content": turn} for place, turn in enumerate(turns)]
    return {"model": "gpt-5", "messages": [{"role": "system", "content": system}, *messages]} | more


class Served(Tape):
    """A tape whose calls get their usage from the simulated cache."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._stored = {}

    def send(self, body, wait=10, **options):
        api, now = "messages" if "system" in body else "chat", self.now + 1000 * wait
        blocks = [*body.get("tools", ()), *body.get("system", ())]
        for content in (message["content"] for message in body["messages"]):
            blocks += [text(content)] if isinstance(content, str) else content
        prompt, ends = "", []
        for block in blocks:
            prompt += block.get("text") or json.dumps(block)
            ends += [len(prompt)] * ("cache_control" in block)
        lifetime = 300_000 if api == "messages" else 1_800_000
        live = [old for (model, old), used in self._stored.items() if model == body["model"] and now - used <= lifetime]
        if api == "messages":
            ends = [end for end in ends if end >= MINIMUM * CHARS_IN_A_TOKEN]
            last = max(ends, default=0)
            chars = max((len(old) for old in live if prompt.startswith(old, 0, last)), default=0)
            read, write = chars // CHARS_IN_A_TOKEN, last // CHARS_IN_A_TOKEN - chars // CHARS_IN_A_TOKEN
        else:
            sizes = range(MINIMUM, len(prompt) // CHARS_IN_A_TOKEN + 1, STEP)
            ends, write = [size * CHARS_IN_A_TOKEN for size in sizes], 0
            read = max((end // CHARS_IN_A_TOKEN for end in ends if prompt[:end] in live), default=0)
        self._stored |= {(body["model"], prompt[:end]): now for end in ends}
        counts = usage(len(prompt) // CHARS_IN_A_TOKEN - read - write, read, write, api=api)
        return self.call(body, counts, api=api, wait=wait, **options)

    def ask(self, make, system, calls=12, question=20, **options):
        """Send single questions. `system` is a text, or gives one for each call's number."""
        for number in range(calls):
            prompt = system(number) if callable(system) else system
            self.send(make(prompt, [prose(question, f"question {len(self.calls)}")]), **options)
        return self

    def talk(self, make, system, calls=8, size=600, **options):
        """Hold one conversation."""
        turns = []
        for number in range(calls):
            turns.append(prose(size, f"turn {len(self.calls)}"))
            reply = prose(10, f"reply {len(self.calls)}")
            self.send(make(system(number) if callable(system) else system, turns), reply=reply, **options)
            turns.append(reply)
        return self
