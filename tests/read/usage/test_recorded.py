"""What one line of a recording gives."""

import json
from pathlib import Path

import pytest

import cachelab
from cachelab.read.files import read_file
from tests.read import program_samples as programs
from tests.read.samples import KEY, MARKER, TEXT, write
from tests.read.test_damage import places
from tests.read.test_leaks import assert_clean, stored
from tests.recordings import Tape, body, tool, usage

VERSION_1 = Path(__file__).with_name("recording-v1.jsonl")
COUNTS = ["input", "cache_read", "cache_write", "output"]
SYSTEM = "Be brief. " * 800
HI = {
    "messages": body(["Hi"]),
    "chat": {"messages": [{"role": "user", "content": "Hi"}]},
    "responses": {"input": "Hi"},
    "gemini": {"contents": [{"parts": [{"text": "Hi"}]}]},
}


def chat(system, *turns):
    return {"messages": [{"role": "system", "content": system}, *body(turns)["messages"]]}


def records(tape):
    return list(map(json.loads, tape.lines))


@pytest.mark.parametrize("api", HI)
def test_usage_is_read_and_priced_as_in_a_saved_response(api):
    tape = Tape()
    tape.call(HI[api], usage(100, 2000, 0, 30, api), api=api, site="app.py:7")
    history, (call,) = tape.load("."), tape.calls
    saved = cachelab.load(
        [
            call.response
            | {
                "type": "message",
                "object": "response" if api == "chat" else None,
                "model": call.model,
                "modelVersion": call.model,
                "responseId": "a",
            }
        ]
    )
    assert history.requests["agent", "site", *COUNTS].rows() == [("recording", "app.py:7", 100, 2000, 0, 30)]
    assert history.requests["cost"].item() == saved.requests["cost"].item() > 0
    assert history.problems.is_empty()


def test_the_model_is_the_one_asked_for_and_the_one_that_answered_sets_the_price():
    tape = Tape()
    tape.call(body(["Hi"]), usage(10**6, output=0), model="fast", response={"model": "claude-haiku-4-5"})
    assert tape.load(".").requests["model", "cost"].rows() == [("fast", pytest.approx(1))]


def test_a_write_for_an_hour_has_its_price():
    tape = Tape()
    tape.call(body(["Hi"]), usage(write=10**5, output=0, cache_creation={"ephemeral_1h_input_tokens": 10**5}))
    assert tape.load(".").requests["cache_write_1h", "cost"].rows() == [(10**5, pytest.approx(0.6))]


def test_a_stream_without_usage_has_unknown_counts_and_is_still_compared():
    tape = Tape()
    tape.call(chat(SYSTEM, "Hi"), api="chat", reply="Hello")
    tape.call(chat("Now. " + SYSTEM, "Hi", "Hello", "And?"), api="chat")
    history = tape.load(".")
    assert history.requests[*COUNTS, "cost"].rows() == [(None,) * 5] * 2
    assert history.breaks["entry_id", "baseline_entry_id", "tokens"].rows() == [("r2", "r1", None)]
    ((line, code, problem),) = history.problems["line", "code", "problem"].rows()
    assert (line, code, 'stream_options={"include_usage": True}' in problem) == (1, "no_usage", True)


@pytest.mark.parametrize(("ended", "status"), [("left", "cancelled"), ("error", "error")])
def test_a_stream_that_did_not_end_has_its_prompt_and_no_output(ended, status):
    tape, early = Tape(), usage(5, 2000, 100)
    del early["output_tokens"]
    tape.call(body(["Hi"]), early, ended=ended)
    tape.call(HI["chat"], api="chat", ended=ended)
    history = tape.load(".")
    assert history.requests["status", *COUNTS, "cost"].rows() == [
        (status, 5, 2000, 100, None, None),
        (status, None, None, None, None, None),
    ]
    assert history.requests["prompt_cost"][0] > 0
    assert history.problems.is_empty()


def test_a_request_that_was_refused_or_not_sent_is_free_and_one_that_timed_out_may_not_be():
    tape = Tape()
    tape.call(body(["Hi"]), status=404, model="unheard-of")
    tape.call(body(["Hi"]), status=0, ended="error")
    assert tape.load(".").summary()["requests", "cost"].rows() == [(2, 0)]
    tape.call(body(["Hello"]), status=None, ended="error")
    history = tape.load(".")
    assert history.requests["status", "input", "cost"].rows() == [("error", 0, 0)] * 2 + [("error", None, None)]
    assert history.problems.is_empty()


def test_each_iteration_of_a_response_is_a_request():
    tape = Tape()
    parts = [usage(write=3000, type="message"), usage(500, type="advisor_message", model="claude-opus-4-5")]
    tape.call(body(["Hi"], SYSTEM), usage(iterations=[*parts, usage(40, 3000, type="message")]), reply="Hello")
    tape.call(body(["Hi", "Hello", "And?"], SYSTEM), usage(0, 3000, 80))
    history = tape.load(".")
    assert history.requests["entry_id", "kind", "model", "prompt_tokens", "site"].rows() == [
        ("r1", "assistant", "claude-sonnet-4-5", 3000, "app.py:10"),
        ("r1.1", "usage", "claude-opus-4-5", 500, "app.py:10"),
        ("r1.2", "assistant", "claude-sonnet-4-5", 3040, "app.py:10"),
        ("r2", "assistant", "claude-sonnet-4-5", 3080, "app.py:10"),
    ]
    assert history.entries["parent_id"].to_list() == [None, "r1.in", "r1", "r1.1", "r1.2", "r2.in"]


