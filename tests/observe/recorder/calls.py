"""Make calls without an HTTP library, and read a recording's lines."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import msgspec

from cachelab.model.recording import Call
from cachelab.observe.recorder import exchange
from cachelab.observe.recorder.endpoints import endpoint
from tests.programs import MODELS, Provider

ROOT = Path(__file__).parents[3]
PATHS = {
    "messages": "/v1/messages",
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "gemini": "/v1beta/models/gemini-2.5-flash:generateContent",
}


def body_of(api="chat", text="Hello", **more):
    if api == "gemini":
        return {"contents": [{"role": "user", "parts": [{"text": text}]}]} | more
    field = "input" if api == "responses" else "messages"
    return {"model": MODELS[api], field: [{"role": "user", "content": text}]} | more


def chunks_of(api, stream, reply="Good day."):
    body = body_of(api, stream=stream, stream_options={"include_usage": True})
    return Provider(reply).answer(PATHS[api], json.dumps(body).encode()).chunks


def begin(api="chat", body=None):
    return exchange.begin(endpoint("localhost", PATHS[api]), json.dumps(body or body_of(api)).encode())


def send(api="chat", chunks=None, body=None, status=200, how="whole"):
    if followed := begin(api, body):
        followed.respond(status)
        for chunk in chunks_of(api, stream=False) if chunks is None else chunks:
            followed.feed(chunk)
        followed.end(how)


def written(recording):
    file = getattr(recording, "path", recording)
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [msgspec.json.decode(line, type=Call) for line in lines if line and b'"lacks":' not in line]


def start(program, *options, **more):
    """Start a program that has `cachelab`, `send` and `begin`, with warnings as errors."""
    head = f"import sys; sys.path.append({str(ROOT)!r})\nimport cachelab, os\n"
    head += "from tests.observe.recorder.calls import begin, send\n"
    command = [sys.executable, "-W", "error", "-c", head + dedent(program), *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **more)


def run(program):
    process = start(program)
    out, errors = process.communicate(timeout=120)
    return process.returncode, out, errors
