"""Send request bodies through the comparison, as the recorder does."""

import random

import msgspec

from cachelab.model.recording import Request
from cachelab.observe.prefix.baselines import Baselines
from cachelab.observe.prefix.comparer import Comparer
from cachelab.observe.prefix.outline import mark, outline
from cachelab.text.cleaning import digest

MARK = {"cache_control": {"type": "ephemeral"}}


def prose(seed, chars=400):
    """Make sentences that share next to nothing with those of another seed."""
    rng = random.Random(seed)
    words = ("".join(rng.choices("ghijklmnopqrstuvwxyz", k=rng.randint(3, 9))) for _ in range(chars))
    return "".join(word + (". " if number % 8 == 7 else " ") for number, word in enumerate(words))[:chars]


def tool(name, description="Does it."):
    return {"name": name, "description": description, "input_schema": {"type": "object"}}


def marked(text):
    return [{"type": "text", "text": text, **MARK}]


def turns(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def talk(length, name="a"):
    """The first texts of a conversation."""
    return [prose(f"{name}{number}", 60) for number in range(length)]


class Program:
    """Each call returns its comparison, and checks that a load, which has no text, finds the same."""

    def __init__(self):
        self.requests, self._loaded = [], Baselines()
        self.restart()

    def restart(self):
        """Go on in another process."""
        self.comparer, self._restarted = Comparer(digest), bool(self.requests)

    def send(self, api, body, site="app.py:1", conversation=None, reply=None):
        found, texts = outline(api, body, body.get("model", "claude-opus-5" if api == "messages" else "gpt-5"), digest)
        number = len(self.requests)
        request = Request(str(number), "key", number, found, site, conversation)
        live = self.comparer.see(request, texts)
        request.reply, request.response = reply and mark(reply, None, digest), digest(f"resp_{number}")
        self.comparer.answered(request)
        self.requests.append(request)
        loaded = self._loaded.add(msgspec.json.decode(msgspec.json.encode(request), type=Request))
        assert self._restarted or loaded == live
        return loaded

    def claude(self, texts, system="Be brief.", tools=(), automatic=True, settings=None, **options):
        body = {"system": system, "tools": list(tools), "messages": turns(*texts), **(MARK if automatic else {})}
        return self.send("messages", body | (settings or {}), **options)

    def chat(self, texts, system="Be brief.", settings=None, **options):
        messages = [{"role": "system", "content": system}] * bool(system) + turns(*texts)
        return self.send("chat", {"messages": messages} | (settings or {}), **options)


def said(comparison):
    """Return the part, change and offset of a break."""
    broken = comparison and comparison.broken
    return broken and (broken.part, broken.change, broken.offset)
