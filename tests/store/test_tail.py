import gzip
import random

import pytest

from cachelab.read.agents.pi import reader as pi
from cachelab.read.files import read_file
from cachelab.store.index.tail import Tail
from tests.logs import RunningLog


@pytest.fixture
def log(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    log.respond()
    return log


@pytest.fixture
def tail(log):
    tail = Tail(str(log.path))
    assert tail.update()
    return tail


def reads(tail):
    return [entry.cache_read for entry in tail.logs[0].entries]


def test_only_appended_lines_are_decoded(log, tail, monkeypatch):
    added, add = [], pi.Reader.add
    monkeypatch.setattr(pi.Reader, "add", lambda self, record: (added.append(record.id), add(self, record)))
    assert not tail.update()
    log.respond(read=5)
    assert tail.update()
    assert (added, reads(tail)) == (["e2"], [900, 5])


def test_a_half_written_line_waits(log, tail):
    line = log.unwritten(read=5)
    log.append(line[:40])
    assert not tail.update()
    log.append(line[40:])
    assert tail.update()
    assert (reads(tail), tail.logs[0].problems) == ([900, 5], [])


def test_growth_in_any_pieces_ends_as_one_read_does(log):
    for _ in range(3):
        log.append(b"damaged\n\r\n")
        log.respond(model="é😀")
    content, rng = b"\xef\xbb\xbf" + log.path.read_bytes().rstrip(), random.Random(2)
    for size in (1, 7, 300, 300):
        log.path.write_bytes(b"")
        tail, done = Tail(str(log.path)), 0
        while done < len(content):
            log.append(content[done : (done := done + rng.randint(1, size))])
            tail.update()
        assert tail.logs == read_file(str(log.path)).logs


@pytest.mark.parametrize("responses", [0, 1, 3])
def test_a_file_rewritten_shorter_as_long_or_longer_is_read_afresh(log, tail, responses):
    log = RunningLog(log.path, "two")
    for _ in range(responses):
        log.respond(read=111)
    assert tail.update()
    assert (tail.logs[0].session_id, reads(tail)) == ("two", [111] * responses)


def test_a_file_may_vanish_and_return(log, tail):
    content = log.path.read_bytes()
    log.path.unlink()
    assert tail.update()
    assert (tail.logs, tail.result.problems[0].code) == ([], "unreadable_file")
    log.append(content)
    assert tail.update()
    assert reads(tail) == [900]


def test_a_compressed_log_is_read_whole(log):
    log.path.write_bytes(gzip.compress(log.path.read_bytes()))
    tail = Tail(str(log.path))
    assert (tail.update(), reads(tail), tail.update()) == (True, [900], False)
