import errno
import os
from pathlib import Path

import polars as pl
import pytest

import cachelab
from cachelab.store import archive_file
from tests.logs import PRICES, PiLog, chain, load
from tests.read.samples import write_all

VERSION_1 = Path(__file__).with_name("archive-v1")


def stored(folder="kept"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_archive_opens_as_the_same_history_with_causes_and_own_prices():
    log = PiLog()
    log.message("system", sections={"rules": "a"})
    log.response(0, 0, 9000)
    log.response(0, 0, 9000, wait=400)
    log.message("system", sections={"rules": "b"})
    log.response(0, 0, 9000)
    Path("logs").mkdir()
    write_all(Path("logs"))
    history = cachelab.load(["logs", log.write()], prices=PRICES)
    assert history.archive("kept") == history.sessions.height
    again = cachelab.load("kept")
    assert {"expired", "system_changed"} <= set(again.misses["cause"])
    for name in ("entries", "records", "requests", "misses", "findings", "models"):
        assert getattr(again, name).equals(getattr(history, name)), name
    assert again.sessions.drop("file").equals(history.sessions.drop("file"))


def test_archiving_again_adds_only_what_is_new_and_keeps_what_the_logs_lost():
    growing, lost = chain((10, 0, 90)), chain((1, 9, 0), name="lost")
    load(growing, lost).archive("kept")
    before = stored()
    assert (load(growing, lost).archive("kept"), stored()) == (0, before)
    growing.response(10, 90, 0)
    assert (growing.load().archive("kept"), len(stored())) == (1, 2)
    assert chain((10, 0, 90)).load().archive("kept") == 0
    assert cachelab.load("kept").requests.height == 3


def test_a_log_that_was_rewritten_keeps_both_versions_and_counts_their_common_part_once():
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    chain((10, 0, 90), (20, 80, 0)).load().archive("kept")
    assert sorted(cachelab.load("kept").requests["input"]) == [10, 10, 20]


def test_a_log_and_its_older_archive_count_once():
    log = chain((10, 0, 90))
    log.load().archive("kept")
    log.response(10, 90, 0)
    history = cachelab.load(["kept", log.write()])
    assert (history.sessions.height, history.requests.height, history.problems.height) == (1, 2, 0)


def test_a_full_disk_leaves_the_archive_whole(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    chain((10, 0, 90)).load().archive("kept")
    before = stored()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(cachelab.CachelabError, match="No space left"):
        chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    assert stored() == before


def test_what_a_killed_writer_left_changes_nothing():
    chain((10, 0, 90)).load().archive("kept")
    older = stored()
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    for name, data in (older | {".1234.draft": b"PAR1 half"}).items():
        Path("kept", name).write_bytes(data)
    history = cachelab.load("kept")
    assert (history.requests.height, history.problems.height) == (2, 0)


def test_a_newer_format_is_refused_and_left_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive_file, "FORMAT", archive_file.FORMAT + 1)
        chain((10, 0, 90)).load().archive("kept")
    newer = stored()
    with pytest.raises(cachelab.NoLogsError, match="newer than format 2; upgrade cachelab"):
        cachelab.load("kept")
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    assert newer.items() < stored().items()


def test_polars_reads_it_directly():
    load(chain((10, 0, 90)), chain((1, 9, 0), name="b")).archive("kept")
    assert sorted(pl.read_parquet("kept/*.parquet")["session_id", "cache_read"].rows()) == [("b", 9), ("s", 0)]


def test_duckdb_reads_it_directly():
    duckdb = pytest.importorskip("duckdb")
    load(chain((10, 0, 90)), chain((1, 9, 0), name="b")).archive("kept")
    assert duckdb.sql("select sum(input), count(distinct session_id) from 'kept/*.parquet'").fetchall() == [(11, 2)]


def test_a_version_1_archive_opens_whole():
    history = cachelab.load(VERSION_1)
    assert history.requests["kind", "prompt_tokens", "cache_write_1h"].rows() == [
        *(("assistant", 9003, None), ("cache_warm", 9003, 0), ("assistant", 9103, None)),
        *(("assistant", 9203, 9200), ("compaction", 500, 0), ("assistant", None, None)),
    ]
    assert history.misses["cause"].to_list() == ["expired", "system_changed"]
    assert history.requests["cost"][0] == pytest.approx(0.003 + 11.25 + 0.05)
    assert history.session().prefix_changes["section", "length_after"].rows() == [("rules", 2)]
    assert (history.sessions["simulated"].item(), set(history.problems["line"])) == (True, {11})
