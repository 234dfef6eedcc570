"""No text of a log comes out of cachelab, and no log changes."""

import random
from contextlib import closing

import polars as pl
import pytest

import cachelab
from cachelab.read.files import read_file
from tests.read import formats, samples
from tests.read.samples import KEY, MARKER, TEXT
from tests.read.test_damage import TEXT_LOGS, damaged, places, retyped_cells, tear

FRAMES = ["sessions", "entries", "records", "requests", "misses", "findings", "problems"]


def assert_clean(text):
    assert MARKER not in text
    assert KEY not in text


def stored(folder):
    """Return the text of all files under a folder, with Parquet decoded."""
    texts = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        data = path.read_bytes()
        texts.append(data.decode(errors="replace"))
        if data.startswith(b"PAR1"):
            texts.append(pl.read_parquet(data).write_json())
    assert texts
    return "".join(texts)


@pytest.fixture
def logs(tmp_path):
    """A sound and some torn logs of each format, and a foreign file."""
    folder, rng = tmp_path / "logs", random.Random(0)
    for path in formats.write_all(folder):
        assert MARKER.encode() in path.read_bytes()
    for number, agent in enumerate([*TEXT_LOGS] * 3):
        (folder / f"torn-{number}.jsonl").write_bytes(damaged(agent, tear, rng)[1])
    samples.write(folder / "foreign.jsonl", [{TEXT: TEXT}])
    return folder


def test_no_text_reaches_a_frame_page_index_or_archive(logs, home):
    history = cachelab.load(logs)
    assert_clean(repr([read_file(str(path)) for path in logs.iterdir()]))  # What the index stores, compressed.
    for name in FRAMES:
        assert_clean(getattr(history, name).write_json())
    assert_clean(repr(history) + history._repr_html_())
    history.save(home / "all.html")
    history.archive(home / "archive")
    for number, name in enumerate(history.sessions.unique("agent", keep="first")["session_id"]):
        session = history.session(name)
        assert_clean(f"{session!r} {session.status()} {session.prefix_changes.write_json()}")
        session.save(home / f"{number}.html")
    assert_clean(stored(home))


@pytest.mark.parametrize("agent", TEXT_LOGS)
def test_no_problem_quotes_a_value_that_it_refuses(tmp_path, agent):
    make, path = formats.JSON[agent], tmp_path / "log"
    for *steps, key in places(make()):
        records = parent = make()
        for step in steps:
            parent = parent[step]
        parent[key] = [{TEXT: TEXT}] if isinstance(parent[key], str | None) else TEXT
        path.write_bytes(formats.encode(agent, records))
        assert MARKER not in repr(read_file(str(path))), (steps, key)


@pytest.mark.parametrize("agent", formats.DATABASES)
def test_no_problem_quotes_a_cell_that_it_refuses(tmp_path, agent):
    formats.DATABASES[agent](path := tmp_path / "a.db")
    for cell in retyped_cells(path):
        result = read_file(str(path))
        assert MARKER not in repr([result.problems, *(log.problems for log in result.logs)]), cell


def test_logs_are_untouched_and_nothing_appears_beside_them(logs):
    def contents():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in logs.iterdir()}

    before = contents()
    assert cachelab.load(logs).requests.height
    assert contents() == before


def test_a_database_in_use_and_its_journal_are_untouched(tmp_path):
    files = [tmp_path / "opencode.db", tmp_path / "opencode.db-wal"]
    with closing(samples.opencode_database(files[0])) as database:
        samples.insert(database, samples.opencode_session())
        before = [path.read_bytes() for path in files]
        assert samples.requests(samples.only_log(files[0]))
        assert [path.read_bytes() for path in files] == before
