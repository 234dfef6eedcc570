"""The block, its file and its secret. None of this needs an SDK."""

import errno
import gc
import os
import sys
import threading
from pathlib import Path

import pytest

import cachelab
from cachelab.observe.prefix.comparer import Comparer
from cachelab.observe.recorder import exchange, file
from tests.observe.recorder.calls import begin, body_of, run, send, start, written


def with_system(text):
    return body_of() | {"messages": [{"role": "system", "content": text}, {"role": "user", "content": "Hello"}]}


def test_the_history_is_that_of_the_file_inside_the_block_and_after():
    with cachelab.record("new/calls [1].jsonl") as recording:
        send()
        assert len(recording.history.requests) == 1
        send()
    send()
    assert len(recording.history.requests) == 2
    assert recording.history.requests.equals(cachelab.load("new/calls [1].jsonl").requests)
    assert recording.path.stat().st_mode & 0o777 == 0o600
    assert repr(recording) == f"<Recording of 2 calls with 0 breaks, in {Path('new/calls [1].jsonl').absolute()}>"


def test_a_temporary_file_goes_with_its_recording_and_the_history_stays():
    with cachelab.record() as recording:
        send()
    history, folder = recording.history, recording.path.parent
    del recording
    gc.collect()
    assert not folder.exists()
    assert history.session().totals.records == 1


def test_a_recording_without_calls_says_so():
    with cachelab.record() as recording:
        pass
    with pytest.raises(cachelab.NoLogsError, match="holds no call"):
        _ = recording.history


def test_a_break_is_counted_and_passed_on():
    seen = []
    with cachelab.record() as recording:
        recording._recorder.on_break = lambda request, comparison, excerpts: seen.append(
            (comparison.broken.part, excerpts)
        )
        for hour in (10, 11):
            with cachelab.conversation(7):
                send(body=with_system(f"It is {hour}:00."))
    assert seen == [("system[0]", ("It is 10:00.", "It is 11:00."))]
    assert (recording._recorder.compared, repr(recording)) == (1, "<Recording of 2 calls with 1 break>")


def test_a_failed_call_is_written_but_not_compared():
    with cachelab.record() as recording:
        send(status=529)
        send()
    assert ([call.status for call in written(recording)], recording._recorder.compared) == ([529, 200], 0)


def test_a_call_that_got_no_response_is_unknown_and_no_baseline():
    with cachelab.record() as recording, cachelab.conversation("a"):
        begin(body=with_system("It is 10:00.")).fail(TimeoutError())
        send(body=with_system("It is 11:00."))
    assert recording.history.requests["output"].to_list() == [None, 7]
    assert recording.history.breaks.is_empty()


def test_the_users_name_for_a_conversation_goes_before_the_providers():
    with cachelab.record() as recording:
        with cachelab.conversation("outer"):
            with cachelab.conversation("\x1b[31mann@example.com"):
                send()
            send("responses", body=body_of("responses", conversation="conv_1"))
        send("responses", body=body_of("responses", conversation={"id": "conv_1"}))
        send()
    names = [call.request.conversation for call in written(recording)]
    assert (names[0][:10], names[1:]) == ("[redacted]", ["outer", "conv_1", None])


@pytest.mark.parametrize("name", [None, " ", ["a"]])
def test_a_wrong_name_for_a_conversation_is_refused(name):
    with pytest.raises(cachelab.CachelabError, match="cannot be named"), cachelab.conversation(name):
        pass


def test_blocks_nest_overlap_and_are_entered_again():
    one, other = cachelab.record("calls/"), cachelab.record("calls/")
    with one, one:
        send()
        other.__enter__()
        send()
    send()
    other.__exit__(None, None, None)
    with one:
        send()
    assert (len(written(one)), len(written(other)), exchange.listening) == (3, 2, [])
    assert len(cachelab.load("calls").requests) == 4


def test_a_call_under_way_is_written_when_each_block_ends():
    with cachelab.record() as outer:
        with cachelab.record() as inner:
            followed = begin()
        followed.respond(500)
        followed.end("whole")
    assert [(call.status, call.ended) for call in written(inner) + written(outer)] == [(None, "left"), (500, "whole")]


