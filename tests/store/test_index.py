import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cachelab
from cachelab.read.agents.pi.reader import Reader
from cachelab.store.index import shards, version
from tests.logs import chain

FRAMES = ("sessions", "entries", "requests", "problems")


@pytest.fixture
def logs():
    made = [chain((n, 0, 9000), (n, 9000, 0), name=f"s{n}-") for n in range(40)]
    made[0].lines.append("torn")
    for log in made:
        log.write(f"logs/{log.name}.jsonl")
    cachelab.load("logs")
    return made


@pytest.fixture
def reads(logs, monkeypatch):
    seen, real = [], Reader.__init__
    monkeypatch.setattr(Reader, "__init__", lambda self, file: seen.append(Path(file).stem) or real(self, file))
    return seen


def assert_fresh():
    indexed, fresh = cachelab.load("logs"), cachelab.load("logs", cache=False)
    for name in FRAMES:
        assert getattr(indexed, name).equals(getattr(fresh, name)), name


def test_only_new_and_changed_files_are_read_again(logs, reads):
    logs[3].response(1, 9000, 0)
    logs[3].write("logs/s3-.jsonl")
    chain((1, 9, 0), name="new").write("logs/new.jsonl")
    assert cachelab.load("logs/s5-.jsonl").sessions.height == 1
    assert cachelab.load("logs").requests.height == cachelab.load("logs").requests.height == 82
    assert sorted(reads) == ["new", "s3-"]


def test_rewritten_truncated_and_deleted_logs_give_what_a_fresh_load_gives(logs):
    rewritten = Path("logs/s1-.jsonl")
    before = rewritten.stat()
    rewritten.write_bytes(rewritten.read_bytes().replace(b"9000", b"8000"))
    os.utime(rewritten, ns=(before.st_atime_ns, before.st_mtime_ns))
    os.truncate("logs/s2-.jsonl", 400)
    Path("logs/s3-.jsonl").unlink()
    assert_fresh()


def test_a_new_reader_version_reads_everything_again(reads, monkeypatch):
    monkeypatch.setattr(shards, "code_version", lambda: "newer")
    cachelab.load("logs")
    assert len(reads) == 40


@pytest.mark.parametrize(
    "file", ["model/log.py", "read/agents/pi/reader.py", "store/archive/archive_file.py", "text/cleaning.py"]
)
def test_the_version_follows_all_code_that_shapes_an_entry(file):
    package = Path(shutil.copytree(Path(cachelab.__file__).parent, "package"))
    before = version.fingerprint(package)
    (package / file).write_bytes((package / file).read_bytes() + b"\n")
    assert version.fingerprint(package) != before


def test_a_damaged_index_gives_what_a_fresh_load_gives(logs, home):
    for number, shard in enumerate(sorted((home / "cache").iterdir())):
        data = bytearray(shard.read_bytes())
        data[len(data) * number // 33] ^= 1
        shard.write_bytes([data, data[:100], b""][number % 3])
    assert_fresh()


def test_an_unwritable_folder_only_costs_time(logs, monkeypatch):
    monkeypatch.setenv("CACHELAB_CACHE_DIR", "logs/s1-.jsonl/below-a-file")
    assert_fresh()


def test_loads_at_the_same_time_agree(logs, monkeypatch):
    monkeypatch.setenv("CACHELAB_CACHE_DIR", "shared-by-all")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: cachelab.load("logs").requests.height, range(3))) == [80] * 3
    assert_fresh()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_index_is_the_owners_alone(logs, home):
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home / "cache").iterdir()} == {0o600}
    assert stat.S_IMODE((home / "cache").stat().st_mode) == 0o700


def test_deleted_logs_leave_the_index(home, monkeypatch):
    monkeypatch.setattr(shards, "_SHARDS", 1)
    sizes = []
    for number in range(4):
        path = chain((1, 9, 0)).write(f"{number}.jsonl")
        cachelab.load(path)
        path.unlink()
        sizes.append((home / "cache/index-00").stat().st_size)
    assert max(sizes) < sizes[0] + 20


def test_without_the_cache_nothing_is_written(home):
    assert chain((1, 9, 0)).load(cache=False).requests.height == 1
    assert not (home / "cache").exists()


def test_the_further_shards_of_earlier_releases_are_removed(home):
    (home / "cache").mkdir()
    for number in range(32):
        (home / f"cache/index-{number:02}").touch()
    cachelab.load(chain((1, 9, 0)).write())
    assert sorted(int(path.name[-2:]) for path in (home / "cache").glob("index-*")) == list(range(shards._SHARDS))
