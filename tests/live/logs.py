"""Write Pi logs one entry at a time, as a running agent does."""

import json
from datetime import UTC, datetime

START = 1_800_000_000_000
PRICES = {"providers": {"acme": {"models": [{"id": "large", "contextWindow": 200_000}]}}}


class PiLog:
    def __init__(self, path, session="one", start=START):
        self.path, self.time, self.ids, self.leaf = path, start, 0, None
        path.write_bytes(b"")
        self.write(self.encode({"type": "session", "version": 3, "id": session, "cwd": "/app"}))

    def encode(self, entry):
        stamp = datetime.fromtimestamp(self.time / 1000, UTC).isoformat()
        return json.dumps(entry | {"timestamp": stamp}).encode() + b"\n"

    def write(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)

    def line(self, kind, /, **fields):
        self.ids += 1
        parent, self.leaf = self.leaf, f"e{self.ids}"
        return self.encode({"type": kind, "id": self.leaf, "parentId": parent, **fields})

    def add(self, kind, /, **fields):
        self.write(self.line(kind, **fields))

    def response(self, uncached=100, read=900, write=0, output=90, **fields):
        """Return the line of a response that starts 10 s after the last one ended, and takes 2 s."""
        self.time += 12_000
        usage = {"input": uncached, "cacheRead": read, "cacheWrite": write, "output": output}
        message = {"role": "assistant", "provider": "acme", "model": "large", "timestamp": self.time - 2000}
        return self.line("message", message=message | {"usage": usage, "stopReason": "stop"} | fields)

    def respond(self, *counts, **fields):
        """Append a response, and return its start."""
        self.write(self.response(*counts, **fields))
        return self.time - 2000
