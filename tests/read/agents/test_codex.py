import pytest

import cachelab
from cachelab.read.agents import codex
from cachelab.read.files import read_file
from tests.read.samples import branch, counts, ms, only_log, requests, write
from tests.read.samples import codex_count as count
from tests.read.samples import codex_event as event
from tests.read.samples import codex_item as item
from tests.read.samples import codex_line as line
from tests.read.samples import codex_meta as meta
from tests.read.samples import codex_record as record
from tests.read.samples import codex_turn as turn
from tests.read.samples import codex_usage as usage

PARENT = [*turn(1), count(usage(100), 100, 2), count(usage(200), 300, 3)]
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}


@pytest.fixture
def read(tmp_path):
    return lambda *lines, **more: only_log(write(tmp_path / "s.jsonl", [meta(**more), *lines]))


def prompts(entries):
    return [entry.input for entry in entries if entry.kind]


def test_cached_and_written_tokens_come_out_of_input_and_settings_from_the_turn(read):
    log = read(*turn(1, "high"), count(usage(1000, 700, cache_write_input_tokens=200), 1000))
    (entry,) = requests(log)
    assert counts(log) == [(100, 700, 200, 5)]
    assert (entry.provider, entry.model, entry.thinking) == ("openai", "gpt-5.4", "high")
    assert (entry.version, entry.context_window) == ("0.150.0", 200_000)


def test_null_repeated_and_zero_counts_are_not_requests_and_a_reset_total_loses_none(read):
    log = read(
        event("token_count", info=None),
        count(usage(100), 100, 1),
        count(usage(100), 100, 2),
        count(usage(100), 200, 3),
        count(usage(0), 0, 4),
        count(usage(100), 100, 5),
    )
    assert ([entry.time for entry in requests(log)], log.problems) == ([ms(1), ms(3), ms(5)], [])


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1), slice(0, 1), slice(1, 2)])
def test_a_response_counts_once_whichever_records_it_has(read, order):
    first, second = ([record(usage(100), f"r{n}", n), count(usage(100), 100 * n, n)][order] for n in (1, 2))
    assert prompts(read(*first, *second).entries) == [100, 100]


def test_the_compaction_call_is_billed_but_is_no_response(read):
    compacted = line("compacted", compaction_response_id="r")
    log = read(count(usage(100), 100), record(usage(150), "r"), compacted, count(usage(0), 100), count(usage(30), 130))
    assert [(entry.type, entry.kind) for entry in branch(log)] == [
        ("assistant", "assistant"),
        ("usage", "compaction"),
        ("compaction", None),
        ("assistant", "assistant"),
    ]


def test_a_request_starts_at_its_last_input_though_its_count_comes_after_its_tools(read):
    log = read(
        *turn(1),
        item("function_call", 4),
        item("function_call_output", 600),
        count(usage(100), 100, 600),
        item("message", 602, role="assistant"),
        count(usage(200), 300, 602),
    )
    assert [entry.start for entry in requests(log)] == [ms(1), ms(600)]


def test_user_messages_are_told_from_injected_context_in_old_and_new_logs(read):
    log = read(
        item("message", 0, role="user"), event("user_message"), event("item_completed", item={"type": "UserMessage"})
    )
    assert [entry.line for entry in log.entries if entry.type == "user"] == [3, 4]


@pytest.mark.parametrize(("turns", "kept"), [(1, [100, 200, 400]), (2, [400]), (2**53, [400])])
def test_a_rollback_takes_turns_off_the_branch(read, turns, kept):
    undo = event("thread_rolled_back", num_turns=turns)
    log = read(*PARENT, *turn(4), count(usage(300), 600), undo, *turn(5), count(usage(400), 1000))
    assert (prompts(branch(log)), len(requests(log))) == (kept, 4)
    assert "history_edit" in [entry.type for entry in branch(log)]


def test_a_fork_drops_its_replay_at_its_own_first_turn(read):
    own = [*turn(50), count(usage(200), 300, 51), count(usage(250), 550, 52)]
    log = read(meta("parent"), *PARENT, *own, at=50, forked_from_id="parent")
    assert (log.session_id, log.parent_session, prompts(branch(log)), log.problems) == ("s", "parent", [250], [])


def test_a_fork_with_no_marker_needs_its_parent_and_says_so(tmp_path):
    fork = write(tmp_path / "a.jsonl", [meta(at=50, forked_from_id="parent"), *PARENT, count(usage(250), 550)])
    write(tmp_path / "b.jsonl", [meta("parent"), *PARENT])
    alone, both = cachelab.load(fork), cachelab.load(tmp_path)
    assert (alone.requests.height, alone.problems.height) == (3, 1)
    assert (sorted(both.requests["input"]), both.problems.height) == ([100, 200, 250], 0)


def test_a_fork_that_points_into_its_parent_does_not_count_the_parents_last_request(read):
    own = [*turn(50), count(usage(200), 300, 50), item("reasoning", 51), count(usage(250), 550, 52)]
    log = read(*own, forked_from_id="parent", history_base={"thread_id": "parent"})
    assert (prompts(log.entries), log.problems) == ([250], [])


def test_a_subagent_that_is_no_fork_keeps_counts_equal_to_its_parents(tmp_path):
    write(tmp_path / "a.jsonl", [meta("parent"), *PARENT])
    child = write(tmp_path / "b.jsonl", [meta(at=9, source=SPAWNED), *turn(9), count(usage(100), 100, 10)])
    assert (only_log(child).parent_session, only_log(child).subagent) == ("parent", True)
    assert cachelab.load(tmp_path).requests.height == 3


def test_two_files_of_one_thread_both_count(tmp_path):
    write(tmp_path / "a.jsonl", [meta(), *PARENT])
    rest = [*turn(9), item("reasoning", 10), count(usage(250), 550, 10)]
    write(tmp_path / "b.jsonl", [meta(at=9, history_base={"thread_id": "s"}), *rest])
    assert sorted(cachelab.load(tmp_path).requests["input"]) == [100, 200, 250]


@pytest.mark.parametrize(
    "drifted",
    [
        count(usage(100, 101), 100),
        count({"prompt_tokens": 100}, 100),
        event("token_count", info={"usage": usage(100)}),
        event("token_count", usage=usage(100)),
        line("usage_report", usage=usage(100)),
        item("message", 0, role="assistant"),
    ],
)
def test_usage_that_cannot_be_read_is_loud(read, drifted):
    log = read(line("novelty", size=1), drifted)
    assert [problem.line for problem in log.problems] == [3]
    assert counts(log) == [(None,) * 4] or log.gaps


def test_the_prompt_history_is_not_claimed(tmp_path):
    path = write(tmp_path / "history.jsonl", [{"session_id": "s", "ts": 1, "text": "hi"}])
    assert read_file(str(path)).problems[0].code == "foreign_file"


def test_the_home_variable_moves_the_logs(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert codex.locations() == [tmp_path / "sessions", tmp_path / "archived_sessions"]
