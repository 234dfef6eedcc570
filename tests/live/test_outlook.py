"""The countdown, and Claude Code's status line."""

import io
import json
import sys
import time
from pathlib import Path

import pytest

from cachelab.cli import main
from tests.logs import PRICES, RunningLog
from tests.read import samples

NOW = samples.START / 1000


@pytest.fixture
def status(monkeypatch, capsys):
    def status(line, seconds=0, **passed):
        monkeypatch.setattr(time, "time", lambda: NOW + seconds)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(passed).encode())))
        assert main(["status", *line.split()]) == 0
        return capsys.readouterr().out.strip()

    return status


@pytest.mark.parametrize(
    ("model", "seconds", "ending"),
    [
        ("large", 70, "◷ 4:00, then $12.50"),
        ("large", 309, "◷ 0:01, then $12.50"),
        ("large", 310, "◷ cold, next $12.50"),
        ("gpt-5.4", 70, "◷ ~29:00, then"),
        ("unheard-of", 70, "◷ n/a"),
    ],
)
def test_the_countdown_runs_from_the_last_requests_start(status, model, seconds, ending):
    RunningLog(Path("log.jsonl"), start=samples.START).respond(0, 9000, 1000, model=model)
    Path("models.json").write_text(json.dumps(PRICES))
    plain = status("log.jsonl --prices models.json", seconds)
    assert "◷" not in plain
    assert status("log.jsonl --prices models.json --countdown", seconds).startswith(f"{plain} {ending}")


def responses(first, last):
    for n in range(first, last):
        usage = {"input_tokens": 0, "cache_read_input_tokens": 10_000 * n, "cache_creation_input_tokens": 10_000}
        message = {"id": f"msg_{n:020}", "model": "claude-sonnet-4-5", "usage": usage | {"output_tokens": 5}}
        links = {"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "sessionId": "s"}
        yield {"type": "assistant", **links, "timestamp": samples.iso(n), "message": message}


def test_claude_codes_expiry_is_used_and_the_dollars_are_added(status):
    samples.write(Path("s.jsonl"), responses(0, 2))
    line = status("--stdin", transcript_path="s.jsonl", prompt_cache={"expires_at": NOW + 3000, "ttl": "1h"})
    assert line.startswith("◆ 33% ◇ 50%")
    assert line.endswith("◷ 50:00, then $0.12")


def test_input_that_names_no_log_is_a_mistake(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    assert main(["status", "--stdin"]) == 2
    assert "transcript_path" in capsys.readouterr().err
