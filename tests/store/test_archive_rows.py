"""A user's own rows, in several files and in archives."""

import random
import shutil
from collections import Counter
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import cachelab
from cachelab.cli import main
from tests.logs import START
from tests.store.test_archive import stored

RELEASED = Path(__file__).parents[1] / "released" / "bfee0f4"
NAMED_OR_NOT = pytest.mark.parametrize("session", ["main", None])


def row(minute, input=None, session="main", **further):
    time = None if minute is None else START + timedelta(minutes=minute)
    counts = {"input": minute if input is None else input, "cache_read": 90, "cache_write": 0, "output": 5}
    return {"session_id": session, "time": time, "model": "claude-sonnet-4-5", **counts, **further}


def rows(*minutes, **same):
    return [row(minute, **same) for minute in minutes]


def write(name, records):
    frame = pl.DataFrame(records, infer_schema_length=None)
    if frame["session_id"].null_count() == frame.height:
        frame = frame.drop("session_id")
    getattr(frame, {".csv": "write_csv", ".jsonl": "write_ndjson", ".parquet": "write_parquet"}[Path(name).suffix])(
        name
    )
    return name


def load(source):
    return cachelab.load(source, cache=False)


def archive(name, records, label=None):
    return load({label: write(name, records)}).archive("kept")


def inputs(source="kept"):
    return sorted(load(source).requests["input"])


def by_input(column, source="kept"):
    return dict(load(source).requests["input", column].rows())


@NAMED_OR_NOT
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_corrected_file_replaces_its_rows_and_they_keep_their_label_and_columns(name, session):
    archive(name, rows(1, 2, 3, session=session, retries=7), "me")
    write(name, [row(minute, 10 + minute, session, size=1) for minute in (1, 2, 3)])
    together = load(["kept", name])
    assert together.problems["code"].to_list() == ["replaced_rows"]
    archived = load(name).archive("kept")
    assert (archived, f"{archived}", repr(archived)) == (1, "1", "1 (replaced 3 archived rows)")
    for history in together, load("kept"):
        assert history.requests["input", "label", "retries", "size"].rows() == [(n, "me", 7, 1) for n in (11, 12, 13)]
    before = stored()
    assert (repr(load(name).archive("kept")), stored(), len(before)) == ("0", before, 1)


def test_the_command_says_what_it_replaced(capsys):
    archive("a.csv", rows(1, 2))
    main(["archive", "kept", write("a.csv", [row(1), row(2, 20)])])
    assert "Replaced 1 archived row " in capsys.readouterr().out


def test_a_correction_can_lower_an_output_remove_a_cost_and_end_a_problem():
    archive("a.csv", [row(1), row(2, cost=9.0), row(3, -1)])
    assert archive("a.csv", [row(1, output=1), row(2), row(3)]).replaced == 3
    assert load("kept").requests["output", "cost"].equals(load("a.csv").requests["output", "cost"])
    assert load("kept").problems.is_empty()


@NAMED_OR_NOT
def test_a_rotated_file_replaces_nothing(session):
    assert [archive("a.csv", rows(*each, session=session)).replaced for each in [(1, 2), (5, 6), (2, 3)]] == [0] * 3
    assert inputs() == [1, 2, 3, 5, 6]


def test_a_row_that_was_deleted_or_moved_to_another_session_leaves_its_own():
    archive("a.csv", [row(1), row(2, session="gone"), row(3, session="old", retries=1), row(4), row(5)], "me")
    assert archive("a.csv", [row(1), row(3, session="new"), row(5)]).replaced == 3
    assert load("kept").requests["session_id", "input", "label", "retries"].rows() == [
        *(("main", 1, "me", None), ("main", 5, "me", None), ("new", 3, "me", 1))
    ]
    assert len(stored()) == 2


def test_rows_that_were_given_a_session_count_once():
    archive("a.csv", rows(1, 2, session=None))
    archive("a.csv", rows(1, 2))
    assert load("kept").requests["session_id"].to_list() == ["main", "main"]


@NAMED_OR_NOT
@pytest.mark.parametrize("corrected", ["a.csv", "b.csv"])
def test_a_file_that_was_archived_under_two_names_can_be_corrected_under_either(session, corrected):
    for name in "a.csv", "b.csv":
        archive(name, rows(1, 2, 3, session=session))
    archive(corrected, [row(minute, input, session) for minute, input in [(1, 1), (2, 20), (3, 3)]])
    assert inputs() == [1, 3, 20]


def test_another_path_replaces_nothing():
    archive("a.csv", rows(1, 2, 3, 4))
    assert archive("older.csv", rows(1, 4)).replaced == 0
    assert inputs() == [1, 2, 3, 4]


