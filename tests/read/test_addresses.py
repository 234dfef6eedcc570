"""E-mail addresses in names are redacted."""

import polars as pl
import pytest

import cachelab
from cachelab.read.io.batch import cleaned
from cachelab.text import cleaning
from cachelab.text.cleaning import MAX_NAME, clean, plain
from tests.logs import chain

ANN = "ann.lee+ci@example.com"
WITH = [ANN, f"/home/{ANN}/app", f"sub@{ANN}", f"{ANN}.jsonl", f"{ANN}_2", "ann@163.com", "ann@bücher.de"]
WITH += [
    "ann%40example.com",
    f"{ANN}+{ANN}@example.org",
    f"{ANN} sk-{'a' * 30}",
    f"{ANN}/{'x' * 105}",
    "an\x00n@example.com",
]
WITHOUT = [
    "a1b2@0f6e-77",
    "sub@main.jsonl",
    "claude-opus-4-5@20251101",
    "pkg@1.2.3",
    "pkg@1.2.3-beta.rc",
    "@scope/a.js",
]
WITHOUT += ["git@github.com:acme/app.git", "abfs://logs@acme.dfs.core.windows.net/a"]


@pytest.mark.parametrize("name", WITH)
def test_an_address_is_redacted_once_and_for_all(name):
    shown = clean(name)
    assert ("[redacted]" in shown, "ann" in shown, len(shown) <= MAX_NAME) == (True, False, True)
    assert shown == clean(shown) == clean(plain(name)) == cleaned(pl.Series([name]), MAX_NAME).item()


@pytest.mark.parametrize("name", WITHOUT)
def test_what_only_looks_like_an_address_stays(name):
    assert clean(name) == cleaned(pl.Series([name]), MAX_NAME).item() == name


def test_many_addresses_stay_apart():
    assert len({clean(f"user{n}@example.com") for n in range(20_000)}) == 20_000


def sources(tmp_path):
    rows = [f"2026-03-02T09:0{n}:00Z,{ANN},/{n % 2}/{ANN},m,900,0,0,{n}" for n in range(4)]
    header = "time,session_id,project,model,input,cache_read,cache_write,output"
    (folder := tmp_path / ANN).mkdir()
    (folder / "rows.csv").write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    for name in (ANN, "plain"):
        log = chain((5, 0, 9000), (len(name), 0, 9000), name=name.replace("ci", "pi"), cwd=f"/home/{ANN}")
        log.write(folder / f"{name}.jsonl")
    (folder / "torn.jsonl").write_text("{\n", encoding="utf-8")
    return {ANN: folder}


def test_no_frame_page_or_archive_has_an_address_though_it_still_selects(tmp_path):
    history = cachelab.load(sources(tmp_path))
    history.archive(tmp_path / "archive")
    texts = [frame.write_json() for frame in (history.requests, history.sessions, history.problems)]
    texts += [history.save(tmp_path / "page.html").read_text(encoding="utf-8")]
    for path in (tmp_path / "archive").iterdir():
        texts += [pl.read_parquet(path).write_json(), str(pl.read_parquet_metadata(path))]
    assert not [text for text in texts if "ann.lee" in text]
    assert history.session(ANN).records.height == history.filter(project=f"/home/{ANN}").requests.height == 4
    assert history.filter(label=[ANN]).requests.height == 8


def test_an_archive_from_before_shows_its_addresses_redacted_and_does_not_double(tmp_path, monkeypatch):
    logs, archive = sources(tmp_path), tmp_path / "archive"
    with monkeypatch.context() as before:
        before.setattr(cleaning, "without_addresses", lambda text: text)
        cachelab.load(logs, cache=False).archive(archive)
    assert ANN in pl.read_parquet(archive / "rows-*.parquet")["session_id"]
    for _ in range(2):
        for history in (cachelab.load(archive), cachelab.load([archive, logs[ANN]])):
            assert (history.requests.height, history.sessions.height) == (8, 3)
            assert "ann.lee" not in history.requests.write_json() + history.sessions.write_json()
        cachelab.load(logs).archive(archive)
    assert cachelab.load(logs).archive(archive) == 0
