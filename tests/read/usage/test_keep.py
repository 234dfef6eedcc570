"""Text of a user's own comes through only where `keep` names it."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import cachelab
from cachelab.cli import main
from cachelab.cli.output import print_csv
from cachelab.store.archive import archive_file
from tests.logs import chain
from tests.read import samples

PRIVATE = {"q": "hello", "问题": "你好世界", "k": "abc123xyz", "peer": "10.1.2.3"}
BODY = {"type": "message", "id": "m", "model": "x", "usage": {"input_tokens": 5, "output_tokens": 1}}


def table(name="frame", session="a", **further):
    counts = {"input": 5, "cache_read": [0, 0], "cache_write": 9000, "model": "claude-sonnet-4-5", "output": 1}
    frame = pl.DataFrame({"session_id": session, "time": [1_772_000_000, 1_772_001_000], **counts, **further})
    if name == "frame":
        return frame
    getattr(frame, f"write_{name.split('.')[1]}")(name)
    return name


def further(history):
    plain = cachelab.load(table()).requests.columns
    return history.requests.select(history.requests.columns[len(plain) :]).to_dict(as_series=False)


@pytest.mark.parametrize("name", ["frame", "a.csv", "a.ndjson", "a.json", "a.parquet"])
def test_only_named_text_and_numbers_come_through(name):
    source = table(name, **PRIVATE, born=date(1990, 1, 2), team="ads", seats=3, load=[1.0, 0.5], paid=True)
    history = cachelab.load(source, keep=["team"])
    assert further(history) == {"team": ["ads"] * 2, "seats": [3, 3], "load": [1, 0.5], "paid": [True] * 2}
    ((problem, action),) = history.problems["problem", "action"].rows()
    assert problem.endswith("q, 问题, k, peer and born")
    assert 'keep=["q"] or --keep q' in action
    history.archive("kept")
    archived = cachelab.load("kept")
    assert (further(archived), archived.problems.height) == (further(history), 0)


def test_what_a_number_is():
    csv = "time,input,cache_read,cache_write,padded,zip,mixed\n1772000000,1,1,1,1.50,007,1\n1772000001,1,1,1,2,8,x\n"
    Path("a.csv").write_text(csv)
    assert further(cachelab.load("a.csv")) == {"padded": [1.5, 2]}
    assert further(cachelab.load("a.csv", keep="zip"))["zip"] == ["007", "8"]
    assert further(cachelab.load(table("a.ndjson", phone="4915112345678"))) == {}


def test_every_named_column_is_kept_apart_whatever_its_header():
    Path("a.csv").write_text(",time,input,cache_read,cache_write,n,n,*,^a$\n0,1772000000,1,1,1,2,3,4,5\n")
    assert further(cachelab.load("a.csv")) == {"n": [2], "n.1": [3], "your_*": [4], "your_^a$": [5]}
    assert further(cachelab.load(table().hstack([pl.Series("^a$", [1, 2])]))) == {"your_^a$": [1, 2]}


@pytest.mark.parametrize(
    ("one", "other", "values"),
    [(1, True, ["1", "true"]), (1.5, False, ["1.5", "false"]), (True, "x", ["true", "x"]), (1, 0.5, [1, 0.5])],
)
def test_files_can_disagree_on_a_type(one, other, values):
    files = [table("a.csv", "a", flag=one), table("b.csv", "b", flag=other)]
    assert further(cachelab.load(files, keep="flag"))["flag"][::2] == values


def test_a_header_that_may_be_private_is_only_numbered():
    problems = cachelab.load(table(**{"me@example.org": "x"})).problems
    assert "example" not in str(problems.rows())
    assert problems["problem"].item().endswith("number 8")


def test_a_name_matches_in_any_spelling_and_gives_its_own():
    files = [table("a.csv", "a", **{"Cost Centre": "x"}), table("b.csv", "b", costCentre="y")]
    history = cachelab.load(files, keep="cost_centre")
    assert (further(history), history.problems.height) == ({"cost_centre": ["x", "x", "y", "y"]}, 0)
    history.archive("kept")
    assert list(further(cachelab.load("kept", keep="Cost Centre"))) == ["Cost Centre"]


def test_a_column_does_not_take_the_place_of_the_group_of_projects():
    history = cachelab.load(table(project="shop", project_group="sales"), keep="project_group")
    assert history.requests["project_group", "your_project_group"].unique().rows() == [("shop", "sales")]


def test_a_name_that_gives_no_column_or_another_is_reported():
    history = cachelab.load(table(role="admin", tags=[["a"], ["b"]]), keep=["role", "teem", "tags"])
    assert history.summary("your_role")["your_role"].to_list() == ["admin"]
    said = str(history.problems["problem", "action"].rows())
    assert all(words in said for words in ("Called it your_role", "key teem", "cannot be kept: tags"))
    assert "teem" not in history.save("a.html", anonymous=True).read_text("utf-8")


@pytest.mark.parametrize("keep", [[1], [""], True, ["a\nb"]])
def test_keep_takes_only_names(keep):
    with pytest.raises(cachelab.CachelabError, match="keep takes names"):
        cachelab.load(table(), keep=keep)


def test_an_unknown_key_says_what_was_left_out_and_how_to_keep_it():
    history = cachelab.load(table(team="ads", note="x"))
    for ask in (lambda: history.summary("team"), lambda: history.filter(team="ads"), lambda: history.spend("team")):
        with pytest.raises(cachelab.CachelabError, match=r'keep=\["team"\] or --keep team.*team and note'):
            ask()


def test_kept_text_is_cleaned():
    assert "[redacted]" in further(cachelab.load(table(k="sk-" + "a" * 30), keep="k"))["k"][0]


@pytest.mark.parametrize(
    "record",
    [
        BODY | {"team": "ads"},
        BODY | {"Team": "ads", "note": "\ud83d"},
        {"custom_id": "1", "team": "ads", "result": {"type": "succeeded", "message": BODY | {"team": "x"}}},
        {"custom_id": "1", "result": {"type": "succeeded", "message": BODY | {"team": "ads"}}},
    ],
)
def test_a_named_key_of_a_response_comes_through(record):
    records = [record | {"asked": "hello", "tries": 2}, BODY | {"id": "n"}]
    Path("a.json").write_text(json.dumps(records))
    Path("a.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    for source in (records, "a.json", "a.jsonl"):
        assert further(cachelab.load(source)) == {}
        assert further(cachelab.load(source, keep="team")) == {"team": ["ads", None]}


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)])
def test_the_index_follows_keep_and_reads_no_agents_log_again(monkeypatch, executor):
    files = [table("a.csv", team="ads", note="x"), str(samples.write(Path("b.jsonl"), [BODY | {"team": "web"}]))]
    Path("pi.jsonl").write_text(chain((1, 9, 0)).text())
    cachelab.load([*files, "pi.jsonl"])
    for keep in (["team"], ["note"], None, ["team"]):
        expected = cachelab.load([*files, "pi.jsonl"], keep=keep, cache=False)
        with monkeypatch.context() as patch:
            read, real = [], archive_file.read_file
            patch.setattr(archive_file, "read_file", lambda *given: read.append(given[0]) or real(*given))  # noqa: B023
            history = cachelab.load([*files, "pi.jsonl"], keep=keep, executor=executor)
        assert history.requests.equals(expected.requests)
        assert history.problems.equals(expected.problems)
        assert {Path(file).name for file in read} - {"b.jsonl"} == {"a.csv"}


def test_a_printed_command_keeps_the_same_columns():
    checks = cachelab.load(table("a.csv", team="ads"), keep="team").findings["check"]
    assert len(checks) > 0
    assert checks.str.contains("--keep team").all()


def test_a_command_keeps_what_it_names(capfd):
    assert main(["stats", table("a.csv", team="ads", app="x"), "--keep", "team,app", "--by", "team,app", "--csv"]) == 0
    assert capfd.readouterr().out.splitlines()[1].startswith("ads,x,2,")


def test_a_watched_table_keeps_its_columns():
    handle = cachelab.watch(table("a.csv", team="ads"), keep="team")
    handle.stop()
    assert handle.session.misses["team"].to_list() == ["ads"]


def test_a_csv_header_is_no_formula(capfd):
    history = cachelab.load(table(**{"=1+1": 1}))
    print_csv(history.summary("=1+1"), history)
    assert capfd.readouterr().out.startswith("'=1+1,requests,")
