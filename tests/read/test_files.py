"""Files and folders as people really have them."""

import gzip
import json
import os
import sys
from pathlib import Path

import pytest

import cachelab
from cachelab.read.io import compressed, decode
from tests.logs import PiLog, chain

LOG = chain((10, 0, 90), (10, 90, 0))
CLEAN = LOG.text().encode()


def loaded(data, name="a.jsonl"):
    Path(name).write_bytes(data)
    return cachelab.load(name)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        b"\n" + CLEAN.replace(b"\n", b"\n \n"),
        CLEAN.rstrip(),
        CLEAN.replace(b'"role"', '"text": "a\u2028b\x85", "role"'.encode()),
        CLEAN.replace(b'"role"', b'"text": "\\ud83d \xff", "x": NaN, "role"'),
        gzip.compress(CLEAN),
        compressed.zstd.compress(CLEAN),
    ],
    ids=["bom", "crlf", "blank lines", "no final newline", "line separators", "broken text", "gzip", "zstd"],
)
def test_an_ordinary_variant_gives_the_clean_result(data):
    history = loaded(data)
    assert history.records.equals(loaded(CLEAN, "clean.jsonl").records)
    assert (history.problems.height, history.session().complete) == (0, True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (LOG.text().encode("utf-16"), "UTF-16"), (b'{"a": 1}\n', "Not a log"), (b"PAR1 torn", "damaged")],
)
def test_an_unusable_file_names_its_cause_alone_or_beside_a_log(data, cause):
    with pytest.raises(cachelab.NoLogsError, match=cause):
        loaded(data)
    assert cause in cachelab.load(["a.jsonl", LOG.write()]).problems["problem"].item()


def test_a_cut_archive_keeps_the_lines_before_the_cut():
    log = chain(*[(n, 90, 0) for n in range(3000)])
    history = loaded(gzip.compress(log.text().encode())[:-2000], "a.jsonl.gz")
    assert 2000 < history.requests.height < 3000
    assert (history.problems["code"].item(), history.session().complete) == ("unreadable_file", False)


def test_limits_refuse_with_their_size(monkeypatch):
    monkeypatch.setattr(compressed, "MAX_DECOMPRESSED_BYTES", 1 << 20)
    monkeypatch.setattr(decode, "MAX_LINE_BYTES", 1 << 20)
    with pytest.raises(cachelab.NoLogsError, match="Decompresses to more than the limit of 1 MB"):
        loaded(gzip.compress(CLEAN * 5000))
    history = loaded(CLEAN + b"x" * (2 << 20))
    assert history.problems["line", "code"].row(0) == (4, "over_limit")


@pytest.mark.parametrize(
    ("junk", "code"), [(b"{}\n", "over_limit"), (b"{x\n", "over_limit"), (b"{}", "unreadable_line")]
)
def test_a_flood_of_junk_stops_at_a_limit(junk, code):
    history = loaded(CLEAN + junk * 50_000)
    assert history.problems.filter(code=code).height == 1
    assert (history.requests.height, history.entries.height < 11_000) == (2, True)


def test_deep_nesting_costs_only_its_line():
    history = loaded(CLEAN + b'{"type": "custom", "data": ' + b"[" * 200_000 + b"]" * 200_000 + b"}\n")
    assert (history.requests.height, history.problems["line"].item()) == (2, 4)


def test_folders_with_any_name_are_walked_and_loops_end():
    LOG.write("журнал [old]/deep/A.JSONL")
    chain((1, 9, 0), name="b").write("журнал [old]/b.jsonl.reset.2026-03-01")
    Path("журнал [old]/package.json").write_text("{}", encoding="utf-8")
    Path("журнал [old]/deep/loop").symlink_to("..")
    Path("журнал [old]/again.jsonl").symlink_to("deep/A.JSONL")
    for source, sessions in (("журнал [old]", 2), ("журнал [old]/**/*.JSONL", 1), ("ж*/deep", 2)):
        history = cachelab.load(source)
        assert (history.sessions.height, history.problems.height) == (sessions, 0), source


def test_a_file_that_is_missing_or_a_dead_link_is_a_problem():
    LOG.write("logs/a.jsonl")
    Path("logs/dead.jsonl").symlink_to("nowhere.jsonl")
    Path("logs/self.jsonl").symlink_to("self.jsonl")
    problems = cachelab.load(["logs", "gone.jsonl"]).problems
    assert problems["code"].to_list() == ["unreadable_file"] * 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_a_folder_does_not_hang_the_load():
    LOG.write("logs/a.jsonl")
    os.mkfifo("logs/pipe.jsonl")
    assert cachelab.load("logs").sessions.height == 1


def test_a_backup_counts_once_and_a_different_session_with_the_same_id_is_kept():
    LOG.write("logs/a.jsonl")
    chain((10, 0, 90)).write("logs/backup.jsonl")
    assert cachelab.load("logs").sessions["session_id", "records"].rows() == [("s", 2)]
    chain((7, 0, 3)).write("logs/other.jsonl")
    history = cachelab.load("logs")
    assert (history.sessions["session_id"].to_list(), history.requests.height) == (["s", "s~2"], 3)


def test_labels_are_cleaned_but_stay_distinct():
    log = PiLog(cwd="/x/\x1b]0;title\x07" + "y" * 300)
    for model in ("m\x1b[31m", "m\x1b[32m", "sk-ant-api03-" + "k" * 30):
        log.response(1, 9, 0, model=model)
    history = log.load()
    shown = json.dumps([history.sessions["project"].item(), *history.records["model"]])
    assert not any(part in shown for part in ("u001b", "title", "kkk", "y" * 128))
    assert history.records["model_changed"].to_list() == [None, True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes as a name")
def test_a_file_name_that_is_not_unicode_loads():
    LOG.write(os.fsdecode(b"caf\xe9/d\xe9j\xe0.jsonl"))
    history = cachelab.load(".")
    assert (history.requests.height, history.archive("kept")) == (2, 1)
