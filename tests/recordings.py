"""Build recordings from request bodies and usage, without any SDK.

tape = Tape()
tape.call(body(["Hi"], system="Be brief."), usage(write=2000), reply="Hello")
tape.call(body(["Hi", "Hello", "And?"], system="Be short."), usage(write=2010))
tape.load(tmp_path).breaks
"""

from pathlib import Path

import msgspec

import cachelab
from cachelab.model.recording import FORMAT, Call, Request
from cachelab.observe.prefix.comparer import Comparer
from cachelab.observe.prefix.outline import mark, outline
from cachelab.text.cleaning import digest

START = 1_772_442_000_000  # 2 March 2026, 09:00 UTC.
MODELS = {"messages": "claude-sonnet-4-5", "chat": "gpt-5", "responses": "gpt-5", "gemini": "gemini-2.5-pro"}
PROVIDERS = {"messages": "anthropic", "chat": "openai", "responses": "openai", "gemini": "google"}
EPHEMERAL = {"type": "ephemeral"}


def body(turns, system=None, tools=(), **more):
    """Make a request to Anthropic that is cached to its end. Turns alternate, as texts or lists of blocks."""
    messages = [{"role": ("user", "assistant")[place % 2], "content": turn} for place, turn in enumerate(turns)]
    tools = [tool(each) if isinstance(each, str) else each for each in tools]
    given = {"system": system, "tools": tools, "messages": messages, "cache_control": EPHEMERAL} | more
    return {name: value for name, value in given.items() if value}


def tool(name, description="Does a thing."):
    return {"name": name, "description": description, "input_schema": {"type": "object"}}


def used(name, id="t1", **input):
    return [{"type": "tool_use", "id": id, "name": name, "input": input}]


def result(text, id="t1"):
    return [{"type": "tool_result", "tool_use_id": id, "content": text}]


def usage(input=0, read=0, write=0, output=10, api="messages", **more):
    """Give counts in the shape of an API. `input` is without the cached tokens."""
    prompt = input + read + write
    shapes = {
        "messages": {
            "input_tokens": input,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "output_tokens": output,
        },
        "chat": {
            "prompt_tokens": prompt,
            "prompt_tokens_details": {"cached_tokens": read},
            "completion_tokens": output,
        },
        "responses": {"input_tokens": prompt, "input_tokens_details": {"cached_tokens": read}, "output_tokens": output},
        "gemini": {"promptTokenCount": prompt, "cachedContentTokenCount": read, "candidatesTokenCount": output},
    }
    return shapes[api] | more


class Tape:
    """What one process records. Two with the same `key` can be compared, and need different names."""

    def __init__(self, name="r", key="k", start=START):
        self.name, self.key, self.now = name, key, start
        self.calls = []
        self._comparer = Comparer(self.digest)

    def digest(self, text):
        return digest(f"{self.key} {text}")

    def call(
        self,
        body,
        usage=None,
        *,
        api="messages",
        site="app.py:10",
        conversation=None,
        reply=None,
        wait=10,
        status=200,
        response=None,
        **fields,
    ):
        """Add a call that starts `wait` seconds after the last and takes one, and return its id.

        `reply` is the text of the answer, `response` has more of its fields, and `fields` are those of `Call`.
        """
        self.now += round(wait * 1000)
        name = f"{self.name}{len(self.calls) + 1}"
        model = fields.pop("model", body.get("model", MODELS[api]))
        found, texts = outline(api, body, model, self.digest)
        request = Request(name, digest(self.key), self.now * 10**6 + len(self.calls), found, site, conversation)
        answer = {"id": f"resp_{name}"} | (response or {})
        if 200 <= (status or 0) < 300:
            self._comparer.see(request, texts)
            request.reply, request.response = mark(reply or "", None, self.digest), self.digest(answer["id"])
            self._comparer.answered(request)
        answer = usage and answer | {"usageMetadata" if api == "gemini" else "usage": usage}
        given = {"start": self.now, "end": self.now + 1000, "provider": PROVIDERS[api], "response": answer} | fields
        self.calls.append(Call(format=FORMAT, request=request, status=status, model=model, **given))
        return name

    @property
    def lines(self):
        return [msgspec.json.encode(call) + b"\n" for call in self.calls]

    def write(self, folder):
        path = Path(folder, f"{self.name}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines))
        return path

    def load(self, folder, **options):
        return cachelab.load(self.write(folder), **{"tz": "UTC"} | options)
