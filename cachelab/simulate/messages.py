"""Anthropic's Messages API, answered from a simulated cache."""

import json
import secrets
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from cachelab.providers.facts import facts
from cachelab.simulate.cache import Cache

Json = dict[str, Any]

_CHARS_PER_TOKEN = 4
_SETTINGS = ("tool_choice", "thinking")  # A change of one loses the messages.


class Messages:
    """Answer each request with a stock reply, and with the usage that its breakpoints earn.

    >>> system = [{"type": "text", "text": "Be kind. " * 900, "cache_control": {"type": "ephemeral"}}]
    >>> request = {"model": "claude-sonnet-4-6", "system": system, "messages": [{"role": "user", "content": "Hi"}]}
    >>> provider, now = Messages(), datetime(2026, 4, 6)
    >>> [provider.answer(request, now)["usage"]["cache_read_input_tokens"] for _ in range(2)]
    [0, 2032]
    """

    def __init__(self) -> None:
        self._caches: dict[str, Cache] = {}
        self._answers = 0

    def answer(self, request: Json, now: datetime) -> Json:
        """Return the response. Its key `simulated` marks everything that is made from it."""
        self._answers += 1
        text = f"This is simulated answer {self._answers}."
        return {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": self._usage(request, now) | {"output_tokens": _tokens(text)},
            "simulated": True,
        }

    def _usage(self, request: Json, now: datetime) -> Json:
        model, prompt, marks = request["model"], [], {}
        for place, block in _blocks(request):
            text = json.dumps({key: value for key, value in block.items() if key != "cache_control"})
            prompt.append(((place, text), _tokens(text)))
            if block.get("cache_control"):
                marks[len(prompt)] = block["cache_control"]
        if request.get("cache_control"):
            marks[len(prompt)] = request["cache_control"]

        last = max(marks, default=0)
        is_long = bool(marks) and marks[last].get("ttl") == "1h"
        cache = self._caches.setdefault(model, Cache(minimum=facts(model).min_tokens or 0))
        lifetime = timedelta(minutes=60 if is_long else 5)
        read, written = cache.send(model, tuple(prompt[:last]), now, lifetime=lifetime, breakpoints=list(marks))
        return {
            "input_tokens": sum(tokens for _, tokens in prompt) - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": 0 if is_long else written,
                "ephemeral_1h_input_tokens": written if is_long else 0,
            },
        }


def events(response: Json) -> Iterator[Json]:
    """Give a response as the events of a stream."""
    usage, (block,) = response["usage"], response["content"]
    begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": response | begun}
    yield {"type": "content_block_start", "index": 0, "content_block": block | {"text": ""}}
    yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": block["text"]}}
    yield {"type": "content_block_stop", "index": 0}
    ended = {"stop_reason": response["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ended, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def _blocks(request: Json) -> Iterator[tuple[str, Json]]:
    """Give the prompt in the order in which it is cached, each block with whatever else the cache tells it by."""
    settings = json.dumps([request.get(name) for name in _SETTINGS])
    contents = [("tools", request.get("tools")), ("system", request.get("system"))]
    contents += [(message["role"] + settings, message["content"]) for message in request["messages"]]
    for place, content in contents:
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content or []:
            yield place, block


def _tokens(text: str) -> int:
    return -(-len(text) // _CHARS_PER_TOKEN)
