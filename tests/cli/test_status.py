import json
import subprocess
import sys
import time

import pytest

from cachelab import NoLogsError
from cachelab.cli.live import status
from tests.logs import WINDOWS, RunningLog

LINE = "◆ 90% ◇ 90% ▲ 95%/200K ▸ 45 t/s ■ large"


@pytest.fixture
def log(home):
    folder = home / ".pi" / "agent" / "sessions" / "--app--"
    folder.mkdir(parents=True)
    log = RunningLog(folder / "log.jsonl")
    log.respond(19_000, 171_000, 0)
    return log


@pytest.fixture
def prices(tmp_path):
    (tmp_path / "models.json").write_text(json.dumps(WINDOWS), encoding="utf-8")
    return tmp_path / "models.json"


def test_line_long_form_and_json(log, prices, capsys):
    status(prices=prices)
    assert capsys.readouterr().out == f"{LINE}\n"
    status(str(log.path), prices=prices, long=True)
    assert capsys.readouterr().out.startswith(f"{LINE}\nSession           one\nCurrent run       n/a")
    status(prices=prices, json=True)
    found = json.loads(capsys.readouterr().out)
    assert (found["line"], found["whole_session"]["cache_read"], found["current_run"]) == (LINE, 171_000, None)


def test_colours_give_way_to_no_color(log, prices, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    status(prices=prices)
    assert "\x1b[33m◇ 90%\x1b[0m \x1b[31m▲ 95%/200K\x1b[0m" in capsys.readouterr().out
    monkeypatch.setenv("NO_COLOR", "1")
    status(prices=prices)
    assert capsys.readouterr().out == f"{LINE}\n"


def test_no_log_is_an_error():
    with pytest.raises(NoLogsError):
        status()


def test_follow_prints_each_change_once_until_interrupted(log, capsys, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    steps = iter([lambda: None, lambda: log.add("label"), lambda: log.respond(1, 0, 0), interrupt])
    monkeypatch.setattr(time, "sleep", lambda _: next(steps)())
    status(follow=True)
    assert [line[:11] for line in capsys.readouterr().out.splitlines()] == ["◆ 90% ◇ 90%", "◆ 89% ◇ 0% "]


def test_status_and_the_tap_import_nothing_heavy(log):
    code = "import sys, cachelab.live.footer, cachelab.cli.live as c; c.status(json=True); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"polars", b"altair", b"IPython"} & set(output.split())
