import errno
import os
import random
import shutil
from pathlib import Path

import msgspec
import pytest

import cachelab
from cachelab.model.log import UnreadableError
from cachelab.store.archive import archive_file
from cachelab.store.archive.folder import Folder
from cachelab.store.index import shards
from cachelab.text.cleaning import digest
from tests.logs import chain, load
from tests.store.test_archive import VERSION_1, stored

FIRST, SECOND, THIRD = (10, 0, 90), (20, 90, 0), (30, 90, 0)


def cut(size):
    (file,) = Path("kept").iterdir()
    file.write_bytes(file.read_bytes()[:size])


def inputs_and_problems():
    history = cachelab.load("kept", cache=False)
    return sorted(history.requests["input"]), history.problems["code"].to_list()


@pytest.mark.parametrize("size", [0, 3, 1000, -1])
@pytest.mark.parametrize("growth", [[], [SECOND]])
def test_archiving_again_repairs_a_file_that_was_cut_short(size, growth):
    chain(FIRST).load().archive("kept")
    cut(size)
    with pytest.raises(cachelab.NoLogsError, match="archive file is damaged"):
        cachelab.load("kept")
    assert chain(FIRST, *growth).load().archive("kept") == 1
    assert (inputs_and_problems(), len(stored())) == (([10, 20] if growth else [10], []), 1)


def test_a_damaged_file_that_held_more_than_the_log_stays_a_problem():
    chain(FIRST, SECOND).load().archive("kept")
    cut(1000)
    chain(FIRST).load().archive("kept")
    assert inputs_and_problems() == ([10], ["damaged_archive"])


def test_a_damaged_file_of_format_1_is_set_aside_when_its_session_is_archived_again():
    shutil.copytree(VERSION_1, "kept")
    cut(1000)
    cachelab.load(VERSION_1).archive("kept")
    assert sorted(Path(name).suffix for name in stored()) == [".damaged", ".parquet"]
    assert cachelab.load("kept").problems["code"].equals(cachelab.load(VERSION_1).problems["code"])


def test_a_flipped_bit_is_noticed_in_every_part_of_a_file():
    chain(FIRST, SECOND).load().archive("kept")
    ((name, data),) = stored().items()
    seal = data.rindex(b"blake2b-128:")
    for place in {*range(0, len(data), 7), *range(seal, seal + 44), len(data) - 1}:
        flipped = bytearray(data)
        flipped[place] ^= 1 << place % 8
        with pytest.raises(UnreadableError, match="damaged"):
            archive_file.decode(name, bytes(flipped))


def test_an_altered_file_of_format_1_is_reported():
    shutil.copytree(VERSION_1, "kept")
    assert "damaged_archive" not in cachelab.load("kept").problems["code"]
    (file,) = Path("kept").iterdir()
    file.write_bytes(file.read_bytes().replace(b'"simulated":true', b'"simulated":true'.replace(b"sim", b"sin")))
    assert "damaged_archive" in cachelab.load("kept", cache=False).problems["code"]


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_full_disk_leaves_the_archive_whole(monkeypatch, scheme):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    chain((10, 0, 90)).load().archive("kept")
    before = stored()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(cachelab.CachelabError, match="No space left"):
        chain((10, 0, 90), (10, 90, 0)).load().archive(f"{scheme}{Path('kept').absolute()}")
    assert stored() == before


def test_what_a_killed_writer_left_changes_nothing():
    chain((10, 0, 90)).load().archive("kept")
    older = stored()
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    for name, data in (older | {".1234.draft": b"PAR1 half"}).items():
        Path("kept", name).write_bytes(data)
    history = cachelab.load("kept")
    assert (history.requests.height, history.problems.height) == (2, 0)
    os.utime("kept/.1234.draft", (0, 0))
    chain((1, 9, 0), name="other").load().archive("kept")
    assert (len(stored()), cachelab.load("kept").requests.height) == (2, 3)


