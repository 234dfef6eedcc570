"""A module for the programs and test suites that tests write: it makes calls that a recording sees, without an SDK."""

from pathlib import Path

SOURCE = """
import json
from cachelab.observe.recorder import exchange
from cachelab.observe.recorder.endpoints import endpoint

def send(system="Be brief.", turns=("Hello",), cached=True, status=200, **fields):
    block = {"type": "text", "text": system + " Be kind." * 1000}
    block |= {"cache_control": {"type": "ephemeral"}} if cached else {}
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
    body = {"model": "claude-sonnet-4-5", "max_tokens": 9, "system": [block], "messages": messages} | fields
    if call := exchange.begin(endpoint("api.anthropic.com", "/v1/messages"), json.dumps(body).encode()):
        usage = {"input_tokens": 5, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 2000}
        answer = {"type": "message", "model": body["model"], "usage": usage | {"output_tokens": 1}}
        call.respond(status)
        call.feed(json.dumps(answer | {"content": [{"type": "text", "text": "Hi"}]}).encode())
        call.end("whole")

def broken():
    send("It is 10:00:01. PRIVATE", ["One"])
    send("It is 10:00:02. PRIVATE", ["Two"])

def whole():
    send(turns=["One"])
    send(turns=["Two"])
"""
SITE = "calling.py:11"


def write(files):
    """Write the files, and `calling.py` beside them."""
    for name, text in {"calling.py": SOURCE, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