def test_calls_that_a_mock_answers_alike_all_count():
    tape = Tape()
    for turns in (["Hi"], ["Hi"], ["Hi", "Hello", "And?"]):
        tape.call(body(turns), usage(100), response={"id": "msg_1"}, wait=0, simulated=True)
    history = tape.load(".")
    assert (history.requests.height, history.simulated) == (3, True)
    saved = write(Path("saved.jsonl"), [programs.anthropic((100, 0, 0, 10), "msg_1")] * 3)
    assert cachelab.load([saved, "r.jsonl"]).requests["agent"].to_list() == ["recording"] * 3


@pytest.mark.parametrize("other", [programs.responses, programs.spans, programs.payloads])
def test_a_call_that_another_log_has_too_counts_once_as_recorded(other):
    path = write(Path("other.jsonl"), other())
    first = next(entry for log in read_file(str(path)).logs for entry in log.entries if entry.kind)
    alone, tape = cachelab.load(path).requests.height, Tape()
    counts = usage(first.input, first.cache_read, first.cache_write, first.output)
    tape.call(body(["Hi"]), counts, response={"id": first.request_key})
    tape.call(body(["Other"]), counts)
    requests = cachelab.load([path, tape.write(".")]).requests
    assert (requests.height, requests.filter(agent="recording").height) == (alone + 1, 2)


def test_a_newer_format_is_skipped_and_reported_once():
    tape = Tape()
    tape.call(body(["Hi"]), usage(100))
    (sound,) = records(tape)
    newer = [sound | {"cachelab_recording": 2}, {"cachelab_recording": 2, "start": "soon"}]
    history = cachelab.load(write(Path("r.jsonl"), [*newer, sound]))
    assert (history.requests["line"].to_list(), history.problems["line", "code"].rows()) == ([3], [(1, "newer_format")])
    with pytest.raises(cachelab.NoLogsError, match="upgrade cachelab"):
        cachelab.load(write(Path("r.jsonl"), newer))


def test_a_recording_of_format_1_opens_whole():
    history = cachelab.load(VERSION_1)
    assert history.requests["session_id", "status", *COUNTS].rows() == [
        ("r1", "recorded", 0, 0, 2000, 10),
        ("r1", "error", 0, 0, 0, 0),
        ("r1", "recorded", 0, 0, 2100, 10),
        ("support", "recorded", 2000, 0, 0, 10),
        ("support", "recorded", 100, 1920, 0, 10),
    ]
    assert history.breaks["entry_id", "site", "part", "offset", "varying"].rows() == [
        ("r3", "app.py:10", "system[0]", 12, "time")
    ]
    assert (history.simulated, history.problems.height) == (True, 0)


@pytest.mark.parametrize("blocks", [7, [["messages", 0, "user", None, 2**53, "aa"]] * 2])
def test_a_call_whose_request_is_damaged_still_counts(blocks):
    tape = Tape()
    tape.call(body(["Hi"]), usage(100))
    (record,) = records(tape)
    record["request"]["outline"]["blocks"] = blocks
    history = cachelab.load(write(Path("r.jsonl"), [record]))
    assert history.requests["entry_id", "site", "input"].rows() == [("r1", "app.py:10", 100)]
    assert history.problems["line", "code"].rows() == [(1, "unreadable_value")]


def test_only_another_call_under_a_known_id_is_a_problem():
    tape = Tape()
    tape.call(body(["Hi"]), usage(100))
    (record,) = records(tape)
    history = cachelab.load(write(Path("r.jsonl"), [record, record, record | {"start": 5}]))
    assert (history.requests.height, history.problems["line", "code"].rows()) == (1, [(3, "duplicate_id")])


def test_hostile_names_are_cleaned_in_frames_pages_and_archives(home):
    tape, name = Tape(), f"\x1b[31m{KEY} ann@example.com"
    for tools in (["ls"], [tool("ls", "Lists.")]):
        tape.call(body(["Hi"], SYSTEM, tools), usage(write=2000), site=f"{name}.py:1", conversation=name)
    lines = records(tape)
    lines[0]["request"]["outline"]["blocks"][0][3] = KEY
    lines[1]["request"]["outline"]["blocks"][0][3] = f"cat {MARKER}"
    lines[1]["request"]["outline"]["settings"].append([TEXT, "messages", TEXT])
    history = cachelab.load(write(Path("r.jsonl"), lines))
    history.archive(home / "kept")
    history.save(home / "page.html")
    shown = "".join(frame.write_json() for frame in (history.requests, history.breaks, history.pieces))
    assert (history.sessions.height, history.breaks.height) == (1, 1)
    assert_clean(shown + stored(home))
    assert "u001b" not in shown + stored(home / "kept")
    assert "ann@" not in shown + stored(home)


def test_no_text_is_kept_from_where_a_digest_belongs():
    for *steps, key in places(programs.calls()[1]["request"]):
        record = programs.calls()[1]
        parent = record["request"]
        for step in steps:
            parent = parent[step]
        if isinstance(parent[key], str) and key != "site":
            parent[key] = TEXT
            assert_clean(repr(read_file(str(write(Path("r.jsonl"), [record])))))
