"""Keep every test, docstring examples included, away from the user's own logs, index and tap files."""

import pytest

pytest_plugins = ["tests.browser"]

ELSEWHERE = (
    "PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR CLAUDE_CONFIG_DIR CODEX_HOME OPENCODE_DB "
    "XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME NO_COLOR FORCE_COLOR CACHELAB_PREFIX_DIAGNOSTICS "
    "CACHELAB_FOOTER CACHELAB_SOURCE OPENCLAW_STATE_DIR OPENCLAW_HOME OPENCLAW_PROFILE COPILOT_HOME GEMINI_CLI_HOME "
    "QWEN_RUNTIME_DIR QWEN_HOME KIMI_CODE_HOME KIMI_SHARE_DIR KILO_DB GOOSE_PATH_ROOT APPDATA CLINE_DIR "
    "CLINE_DATA_DIR CLINE_SESSION_DATA_DIR"
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in ELSEWHERE.split():
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CACHELAB_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("CACHELAB_DATA_DIR", str(folder / "data"))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder
