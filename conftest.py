"""Keep every test, docstring examples included, away from the user's own logs, index and tap files."""

import gc
import os
import tempfile
from pathlib import Path

import pytest

pytest_plugins = ["tests.browser"]

ELSEWHERE = (
    "PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR CLAUDE_CONFIG_DIR CODEX_HOME OPENCODE_DB "
    "XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME NO_COLOR FORCE_COLOR CACHELAB_PREFIX_DIAGNOSTICS "
    "CACHELAB_FOOTER CACHELAB_SOURCE OPENCLAW_STATE_DIR OPENCLAW_HOME OPENCLAW_PROFILE COPILOT_HOME GEMINI_CLI_HOME "
    "QWEN_RUNTIME_DIR QWEN_HOME KIMI_CODE_HOME KIMI_SHARE_DIR KILO_DB GOOSE_PATH_ROOT APPDATA CLINE_DIR "
    "CLINE_DATA_DIR CLINE_SESSION_DATA_DIR"
)


def pytest_configure(config):
    """Give each worker one core. Most of a query on a tiny frame would otherwise go into waking another."""
    os.environ.setdefault("POLARS_ENGINE_AFFINITY", "in-memory")  # As the command line does.
    if hasattr(config, "workerinput") and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(config.workerinput["workerid"].removeprefix("gw")) % len(cores)]})


def pytest_collection_finish():
    """Spare the collector its rounds through all that was imported."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    # `mktemp` would list all earlier folders to number each new one.
    folder, cwd = (Path(tempfile.mkdtemp(prefix=name, dir=tmp_path_factory.getbasetemp())) for name in ("home", "cwd"))
    for name in ELSEWHERE.split():
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CACHELAB_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("CACHELAB_DATA_DIR", str(folder / "data"))
    monkeypatch.chdir(cwd)
    return folder