def test_a_folder_gets_a_file_only_for_a_recording_with_calls():
    Path("calls").mkdir()
    for calls in (1, 0, 1):
        with cachelab.record(Path("calls")):
            for _ in range(calls):
                send()
    assert len(list(Path("calls").iterdir())) == 2


@pytest.mark.parametrize("kept", [5, 100])
def test_a_file_is_added_to_even_after_a_torn_line(kept):
    with cachelab.record("calls.jsonl"):
        send()
    os.truncate("calls.jsonl", kept)
    for _ in range(2):
        with cachelab.record("calls.jsonl") as recording:
            send()
    assert recording.history.requests["output"].drop_nulls().to_list() == [7, 7]


@pytest.mark.parametrize(
    "path", ["app.py", "blank", "app.py/calls.jsonl", "app.py/", "pipe", "s3://a/b", "", "a\0", 3, b"a"]
)
def test_a_path_that_cannot_work_is_refused_before_the_block(path):
    Path("app.py").write_text("print(1)\n")
    Path("blank").write_text("\nprint(1)\n")
    os.mkfifo("pipe")
    with pytest.raises(cachelab.CachelabError, match="Cannot record to"):
        cachelab.record(path)
    assert Path("app.py").read_text() == "print(1)\n"


def test_the_file_stays_where_it_was_when_the_program_moves(monkeypatch, tmp_path):
    here = Path.cwd()
    with cachelab.record("calls.jsonl"):
        monkeypatch.chdir(tmp_path)
        send()
    assert len(written(here / "calls.jsonl")) == 1


def digests():
    with cachelab.record() as recording:
        send()
    request = written(recording)[0].request
    return request.key, request.outline.blocks[0].digest


def test_digests_are_keyed_with_the_secret_in_the_data_folder(home, monkeypatch):
    first = digests()
    assert digests() == first
    assert [(each.name, each.stat().st_mode & 0o777) for each in (home / "data").iterdir()] == [("secret", 0o600)]
    monkeypatch.setenv("CACHELAB_DATA_DIR", "other")
    assert set(digests()).isdisjoint(first)


def test_a_secret_that_cannot_be_stored_or_read_gives_way_to_one_of_the_process(home, monkeypatch):
    stored = digests()
    (home / "data/secret").write_bytes(b"")
    own = digests()
    monkeypatch.setenv("CACHELAB_DATA_DIR", str(home / "data/secret/below"))
    assert digests() == own != stored


