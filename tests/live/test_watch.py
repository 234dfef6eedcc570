import os
import threading
import time

import pytest

import cachelab
from cachelab import loading
from cachelab.live import watch
from tests.logs import WINDOWS, PiLog, RunningLog


@pytest.fixture
def drawn(monkeypatch):
    """Stand in for the notebook, and list the text of what is drawn."""
    bundles = []
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(watch.line, "BEAT_SECONDS", 600)
    monkeypatch.setattr(watch, "_in_notebook", lambda: True)
    monkeypatch.setattr(watch.DisplayHandle, "display", lambda self, bundle, **_: bundles.append(bundle))
    return bundles


@pytest.fixture
def start(tmp_path, drawn):
    handles = []

    def start():
        handles.append(cachelab.watch(tmp_path, prices=WINDOWS))
        return handles[-1]

    yield start
    for handle in handles:
        handle.stop()


@pytest.fixture
def log(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    log.respond()
    return log


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_redraws_on_a_response_warming_and_a_rewind_and_at_no_other_time(log, start, drawn):
    handle = start()
    line = log.unwritten(100, 0, 0)
    log.append(line[:30])
    time.sleep(0.1)
    assert len(drawn) == 2
    log.append(line[30:])
    eventually(lambda: len(drawn) == 4)
    assert drawn[2]["text/plain"].startswith("◆ 82% ◇ 0%")
    assert handle.status.current_run.responses == 1
    log.add("usage", kind="cache_warm", usage={"input": 0, "cacheRead": 100, "cacheWrite": 0})
    eventually(lambda: len(drawn) == 6)
    log.leaf = "e1"
    log.add("message", message={"role": "user"})
    eventually(lambda: len(drawn) == 8)
    assert drawn[7]["text/plain"] != drawn[5]["text/plain"]


def test_handles_share_nothing(log, start):
    one, two = start(), start()
    one.reset()
    assert (one.status.hit_rate, two.status.hit_rate) == (None, 90)
    two.disable()
    log.respond(50, 50, 0)
    eventually(lambda: one.status.hit_rate == 50)
    assert two.status is None
    two.enable()
    assert two.status.hit_rate == pytest.approx(100 * 950 / 1100)
    one.stop()
    log.respond(0, 900, 0)
    eventually(lambda: two.status.whole_session.responses == 3 and two.status.latest_hit_rate == 100)
    assert (one.status.whole_session.responses, repr(one)) == (2, "<cachelab.watch: stopped>")


def test_it_waits_for_a_log_and_a_reset_stays_with_its_session(tmp_path, start, drawn):
    handle = start()
    assert drawn[0]["text/plain"] == f"Waiting. No agent logs in {tmp_path}."
    RunningLog(tmp_path / "first.jsonl").respond()
    eventually(lambda: handle.status and handle.status.hit_rate)
    handle.reset()
    RunningLog(tmp_path / "second.jsonl", "two", start=round(time.time() * 1000)).respond()
    eventually(lambda: handle.status and handle.status.session_id == "two" and handle.status.hit_rate)
    assert (handle.status.since_reset, handle.status.current_run.responses) == (None, 1)


def test_a_failed_update_is_shown_and_the_next_one_recovers(log, start, drawn, monkeypatch):
    start()
    with monkeypatch.context() as patch:
        patch.setattr(loading, "from_logs", lambda *_: 1 / 0)
        log.respond()
        eventually(lambda: "could not update" in drawn[-1]["text/plain"])
    log.respond()
    eventually(lambda: drawn[-1]["text/plain"].startswith("Session"))


def test_the_line_keeps_beating_while_the_view_is_slow_and_not_after_a_stop(log, start, drawn, monkeypatch):
    monkeypatch.setattr(watch.line, "BEAT_SECONDS", 0.01)
    handle = start()
    with handle._lock:
        before = len(drawn)
        eventually(lambda: len(drawn) > before + 2)
    assert "◷" in drawn[-1]["text/html"]
    handle.stop()
    assert "◷" not in drawn[-1]["text/html"]


def test_outside_a_notebook_a_beat_prints_nothing(log, monkeypatch, capsys):
    monkeypatch.setattr(watch.line, "BEAT_SECONDS", 0.001)
    handle = cachelab.watch(log.path)
    time.sleep(0.05)
    handle.stop()
    assert capsys.readouterr().out == f"{handle.status}\n"


def test_labels_stay_text(log, start, drawn):
    log.respond(model="<img src=x>")
    start()
    assert "&lt;img src=x&gt;" in drawn[0]["text/html"]
    assert "<img" not in drawn[0]["text/html"]


def test_a_log_that_is_replaced_after_a_reset_counts_again(log, start):
    log.respond()
    handle = start()
    handle.reset()
    RunningLog(log.path, start=log.time + 60_000).respond(50, 50, 0)
    eventually(lambda: handle.status and handle.status.hit_rate == 50)  # A poll can find the file still empty.


def test_a_fork_costs_what_load_says(tmp_path, start):
    parent = RunningLog(tmp_path / "1_parent.jsonl", "parent")
    parent.respond(model="claude-sonnet-4-5")
    fork = PiLog("fork", parentSession=str(parent.path))
    fork.lines, fork.leaf, fork.now = fork.lines + parent.lines[1:], parent.leaf, parent.now
    fork.response(5, 1000, 0, model="claude-sonnet-4-5")
    os.utime(fork.write(tmp_path / "2_fork.jsonl"), (time.time() + 5,) * 2)
    watched = start().session
    assert watched.records["copied"].to_list() == [True, False]
    assert repr(watched) == repr(cachelab.load(tmp_path, prices=WINDOWS).session("fork"))


def test_a_watcher_whose_first_view_fails_leaves_no_thread(log, drawn, monkeypatch):
    monkeypatch.setattr(loading, "from_logs", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cachelab.watch(log.path)
    eventually(lambda: not any(thread.name.startswith("cachelab.watch") for thread in threading.enumerate()))
