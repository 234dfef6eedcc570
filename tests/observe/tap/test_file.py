import os
import random
import stat
from pathlib import Path

import pytest

import cachelab
from cachelab.model.log import Section
from cachelab.observe.tap import file as tap
from cachelab.observe.tap.join import with_tap
from cachelab.read.files import read_file
from cachelab.read.io.workers import read_batch
from tests.logs import RUN_START, RunningLog

VERSION_1 = Path(__file__).with_name("tap-v1.jsonl").read_bytes()


@pytest.fixture
def log(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    log.respond()
    log.respond()
    return log


def read(log, content=None):
    """Return the log and its usage rows, with the tap's evidence."""
    if content is not None:
        tap.folder().mkdir(parents=True, exist_ok=True)
        tap.file_of("one").write_bytes(content)
    batch = with_tap(read_batch(read_file, [str(log.path)]))
    return batch.results[0].logs[0], batch.rows.usage


def test_a_version_1_file_is_joined_only_to_the_response_that_it_saw(log):
    found, usage = read(log, VERSION_1)
    assert usage["tap_prefix", "http_status", "context_window"].rows() == [("k1", 200, 200_000), (None, None, None)]
    assert found.prefixes["k1"][2] == Section("tools", "read", "e94f7720ab15d6c3", 310)
    assert found.problems == []
    seen = tap.read("one")
    assert (seen.run, seen.reset) == (RUN_START, RUN_START + 13_000)
    assert seen.responses[RUN_START + 10_000] == tap.Response(
        RUN_START + 10_000,
        RUN_START + 12_000,
        RUN_START + 11_000,
        RUN_START + 11_500,
        60,
        200_000,
        [429, 200],
        "k1",
        "changed",
        ["tools"],
    )


def test_another_data_folder_gives_the_same_with_and_without_the_index(log, monkeypatch):
    read(log, b"damaged\n")
    assert cachelab.load(log.path).problems["code"].to_list() == ["damaged_tap"]
    monkeypatch.setenv("CACHELAB_DATA_DIR", "elsewhere")
    assert cachelab.load(log.path).problems.height == cachelab.load(log.path, cache=False).problems.height == 0


def test_an_ambiguous_start_is_not_matched(log):
    assert read(log, VERSION_1 * 2)[1]["tap_prefix"].to_list() == [None] * 2
    log.respond(timestamp=RUN_START + 10_000)
    assert read(log, VERSION_1)[1]["tap_prefix"].to_list() == [None] * 3


def test_damage_is_reported_once_and_the_rest_is_used(log):
    found, usage = read(log, b"SECRET\n" + VERSION_1 + b'{"type":"resp')
    assert ([each.code for each in found.problems], usage["tap_prefix"][0]) == (["damaged_tap"], "k1")
    assert "SECRET" not in repr(found)


def test_a_run_in_a_newer_format_is_reported_and_skipped(log):
    newer = VERSION_1.replace(b'"format":1', b'"format":2') + b'{"type":"new"}\n'
    found, usage = read(log, newer)
    assert ([each.code for each in found.problems], usage["tap_prefix"][0]) == (["newer_format"], None)
    assert read(log, newer + VERSION_1)[1]["tap_prefix"][0] == "k1"


def test_an_unreadable_file_is_reported(log):
    tap.file_of("one").mkdir(parents=True)
    assert [each.code for each in read(log)[0].problems] == ["damaged_tap"]


def test_overwritten_bytes_never_raise_or_change_the_counts(log):
    rng = random.Random(1)
    for _ in range(60):
        content = bytearray(VERSION_1)
        content[rng.randrange(len(content))] = rng.randrange(256)
        found, usage = read(log, content)
        assert usage["cache_read"].to_list() == [900, 900]
        assert usage["tap_prefix"][0] in (None, *found.prefixes)


def test_appending_after_a_torn_line_loses_only_that_line(log):
    read(log, VERSION_1[:-9])
    tap.append("one", [tap.Run(1, 5)])
    assert (tap.read("one").run, len(tap.read("one").problems)) == (5, 1)


@pytest.mark.parametrize("session", ["one", "../../out", "a\0b", "x" * 400])
def test_files_are_owner_only_and_stay_in_their_folder(session):
    tap.append(session, [tap.Run(1, 5)])
    [file] = tap.folder().iterdir()
    assert tap.read(session).run == 5
    assert os.name == "nt" or [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
