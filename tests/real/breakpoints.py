"""A stand-in for what llama.cpp's server ignores: breakpoints and settings. Its usage is simulated.

It follows Anthropic's guide to prompt caching, and the descriptions of `prompt_cache_options` and of the reasons for a
miss in OpenAI's SDK. A character is a token, nothing expires, and no prompt is too short.
"""

import json

from tests.programs import Provider

LOOKBACK = 20  # Blocks that Anthropic checks from each breakpoint, its own included.
MARKS = ("cache_control", "prompt_cache_breakpoint")


class Documented(Provider):
    """A prefix is written where it ends in a breakpoint, and can be read only where it was written."""

    def _count(self, api, model, body):
        blocks = list(anthropics(body) if api == "messages" else openais(body))
        prefixes, sizes, marks = [model], [0], []
        for scope, block in blocks:
            text = json.dumps({name: value for name, value in block.items() if name not in MARKS})
            prefixes.append(prefixes[-1] + json.dumps(scope) + text)
            sizes.append(sizes[-1] + len(text))
            marks += [len(sizes) - 1] if any(name in block for name in MARKS) else []
        if api == "messages":
            marks += [len(blocks)] if "cache_control" in body else []
            sought = {end for mark in marks for end in range(max(mark - LOOKBACK, 0) + 1, mark + 1)}
        else:
            marks += [] if body.get("prompt_cache_options", {}).get("mode") == "explicit" else [len(blocks)]
            sought = range(1, max(marks, default=0) + 1)
        read = max((sizes[end] for end in sought if prefixes[end] in self._cached), default=0)
        self._cached.update(prefixes[mark] for mark in marks)
        return sizes[-1], read, sizes[max(marks, default=0)] - read


def listed(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def anthropics(body):
    """Yield each block, after the settings whose change loses it."""
    system = [body.get("speed", "standard")]
    choice, thinking = body.get("tool_choice", {"type": "auto"}), body.get("thinking", {"type": "disabled"})
    messages = [*system, choice, thinking, body.get("output_config", {}).get("effort")]
    yield from (([], tool) for tool in body.get("tools", []))
    yield from ((system, block) for block in listed(body.get("system", [])))
    for message in body["messages"]:
        yield from (([*messages, message["role"]], block) for block in listed(message["content"]))


def openais(body):
    """OpenAI names the settings that lose its cache, and not how much of it. Here they lose all."""
    names = (
        "prompt_cache_key",
        "service_tier",
        "reasoning",
        "reasoning_effort",
        "text",
        "verbosity",
        "response_format",
    )
    scope = [body.get(name) for name in names]
    yield from ((scope, block) for block in [*body.get("tools", []), *listed(body.get("instructions", []))])
    for item in body.get("input") or body["messages"]:
        yield from (([*scope, item.get("role")], block) for block in listed(item.get("content", [item])))
