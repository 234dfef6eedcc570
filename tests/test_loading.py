import socket
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import cachelab
from cachelab import simulate
from cachelab.read.files import read_file
from cachelab.read.io import progress, workers
from tests.logs import PiLog, chain, load


def python(code):
    Path("script.py").write_text(code, encoding="utf-8")
    return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        (None, "{home}/.pi/agent/sessions/--app--"),
        ("PI_CODING_AGENT_DIR", "x/sessions"),
        ("PI_CODING_AGENT_SESSION_DIR", "x"),
    ],
)
def test_without_a_source_the_agents_folders_are_read(variable, folder, home, monkeypatch):
    if variable:
        monkeypatch.setenv(variable, "x")
    chain((1, 9, 0)).write(Path(folder.format(home=home), "a.jsonl"))
    history = cachelab.load()
    assert (history.requests.height, history.problems.height) == (1, 0)


def test_no_logs_is_one_error_that_says_where_it_looked(home):
    with pytest.raises(cachelab.NoLogsError, match=r"cachelab\.demo\(\)") as error:
        cachelab.load()
    assert str(home / ".pi") in str(error.value)
    with pytest.raises(cachelab.NoLogsError, match="Only codex logs"):
        chain((1, 9, 0)).load(agent="codex")


@pytest.mark.parametrize(
    "options",
    [
        *({"agent": "copilot"}, {"since": "lately"}, {"until": 5}, {"since": "2026-03-02", "until": "2026-03-01"}),
        *({"tz": "Mars/Olympus"}, {"max_ancestry": 0}, {"miss_threshold": "1"}, {"executor": 4}, {"prices": 3}),
    ],
)
def test_a_wrong_option_raises_one_clear_error(options):
    with pytest.raises(cachelab.CachelabError, match=f"{next(iter(options))}|time zone"):
        chain((1, 9, 0)).load(**options)


@pytest.mark.parametrize("source", [3, [], "", [None], b"logs", {"input": [1]}])
def test_a_wrong_source_says_what_can_be_loaded(source):
    with pytest.raises(cachelab.CachelabError, match="Give a file, folder"):
        cachelab.load(source)


def test_since_takes_a_span_back_from_now():
    log = chain((1, 9, 0), start=datetime.now(UTC) - timedelta(3))
    assert [log.load(since=since).requests.height for since in ("2d", "1w", timedelta(4))] == [0, 1, 1]


def test_every_frame_of_an_empty_selection_is_empty():
    history = chain((0, 0, 9000), (0, 0, 9000)).load(since="2030-01-01")
    frames = history.requests, history.misses, history.findings, history.summary(["day", "cause"])
    assert [frame.height for frame in frames] == [0] * 4
    assert "No billed requests" in repr(history)


def test_a_session_is_the_latest_that_was_used_or_is_chosen_by_the_start_of_its_id():
    opened = PiLog("abd", datetime(2027, 1, 1, tzinfo=UTC))
    opened.user()
    history = load(chain((1, 9, 0), name="ab"), chain((1, 9, 0), (1, 9, 0), name="abc1"), opened)
    assert [history.session(name).session_id for name in (None, "ab", "abc")] == ["abc1", "ab", "abc1"]
    for name, message in (("a", "3 ids"), ("z", "no session id")):
        with pytest.raises(cachelab.CachelabError, match=message):
            history.session(name)


def test_wrong_arguments_to_a_session_are_clear_errors():
    history = chain((1, 9, 0)).load()
    for call in (
        lambda: history.session().trend(0),
        lambda: history.session().event("x"),
        lambda: history.chart("pie"),
    ):
        with pytest.raises(cachelab.CachelabError):
            call()


def test_changing_a_frame_in_place_does_not_change_the_history():
    history = chain((1, 9, 0)).load()
    history.records.drop_in_place("input")
    assert "input" in history.records


def test_everything_local_works_with_sockets_blocked(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    log = PiLog()
    log.response(1, 9, 0, provider="anthropic", model="claude-opus-4-5")
    history = cachelab.load(log.write())
    assert (history.archive("kept"), history.save("all.html").exists(), history.requests["cost"].count()) == (
        1,
        True,
        1,
    )


def test_nothing_heavy_is_imported_before_it_is_needed():
    report = "print([m for m in ('polars', 'altair') if m in sys.modules])"
    assert (
        python(f"import sys, cachelab; cachelab.load; {report}; cachelab.demo().findings; {report}") == "[]\n['polars']"
    )


def test_worker_processes_give_the_same_result_in_a_script_without_a_main_guard():
    code = """
import cachelab, cachelab.read.io.workers, cachelab.simulate, sys
print("started")
cachelab.simulate.write("logs")
cachelab.read.io.workers._WORTH_FORKING = cachelab.read.io.workers._WORTH_STARTING = 0
before_threads, after_threads = (cachelab.load("logs", cache=False).requests for _ in range(2))
as_demo = after_threads.drop("file").equals(cachelab.demo().requests.drop("file"))
print(before_threads.equals(after_threads) and as_demo, "loky" in sys.modules)
"""
    assert python(code) == "started\nTrue True"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.parametrize(
    ("more", "setup", "forks"),
    [
        (0, "", True),
        (1, "", False),
        (0, "multiprocessing.current_process().daemon = True", False),
        (0, "multiprocessing.synchronize.SemLock.__init__ = lambda *_, **__: open('no semaphores')", False),
    ],
)
def test_a_large_log_that_grew_is_read_in_another_process_where_one_can_be_had(more, setup, forks):
    cachelab.load(chain((1, 9, 0)).write("log.jsonl"))
    size = chain((1, 9, 0), (1, 9, 0)).write("log.jsonl").stat().st_size
    code = f"""
import cachelab, cachelab.read.io.workers, multiprocessing.synchronize, sys
cachelab.read.io.workers._WORTH_FORKING = {size + more}
{setup}
print(cachelab.load("log.jsonl").entries.height, "cachelab.read.agents.pi.reader" not in sys.modules)
"""
    assert python(code) == f"2 {forks}"


def test_a_table_that_grew_is_not_sent_from_another_process():
    header, row = "session_id,time,input,cache_read,cache_write\n", "s,2026-03-01T10:00:00Z,1,9,0\n"
    Path("rows.csv").write_text(header + row, encoding="utf-8")
    cachelab.load("rows.csv")
    Path("rows.csv").write_text(header + row + row.replace("s,", "t,"), encoding="utf-8")
    code = """
import cachelab, cachelab.read.io.workers, sys
cachelab.read.io.workers._WORTH_FORKING = 0
print(cachelab.load("rows.csv").entries.height, "cachelab.read.usage.tables" in sys.modules)
"""
    assert python(code) == "2 True"


def test_the_demo_takes_the_options_of_load():
    options = {"agent": "pi", "since": "2026-04-10", "until": "2026-04-12", "tz": "Asia/Tokyo", "miss_threshold": 9000}
    days = cachelab.demo(**options).summary("day")
    assert [day.day for day in days["day"]] == [10, 11, 12]
    assert days.equals(cachelab.load(simulate.write("logs"), **options).summary("day"))


@pytest.mark.parametrize("fails", [False, True])
def test_a_long_load_shows_its_progress_in_a_terminal_and_then_clears_it(fails, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    jobs = [[str(chain((0, 0, 9), name=name).write())] for name in "ab"]
    with suppress(KeyboardInterrupt), workers.reading(jobs, read_file) as batches:
        for _ in batches:
            if fails:
                raise KeyboardInterrupt
    assert capsys.readouterr().err == "\rReading: 1 of 2 files\r" + " " * 21 + "\r"
