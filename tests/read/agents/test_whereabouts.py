"""Logs that are easily missed: in other folders, in a database's journal, or in a shape that is only like ours."""

import json
from contextlib import closing
from pathlib import Path

import pytest

import cachelab
from cachelab.read.files import read_file
from cachelab.read.sources import find
from tests.logs import PiLog
from tests.read import formats, samples
from tests.read import more_samples as more


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    return str(samples.write(path, records).resolve())


def problems(path):
    return [(problem.line, problem.code) for log in read_file(str(path)).logs for problem in log.problems]


def test_gemini_is_found_in_its_sandbox():
    log = write(Path.home() / ".cache/.gemini/tmp/app/chats/session-a.jsonl", more.gemini_session())
    assert find(None, "gemini") == [log]


@pytest.mark.parametrize("named", ["~/moved", "$HOME/moved", "${HOME}/moved", "moved"])
@pytest.mark.parametrize("in_project", [False, True])
def test_qwen_is_found_where_its_setting_puts_it(tmp_path, monkeypatch, named, in_project):
    monkeypatch.chdir(tmp_path)
    earlier = write(Path.home() / ".qwen/projects/app/chats/a.jsonl", more.qwen_session())
    moved = write((tmp_path if named == "moved" else Path.home()) / "moved/projects/app/chats/b.jsonl", [])
    settings = (tmp_path if in_project else Path.home()) / ".qwen/settings.json"
    settings.parent.mkdir(exist_ok=True)
    advanced = json.dumps({"runtimeOutputDir": named})
    settings.write_text(f'// Mine\n{{"url": "https://a/*", /* "x": */ "advanced": {advanced}}}')
    assert find(None, "qwen") == sorted([earlier, moved])
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(Path.home() / ".qwen"))
    assert find(None, "qwen") == [earlier]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"advanced": 1}', '{"advanced": {"runtimeOutputDir": 1}}'])
def test_damaged_settings_of_qwen_hide_no_log(text):
    log = write(Path.home() / ".qwen/projects/app/chats/a.jsonl", more.qwen_session())
    (Path.home() / ".qwen/settings.json").write_text(text)
    assert find(None, "qwen") == [log]


@pytest.mark.parametrize(
    ("auth", "model", "url", "provider", "priced"),
    [
        ("qwen-oauth", "coder-model", None, "alibaba", False),
        ("openai", "qwen3-coder-plus", None, "alibaba", True),
        ("openai", "deepseek-chat", None, "deepseek", True),
        ("gemini", "gemini-2.5-pro", None, "google", True),
        ("openai", "qwen/qwen3-coder-plus", "https://openrouter.ai/api/v1", "openrouter", True),
        ("openai", "qwen3-coder-plus", "http://localhost:8080/v1", None, False),
        ("openai", "qwen3:8b", None, None, False),
    ],
)
def test_qwens_provider_is_named_where_the_log_tells(tmp_path, auth, model, url, provider, priced):
    choice = {"type": "system", "subtype": "session_model", "systemPayload": {"modelId": model, "baseUrl": url}}
    lines = more.qwen_lines("q", [choice, more.qwen_event(more.UNWRITTEN[0], auth_type=auth, model=model)])
    ((named, cost),) = cachelab.load(write(tmp_path / "q.jsonl", lines)).requests.select("provider", "cost").rows()
    assert (named, cost is not None) == (provider, priced)


@pytest.mark.parametrize("as_url", [False, True])
def test_sessions_that_come_into_the_journal_of_an_empty_database_are_loaded(tmp_path, as_url):
    folder = tmp_path / "my logs"
    write(folder / "pi.jsonl", samples.pi_session())
    source = folder.as_uri() if as_url else folder
    with closing(samples.opencode_database(folder / "opencode.db")) as database:
        assert set(cachelab.load(source).requests["agent"]) == {"pi"}
        samples.insert(database, samples.opencode_session())
        assert set(cachelab.load(source).requests["agent"]) == {"pi", "opencode"}


@pytest.mark.parametrize(
    ("type", "fields"),
    [
        ("turn", {"text": "Hello"}),
        ("message", {"message": {"role": "model", "spent": {"in": 5}}}),
        ("custom", {"customType": "call", "data": {"inputTokens": 5}}),
    ],
)
def test_a_log_that_is_only_like_pis_is_reported(tmp_path, type, fields):
    log = PiLog()
    log.user()
    log.add(type, **fields)
    assert problems(log.write(tmp_path / "log")) == [(3, "unknown_entry")]
    log.response(5, 0, 0, 1)
    assert problems(log.write(tmp_path / "log")) == []


def test_a_pi_session_with_no_answer_yet_is_no_problem(tmp_path):
    log = PiLog()
    for type in ("model_change", "thinking_level_change", "session_info", "label", "custom_message"):
        log.add(type)
    log.add("custom", customType="state", data={"turns": 1})
    log.message("bashExecution")
    log.user(content='{"role": "assistant", "usage": {"input_tokens": 5}}')
    assert problems(log.write(tmp_path / "log")) == []


CALL = {"type": "llm.reply", "spent": {"prompt_tokens": 500}}


@pytest.mark.parametrize(
    ("format", "opening", "other"),
    [
        ("claude", 4, CALL),
        ("codex", 4, CALL),
        ("copilot", 2, CALL),
        ("gemini", 2, CALL),
        ("gemini", 2, {"type": "gemini", "id": "g"}),
        ("qwen", 1, {"type": "assistant", "uuid": "a", "message": {"parts": []}}),
        ("kimi-code", 4, CALL),
        ("kimi-cli", 1, {"timestamp": 1, "message": {"type": "Spent", "payload": CALL}}),
    ],
)
def test_a_log_whose_responses_have_another_shape_is_reported(tmp_path, format, opening, other):
    lines = formats.LINES[format]()[:opening]
    assert problems(write(tmp_path / "log", lines)) == []
    assert problems(write(tmp_path / "log", [*lines, other])) == [(opening + 1, "unknown_entry")]


@pytest.mark.parametrize(("format", "old", "new"), [("cline", "metrics", "spent"), ("opencode", "assistant", "model")])
def test_a_document_whose_responses_have_another_shape_is_reported(tmp_path, format, old, new):
    text = formats.text(format).decode().replace(f'"{old}"', f'"{new}"').replace('"tokens"', '"spent"')
    (tmp_path / "log").write_text(text)
    assert [code for _, code in problems(tmp_path / "log")] == ["unknown_entry"]
