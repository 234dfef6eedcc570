"""Send a body through a real SDK, and return what the program gets."""

import asyncio
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

MODES = ("sync", "sync stream", "async", "async stream")
# The server closes an idle connection, which on a busy machine can cross with the next request.
OPTIONS = {"api_key": "none", "max_retries": 0, "default_headers": {"Connection": "close"}}


@dataclass
class Answer:
    text: str
    prompt: int  # Tokens.
    read: int


@contextmanager
def connect(url):
    """Yield `send(api, mode, body)`, which calls the server at `url`."""
    import anthropic
    import openai

    with ExitStack() as stack:
        loop = stack.enter_context(asyncio.Runner())
        claude = stack.enter_context(anthropic.Anthropic(base_url=url, **OPTIONS))
        gpt = stack.enter_context(openai.OpenAI(base_url=f"{url}/v1", **OPTIONS))
        aclaude, agpt = (
            anthropic.AsyncAnthropic(base_url=url, **OPTIONS),
            openai.AsyncOpenAI(base_url=f"{url}/v1", **OPTIONS),
        )
        stack.callback(lambda: [loop.run(client.close()) for client in (aclaude, agpt)])
        resources = {
            "messages": (claude.messages, aclaude.messages),
            "chat": (gpt.chat.completions, agpt.chat.completions),
            "responses": (gpt.responses, agpt.responses),
        }

        def send(api, mode, body):
            plain, awaited = resources[api]
            body = dict(body)
            body["extra_body"] = {name: body.pop(name) for name in ("temperature", "top_p") if name in body}
            if mode.endswith("stream"):
                body |= {"stream": True} | ({"stream_options": {"include_usage": True}} if api == "chat" else {})
            got = loop.run(call_async(awaited, body)) if mode.startswith("async") else call(plain, body)
            return READERS[api]([each.to_dict(warnings=False) for each in got])

        yield send


def call(resource, body):
    got = resource.create(**body)
    return list(got) if "stream" in body else [got]


async def call_async(resource, body):
    got = await resource.create(**body)
    return [event async for event in got] if "stream" in body else [got]


def of_messages(events):
    message = events[0].get("message", events[0])
    parts = message["content"] or [event.get("delta", {}) for event in events]
    usage = message["usage"]
    prompt = usage["input_tokens"] + usage["cache_read_input_tokens"] + usage.get("cache_creation_input_tokens", 0)
    return Answer("".join(part.get("text", "") for part in parts), prompt, usage["cache_read_input_tokens"])


def of_chat(events):
    parts = [choice.get("message") or choice["delta"] for event in events for choice in event["choices"]]
    text, usage = "".join(part.get("content") or "" for part in parts), events[-1]["usage"]
    return Answer(text, usage["prompt_tokens"], usage["prompt_tokens_details"]["cached_tokens"])


def of_responses(events):
    response = events[-1].get("response", events[-1])
    text, usage = response["output"][0]["content"][0]["text"], response["usage"]
    return Answer(text, usage["input_tokens"], usage["input_tokens_details"]["cached_tokens"])


READERS = {"messages": of_messages, "chat": of_chat, "responses": of_responses}
