import os
import shutil
from contextlib import closing

import pytest

import cachelab
from cachelab.live import newest
from cachelab.live.follow import Follower
from cachelab.live.status import status_of
from cachelab.observe.tap import file as tap
from cachelab.providers.prices import PriceTable
from cachelab.read.files import read_file
from cachelab.store.index import tail
from tests.logs import PRICES, PiLog, RunningLog, chain
from tests.read import samples


def written(path, second):
    os.utime(path, (second, second))


def test_only_the_latest_log_is_read_and_a_new_session_takes_over(tmp_path, monkeypatch):
    opened, recognise = [], tail.recognise
    monkeypatch.setattr(tail, "recognise", lambda file, *more: (opened.append(file), recognise(file, *more))[1])
    for second, name in enumerate(("old", "current"), 1):
        written(RunningLog(tmp_path / f"{name}.jsonl", name).path, second)
    follower = Follower(tmp_path)
    assert (follower.update(), follower.log.session_id, follower.update()) == (True, "current", False)
    assert opened == [str(tmp_path / "current.jsonl")]
    RunningLog(tmp_path / "new.jsonl", "new")
    assert (follower.update(), follower.log.session_id) == (True, "new")


def test_a_newer_file_that_is_no_log_is_passed_over(tmp_path):
    written(RunningLog(tmp_path / "log.jsonl").path, 1)
    (tmp_path / "other.jsonl").write_bytes(b'{"a": 1}\n')
    follower = Follower(tmp_path)
    follower.update()
    assert follower.log.session_id == "one"


def test_the_reason_for_having_no_log_is_given(tmp_path):
    (tmp_path / "log.jsonl").touch()
    follower = Follower(tmp_path / "log.jsonl")
    assert not follower.update()
    assert follower.why_none() == f"No agent logs in {tmp_path / 'log.jsonl'}. The file is empty."


def test_a_write_to_opencodes_live_database_is_noticed(tmp_path):
    with closing(samples.opencode_database(tmp_path / "opencode.db")) as database:
        follower = Follower(tmp_path)
        assert not follower.update()
        for at, name in enumerate(("ses_a", "ses_b")):
            samples.insert(database, samples.opencode_session(name, 1000 * at))
            assert (follower.update(), follower.log.session_id, follower.update()) == (True, name, False)


def test_a_subagent_is_followed_only_when_there_is_no_main_session(shared, tmp_path):
    claude = shared / "sessions" / "claude"
    shutil.copyfile(next((claude / "with-subagents" / "subagents").iterdir()), tmp_path / "agent.jsonl")
    follower = Follower(tmp_path)
    assert (follower.update(), follower.log.subagent) == (True, True)
    written(shutil.copyfile(claude / "with-subagents.jsonl", tmp_path / "main.jsonl"), 1)
    assert (follower.update(), follower.log.subagent) == (True, False)


@pytest.mark.parametrize(
    "name",
    [
        "pi/v1-two-compactions.jsonl",
        "claude/compact-5m.jsonl",
        "codex/compacted-0.141.jsonl",
        "opencode/export-tools.json",
    ],
)
def test_each_agents_growing_log_ends_as_one_read_does(shared, tmp_path, name):
    content, path = (shared / "sessions" / name).read_bytes(), tmp_path / "log.jsonl"
    follower = Follower(tmp_path)
    for start in range(0, len(content), step := len(content) // 9):
        with path.open("ab") as stream:
            stream.write(content[start : start + step])
        follower.update()
    assert [follower.log] == read_file(str(path)).logs
    assert status_of(follower.log, PriceTable(None)).hit_rate > 0


def test_a_change_in_the_taps_file_alone_is_noticed(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    log.respond()
    follower = Follower(log.path)
    assert (follower.update(), follower.update()) == (True, False)
    tap.append("one", [tap.Reset(log.time)])
    assert (follower.update(), follower.update()) == (True, False)


def test_among_many_files_a_poll_looks_at_few_and_still_finds_new_and_resumed_sessions(tmp_path, monkeypatch):
    monkeypatch.setattr(newest, "RECENT", 2)
    monkeypatch.setattr(newest, "IN_TURN", 10)
    logs = [RunningLog(tmp_path / "project" / f"{number}.jsonl", f"s{number}") for number in range(50)]
    for second, log in enumerate(logs):
        written(log.path, second + 1)
    written(tmp_path / "project", 1), written(tmp_path, 1)
    follower = Follower(tmp_path)
    follower.update()

    looked, look = [], newest._written
    monkeypatch.setattr(newest, "_written", lambda path: (looked.append(path), look(path))[1])
    with monkeypatch.context() as patch:
        patch.delattr(newest, "find")
        logs[-1].respond()
        assert (follower.update(), follower.log.session_id) == (True, "s49")
        assert len(looked) <= 2 + 10 + 2  # With the two folders.
        written(logs[-1].path, 100)
        logs[7].respond()
        for _ in range(5):
            follower.update()
        assert follower.log.session_id == "s7"
    for second, folder in enumerate(("project", "another")):
        written(RunningLog(tmp_path / folder / "new.jsonl", folder).path, 4_000_000_000 + second)
        assert (follower.update(), follower.log.session_id) == (True, folder)


def test_a_fork_has_its_ancestors_as_relatives_and_the_status_that_load_gives(tmp_path):
    parent = chain((0, 0, 9000), (0, 9000, 0), name="parent")
    fork = PiLog("fork", parentSession="/gone/1_parent.jsonl")
    fork.lines, fork.leaf, fork.now = fork.lines + parent.lines[1:], parent.leaf, parent.now
    fork.response(0, 9000, 500)
    written(parent.write(tmp_path / "1_parent.jsonl"), 1)
    written(chain((1, 9, 0), name="other").write(tmp_path / "2_other.jsonl"), 2)
    fork.write(tmp_path / "3_fork.jsonl")
    follower = Follower(tmp_path)
    follower.update()
    assert [log.session_id for _, log in follower.relatives()] == ["parent"]
    loaded = cachelab.load(tmp_path, prices=PRICES).session("fork").status()
    assert status_of(follower.log, PriceTable(PRICES)) == loaded