def test_processes_that_start_together_share_a_secret_and_a_file():
    program = """
        from cachelab import record
        print(flush=True)
        sys.stdin.read()
        with record("calls.jsonl"):
            for _ in range(50):
                send()
    """
    go, ready = os.pipe()
    processes = [start(program, stdin=go) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    os.close(ready)
    os.close(go)
    assert [process.communicate() for process in processes] == [("", "")] * 3
    calls = written(Path("calls.jsonl"))
    assert (len(calls), len({call.request.key for call in calls})) == (150, 1)


def test_children_that_are_forked_amid_calls_record_too():
    program = """
        import threading, warnings
        warnings.filterwarnings("ignore", ".*fork")
        with cachelab.record() as recording:
            under_way, done, sent = begin(), threading.Event(), []
            def work():
                while not done.is_set():
                    sent.append(send())
            threading.Thread(target=work).start()
            for _ in range(5):
                if not (child := os.fork()):
                    send(status=299)
                    sys.exit()
                os.waitpid(child, 0)
            done.set()
        text = recording.path.read_text()
        print(text.count('"status":299'), text.count(text.splitlines()[-1][:70]), text.count('"status":null') in (1, 2))
    """
    assert run(program) == (0, "5 1 True\n", "")


def test_a_killed_program_leaves_a_file_that_loads():
    run("""
        with cachelab.record("calls.jsonl"):
            send(), send(), begin()
            os.kill(os.getpid(), 9)
    """)
    history = cachelab.load("calls.jsonl")
    assert (len(history.requests), len(history.problems)) == (2, 0)


@pytest.mark.parametrize("prelude", ["", "os.close(2)", "sys.stderr.close()", "sys.stderr = None"])
def test_a_full_disk_stops_the_recording_and_not_the_program(prelude):
    code, out, errors = run(f"""
        import resource
        with cachelab.record("calls.jsonl") as recording:
            {prelude}
            send()
            resource.setrlimit(resource.RLIMIT_FSIZE, (recording.path.stat().st_size + 50,) * 2)
            send(), send()
        print(recording._recorder.calls, len(recording._recorder.missed), "polars" in sys.modules)
    """)
    said = "cachelab: The recording stopped because its file cannot be written (No space left on device). "
    assert (code, out, errors) == (0, "1 1 False\n", "" if prelude else f"{said}It lacks all later calls.\n")


@pytest.mark.parametrize("path", [None, "calls/"])
def test_a_disk_that_is_full_from_the_start_is_no_mistake(monkeypatch, capsys, path):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr(os, "mkdir", refuse)
    with cachelab.record(path) as recording:
        send()
    assert capsys.readouterr().err.count("No space left") == 1
    with pytest.raises(cachelab.NoLogsError, match="No space left"):
        _ = recording.history


@pytest.mark.parametrize(
    ("owner", "name"), [(Comparer, "see"), (Comparer, "answered"), (exchange, "mark"), (file, "append")]
)
def test_a_fault_of_ours_stops_the_recording_and_is_said_once_without_its_text(monkeypatch, capsys, owner, name):
    def fail(*_):
        raise KeyError("a secret")

    monkeypatch.setattr(owner, name, fail)
    with cachelab.record() as recording:
        send()
        send()
    said = "The recording stopped because of a fault in cachelab (KeyError). It lacks all later calls."
    assert (capsys.readouterr().err, recording._recorder.calls) == (f"cachelab: {said}\n", 0)
    assert said in repr(recording)


def test_a_load_knows_that_a_recording_stopped(monkeypatch):
    with cachelab.record("calls.jsonl"):
        send()
        monkeypatch.setattr(Comparer, "see", None)
        send()
    history = cachelab.load("calls.jsonl")
    assert (history.requests.height, history.problems.select("code", "line").rows()) == (1, [("unrecorded_calls", 2)])
    assert "lacks calls" in repr(history)
    assert "lacks calls" in history._repr_html_()


def test_a_recording_that_only_lacks_calls_has_no_history():
    with cachelab.record() as recording:
        exchange.miss("Calls over a WebSocket were not recorded.")
    with pytest.raises(cachelab.NoLogsError, match=r"holds no call.*WebSocket"):
        _ = recording.history


def test_an_interrupt_within_our_code_passes_and_the_recording_goes_on(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with cachelab.record() as recording:
        with monkeypatch.context() as patch:
            patch.setattr(Comparer, "see", interrupt)
            with pytest.raises(KeyboardInterrupt):
                send()
        send()
    assert [call.ended for call in written(recording)] == ["whole", "left"]


def test_a_stream_that_is_collected_amid_a_comparison_waits_for_it(monkeypatch):
    steps, see = [], Comparer.see

    def interrupted(*arguments):
        forgotten.end("left")
        steps.append("seen")
        return see(*arguments)

    with cachelab.record():
        forgotten = begin()
        forgotten.respond(200)
        monkeypatch.setattr(Comparer, "see", interrupted)
        monkeypatch.setattr(Comparer, "answered", lambda *_: steps.append("answered"))
        send()
    assert steps == ["seen", "answered", "answered"]


def test_threads_get_rising_orders_and_whole_lines():
    interval = sys.getswitchinterval()
    threads = [threading.Thread(target=lambda: [send() for _ in range(25)]) for _ in range(8)]
    sys.setswitchinterval(1e-5)
    try:
        with cachelab.record() as recording:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len({call.request.order for call in written(recording)}) == recording._recorder.calls == 200
