"""Own rows from files, with their further columns."""

import os
from pathlib import Path
from threading import Thread

import polars as pl
import pytest

import cachelab
from cachelab.live.follow import Follower
from cachelab.model.vocabulary import PURPOSES
from cachelab.read.usage import cells
from tests.read import samples
from tests.read.program_samples import as_csv

CLEAN = """session_id,time,input,cache_read,cache_write,output,cost,team,seats
a,2026-03-01T10:00:00Z,5,0,9000,50,0.5,Zürich,3
a,2026-03-01T10:20:00Z,6,0,9400,60,0.25,Zürich,3
007,2026-03-01T10:30:00Z,7,2000,800,70,1.0,"search, web",4
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("search;", "search,").replace(".", ",")


def load(text, name="usage.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return cachelab.load(name, tz="UTC", keep="team")


def comparable(history):
    return history.requests.drop("file", "line", "entry_id", "break_entry_id")


@pytest.mark.parametrize(
    "text",
    [
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("session_id,time,input,cache_read", "Session ID, TIME ,Input,Cache-Read"),
        "Usage in March,,,\n\n" + CLEAN.replace("\na,", "\n,,,,,,,,\n\na,"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + CLEAN.partition("\n")[0],
        CLEAN.replace("T10", " 10").replace(":00Z", ""),
        CLEAN.replace("2026-03-01T", "01.03.2026 ").replace("00Z", "00"),
        CLEAN.replace("T10", "T11").replace("00Z", "00.000+01:00"),
        CLEAN.replace("9000", "9 000").replace("9400", "9'400"),
        CLEAN.replace("9000", "9000.0").replace("0.5", "$0.50"),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(text):
    clean, saved = load(CLEAN, "clean.csv"), load(text)
    assert comparable(saved).equals(comparable(clean))
    assert saved.problems.is_empty()


def test_csv_json_lines_parquet_and_a_frame_give_the_same_result():
    history = load(CLEAN)
    assert history.requests["session_id", "cost", "line"].rows() == [("a", 0.5, 2), ("a", 0.25, 3), ("007", 1.0, 4)]
    frame = pl.read_csv("usage.csv", try_parse_dates=True)
    frame.write_ndjson("usage.jsonl")
    frame.write_parquet("usage.parquet")
    in_epochs = [frame.with_columns(pl.col("time").dt.epoch(unit)) for unit in ("s", "ms")]
    for source in ("usage.jsonl", "usage.parquet", frame, *in_epochs):
        assert comparable(cachelab.load(source, tz="UTC", keep="team")).equals(comparable(history))
    assert cachelab.load(".").requests.height == 3


def test_any_frame_that_speaks_arrow_loads():
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return frame.__arrow_c_stream__(requested_schema)

    load(CLEAN)
    frame = pl.read_csv("usage.csv", try_parse_dates=True)
    assert cachelab.load(Stream()).requests.equals(cachelab.load(frame).requests)


@pytest.mark.external
def test_a_pandas_frame_loads_with_its_missing_values():
    pandas = pytest.importorskip("pandas", reason="needs pandas")
    expected = comparable(load(CLEAN.replace(",60,", ",,")))
    frame = pandas.read_csv("usage.csv", parse_dates=["time"])
    assert comparable(cachelab.load(frame, tz="UTC", keep="team")).equals(expected)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "cp1252", "Not saved as UTF-8"),
        (CLEAN, "utf-16", "Saved as UTF-16"),
        (CLEAN.replace("2026-03-01T", "03/01/2026 "), "utf-8", "could be in March or April"),
        (CLEAN.replace("cache_write", "written"), "utf-8", "no column cache_write"),
        (CLEAN.replace("seats", "Input"), "utf-8", "same name"),
        (CLEAN.replace("seats", "input"), "utf-8", "same name"),
        (CLEAN.partition("\n")[0], "utf-8", "no rows"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(text, encoding, message):
    with pytest.raises(cachelab.NoLogsError, match=message):
        load(text, encoding=encoding)


@pytest.mark.parametrize("count", ["9.000", '"9,000"', "9.4E+03", "-1"])
def test_a_count_that_could_be_misread_is_unknown_and_reported(count):
    history = load(CLEAN.replace("9000", count))
    assert history.requests["cache_write"].to_list() == [None, 9400, 800]
    assert history.problems["line", "code"].rows() == [(2, "unreadable_value")]


@pytest.mark.parametrize(
    "row", ["a,2026-03-01T10:40:00Z,5,0,9", "a,2026-03-01T10:40:00Z,5,0,9,000,50,0.5,x,3", '"a,2026']
)
def test_a_row_with_too_few_or_too_many_cells_is_reported(row):
    history = load(CLEAN + row)
    assert (history.requests.height, history.problems["line"].to_list()) == (3, [5])


def test_a_row_of_totals_is_no_request():
    history = load(CLEAN + "Total,,18,2000,19200,180,1.75,,")
    assert (history.requests["cost"].sum(), history.problems["line", "code"].rows()) == (1.75, [(5, "only_totals")])


def test_a_table_that_is_not_ours_is_no_problem_in_a_folder():
    load(CLEAN)
    Path("other.csv").write_text("date,cache_read,total\n1,2,3\n")
    Path("wide.csv").write_bytes("name;city\nA;Zürich\n".encode("utf-16"))
    Path("empty.csv").touch()
    pl.DataFrame({"a": [1]}).write_parquet("other.parquet")
    assert cachelab.load(".", keep="team").problems.is_empty()
    assert "no column time, input, cache_write" in cachelab.load(["usage.csv", "other.csv"]).problems["problem"][0]


def test_a_file_without_session_ids_is_no_conversation():
    history = load("\n".join(line.partition(",")[2] for line in CLEAN.splitlines()))
    assert (history.requests.height, history.misses.height, history.summary([])["unthreaded"].item()) == (3, 0, 3)


def test_further_columns_come_through_to_requests_filters_sums_and_archives():
    history = load(CLEAN.replace("seats", "known"))  # A name that the analysis uses too.
    history.archive("kept")
    for each in (history, cachelab.load("kept"), cachelab.load("usage.csv", keep="team")):
        assert each.summary("team")["team", "cost"].rows() == [("Zürich", 0.75), ("search, web", 1.0)]
        assert each.filter(known=4).requests["team"].to_list() == ["search, web"]
        assert each.misses["team"].to_list() == ["Zürich"]
        assert each.spend("known")["known"].unique().sort().to_list() == [3, 4]


def test_each_row_keeps_its_own_project():
    history = load(CLEAN.replace("seats", "project").replace("Zürich,3\na", "Zürich,/one\na"))
    assert history.summary("project")["project", "requests"].rows() == [("/one", 1), ("3", 1), ("4", 1)]


@pytest.mark.parametrize("name", PURPOSES)
def test_a_kept_column_says_what_a_row_was_for(name):
    counts = {"input": 1, "cache_read": 9, "cache_write": 0}
    rows = [counts | {"time": 1_780_000_000 + n, name: word} for n, word in enumerate("aab")]
    Path("rows.csv").write_text(as_csv(rows))
    history = cachelab.load("rows.csv", keep=name)
    assert history.summary(name)[name, "requests"].rows() == [("a", 2), ("b", 1)]
    assert history.filter(**{name: "b"}).requests[name].to_list() == ["b"]
    assert history.problems.is_empty()
    assert cachelab.load("rows.csv").requests[name].count() == 0


@pytest.mark.parametrize("name", ["tokens", "pieces"])
def test_a_column_named_like_a_figure_of_the_profile_is_a_key_of_it(name):
    counts = {"model": "claude-haiku-4-5", "input": 1_000_000, "cache_read": 0, "cache_write": 0, "output": 0}
    Path("rows.csv").write_text(as_csv([counts | {"time": 1_780_000_000 + n, name: n} for n in (1, 2)]))
    assert cachelab.load("rows.csv").profile(name)[f"your_{name}", "cost"].rows() == [(1, 1.0), (2, 1.0)]


@pytest.mark.parametrize("name", ["rows.csv", "rows.ndjson"])
def test_a_table_longer_than_a_chunk_is_read_as_one(monkeypatch, name):
    rows = [{"time": 1_780_000_000 + n, "input": n, "cache_read": 9, "cache_write": 0, "size": 1} for n in range(7)]
    rows[-1]["size"] = "large"
    Path(name).write_bytes(as_csv(rows).encode() if name.endswith("csv") else samples.jsonl(rows))
    whole = cachelab.load(name, cache=False, keep="size").requests
    monkeypatch.setattr(cells, "_CHUNK_ROWS", 3)
    assert cachelab.load(name, cache=False, keep="size").requests.equals(whole)
    assert whole["size"].to_list() == ["1"] * 6 + ["large"]


def test_a_table_is_followed_like_a_log():
    Path("rows.csv").write_text("time,input,cache_read,cache_write\n2026-03-01 10:00,1,9,0\n")
    follower = Follower("rows.csv")
    assert (follower.update(), [entry.cache_read for entry in follower.log.entries]) == (True, [9])


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_table_can_come_through_a_pipe_again_and_again():
    os.mkfifo("rows.csv")
    for _ in range(3):
        writer = Thread(target=Path("rows.csv").write_text, args=(CLEAN, "utf-8"))
        writer.start()
        assert cachelab.load("rows.csv").requests.height == CLEAN.count("\n") - 1
        writer.join()
