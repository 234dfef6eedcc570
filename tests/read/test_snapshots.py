import sqlite3
from contextlib import closing
from datetime import timedelta
from itertools import permutations
from pathlib import Path

import polars as pl
import pytest

import cachelab
from tests.logs import START, chain, usage
from tests.read.more_samples import openclaw_database, openclaw_events
from tests.read.samples import LINE_LOGS, claude_line, claude_response, claude_usage, claude_user, write


def turns(*numbers):
    """Write the given turns of one Claude Code session, each of which reads its number of tokens."""
    lines = []
    for n in numbers:
        lines.append(claude_user(f"u{n}", f"a{n - 1}" if n > 1 else None, 2 * n))
        lines.append(claude_response(f"a{n}", f"u{n}", 2 * n + 1, claude_usage(n)))
    return lines


def load(*snapshots):
    return cachelab.load([write(Path(f"{n}.jsonl"), lines) for n, lines in enumerate(snapshots)], cache=False)


@pytest.mark.parametrize("parts", list(permutations([(1, 2, 3), (3, 4), (4, 5)])))
def test_overlapping_snapshots_are_one_session_in_any_order(parts):
    history = load(*(turns(*part) for part in parts))
    assert history.records["session_id", "cache_read"].rows() == [("s", n) for n in range(1, 6)]
    assert history.requests.height == 5


def test_snapshots_that_part_ways_are_branches_and_the_later_one_is_active():
    other = [*turns(1), claude_user("v", "a1", 10), claude_response("b", "v", 11, claude_usage(7))]
    history = load(other, turns(1, 2))
    assert history.requests["session_id", "cache_read", "on_branch"].sort("cache_read").rows() == [
        *(("s", 1, True), ("s", 2, False), ("s", 7, True))
    ]


def test_a_response_that_was_still_running_counts_once_with_its_final_output():
    running = [*turns(1, 2)[:-1], claude_response("a2", "u2", 5, claude_usage(2, output=1))]
    assert load(running, turns(2, 3)).requests["output"].to_list() == [9, 9, 9]


def test_snapshots_that_contradict_each_other_stay_apart_and_share_their_common_part():
    files = [chain((1, 0, 0), (input, 0, 0)).write(f"{input}.jsonl") for input in (2, 3)]
    history = cachelab.load(files)
    assert history.requests["session_id", "input"].rows() == [("s", 1), ("s", 2), ("s~2", 3)]
    assert history.problems["code"].to_list() == ["session_id_clash"]


def test_files_with_nothing_in_common_but_the_id_stay_apart():
    assert load(turns(1), turns(5)).sessions["session_id"].to_list() == ["s", "s~2"]


@pytest.mark.parametrize("agent", LINE_LOGS)
def test_every_earlier_state_of_a_log_adds_nothing_to_it(agent):
    lines = LINE_LOGS[agent]()
    whole, together = load(lines), load(lines, *(lines[:end] for end in range(2, len(lines))))
    columns = "entry_id", "prompt_tokens", "output", "cost", "on_branch", "cause"
    assert together.requests[columns].rows() == whole.requests[columns].rows()
    assert together.sessions["session_id"].to_list() == whole.sessions["session_id"].to_list()


def test_own_rows_under_two_labels_stay_apart_unless_they_overlap():
    def rows(*minutes):
        frame = pl.DataFrame({"time": [START + timedelta(minutes=minute) for minute in minutes]})
        return frame.with_columns(session_id=pl.lit("main"), input=1, cache_read=0, cache_write=0)

    apart, overlapping = ({"a": rows(1, 2), "b": rows(*minutes)} for minutes in [(3, 4), (2, 3)])
    assert cachelab.load(apart).requests["session_id"].to_list() == ["main", "main", "main~2", "main~2"]
    assert cachelab.load(overlapping).requests["session_id"].to_list() == ["main"] * 3


def subagent(*numbers):
    return [line | {"isSidechain": True, "agentId": "helper"} for line in turns(*numbers)]


def parent(*numbers):
    """Make a main session whose progress lines repeat the given responses of its subagent."""
    copies = [line for line in subagent(*numbers) if line["type"] == "assistant"]
    data = ({"type": "agent_progress", "agentId": "helper", "message": line} for line in copies)
    return [
        claude_response("main", None, 0, claude_usage(99)),
        *(claude_line("progress", f"p{n}", "main", 1, data=each) for n, each in enumerate(data)),
    ]


@pytest.mark.parametrize("own", [(), (1,), (1, 2), (1, 2, 3)])
@pytest.mark.parametrize("archived", [False, True])
def test_a_stand_in_adds_only_what_the_subagents_own_log_lacks(own, archived):
    logs = [parent(1, 2), *([subagent(*own)] if own else [])]
    history = load(*logs)
    if archived:
        for lines in [*logs, logs[0]]:
            load(lines).archive("kept")
        history = cachelab.load("kept")
        assert len(list(Path("kept").iterdir())) == history.sessions.height
    assert sorted(history.requests["cache_read"]) == sorted({1, 2, 99, *own})
    assert ("subagent_without_log" in history.problems["code"]) == (len(own) < 2)


def test_of_two_equal_stand_ins_the_same_is_kept_beside_the_archive():
    files = [
        write(Path(f"{file}.jsonl"), [line | {"sessionId": name} for line in parent(1, 2)])
        for file, name in [("a", "x"), ("b", "y")]
    ]
    history = cachelab.load(files)
    history.archive("kept")
    assert cachelab.load([*files, "kept"]).sessions.equals(history.sessions)


def test_old_requests_keep_their_version_when_an_agent_records_only_its_current_one():
    events = openclaw_events("claw")
    for version, end in [("1.0", 2), ("2.0", 4), ("3.0", None), ("4.0", None)]:
        Path("claw.db").unlink(missing_ok=True)
        with closing(sqlite3.connect(openclaw_database(Path("claw.db"), events[:end]))) as connection, connection:
            connection.execute("UPDATE schema_meta SET app_version = ?", [version])
        added = cachelab.load("claw.db", cache=False).archive("kept")
    assert added == 0
    for source in "kept", ["claw.db", "kept"]:
        assert cachelab.load(source, cache=False).requests["version"].to_list() == ["1.0", "2.0", "3.0"]


def test_each_response_of_a_conversation_in_parts_keeps_its_file_and_line():
    def response(minute):
        usage, time = {"input_tokens": minute, "output_tokens": 1}, f"2026-03-01T09:0{minute}:00Z"
        return {"type": "message", "id": f"m{minute}", "model": "m", "usage": usage, "session_id": "s", "time": time}

    history = load([response(1), response(3)], [response(4), response(2)])
    history.archive("kept")
    for each in history, cachelab.load(["kept", "0.jsonl", "1.jsonl"]):
        placed = [(Path(file).stem, line) for file, line in each.requests["file", "line"].rows()]
        assert placed == [("0", 1), ("1", 2), ("0", 2), ("1", 1)]


def test_a_repeated_line_of_a_log_without_ids_counts_once():
    def response(second):
        began = (START + timedelta(seconds=second)).timestamp() * 1000
        message = {"role": "assistant", "model": "large", "usage": usage(5), "timestamp": round(began)}
        return {"type": "message", "timestamp": (START + timedelta(seconds=second + 1)).isoformat(), "message": message}

    history = load([{"type": "session", "id": "s"}, *map(response, [0, 0, 5, 0])])
    assert history.requests["line"].to_list() == [2, 4]