def test_a_newer_format_is_refused_and_left_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive_file, "FORMAT", archive_file.FORMAT + 1)
        chain((10, 0, 90)).load().archive("kept")
    newer = stored()
    with pytest.raises(cachelab.NoLogsError, match="newer than format 2; upgrade cachelab"):
        cachelab.load("kept")
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    assert newer.items() < stored().items()


def test_a_file_with_a_field_of_a_later_release_opens_and_is_never_removed(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive_file, "replace", lambda log, **changes: msgspec.to_builtins(log) | changes | {"new": 1})
        chain(FIRST).load().archive("kept")
    later = stored()
    assert [chain(FIRST, SECOND).load().archive("kept") for _ in range(2)] == [1, 0]
    assert later.items() < stored().items()
    assert inputs_and_problems() == ([10, 20], [])


@pytest.mark.parametrize("labels", [[None], ["one", "two"]])
def test_a_load_finds_a_session_whose_file_is_replaced_after_the_listing(monkeypatch, labels):
    load(chain(FIRST), chain(THIRD, name="other")).archive("kept")
    grown, read = chain(FIRST, SECOND).load(), shards.read

    def archive_and_read(*arguments, **options):
        grown.archive("kept")
        return read(*arguments, **options)

    monkeypatch.setattr(shards, "read", archive_and_read)
    history = cachelab.load(dict.fromkeys(labels, "kept"))
    assert sorted(history.requests["input"]) == [10, 20, 30]
    assert set(history.problems["code"]) <= {"two_labels"}


@pytest.mark.parametrize("step", ["read", "write", "remove"])
def test_two_writers_lose_nothing_wherever_one_overtakes_the_other(monkeypatch, step):
    chain(FIRST).load().archive("kept")
    branch = chain(FIRST)
    branch.response(*THIRD, id="branch")
    slow, quick, original = chain(FIRST, SECOND).load(), branch.load(), getattr(Folder, step)

    def overtaken(*arguments):
        monkeypatch.setattr(Folder, step, original)
        quick.archive("kept")
        return original(*arguments)

    monkeypatch.setattr(Folder, step, overtaken)
    slow.archive("kept")
    assert (inputs_and_problems(), len(stored())) == (([10, 20, 30], []), 1)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_was_archived_is_there_once_or_its_loss_is_reported(seed):
    """Each request has an `input` of its own, so that a lost or doubled one shows."""
    chance = random.Random(seed)
    logs = {name: chain((number, 0, 0), name=name) for number, name in enumerate("ab", 1)}
    load(chain((9, 0, 0), name="bystander")).archive("kept")
    archived = {"a": set(), "b": set()}
    lost = {"a": set(), "b": set()}
    for step in range(10, 40):
        name = chance.choice("ab")
        log, files = logs[name], sorted(Path("kept").glob(f"pi-{digest(name)}-*"))
        action = chance.choice(["grow", "grow", "archive", "archive", "delete", "damage"])
        if action == "grow":
            log.response(step, id=f"r{step}")
        elif action == "delete":  # All but the last entry, as an agent that trims its log would.
            del log.lines[1:-1]
        elif action == "damage" and files:
            for file in files:
                data = bytearray(file.read_bytes() or b" ")
                data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
                file.write_bytes(data[: chance.choice([len(data), chance.randrange(len(data))])])
            lost[name] |= archived[name]
            archived[name] = set()
        elif action == "archive":
            history = log.load()
            history.archive("kept")
            archived[name] |= set(history.requests["input"])
            kept = cachelab.load("kept", cache=False)
            damaged = kept.problems.filter(code="damaged_archive").height
            assert sorted(kept.requests["input"]) == sorted({9} | archived["a"] | archived["b"])
            assert (damaged == 0) == all(lost[each] <= archived[each] for each in "ab")
            assert len(stored()) == kept.sessions.height + damaged
