"""A mock provider for Messages, Chat Completions, Responses and generateContent. Its usage is simulated.

    provider = Provider()
    provider.anthropic().messages.create(...)        # Through a mock transport. Also `.openai()` and `.google()`.
    with provider.serving() as url: ...              # On loopback, for another process or for aiohttp.
    ask("chat", provider.client("chat"), "Be brief.", ["Hello"], stream=True)

Importing this needs no SDK, and nor do `Provider.answer` and `Provider.serving`.
"""

import json
import os
import re
import threading
from bisect import bisect
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

APIS = ("messages", "chat", "responses", "gemini")
MODELS = {"messages": "claude-sonnet-4-5", "chat": "gpt-5", "responses": "gpt-5", "gemini": "gemini-2.5-flash"}
KEY = "key-of-the-mock"
CHARS_IN_A_TOKEN = 4
OUTPUT_TOKENS = 7
_PATHS = {"messages": r"/messages|[rR]awPredict|/invoke", "chat": "/chat/", "responses": "/responses", "gemini": ":"}


class Seen(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Answer(NamedTuple):
    status: int
    headers: dict
    chunks: list


class Provider:
    """Answers "Answer 1.", "Answer 2." and so on, unless `replies` holds a text, a tool call or an HTTP status.

    A tool call is `{"name": ..., "input": {...}}`. Messages are cached up to their breakpoints, and the rest as far as
    an earlier prompt began in the same way. Nothing expires, and no prompt is too short.
    """

    def __init__(self, *replies):
        self.replies, self.seen = list(replies), []
        self._cached, self._lock = set(), threading.Lock()

    def answer(self, path, content, headers=()):
        with self._lock:
            self.seen.append(Seen(path, dict(headers), content))
            number = len(self.seen)
            reply = self.replies.pop(0) if self.replies else f"Answer {number}."
            api = next((api for api, pattern in _PATHS.items() if re.search(pattern, path)), None)
            if api is None or isinstance(reply, int):
                error = {"type": "error", "error": {"type": "api_error", "message": content.decode(errors="replace")}}
                return _json(reply if api else 404, error, {"retry-after-ms": "1"})
            body = json.loads(content)
            model = body.get("model") or re.search(r"models?/([^:/]+)", path)[1]
            counts = self._count(api, model, body)
        whole, events = _SHAPES[api](f"{number}x{os.urandom(6).hex()}", model, reply, counts, body)
        if not (body.get("stream") or ":stream" in path):
            return _json(200, whole)
        return Answer(200, {"content-type": "text/event-stream"}, [_event(event) for event in events])

    def _count(self, api, model, body):
        """Return the tokens of the prompt, those read, and those written."""
        prompt, ends = model, []
        for block in _blocks(body):
            prompt += json.dumps({name: value for name, value in block.items() if name != "cache_control"})
            ends += [len(prompt)] if block.get("cache_control") else []
        if api == "messages":
            ends += [len(prompt)] if body.get("cache_control") else []
            last = max(ends, default=0)
            read = max((len(old) for old in self._cached if prompt.startswith(old, 0, last)), default=0)
            self._cached.update(prompt[:end] for end in ends)
        else:
            last = read = max((_shared(old, prompt) for old in self._cached), default=0)
            self._cached.add(prompt)
        total, read, last = (chars // CHARS_IN_A_TOKEN for chars in (len(prompt), read, last))
        return total, read, last - read

    def transport(self, library="httpx2"):
        """Return a transport for sync and async clients. A stream comes in one chunk for each event."""
        httpx = pytest.importorskip(library)

        class Chunks(httpx.SyncByteStream, httpx.AsyncByteStream):
            def __init__(self, chunks):
                self.chunks = chunks

            def __iter__(self):
                yield from self.chunks

            async def __aiter__(self):
                for chunk in self.chunks:
                    yield chunk

        def handle(request):
            status, headers, chunks = self.answer(request.url.raw_path.decode(), request.content, request.headers)
            return httpx.Response(status, headers=headers, stream=Chunks(chunks))

        return httpx.MockTransport(handle)

    @contextmanager
    def serving(self):
        """Serve on loopback, and give the URL."""
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                content = self.rfile.read(int(self.headers["content-length"]))
                status, headers, chunks = provider.answer(self.path, content, self.headers.items())
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                try:
                    for chunk in chunks:
                        self.wfile.write(chunk)
                except ConnectionError:  # The client left.
                    return

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            thread = threading.Thread(target=server.serve_forever, args=[0.01])
            thread.start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
                thread.join()

    def http_client(self, asynchronous=False):
        httpx2 = pytest.importorskip("httpx2")
        return (httpx2.AsyncClient if asynchronous else httpx2.Client)(transport=self.transport())

    def anthropic(self, asynchronous=False, **options):
        sdk = pytest.importorskip("anthropic")
        kind = sdk.AsyncAnthropic if asynchronous else sdk.Anthropic
        options = {"base_url": "https://api.anthropic.com"} | options
        return kind(api_key=KEY, http_client=self.http_client(asynchronous), **options)

    def openai(self, asynchronous=False, **options):
        sdk = pytest.importorskip("openai")
        kind = sdk.AsyncOpenAI if asynchronous else sdk.OpenAI
        options = {"base_url": "https://api.openai.com/v1"} | options
        return kind(api_key=KEY, http_client=self.http_client(asynchronous), **options)

    def google(self):
        """Its async calls are under `.aio`."""
        options = {"httpx_client": self.http_client(), "httpx_async_client": self.http_client(asynchronous=True)}
        return pytest.importorskip("google.genai").Client(api_key=KEY, vertexai=False, http_options=options)

    def client(self, api, asynchronous=False):
        if api == "gemini":
            self._google = self.google()  # It closes when it is collected, even while its `aio` is in use.
            return self._google.aio if asynchronous else self._google
        return (self.anthropic if api == "messages" else self.openai)(asynchronous)


def ask(api, client, system="Be brief.", turns=("Hello",), stream=False):
    """Send turns that alternate between user and model, and return what the SDK does. The call's site is here."""
    model, roles = MODELS[api], ("user", "model" if api == "gemini" else "assistant")
    messages = [{"role": roles[number % 2], "content": text} for number, text in enumerate(turns)]
    if api == "messages":
        blocks = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        return client.messages.create(model=model, max_tokens=99, system=blocks, messages=messages, stream=stream)
    if api == "chat":
        options = {"stream": True, "stream_options": {"include_usage": True}} if stream else {}
        messages = [{"role": "system", "content": system}, *messages]
        return client.chat.completions.create(model=model, messages=messages, **options)
    if api == "responses":
        return client.responses.create(model=model, instructions=system, input=messages, stream=stream)
    contents = [{"role": message["role"], "parts": [{"text": message["content"]}]} for message in messages]
    send = client.models.generate_content_stream if stream else client.models.generate_content
    return send(model=model, contents=contents, config={"system_instruction": system})


def _shared(old, new):
    return bisect(range(len(old)), False, key=lambda last: not new.startswith(old[: last + 1]))


def _blocks(body):
    for name in ("tools", "system", "instructions", "systemInstruction", "messages", "input", "contents"):
        for item in _listed(body.get(name)):
            yield from _listed(item["content"]) if item.get("content") else [item]


def _listed(value):
    if isinstance(value, str):
        return [{"type": "text", "text": value}]
    return [value] if isinstance(value, dict) else value or []


def _json(status, body, headers=None):
    return Answer(status, {"content-type": "application/json"} | (headers or {}), [json.dumps(body).encode()])


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _messages(name, model, reply, counts, _body):
    prompt, read, written = counts
    usage = {"input_tokens": prompt - read - written, "output_tokens": OUTPUT_TOKENS}
    usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    if isinstance(reply, str):
        block, empty, stop = {"type": "text", "text": reply}, {"text": ""}, "end_turn"
        deltas = [{"type": "text_delta", "text": word} for word in _words(reply)]
    else:
        block, empty, stop = {"type": "tool_use", "id": f"toolu_{name}", **reply}, {"input": {}}, "tool_use"
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}]
    head = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model, "simulated": True}
    return head | {"content": [block], "stop_reason": stop, "usage": usage}, [
        {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _chat(name, model, reply, counts, body):
    prompt, read, _ = counts
    usage = {"prompt_tokens": prompt, "completion_tokens": OUTPUT_TOKENS, "total_tokens": prompt + OUTPUT_TOKENS}
    usage["prompt_tokens_details"] = {"cached_tokens": read}
    if isinstance(reply, str):
        message, stop, deltas = {"content": reply}, "stop", [{"content": word} for word in _words(reply)]
    else:
        function = {"name": reply["name"], "arguments": json.dumps(reply["input"])}
        call = {"id": f"call_{name}", "type": "function", "function": function}
        message, stop = {"content": None, "tool_calls": [call]}, "tool_calls"
        deltas = [{"tool_calls": [call | {"index": 0}]}]
    head = {"id": f"chatcmpl-{name}", "created": 1_790_000_000, "model": model, "simulated": True}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": stop}
    chunk = head | {"object": "chat.completion.chunk"}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, [
        *(chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in [{"role": "assistant"}, *deltas]),
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
        *([chunk | {"choices": [], "usage": usage}] if body.get("stream_options", {}).get("include_usage") else []),
        "[DONE]",
    ]


def _responses(name, model, reply, counts, _body):
    prompt, read, _ = counts
    usage = {"input_tokens": prompt, "output_tokens": OUTPUT_TOKENS, "total_tokens": prompt + OUTPUT_TOKENS}
    usage |= {"input_tokens_details": {"cached_tokens": read}, "output_tokens_details": {"reasoning_tokens": 0}}
    place = {"item_id": f"item_{name}", "output_index": 0, "content_index": 0}
    if isinstance(reply, str):
        part = {"type": "output_text", "text": reply, "annotations": []}
        item, empty = {"type": "message", "role": "assistant", "content": [part]}, {"content": []}
        deltas = [{"type": "response.content_part.added", "part": part | {"text": ""}}]
        deltas += [{"type": "response.output_text.delta", "delta": word, "logprobs": []} for word in _words(reply)]
    else:
        arguments = json.dumps(reply["input"])
        item = {"type": "function_call", "call_id": f"call_{name}", "name": reply["name"], "arguments": arguments}
        empty, deltas = {"arguments": ""}, [{"type": "response.function_call_arguments.delta", "delta": arguments}]
    item |= {"id": place["item_id"], "status": "completed"}
    head = {"id": f"resp_{name}", "object": "response", "created_at": 1_790_000_000, "model": model, "simulated": True}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    events = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": [], "usage": None}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty},
        *(delta | place for delta in deltas),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _gemini(name, model, reply, counts, _body):
    prompt, read, _ = counts
    early = {"promptTokenCount": prompt, "totalTokenCount": prompt}
    usage = early | {"candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": prompt + OUTPUT_TOKENS}
    usage |= {"cachedContentTokenCount": read} if read else {}

    def chunk(part, usage, **end):
        candidate = {"content": {"role": "model", "parts": [part]}, **end}
        head = {"responseId": name, "modelVersion": model, "simulated": True}
        return head | {"candidates": [candidate], "usageMetadata": usage}

    if isinstance(reply, str):
        part, parts = {"text": reply}, [{"text": word} for word in _words(reply)] or [{"text": ""}]
    else:
        parts = [part := {"functionCall": {"name": reply["name"], "args": reply["input"]}}]
    events = [*(chunk(each, early) for each in parts[:-1]), chunk(parts[-1], usage, finishReason="STOP")]
    return chunk(part, usage, finishReason="STOP"), events


_SHAPES = {"messages": _messages, "chat": _chat, "responses": _responses, "gemini": _gemini}
