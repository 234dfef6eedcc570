import os
import random
import stat
from pathlib import Path

import pytest

from cachelab.read import tap
from cachelab.read.files import read_file
from cachelab.read.log import Section
from cachelab.read.stamp import stamp
from tests.live.logs import START, PiLog

VERSION_1 = Path(__file__).with_name("tap-v1.jsonl").read_bytes()


@pytest.fixture
def log(tmp_path):
    log = PiLog(tmp_path / "log.jsonl")
    log.respond()
    log.respond()
    return log


def read(log, content=None):
    if content is not None:
        tap.folder().mkdir(parents=True, exist_ok=True)
        tap.file_of("one").write_bytes(content)
    return read_file(str(log.path)).logs[0]


def test_a_version_1_file_annotates_only_the_response_that_it_saw(log):
    found = read(log, VERSION_1)
    evidence = [(entry.tap_prefix, entry.http_status, entry.context_window) for entry in found.entries]
    assert evidence == [("k1", 200, 200_000), (None, None, None)]
    assert found.prefixes["k1"][2] == Section("tools", "read", "e94f7720ab15d6c3", 310)
    assert found.problems == []
    assert found.depends == {str(tap.file_of("one")): stamp(tap.file_of("one"))}
    seen = tap.read("one")
    assert (seen.run, seen.reset) == (START, START + 13_000)
    assert seen.responses[START + 10_000] == tap.Response(
        START + 10_000,
        START + 12_000,
        START + 11_000,
        START + 11_500,
        60,
        200_000,
        [429, 200],
        "k1",
        "changed",
        ["tools"],
    )


def test_an_absent_file_is_a_dependency_too(log, home):
    assert read(log).depends == {str(home / "data" / "tap" / "one.jsonl"): ""}


def test_an_ambiguous_start_is_not_matched(log):
    assert read(log, VERSION_1 * 2).entries[0].tap_prefix is None
    log.respond(timestamp=START + 10_000)
    assert [entry.tap_prefix for entry in read(log, VERSION_1).entries] == [None] * 3


def test_damage_is_reported_once_and_the_rest_is_used(log):
    found = read(log, b"SECRET\n" + VERSION_1 + b'{"type":"resp')
    tap.annotate(found)
    assert [each.problem for each in found.problems] == ["The tap's file one.jsonl is damaged on line 1"]
    assert found.entries[0].tap_prefix == "k1"
    tap.file_of("one").unlink()
    tap.annotate(found)
    assert (found.problems, found.entries[0].tap_prefix) == ([], None)


def test_a_run_in_a_newer_format_is_reported_and_skipped(log):
    newer = VERSION_1.replace(b'"format":1', b'"format":2') + b'{"type":"new"}\n'
    found = read(log, newer)
    assert [each.problem for each in found.problems] == ["The tap's file one.jsonl has the newer format 2 on line 1"]
    assert found.entries[0].tap_prefix is None
    assert read(log, newer + VERSION_1).entries[0].tap_prefix == "k1"


def test_an_unreadable_file_is_reported(log):
    tap.file_of("one").mkdir(parents=True)
    assert "cannot be read" in read(log).problems[0].problem


def test_overwritten_bytes_never_raise_or_change_the_counts(log):
    rng = random.Random(1)
    for _ in range(200):
        content = bytearray(VERSION_1)
        content[rng.randrange(len(content))] = rng.randrange(256)
        found = read(log, content)
        assert [entry.cache_read for entry in found.entries] == [900, 900]
        assert found.entries[0].tap_prefix in (None, *found.prefixes)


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
