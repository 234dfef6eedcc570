"""llama.cpp's server on loopback: a real prefix cache, which holds the last prompt and takes a byte for a token."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

OPTIONS = "--host 127.0.0.1 --port 0 --ctx-size 16384 --parallel 1 --cache-ram 0 --threads 1 --poll 0 --offline"


@dataclass
class Server:
    url: str

    def prompt(self):
        """Return the last prompt as the server's template wrote it, with one byte for each token."""
        with build_opener(ProxyHandler({})).open(f"{self.url}/slots", timeout=60) as response:
            (slot,) = json.load(response)
        return b"\0" + slot["prompt"].removeprefix("<s>").encode()


@contextmanager
def serve(shared, folder):
    """Make the model in `folder`, and run the `llama-server` that is on the path."""
    model, log = folder / "tiny.gguf", folder / "server.log"
    subprocess.run([sys.executable, shared / "tools/tiny_model.py", model], check=True)
    command = ["llama-server", "--model", model, *OPTIONS.split()]
    env = os.environ | {"LLAMA_SERVER_SLOTS_DEBUG": "1"}  # With this, /slots shows the prompt.
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as process:
        try:
            deadline = time.monotonic() + 120
            while not (listening := re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", log.read_text())):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield Server(listening[1])
        finally:
            process.kill()
