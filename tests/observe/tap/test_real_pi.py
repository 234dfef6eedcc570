"""The real Pi, offline and in a scratch home, with the tap and a stand-in provider."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import cachelab
from cachelab.cli.live import install
from cachelab.observe.tap import file as tap
from tests.live.test_watch import eventually
from tests.observe.tap import stand_in

pytestmark = pytest.mark.external

FEWER_TOOLS = (
    'export default (pi) => pi.registerCommand("fewer", { handler: async () => pi.setActiveTools(["read"]) });'
)


@pytest.fixture
def pi(home):
    """Return a context manager that runs Pi in RPC mode."""
    program = Path(os.environ.get("CACHELAB_NODE_MODULES", "node_modules"), ".bin", "pi")
    if not (shutil.which("node") and program.exists()):
        pytest.skip("needs Node, and Pi in CACHELAB_NODE_MODULES")
    (home / "fewer.js").write_text(FEWER_TOOLS, encoding="utf-8")
    command = [program, "--offline", "--mode", "rpc", "--model", "acme/large", "-e", home / "fewer.js"]
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "CACHELAB_DATA_DIR")}

    @contextmanager
    def run(*options):
        with subprocess.Popen(
            [*command, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        ) as process:
            watchdog = threading.Timer(120, process.kill)
            watchdog.start()
            try:
                yield Pi(process)
            finally:
                process.communicate()
                watchdog.cancel()
        assert process.returncode == 0

    return run


@pytest.fixture
def bodies(home):
    with stand_in.provider(home / ".pi" / "agent") as received:
        yield received


class Pi:
    def __init__(self, process):
        self.process, self.events = process, []

    def say(self, message, until="agent_settled"):
        """Send a prompt or a command, and return the first event that has this type or method."""
        self.process.stdin.write(json.dumps({"type": "prompt", "message": message}).encode() + b"\n")
        self.process.stdin.flush()
        for line in self.process.stdout:
            self.events.append(event := json.loads(line))
            if until in (event["type"], event.get("method")):
                return event
        raise AssertionError("Pi ended early")

    def converse(self):
        for message in ("SECRET one", "reject this", "/fewer", "SECRET two"):
            self.say(message, "response" if message == "/fewer" else "agent_settled")

    def command(self, word=""):
        return self.say(f"/cachelab {word}", "notify")["message"]

    def footer(self):
        return [event.get("statusText") for event in self.events if event.get("method") == "setStatus"][-1]


def test_the_tap_changes_no_request_and_sees_tools_rejections_and_the_decode_window(pi, bodies):
    with pi("--no-session") as plain:
        plain.converse()
    install()
    with pi() as tapped:
        tapped.converse()
        details = tapped.command()
        assert "tools: changed" in tapped.command("prefix")
        assert tapped.footer().startswith("◆ 90% ◇ 90% ▲ 10%/10K ▸ ")
    assert len(bodies) == 6
    assert bodies[:3] == bodies[3:]
    assert "Unclassified 400  1, reason unknown: turn 2 (large)" in details

    session = cachelab.load().session()
    status = session.status()
    assert (status.speed.basis, status.current_run.responses) == ("decode window", 3)
    assert ("tools", "bash") in session.prefix_changes.select("category", "section").rows()
    [file] = tap.folder().iterdir()
    responses = list(tap.read(file.stem).responses.values())
    assert [response.http_statuses for response in responses] == [[200], [400], [200]]
    assert responses[0].first_answer - responses[0].start >= 1000 * stand_in.WAIT
    assert not any(word in file.read_bytes() for word in (b"SECRET", b"127.0.0.1", b"coding assistant"))

    with pi("--continue", "--tools", "read") as resumed:
        resumed.say("three")
        assert resumed.command("prefix").startswith("Prefix baseline")
        resumed.command("reset")
        resumed.command("disable")
        resumed.command()
        assert resumed.footer() is None
    assert list(tap.read(file.stem).responses.values())[-1].prefix == responses[-1].prefix
    assert cachelab.load().session().status().since_reset.responses == 0


@pytest.mark.parametrize("script", [None, "exit 1", "echo junk; exec sleep 10"], ids=["missing", "dies", "stuck"])
def test_a_broken_tap_process_fails_no_request(pi, bodies, home, monkeypatch, script):
    python = home / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    install()
    (home / "prompt.txt").write_text("More than a pipe holds. " * 40_000, encoding="utf-8")
    models = home / ".pi" / "agent" / "models.json"
    models.write_bytes(models.read_bytes().replace(b": 10000", b": 10000000"))
    with pi("--system-prompt", home / "prompt.txt") as broken:
        broken.say("one")
        broken.say("two")
    ends = [event["message"]["stopReason"] for event in broken.events if event["type"] == "turn_end"]
    assert (ends, len(bodies)) == (["stop", "stop"], 2)
    assert not [event for event in broken.events if event["type"] == "extension_error"]
    assert script not in (None, "exit 1") or "the tap has stopped" in broken.footer()


def test_watch_follows_pi_from_before_its_first_log(pi, bodies):
    handle = cachelab.watch()
    try:
        assert handle.status is None
        with pi() as running:
            running.say("one")
            eventually(lambda: handle.status and handle.status.whole_session.responses == 1)
            handle.reset()
            running.say("two")
            eventually(lambda: handle.status.whole_session.responses == 2)
            assert str(handle.status).startswith("◆ 90% ◇ 90% ▲ ")
            assert (handle.status.since_reset.cache_read, handle.status.model) == (900, "large")
            assert handle.session.records["cache_read"].to_list() == [900, 900]
    finally:
        handle.stop()
