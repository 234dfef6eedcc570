"""A new process goes on from where an earlier one stopped reading."""

import gzip
import os
import pickle
import random
import time
import zlib
from pathlib import Path

import pytest

import cachelab
from cachelab.read.agents.pi.reader import Reader
from cachelab.read.files import read_file
from cachelab.store import disk
from cachelab.store.index import checkpoints
from cachelab.store.index.tail import Tail
from cachelab.store.index.version import code_version
from tests.logs import RunningLog
from tests.read import formats
from tests.read.samples import KEY, MARKER, TEXT


@pytest.fixture(autouse=True)
def after_every_byte(monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 1)


@pytest.fixture
def decoded(monkeypatch):
    seen, add = [], Reader.add
    monkeypatch.setattr(Reader, "add", lambda self, record: (seen.append(record.id), add(self, record)))
    return seen


@pytest.fixture
def log(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    for _ in range(40):
        log.respond()
    return log


def read_on(path):
    tail = Tail(str(path), lasting=True)
    tail.update()
    return tail.logs


def kept():
    return b"".join(path.read_bytes() for path in disk.cache_folder().glob("reader-*"))


@pytest.mark.parametrize("format", formats.LINES)
def test_a_log_that_grows_in_any_pieces_loads_as_without_the_index_and_leaves_no_text(format):
    content, path, rng = formats.text(format).replace(KEY.encode(), b""), Path("log.jsonl"), random.Random(1)
    ends = [place + 1 for place, byte in enumerate(content) if byte == ord("\n")]
    for end in sorted({*rng.sample(ends, min(len(ends), 3)), rng.randrange(len(content)), len(content)}):
        path.write_bytes(content[:end])
        try:
            indexed = cachelab.load(path)
        except cachelab.NoLogsError:
            continue
        fresh = cachelab.load(path, cache=False)
        assert all(getattr(indexed, name).equals(getattr(fresh, name)) for name in ("entries", "problems")), end
    assert indexed.requests.equals(fresh.requests)
    assert MARKER.encode() not in kept()


@pytest.mark.parametrize("format", ["pi", "claude", "codex"])
def test_going_on_after_each_line_gives_what_one_read_gives_and_keeps_no_text(format):
    path = Path("log.jsonl").absolute()
    for line in formats.text(format).splitlines(keepends=True):
        with path.open("ab") as stream:
            stream.write(line)
        assert read_on(path) == read_file(str(path)).logs
        with path.open("rb") as stream:
            recalled = checkpoints.recall(str(path), stream)
        assert MARKER.encode() not in kept()
    assert recalled[1] == path.stat().st_size


def test_the_index_decodes_only_the_new_lines_of_a_log_that_keeps_growing(log, decoded):
    for _ in range(3):
        decoded.clear()
        log.respond()
        requests = cachelab.load(log.path).requests
    assert (decoded, requests.height) == (["e43"], 43)


@pytest.mark.parametrize(
    ("more", "hours", "cache", "is_kept"),
    [(0, 23, True, True), (1, 23, True, False), (0, 25, True, False), (0, 23, False, False)],
)
def test_a_large_and_recent_log_gets_a_checkpoint_before_it_grows(log, monkeypatch, more, hours, cache, is_kept):
    monkeypatch.setattr(checkpoints, "_LARGE_BYTES", log.path.stat().st_size + more)
    os.utime(log.path, (0, time.time() - 3600 * hours))
    cachelab.load(log.path, cache=cache)
    assert bool(kept()) == is_kept


def test_an_edit_in_the_middle_that_keeps_the_length_is_noticed(log):
    read_on(log.path)
    lines = log.path.read_bytes().splitlines(keepends=True)
    lines[20] = lines[20].replace(b'"cacheRead": 900', b'"cacheRead": 111')
    log.path.write_bytes(b"".join(lines))
    log.respond()
    assert [entry.cache_read for entry in read_on(log.path)[0].entries].count(111) == 1


@pytest.mark.parametrize(("more", "is_kept"), [(0, True), (1, False)])
def test_a_checkpoint_waits_for_enough_bytes(log, monkeypatch, more, is_kept):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", log.path.stat().st_size + more)
    read_on(log.path)
    assert bool(kept()) == is_kept


def test_a_reader_that_holds_a_key_is_not_kept(log):
    log.respond(model=TEXT)
    assert len(read_on(log.path)[0].entries) == 41
    assert not kept()


def test_a_checkpoint_can_call_nothing_but_a_readers_classes(log):
    class Removal:
        def __reduce__(self):
            return os.remove, (str(log.path),)

    content = log.path.read_bytes()
    planted = len(content), zlib.crc32(content), pickle.dumps(Removal())
    disk.remember(checkpoints._name(str(log.path)), code_version(), planted)
    assert len(read_on(log.path)[0].entries) == 40
    assert log.path.exists()


def test_lines_that_show_through_their_compression_are_not_taken_for_the_log(log):
    log.path.write_bytes(gzip.compress(log.path.read_bytes(), compresslevel=0))
    (found,) = read_on(log.path)
    assert (found.session_id, found.problems) == ("one", [])
