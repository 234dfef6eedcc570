"""Run a real agent against a stand-in provider on loopback, and check that cachelab loads the usage it sent.

    python tests/benchmarks/real_agents.py {claude,codex,opencode} PROGRAM

The agent gets a scratch home and no credentials, with its update checks and telemetry off. The usage is simulated.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cachelab

SENT = []  # Input, read, write and output.
TASK = {"description": "greet", "prompt": "hello"}
TOOLS = {
    "TOOL": {"exec_command": {"cmd": "echo hi"}, "bash": {"command": "echo hi"}, "Bash": {"command": "echo hi"}},
    "SPAWN": {"task": TASK | {"subagent_type": "general"}, "Agent": TASK | {"subagent_type": "general-purpose"}},
}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turns = body.get("input") or [turn for turn in body["messages"] if turn["role"] == "user"]
        last, number = json.dumps(turns[-1]), len(SENT) + 1
        offered = [tool.get("name") for tool in body.get("tools", [])]
        wanted = (call for word, calls in TOOLS.items() if f'"{word}"' in last for call in calls.items())
        call = next((call for call in wanted if call[0] in offered), None)
        SENT.append((150_000 if '"HUGE"' in last else number, 3000 + number, 500 + number, 50 + number))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in (openai if "input" in body else anthropic)(number, body["model"], call, *SENT[-1]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def openai(number, model, call, uncached, read, write, output):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0], "arguments": json.dumps(call[1])}
    item |= {"id": f"item_{number}", "status": "completed"}
    prompt, response = uncached + read + write, {"id": f"resp_{number}", "created_at": 0, "model": model}
    usage = {"input_tokens": prompt, "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": write}}
    usage |= {"output_tokens": output, "output_tokens_details": {"reasoning_tokens": 7}}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    if not call:
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": "ok"}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage | {"total_tokens": prompt + output}}}


def anthropic(number, model, call, uncached, read, write, output):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": uncached, "cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}}
    yield {"type": "message_stop"}


def claude(run, url, environment):
    environment.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    options = ("--output-format", "json", "--allowedTools", "Bash(echo hi)", "--permission-mode", "default", "-p")
    session = run(*options, "TOOL")["session_id"]
    for more in (["again"], ["forked", "--fork-session"], ["SPAWN"]):
        run(*options, *more, "--resume", session)


def codex(run, url, environment):
    config = Path(environment["HOME"], ".codex", "config.toml")
    config.parent.mkdir()
    settings = f"""model = "gpt-5.4"
        model_provider = "stand-in"
        model_providers.stand-in = {{ name = "stand-in", base_url = "{url}/v1" }}
        model_auto_compact_token_limit = 100000
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}"""
    config.write_text(settings, encoding="utf-8")
    options = ("exec", "--skip-git-repo-check", "--json")
    session = run(*options, "TOOL")["thread_id"]
    for command, prompt in (("fork", "TOOL"), ("resume", "HUGE"), ("resume", "after")):
        run(*options, command, session, prompt)


def opencode(run, url, environment):
    models = {"gpt-5.4": {"limit": {"context": 100_000, "output": 4000}}}
    provider = {"npm": "@ai-sdk/openai", "options": {"baseURL": f"{url}/v1", "apiKey": "none"}, "models": models}
    config = {"share": "disabled", "model": "stand-in/gpt-5.4", "provider": {"stand-in": provider}}
    environment.update(OPENCODE_CONFIG_CONTENT=json.dumps(config), OPENCODE_PURE="1", npm_config_offline="true")
    for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"):
        environment[f"OPENCODE_DISABLE_{feature}"] = "1"
    options = ("run", "--format", "json")
    session = run(*options, "--title", "check", "TOOL")["sessionID"]  # A call for a title would not be logged.
    for more in (["--fork", "forked"], ["SPAWN"], ["HUGE"]):
        run(*options, "--session", session, *more)


def main(agent, program):
    server, program = HTTPServer(("127.0.0.1", 0), StandIn), Path(program).absolute()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "USERPROFILE": home, "PATH": os.environ["PATH"]}

        def run(*arguments):
            output = subprocess.check_output([program, *arguments], input=b"", cwd=home, env=environment, timeout=120)
            return json.loads(output.splitlines()[0])

        drive = {"claude": claude, "codex": codex, "opencode": opencode}[agent]
        drive(run, f"http://127.0.0.1:{server.server_port}", environment)
        os.environ.clear()
        os.environ.update(environment)
        history = cachelab.load()
        loaded = history.requests.select("input", "cache_read", "cache_write", "output").rows()
    print(f"sent {len(SENT)} requests, loaded {len(loaded)}, with {history.problems.height} problems")
    sys.exit(0 if sorted(loaded) == sorted(SENT) else f"sent {SENT}\nloaded {loaded}")


if __name__ == "__main__":
    main(*sys.argv[1:])
