"""A provider on loopback that speaks Anthropic's Messages and OpenAI's Responses. Its usage figures are simulated."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

SMALL = 5000  # Tokens in a prompt that has no size of its own.
TOKEN = 3  # Characters, where an agent asks for a count.
TASK = {"description": "greet", "prompt": "hello"}
TOOL = {name: {"command": "echo hi"} for name in ("Bash", "bash", "shell")} | {"list_agent_models": {}}
SPAWN = {"Agent": TASK | {"subagent_type": "general-purpose", "run_in_background": False}}
SPAWN |= {"task": TASK | {"subagent_type": "general"}, "subagent": TASK | {"agent": "general"}}
ASKS_FOR_SUMMARY = re.compile("<summary> block|CONTEXT CHECKPOINT|(context|concise) checkpoint|<template>")
SUMMARY = "<summary>\n## Objective\n- Say hello.\n</summary>"


@dataclass
class Step:
    """The answer to one request: the size to report for its prompt, and tools of which to call the one on offer."""

    size: int = SMALL
    tools: dict | None = None
    text: str = "ok"


@dataclass
class Request:
    body: dict
    usage: tuple  # Input, read, write and output.
    summary: bool

    @property
    def size(self):
        return sum(self.usage[:3])

    @property
    def ttls(self):
        """The lifetime of each breakpoint."""
        marks = re.findall(r'"cache_control": ({.*?})', json.dumps(self.body))
        return [json.loads(mark).get("ttl", "5m") for mark in marks]

    def continues(self, other):
        """Tell whether this prompt starts with the other, up to that one's last turn, as a cache needs."""
        mine, theirs = self.parts(), other.parts()[:-1]
        return mine[: len(theirs)] == theirs

    def parts(self):
        """Return what a cache compares, in its order."""
        body = json.loads(re.sub(r', "cache_control": {.*?}', "", json.dumps(self.body)))
        system = [block for block in body.get("system", []) if "billing-header" not in block["text"]]
        return [body["model"], body.get("tools"), system, *turns(body)]


def turns(body):
    return [turn for turn in body.get("input") or body["messages"] if turn.get("role") != "system"]


class Provider(HTTPServer):
    """Answers with `steps` in turn, and then with a short reply. A request for a summary takes no step."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.steps, self.requests = f"http://127.0.0.1:{self.server_port}", [], []
        self.arrived = threading.Condition()

    def answer(self, body):
        summary = bool(ASKS_FOR_SUMMARY.search(json.dumps(turns(body)[-1])))
        step = Step(text=SUMMARY) if summary else self.steps.pop(0) if self.steps else Step()
        number = len(self.requests) + 1
        usage = (number, step.size - 500 - 2 * number, 500 + number, 50 + number)
        offered = re.findall(r'"name": "(\w+)"', json.dumps(body))
        call = next((call for call in (step.tools or {}).items() if call[0] in offered or "." in call[0]), None)
        with self.arrived:
            self.requests.append(Request(body, usage, summary))
            self.arrived.notify_all()
        return (openai if "input" in body else anthropic)(number, body["model"], step.text, call, *usage)

    def wait_for(self, count):
        with self.arrived:
            assert self.arrived.wait_for(lambda: len(self.requests) >= count, timeout=120)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self.send("application/json", json.dumps({"input_tokens": len(json.dumps(body["messages"])) // TOKEN}))
        else:
            events = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in self.server.answer(body))
            self.send("text/event-stream", "".join(events))

    def send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def openai(number, model, text, call, uncached, read, write, output):
    items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
    if call:
        (space, _, name), given = call[0].rpartition("."), call[1]
        item = {"call_id": f"call_{number}", "name": name} | ({"namespace": space} if space else {})
        if isinstance(given, str):
            items.append(item | {"type": "custom_tool_call", "input": given})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(given)})
    prompt, response = uncached + read + write, {"id": f"resp_{number}", "created_at": 0, "model": model}
    usage = {"input_tokens": prompt, "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": write}}
    usage |= {"output_tokens": output, "output_tokens_details": {"reasoning_tokens": 7}}
    usage |= {"total_tokens": prompt + output}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        item |= {"id": f"item_{number}_{index}", "status": "completed"}
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        if item["type"] == "message":
            yield {"type": "response.output_text.delta", "output_index": index, "item_id": item["id"], "delta": text}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response | {"status": "completed", "usage": usage}}


def anthropic(number, model, text, call, uncached, read, write, output):
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}))
    usage = {"input_tokens": uncached, "cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}}
    yield {"type": "message_stop"}
