"""The real agents, each in a scratch home with no credentials, and with its update checks and telemetry off."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real.stand_in import TOOL, Step


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


class Agent:
    program: str  # A pattern under node_modules. Binaries come from their platform's package, so npm runs no script.
    model: str

    def __init__(self, home, provider):
        found = sorted(Path(os.environ.get("CACHELAB_NODE_MODULES", "node_modules")).glob(self.program))
        if not (found and shutil.which("node")):
            pytest.skip(f"needs Node, and {type(self).__name__} in CACHELAB_NODE_MODULES")
        self.path = min(found, key=lambda path: len(str(path))).absolute()
        self.home, self.provider, self.project = home, provider, home / "project"
        self.project.mkdir()
        self.environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.configure(provider.url)

    def write(self, file, text):
        path = self.home / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")

    def paste(self, file, snippet):
        """Put a snippet where the advice says: merged into JSON, above TOML's first table, or in the environment."""
        if snippet.startswith("export "):
            self.environment.update(re.findall(r"^export (\w+)=(\S+)$", snippet, re.MULTILINE))
            return
        path = self.home / file.removeprefix("~/")
        assert path.is_relative_to(self.home)
        old = path.read_text(encoding="utf-8") if path.exists() else ""
        if path.suffix == ".toml":
            top, bracket, tables = f"\n{old}".partition("\n[")
            self.write(path, f"{top}\n{snippet}{bracket}{tables}")
        else:
            members = snippet if snippet.startswith("{") else f"{{{snippet}}}"
            self.write(path, merged(json.loads(old or "{}"), json.loads(members)))

    def run(self, *options, steps=(), prompt="go"):
        """Send one prompt, and return the requests that it led to."""
        self.provider.steps, before = list(steps), len(self.provider.requests)
        done = subprocess.run(
            [self.path, *self.arguments(), *options, prompt],
            input="",
            capture_output=True,
            encoding="utf-8",
            cwd=self.project,
            env=self.environment,
            timeout=180,
        )
        self.output = done.stdout + done.stderr
        assert (done.returncode, self.provider.steps) == (0, []), self.output
        return self.provider.requests[before:]

    def crosses(self, size):
        """Run a tool loop whose prompt grows just past `size`, and return the requests."""
        sizes = (20_000, 40_000, 60_000, size - 1000, size + 1000, 30_000, 40_000)
        words = "word " * 6000  # Pi summarises only a history that is longer than what it keeps.
        return self.run(steps=[*(Step(each, TOOL, words) for each in sizes), Step()])


class Claude(Agent):
    program, model = "@anthropic-ai/claude-code-*/claude", "claude-opus-5"

    def configure(self, url):
        self.environment |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}
        self.environment["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def arguments(self):
        return ["--allowedTools", "Bash(echo hi)", "--permission-mode", "default", "--model", self.model, "-p"]


class Codex(Agent):
    program, model = ".bin/codex", "gpt-5.6-sol"

    def configure(self, url):
        lines = [
            'model_provider = "stand-in"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features = { plugins = false, apps = false }",
            "[model_providers.stand-in]",
            'name = "stand-in"',
            f'base_url = "{url}/v1"',
            f'[projects."{self.project}"]',
            'trust_level = "trusted"',
        ]
        self.write(".codex/config.toml", "\n".join(lines) + "\n")

    def arguments(self):
        return ["exec", "--skip-git-repo-check", "--json", "--model", self.model]


class Pi(Agent):
    program, model = ".bin/pi", "anthropic/claude-opus-5"

    def configure(self, url):
        providers = {name: {"baseUrl": url, "apiKey": "none"} for name in ("anthropic", "openai")}
        self.write(".pi/agent/models.json", {"providers": providers})

    def arguments(self):
        return ["--offline", "--approve", "--model", self.model, "-p"]


class OpenCode1(Agent):
    program, model = "opencode-*/bin/opencode", "stand-in/gpt-5.4"

    def configure(self, url):
        models = {"gpt-5.4": {"limit": {"context": 100_000, "output": 4000}}}
        provider = {"npm": "@ai-sdk/openai", "options": {"baseURL": f"{url}/v1", "apiKey": "none"}, "models": models}
        self.write(".config/opencode/opencode.json", {"share": "disabled", "provider": {"stand-in": provider}})
        self.environment |= {"OPENCODE_PURE": "1", "npm_config_offline": "true"}
        for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"):
            self.environment[f"OPENCODE_DISABLE_{feature}"] = "1"

    def arguments(self):
        return ["run", "--format", "json", "--title", "check", "--model", self.model]  # A title's call is not logged.


class OpenCode2(Agent):
    program, model = "@opencode/cli-*/bin/opencode", "anthropic/claude-opus-5"

    def configure(self, url):
        settings = {"baseURL": f"{url}/v1", "apiKey": "none"}
        providers = {"anthropic": {"settings": settings}}
        self.write(".config/opencode/opencode.json", {"share": "disabled", "providers": providers})
        self.environment["npm_config_offline"] = "true"
        for feature in ("AUTOUPDATE", "FREE_MODELS", "MODELS_FETCH"):
            self.environment[f"OPENCODE_DISABLE_{feature}"] = "1"

    def arguments(self):
        return ["run", "--standalone", "--format", "json", "--title", "check", "--model", self.model]
