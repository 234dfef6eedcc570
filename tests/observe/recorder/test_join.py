"""How the recorded calls of a load become sessions."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cachelab
from cachelab.cli import main
from tests.logs import chain
from tests.recordings import START, Tape, body, result, usage, used

SYSTEM = "Be brief. " * 800
FRAMES = ("sessions", "entries", "requests", "misses", "breaks", "pieces", "problems")


def talk(tape, topic, turns, first=0, system=SYSTEM, **options):
    """Add the calls of a conversation, from its `first` turn on."""
    texts = [f"{topic} {number}" for number in range(2 * turns)]
    for turn in range(first, turns):
        counts = usage(0, 2000 if turn else 0, 20 * turn or 2000)
        tape.call(body(texts[: 2 * turn + 1], system), counts, reply=texts[2 * turn + 1], **options)


def busy():
    """Two processes, whose conversations interleave, fail, break and go on in the other."""
    one, other = Tape("a"), Tape("b", start=START + 35_000)
    talk(one, "Cats", 2)
    talk(one, "Dogs", 2, conversation="dogs")
    one.call(body(["Birds"], SYSTEM), status=500)
    talk(other, "Cats", 4, first=2, system="Now. " + SYSTEM)
    talk(other, "Dogs", 3, first=2, conversation="dogs")
    other.call({"messages": [{"role": "user", "content": "Hi"}]}, api="chat", site="other.py:1")
    return one, other


def frames(history, *without):
    return [getattr(history, name).drop(*without, "advice", strict=False).rows() for name in FRAMES]


def sessions(history):
    return dict(history.requests.group_by("session_id").agg("entry_id").rows())


def test_each_conversation_is_a_session_whatever_its_files():
    one, other = busy()
    history = cachelab.load([one.write("."), other.write(".")])
    assert sessions(history) == {"a1": ["a1", "a2", "b1", "b2"], "dogs": ["a3", "a4", "b3"], "a5": ["a5"], "b4": ["b4"]}
    places = {name: (Path(file).name, line) for name, file, line in history.requests["entry_id", "file", "line"].rows()}
    assert places == {name: (f"{name[0]}.jsonl", int(name[1])) for name in places}
    assert history.breaks.filter(session_id="a1")["entry_id", "baseline_entry_id"].rows() == [("b1", "a2")]
    ((file, line, session),) = history.problems["file", "line", "session_id"].rows()
    assert (Path(file).name, line, session) == ("b.jsonl", 4, "b4")


def test_the_result_depends_on_no_order_copy_index_or_worker():
    tapes = busy()
    paths = [tape.write("logs") for tape in tapes]
    expected = frames(cachelab.load(paths, cache=False))
    with ThreadPoolExecutor(2) as pool:
        for options in ({}, {}, {"executor": pool, "cache": False}):
            assert frames(cachelab.load(paths[::-1], **options)) == expected
    Path("logs/b.jsonl.gz").write_bytes(gzip.compress(paths[1].read_bytes()))
    Path("logs/0.jsonl").write_bytes(paths[0].read_bytes()[:-50].partition(b"\n")[0] + b'\n{"cachelab_rec')
    cachelab.load("logs").archive("kept")
    assert frames(cachelab.load(["kept", "logs", *paths])) == expected

    lines = [line for tape in tapes for line in tape.lines]
    random.Random(0).shuffle(lines)
    Path("all.jsonl").write_bytes(b"".join(lines))
    assert frames(cachelab.load("all.jsonl"), "file", "line") == frames(cachelab.load(paths), "file", "line")


def test_two_requests_that_continue_one_are_branches():
    tape = Tape()
    talk(tape, "Cats", 2)
    tape.call(body(["Cats 0", "Cats 1", "Dogs?"], SYSTEM), usage(0, 2000, 20))
    history = tape.load(".")
    assert sessions(history) == {"r1": ["r1", "r2", "r3"]}
    assert history.session().records["entry_id"].to_list() == ["r1", "r3"]


def test_the_last_message_tells_whose_turn_it_is():
    tape, turns = Tape(), ["Hi", used("ls"), [*result("a"), {"type": "text", "text": "Go on"}], "Done", "Thanks"]
    for length in (1, 3, 5):
        tape.call(body(turns[:length]), usage(100 * length))
    tape.call(body(["Other"]), status=500)
    assert tape.load(".").requests["turn"].to_list() == ["user", "tool", "user", "user"]


def test_a_failure_is_no_baseline_and_goes_with_its_retry():
    tape = Tape()
    talk(tape, "Cats", 1)
    tape.call(body(["Cats 0", "Cats 1", "And?"], "Other"), status=400)
    talk(tape, "Cats", 2, first=1, status=429)
    talk(tape, "Cats", 2, first=1)
    talk(tape, "Dogs", 1, conversation="dogs")
    talk(tape, "Dogs", 2, first=1, conversation="dogs", status=529)
    history = tape.load(".")
    assert sessions(history) == {"r1": ["r1", "r3", "r4"], "r2": ["r2"], "dogs": ["r5", "r6"]}
    assert history.session("r1").records["entry_id"].to_list() == ["r1", "r3", "r4"]
    assert (history.breaks.height, history.summary()["unpriced"].item()) == (0, 0)


def test_calls_under_two_secrets_are_not_compared_but_a_name_joins_them():
    one, other = Tape("a"), Tape("b", key="other", start=START + 60_000)
    for topic, name in (("Cats", None), ("Dogs", "dogs")):
        talk(one, topic, 1, conversation=name)
        other.call(body([f"{topic} 0", f"{topic} 1", "And?"], SYSTEM), usage(write=2020), conversation=name)
    history = cachelab.load([one.write("."), other.write(".")])
    assert sessions(history) == {"a1": ["a1"], "b1": ["b1"], "dogs": ["a2", "b2"]}
    assert (history.breaks.height, "b2" in history.misses["entry_id"]) == (0, True)


def test_each_label_has_its_own_conversations_and_baselines():
    before, after = Tape("a"), Tape("b", start=START + 60_000)
    talk(before, "Cats", 1, conversation="cats")
    talk(after, "Cats", 2, first=1, system="Now. " + SYSTEM, conversation="cats")
    paths = {"before": before.write("."), "after": after.write(".")}
    assert cachelab.load(list(paths.values())).breaks.height == 1
    history = cachelab.load(paths)
    assert sessions(history) == {"cats@before": ["a1"], "cats@after": ["b1"]}
    assert (history.breaks.height, history.problems.height) == (0, 0)
    twice = cachelab.load({"x": paths["before"], "y": paths["before"]})
    assert (twice.requests["label"].to_list(), twice.problems["code"].to_list()) == (["x"], ["two_labels"])


def test_recordings_and_agents_load_together_or_apart():
    tape = Tape()
    talk(tape, "Cats", 1, conversation="s")
    paths = [tape.write("."), chain((10, 0, 90)).write()]
    assert sorted(cachelab.load(paths).requests["agent"]) == ["pi", "recording"]
    for agent in ("pi", "recording"):
        assert cachelab.load(paths, agent=agent).requests["agent", "session_id"].rows() == [(agent, "s")]


def test_no_frame_shows_what_is_kept_for_comparing():
    one, _ = busy()
    history = one.load(".")
    assert not any("outline" in getattr(history, name).write_json() for name in (*FRAMES, "records"))


def test_the_status_is_that_of_the_latest_conversation(capsys):
    tape = Tape()
    talk(tape, "Cats", 1)
    talk(tape, "Dogs", 3)
    talk(tape, "Cats", 2, first=1)
    watch = cachelab.watch(tape.write("."))
    watch.stop()
    assert (watch.status.session_id, watch.status.whole_session.responses) == ("r1", 2)
    assert watch.session.records["entry_id"].to_list() == ["r1", "r5"]
    capsys.readouterr()
    assert main(["status", "r.jsonl"]) == 0
    assert capsys.readouterr().out.startswith("◆ 49% ◇ 99%")


def test_a_watched_conversation_has_its_break_against_another():
    tape = Tape()
    talk(tape, "Cats", 1, system="At 10:01. " + SYSTEM)
    talk(tape, "Dogs", 1, system="At 10:02. " + SYSTEM)
    watch = cachelab.watch(tape.write("."))
    watch.stop()
    assert watch.session.breaks["entry_id", "baseline_entry_id"].rows() == [("r2", "r1")]
