"""Archives keep pieces and purposes, and those of earlier releases gain them."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace
from polars.testing import assert_frame_equal

import cachelab
from cachelab.merge import snapshots
from cachelab.model.vocabulary import PURPOSES
from cachelab.read.files import read_file
from cachelab.store.archive import archive_file
from tests.read import talks
from tests.test_released import PI_LOG, RELEASED

KEYS = ["session", "source", "name", *PURPOSES]


def assert_same_profile(one, other):
    profiles = (history.profile(by=KEYS) for history in (one, other))
    assert_frame_equal(*profiles, check_row_order=False)
    assert_frame_equal(one.pieces.drop("file"), other.pieces.drop("file"), check_row_order=False)
    assert one.requests.height == other.requests.height


def test_a_session_has_the_same_profile_from_its_log_its_archive_the_index_and_all_at_once():
    read = cachelab.load(talks.write_all(Path("logs")))
    assert read.archive("kept") == read.sessions.height
    for sources in ("kept", "logs", ["kept", "logs"]):
        assert_same_profile(cachelab.load(sources), read)
    assert cachelab.load("logs").archive("kept") == 0


def held(log):
    return [(entry.entry_id, entry.pieces, entry.started_by, entry.activity) for entry in log.entries]


@pytest.mark.parametrize("agent", talks.LINES)
def test_a_log_that_was_archived_at_any_line_has_each_piece_once(agent):
    lines = talks.LINES[agent]()
    whole = read_file(str(talks.write(Path("log"), agent))).logs[0]
    for end in range(2, len(lines)):
        parts = read_file(str(talks.write(Path("log"), agent, lines[:end]))).logs[:1]
        for part in (each for each in parts if not each.stand_in):
            # The second is a backup that is archived after the log.
            for copies in ([whole, replace(part, revision=1)], [part, replace(whole, revision=1)]):
                ((merged, _),) = snapshots.merged(copies)
                assert held(merged) == held(whole), end


def as_an_earlier_release_read(log):
    blank = dict.fromkeys(("pieces", "started_by", "activity", "git_branch"))
    entries = [replace(entry, **blank) for entry in log.entries]
    return replace(log, entries=entries, subagent_type=None, subagent_types={}, depends={})


def add_as_an_earlier_release(logs, revision):
    for path in logs.iterdir():
        for log in read_file(str(path)).logs:
            name, data = archive_file.encode(replace(as_an_earlier_release_read(log), revision=revision))
            Path("kept", name).write_bytes(data)


def test_sessions_without_pieces_gain_them_and_an_earlier_release_that_adds_its_own_files_takes_none_away():
    logs = talks.write_all(Path("logs"))
    read = cachelab.load(logs)
    Path("kept").mkdir()
    add_as_an_earlier_release(logs, 1)
    assert set(cachelab.load("kept").pieces["source"]) == {"first_prompt", "unlogged"}
    assert [read.archive("kept") for _ in range(2)] == [read.sessions.height, 0]
    assert_same_profile(cachelab.load("kept"), read)
    add_as_an_earlier_release(logs, 9)
    assert_same_profile(cachelab.load("kept"), read)
    read.archive("kept")
    assert len(list(Path("kept").iterdir())) == read.sessions.height
    assert_same_profile(cachelab.load("kept"), read)


@pytest.mark.parametrize(("release", "logs"), [("8caba47", PI_LOG), ("bfee0f4", RELEASED / "bfee0f4/logs/agents")])
def test_a_released_archive_gains_pieces_and_purposes_from_logs_that_have_not_changed(release, logs):
    shutil.copytree(RELEASED / release / "archive", "kept")
    before, read = cachelab.load("kept"), cachelab.load(logs)
    assert set(before.pieces["source"]) <= {"first_prompt", "summary", "unlogged"}
    assert before.requests["started_by"].count() == 0
    assert read.archive("kept") > 0
    assert read.archive("kept") == 0
    after = cachelab.load("kept")
    assert after.requests.height == before.requests.height
    assert after.requests["started_by"].count() == read.requests["started_by"].count() > 0
    columns = ["session_id", "source", "name", "tokens", "requests"]
    gained = after.pieces.filter(pl.col("session_id").is_in(read.sessions["session_id"].implode()))
    assert_frame_equal(gained[columns], read.pieces[columns], check_row_order=False)
    assert "user" in gained["source"]