def test_one_path_under_two_labels_is_two_files_unless_they_share_a_row():
    archive("a.csv", rows(1, 3, 5), "ann")
    archive("a.csv", rows(2, 4), "bob")
    archive("a.csv", [row(2), row(4, 40)], "rob")
    assert by_input("label") == {1: "ann", 3: "ann", 5: "ann", 2: "rob", 40: "rob"}


def test_a_filter_loses_no_session_that_it_leaves_out():
    archive("a.csv", [row(1), row(2, session="other"), row(3)])
    write("a.csv", [row(1, 10), row(2, 20, "other"), row(3), row(4, session="third")])
    load("a.csv").filter(session_id="main").archive("kept")
    assert inputs() == [2, 3, 10]


def test_what_a_killed_writer_left_does_not_undo_a_correction():
    archive("a.csv", [row(1), row(2), row(3, session="old")])
    older = stored()
    archive("a.csv", [row(1), row(2, 20), row(3, session="new")])
    for name, data in older.items():
        Path("kept", name).write_bytes(data)
    assert inputs() == [1, 3, 20]
    load("a.csv").archive("kept")
    assert (inputs(), len(stored())) == ([1, 3, 20], 2)


def test_archiving_again_repairs_a_damaged_file():
    archive("a.csv", rows(1, 2))
    (file,) = Path("kept").iterdir()
    file.write_bytes(file.read_bytes()[:99])
    archive("a.csv", rows(1, 2, 3))
    assert (inputs(), len(stored())) == ([1, 2, 3], 1)


def test_frames_and_rows_without_times_are_corrected_only_where_the_rest_is_unchanged():
    for each in [(1, 2, 3), (1, 20, 3), (1, 5, 6)]:
        archive("a.csv", [row(None, input) for input in each])
    assert inputs() == [1, 3, 5, 6, 20]
    shutil.rmtree("kept")
    for each in [(1, 2), (1, 20), (5, 6)]:
        load(pl.DataFrame([row(minute, input) for minute, input in enumerate(each)])).archive("kept")
    assert inputs() == [1, 5, 6, 20]


@pytest.mark.parametrize("name", ["rows.csv", "unnamed.csv"])
def test_rows_that_a_release_archived_can_be_corrected(name):
    shutil.copytree(RELEASED / "archive", "kept")
    before = Counter(inputs_of_rows())
    pl.read_csv(RELEASED / "logs" / "programs" / name).with_columns(pl.col("input").replace(6, 66)).write_csv(name)
    assert load(name).archive("kept").replaced == 1
    assert Counter(inputs_of_rows()) == before - Counter([6]) + Counter([66])
    assert load("kept").filter(input=66).requests["label"].item() == "ci"


def inputs_of_rows():
    return cachelab.load("kept", agent="rows").requests["input"]


@NAMED_OR_NOT
def test_overlapping_exports_count_once_and_equal_rows_of_one_file_all_count(session):
    files = [
        write("a.csv", rows(1, 1, 2, 3, 3, 4, session=session)),
        write("b.jsonl", rows(6, 5, 4, 3, 3, 2, session=session)),
    ]
    for file in files:
        load(file).archive("kept")
    assert inputs(files) == inputs() == inputs([*files, "kept"]) == [1, 1, 2, 3, 3, 4, 5, 6]
    assert load(files).problems.is_empty()


@NAMED_OR_NOT
def test_a_file_may_grow_at_its_top(session):
    assert [archive("a.csv", rows(*range(size, 0, -1), session=session)) for size in (5, 6, 7, 7)] == [1, 1, 1, 0]
    assert (inputs(), len(stored())) == ([1, 2, 3, 4, 5, 6, 7], 1)


@NAMED_OR_NOT
@pytest.mark.parametrize("again", [[["a.csv", "b.csv"]], ["b.csv", "a.csv"], [["kept", "a.csv", "b.csv"]]])
def test_two_peoples_labels_stay_when_they_are_archived_again_without(session, again):
    ann, bob = (
        write(name, [row(n, base + n, session) for n in (1, 2)]) for name, base in [("a.csv", 0), ("b.csv", 10)]
    )
    load({"ann": ann, "bob": bob}).archive("kept")
    assert [load(source).archive("kept") for source in again] == [0] * len(again)
    assert by_input("label") == by_input("label", ["kept", ann, bob]) == {1: "ann", 2: "ann", 11: "bob", 12: "bob"}


