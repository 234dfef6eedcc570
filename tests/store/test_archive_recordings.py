from pathlib import Path

import polars as pl

import cachelab
from tests.logs import PRICES
from tests.observe.recorder.test_join import busy, frames, sessions, talk
from tests.recordings import Tape
from tests.store.test_archive import stored

DAY = 86_400


def assert_same(source, **options):
    assert frames(cachelab.load("kept"), "file") == frames(cachelab.load(source, **options), "file")


def test_an_archive_alone_gives_the_same_history_and_is_not_written_twice():
    history = cachelab.load([tape.write("logs") for tape in busy()])
    assert (history.archive("kept"), len(before := stored())) == (4, 1)
    assert history.breaks.height
    assert_same("logs")
    assert (history.archive("kept"), cachelab.load("kept").archive("kept"), stored()) == (0, 0, before)


def test_a_file_that_comes_later_changes_the_conversations():
    one, other = busy()
    other.load("logs").archive("kept")
    assert "b1" in sessions(cachelab.load("kept"))
    assert one.load("logs").archive("kept") == 3
    assert "b1" not in sessions(cachelab.load("kept"))
    assert_same("logs")
    assert pl.read_parquet("kept/*.parquet").height == 9


def test_a_growing_recording_rewrites_only_its_days_and_loses_its_torn_line():
    tape = Tape()
    talk(tape, "Cats", 1)
    talk(tape, "Cats", 3, first=1, wait=DAY / 3 * 2)
    Path("r.jsonl").write_bytes(b"".join(tape.lines)[:-40])
    cachelab.load("r.jsonl").archive("kept")
    assert_same("r.jsonl")
    assert cachelab.load("kept").problems["line", "code"].rows() == [(3, "unreadable_line")]
    assert tape.load(".").archive("kept") == 1
    assert_same("r.jsonl")
    before = stored()
    talk(tape, "Cats", 4, first=3)
    assert tape.load(".").archive("kept") == 1
    assert (len(before), len(before.keys() & stored().keys())) == (2, 1)
    assert_same("r.jsonl")


def test_labels_prices_and_simulation_stay_with_their_calls():
    one, other, made_up = Tape("a"), Tape("b"), Tape("c")
    talk(one, "Cats", 2, provider="acme", model="large")
    talk(other, "Dogs", 2)
    talk(made_up, "Birds", 1, simulated=True)
    source = {"one": one.write("."), "other": [other.write("."), made_up.write(".")]}
    cachelab.load(source, prices=PRICES).archive("kept")
    assert one.load(".").archive("kept") == 0
    assert_same(source, prices=PRICES)
    assert cachelab.load({"new": source["one"]}).archive("kept") == 1
    assert cachelab.load("kept").sessions["label"].to_list() == ["new", "other", "other"]
    assert len(stored()) == 3


def test_a_call_that_damage_cost_its_request_keeps_the_archived_one():
    tape = Tape()
    talk(tape, "Cats", 2)
    tape.load("sound").archive("kept")
    Path("r.jsonl").write_bytes(b"".join(tape.lines).replace(b'"order"', b'"lost"'))
    cachelab.load("r.jsonl").archive("kept")
    assert_same("sound")


def test_the_files_of_two_writers_at_once_are_merged_by_the_next():
    one, other = busy()
    one.load("logs").archive("kept")
    other.load("logs").archive("elsewhere")
    for path in Path("elsewhere").iterdir():
        path.rename(Path("kept", path.name))
    assert_same("logs")
    cachelab.demo(since="2026-04-20", until="2026-04-20", agent="codex").archive("kept")
    assert len(list(Path("kept").glob("recording-*"))) == 1
    assert cachelab.load("kept", agent="recording").requests.height == 9


def test_a_damaged_file_is_reported_and_then_repaired():
    one, _ = busy()
    history = one.load("logs")
    history.archive("kept")
    (path,) = Path("kept").iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    assert cachelab.load(["kept", "logs"]).problems["code"].to_list() == ["damaged_archive"]
    history.archive("kept")
    assert_same("logs")
