"""The extension alone in Node, with a stand-in for the process that writes down what it is sent."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cachelab.observe.tap import install

pytestmark = pytest.mark.external

HOST = """
import tap from "./cachelab.mjs";
const handlers = {};
tap({ on: (name, action) => (handlers[name] = action), registerCommand() {} });
const ctx = { model: { id: "large" }, sessionManager: { getSessionId: () => "s", getSessionFile() {} } };
let ran = 0;
const trap = (target) => new Proxy(target, new Proxy({}, { get: () => void ran++ }));
const getter = (name) => Object.defineProperty({}, name, { enumerable: true, get: () => ran++ });
const user = { role: "user", get content() { ran++; } };
handlers.session_start({}, ctx);
for (const payload of [%s]) handlers.before_provider_request({ payload }, ctx);
handlers.model_select({ model: { provider: "acme", id: "small", contextWindow: 5 } }, ctx);
handlers.thinking_level_select({}, ctx);
handlers.session_shutdown({}, ctx);
const wait = setInterval(() => process.getBuiltinModule("fs").existsSync("sent") && clearInterval(wait), 20);
console.log(ran);
"""
UNSAFE = [
    "trap({})",
    "getter('system')",
    "{ tools: trap([]) }",
    "{ tools: [trap({})] }",
    "{ tools: [{ schema: getter('type') }] }",
    "{ tools: [{ toJSON: () => ran++ }] }",
    "{ tools: [new (class { toJSON() { ran++; } })()] }",
    "{ messages: [trap({})] }",
    "{ messages: [getter('role')] }",
    "{ messages: Object.defineProperty([], 0, { get: () => ran++ }) }",
]
OVERSIZE = ["{ system: 'x'.repeat(5e6) }", "{ messages: new Array(1e9) }", "{ tools: ((a) => (a.push(a), a))([]) }"]
PLAIN = "{ system: 'a', tools: Object.assign([{ b: [1, null] }], { toJSON: () => ran++ }), messages: [user] }"


def test_no_code_in_a_payload_runs_and_selections_are_passed_on(monkeypatch):
    if not shutil.which("node"):
        pytest.skip("needs Node")
    process = Path("process").absolute()
    process.write_text("#!/bin/sh\ncat > draft; mv draft sent\n", encoding="utf-8")
    process.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(process))
    install.install(Path("cachelab.mjs"))
    Path("host.mjs").write_text(HOST % ", ".join([PLAIN, *UNSAFE, *OVERSIZE]), encoding="utf-8")
    assert subprocess.run(["node", "host.mjs"], capture_output=True, check=True, timeout=60).stdout == b"0\n"

    _, plain, *refused, model, thinking = map(json.loads, Path("sent").read_bytes().splitlines())
    assert plain["payload"] == {"system": "a", "tools": [{"b": [1, None]}], "messages": [{"role": "user"}]}
    expected = [(None, False)] * len(UNSAFE) + [(None, True)] * len(OVERSIZE)
    assert [(event["payload"], event["oversize"]) for event in refused] == expected
    assert (model["model"], model["context_window"], thinking["type"]) == ("small", 5, "selected")