def test_each_row_of_a_session_keeps_its_project_file_and_line():
    files = [write("a.csv", [row(1, project="x"), row(3, -1, project="x")]), write("b.csv", rows(4, 2, project="y"))]
    history = load(files)
    history.archive("kept")
    for each in history, load([*files, "kept"]):
        placed = [
            (project, Path(file).name, line) for project, file, line in each.requests["project", "file", "line"].rows()
        ]
        assert placed == [("x", "a.csv", 2), ("y", "b.csv", 3), ("x", "a.csv", 3), ("y", "b.csv", 2)]
        assert [Path(file).name for file in each.problems["file"]] == ["a.csv"]
    assert load("kept").requests["project"].to_list() == ["x", "y", "x", "y"]
    assert ".csv" not in "".join(history._selection.anonymous().requests["file"])


def test_an_archive_holds_no_path():
    archive("private-name.csv", rows(1))
    assert "private-name" not in str(pl.read_parquet("kept/*.parquet").rows()) + str(stored())


@pytest.mark.parametrize("seed", range(3))
def test_the_archive_has_the_latest_version_of_each_row_once_under_its_latest_label(seed):
    """Each row has a minute and an `input` of its own, so that a lost, doubled or outdated one shows."""
    chance, numbers = random.Random(seed), iter(range(1, 10_000))
    sessions = [["main"], [None], ["main", "other", None]][seed % 3]
    files = {"0.csv": [row(next(numbers), session=chance.choice(sessions)) for _ in range(6)]}
    archived, labels = {}, {}
    for step in range(1, 13):
        name = chance.choice(sorted(files))
        records, label, names = files[name], None, [name]
        match chance.choice(["grow", "correct", "correct", "move", "reorder", "split", "rename", "relabel", "rotate"]):
            case "grow":
                records.insert(chance.choice([0, len(records)]), row(next(numbers), session=chance.choice(sessions)))
            case "correct":
                chance.choice(records)["input"] = next(numbers)
            case "move":
                chance.choice(records)["session_id"] = chance.choice(sessions)
            case "reorder":
                chance.shuffle(records)
            case "split" if len(records) > 1:
                names.append(f"{step}.jsonl")
                files[name], files[names[1]] = records[::2], records[1::2]
            case "rename":
                names = [f"{step}.parquet"]
                files[names[0]] = files.pop(name)
            case "relabel":
                label = chance.choice(["ann", "bob"])
            case "rotate":
                files[name] = [row(next(numbers), session=chance.choice(sessions)) for _ in range(3)]
        sources = [write(each, files[each]) for each in names]
        current = {each["time"]: (each["session_id"], each["input"]) for file in names for each in files[file]}
        archived |= current
        beside = load([*sources, "kept"] if step > 1 else sources)
        load({label: sources}).archive("kept")
        requests = load("kept").requests
        assert sorted(requests["input"]) == sorted(beside.requests["input"]) == sorted(n for _, n in archived.values())
        for time, session, now in requests["time", "session_id", "label"].rows():
            assert archived[time][0] in (None, session.split("~")[0])
            assert now == label if label and time in current else now or not labels.get(time)
            labels[time] = now
        before = stored()
        assert (load(sources).archive("kept"), load("kept").archive("kept")) == (0, 0)
        assert len(before) == len(stored()) == requests["session_id"].n_unique()


def test_further_columns_stay_when_rows_come_again_with_only_some():
    archive("a.csv", rows(1, 2, retries=1, size=2))
    write("b.csv", rows(1, 2, size=3, tools=4))
    beside = load(["kept", "b.csv"])
    load("b.csv").archive("kept")
    archive("a.csv", rows(1, 2))
    for history in beside, load("kept"):
        assert history.requests["retries", "size", "tools"].rows() == [(1, 3, 4)] * 2


def test_a_kept_text_column_stays_when_its_file_is_corrected_and_loaded_without_it():
    cachelab.load(write("a.csv", rows(1, 2, team="ads")), keep=["team"]).archive("kept")
    archive("a.csv", [row(1, team="ads"), row(2, 20, team="ads")])
    assert by_input("team") == by_input("team", ["kept", "a.csv"]) == {1: "ads", 20: "ads"}


def test_a_row_can_leave_its_session_for_none():
    archive("a.csv", rows(1, 2))
    archive("a.csv", [row(1), row(2, session=None)])
    assert (inputs(), load("kept").summary([])["unthreaded"].item()) == ([1, 2], 1)


def test_an_epoch_stays_when_its_first_row_becomes_the_first_of_the_file():
    archive("a.csv", [row(1, epoch=0), row(2, epoch=1), row(3, epoch=1)])
    archive("a.csv", [row(2, epoch=1), row(3, 30, epoch=1), row(4, epoch=2)])
    assert by_input("epoch") == {1: 0, 2: 1, 30: 1, 4: 2}
