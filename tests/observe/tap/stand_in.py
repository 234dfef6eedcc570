"""A provider on loopback that speaks Anthropic's streaming API. Its usage figures are simulated."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAIT, DECODE, OUTPUT = 0.4, 0.3, 30  # Seconds before the first delta, seconds after it, and tokens.


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.bodies.append(body)
        if "reject" in json.dumps(json.loads(body)["messages"][-1]):
            self.begin(400, "application/json")
            self.wfile.write(b'{"type":"error","error":{"type":"invalid_request_error","message":"no"}}')
            return
        self.begin(200, "text/event-stream")
        usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 0}
        self.event("message_start", message={"id": "m", "role": "assistant", "model": "large", "usage": usage})
        self.event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for pause in (WAIT, DECODE):
            time.sleep(pause)
            self.event("content_block_delta", index=0, delta={"type": "text_delta", "text": "ok "})
        self.event("content_block_stop", index=0)
        self.event("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": OUTPUT})
        self.event("message_stop")

    def begin(self, status, kind):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()

    def event(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider(agent_folder):
    """Serve, as the only model in Pi's folder, and yield the list of request bodies."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        acme = {"baseUrl": f"http://127.0.0.1:{server.server_port}", "api": "anthropic-messages", "apiKey": "SECRET"}
        models = {"providers": {"acme": acme | {"models": [{"id": "large", "contextWindow": 10_000}]}}}
        agent_folder.mkdir(parents=True, exist_ok=True)
        (agent_folder / "models.json").write_text(json.dumps(models), encoding="utf-8")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.bodies
        finally:
            server.shutdown()
