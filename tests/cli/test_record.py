"""`cachelab record`: the program runs as Python would run it, and the ending is about this run."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cachelab
from cachelab.cli import main
from cachelab.text.breaks import cure
from tests.cli.calling import SITE, write
from tests.logs import chain
from tests.programs import Provider
from tests.recordings import Tape

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and forks")
RECORD = [sys.executable, "-m", "cachelab", "record"]
STATE = """
import gc, pickle, signal, sys
class Own: pass
pickle.loads(pickle.dumps(Own()))
print(sys.argv, sys.path, __file__, __package__, __spec__ and __spec__.name, sorted(globals()), repr(sys.stdin.read()))
print(gc.get_threshold(), sys.getswitchinterval(), "rfc3987_syntax" in sys.modules, signal.getsignal(signal.SIGINT))
print(sys.stdout is sys.__stdout__, "polars" in sys.modules, flush=True)
sys.stdout.buffer.write(b"\\xff\\r\\n")
sys.stderr.write("own\\n")
"""


def run(*words):
    return subprocess.run(words, input=b"typed", capture_output=True, timeout=300)


def same_as_python(*words):
    """Hold the output and the exit code equal to Python's own, and return what follows on stderr."""
    plain, recorded = run(sys.executable, *words), run(*RECORD, *words)
    assert (recorded.returncode, recorded.stdout) == (plain.returncode, plain.stdout)
    assert recorded.stderr.startswith(plain.stderr)
    return recorded.stderr.removeprefix(plain.stderr).decode()


@pytest.mark.parametrize("target", ["src/__main__.py", "src", "-m src"])
def test_the_program_finds_all_as_python_leaves_it(home, target):
    write({"src/__main__.py": STATE})
    said = same_as_python(*target.split(), "--help", "-o", "x", "--", "--version", "")
    assert said.startswith("cachelab: No call was seen.")
    assert (said.count("\n"), list(home.rglob("*.jsonl"))) == (1, [])


@pytest.mark.parametrize("end", ["raise SystemExit('Why')", "1 / 0", "os.kill(os.getpid(), 2); time.sleep(9)"])
def test_the_exit_code_and_the_traceback_are_pythons(end):
    write({"app.py": f"import os, time\n{end}"})
    assert same_as_python("app.py").startswith("cachelab: No call")


def test_a_signal_reaches_the_program_and_leaves_a_file_that_loads():
    write({"app.py": "import calling, time\ncalling.broken()\nprint(flush=True)\ntime.sleep(300)"})
    with subprocess.Popen([*RECORD, "-o", "runs/", "app.py"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    assert (process.returncode, cachelab.load("runs").breaks.height) == (-signal.SIGTERM, 1)


def test_the_ending_gives_the_breaks_of_this_run_whatever_the_program_did(capsys):
    own = dict.fromkeys(("record.py", "rich.py", "polars.py", "secrets.py"), "OWN = 1")
    app = "import calling, os, sys, secrets, polars\ncalling.broken()\nos.chdir('/')\nos.environ.clear()\n"
    write(own | {"app.py": f"{app}sys.stderr = None\nsys.exit(2 + secrets.OWN)"})
    done = run(*RECORD, "-o", "my run.jsonl", "app.py")
    assert (done.returncode, done.stdout) == (3, b"")
    assert done.stderr.decode().splitlines() == [
        "cachelab: 1 break in 2 calls lost 2,000 tokens and $0.0069.",
        "",
        f"{SITE}: system[0] changed at offset 13, in a time.",
        f"    {cure('system[0]', 'text_changed', varying='time')}",
        "",
        "The recording is in my run.jsonl. For its report: cachelab report 'my run.jsonl'",
    ]
    write({"app.py": "import calling\ncalling.whole()"})
    answer, place = run(*RECORD, "--output=my run.jsonl", "app.py").stderr.decode().splitlines()
    assert (answer, "holds other runs too" in place) == ("cachelab: No breaks in 2 calls.", True)
    assert main(["stats", *shlex.split(place.partition(": cachelab report ")[2]), "--by", "site", "--json"]) == 0
    assert [(row["site"], row["requests"]) for row in json.loads(capsys.readouterr().out)] == [(SITE, 4)]


def test_late_threads_exit_handlers_and_child_processes_are_recorded(home, monkeypatch):
    app = """
import atexit, calling, multiprocessing, os, subprocess, sys, threading
def late():
    threading.main_thread().join()
    calling.send()
if __name__ == "__main__":
    if not os.fork():
        sys.exit(calling.send())
    os.wait()
    child = multiprocessing.get_context("spawn").Process(target=calling.send)
    child.start()
    child.join()
    subprocess.run([sys.executable, "-c", "import calling; calling.send()"])
    atexit.register(calling.send)
    threading.Thread(target=late).start()
    print(sys.modules["sitecustomize"].OWN)
"""
    write({"app.py": app, "site/sitecustomize.py": "OWN = 1"})
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    done = run(*RECORD, "app.py")
    (file,) = home.glob("data/recordings/*")
    assert (done.stdout, done.stderr.decode().splitlines()) == (
        b"1\n",
        ["cachelab: No breaks in 5 calls.", f"The recording is in {file}. For its report: cachelab report {file}"],
    )


@pytest.mark.external
def test_pytest_is_recorded_with_a_real_sdk_and_beside_the_fixture():
    pytest.importorskip("anthropic")
    test = """
import anthropic
def test_it(prompt_cache):
    with anthropic.Anthropic(api_key="none", base_url=%r) as client:
        for day in (1, 2):
            block = {"type": "text", "text": f"It is 2026-03-0{day}. Be brief.", "cache_control": {"type": "ephemeral"}}
            messages = [{"role": "user", "content": f"Question {day}"}]
            client.messages.create(model="mock", max_tokens=9, system=[block], messages=messages)
"""
    with Provider().serving() as url:
        write({"test_it.py": test % url})
        done = run(*RECORD, "-m", "pytest", "-W", "error")
    said = b"test_it.py:8: system[0] changed at offset 15, in a date."
    assert (done.returncode, said in done.stdout, said in done.stderr) == (1, True, True)


def test_as_a_function_it_leaves_its_own_process_running(capfd):
    write({"app.py": "raise SystemExit(7)"})
    assert (main(["record", "app.py"]), capfd.readouterr().err.count("No call was seen")) == (7, 1)


@pytest.mark.parametrize("line", ["", "-o", "-m", "python app.py", "-o calling.py app.py", "-o app.py/x app.py", "-x"])
def test_a_mistake_runs_nothing(capfd, line):
    write({"app.py": "print('ran')"})
    code, (out, err) = main(["record", *line.split()]), capfd.readouterr()
    assert (code, out, bool(err)) == (2, "", True)


def recorded(calls):
    names = {}
    write({})
    exec(compile(Path("calling.py").read_text(encoding="utf-8"), Path("calling.py").absolute(), "exec"), names)
    with cachelab.record("r.jsonl"):
        exec(calls, names)


@pytest.mark.parametrize(
    ("calls", "answer"),
    [
        ("whole()", "No breaks in 2 calls.\n"),
        ("send()", "No breaks in 1 call, but nothing was compared."),
        ("send(cached=False); send(cached=False)", "No breaks in 2 calls, but nothing was compared."),
        ("send(status=401)", "No breaks in 1 call, of which 1 failed, but nothing was compared."),
        ("broken(); broken()", "3 breaks in 4 calls lost 6,000 tokens and $0.02.\n"),
    ],
)
def test_breaks_leads_with_the_answer(capsys, calls, answer):
    recorded(calls)
    assert main(["breaks", "r.jsonl"]) == 0
    assert capsys.readouterr().out.startswith(answer)


def test_breaks_says_that_a_period_has_no_call(capsys):
    recorded("broken()")
    assert main(["breaks", "r.jsonl", "--since", "2100-01-01"]) == 0
    assert capsys.readouterr().out.startswith("No billed requests fall in this period. The logs run from")


def test_breaks_prints_rows_selects_a_site_and_refuses_other_logs(capsys):
    recorded("broken()")
    assert main(["breaks", "r.jsonl", "--json", "--site", SITE]) == 0
    assert [(row["part"], row["offset"]) for row in json.loads(capsys.readouterr().out)] == [("system[0]", 13)]
    chain((1, 9, 0)).write()
    assert (main(["breaks", "r.jsonl", "--site", "calling.py"]), main(["breaks", "s.jsonl"])) == (2, 2)
    assert f"Did you mean {SITE}?" in capsys.readouterr().err


@pytest.mark.parametrize("stderr", ["sys.stderr", "io.StringIO()"])
def test_a_full_disk_is_said_once_and_changes_no_exit_code(stderr):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"
    write({"app.py": f"import calling, io, resource, sys\nsys.stderr = {stderr}\n{limit}\ncalling.whole()"})
    done = run(*RECORD, "-o", "r.jsonl", "app.py")
    assert (done.returncode, done.stderr.count(b"stopped"), b"No call was recorded." in done.stderr) == (0, 1, True)


def test_a_fault_in_the_ending_changes_no_exit_code():
    write({"app.py": "import calling, os\ncalling.send()\nos.remove('r.jsonl')\nos.mkdir('r.jsonl')"})
    done = run(*RECORD, "-o", "r.jsonl", "app.py")
    assert (done.returncode, done.stderr.startswith(b"cachelab: The breaks could not be listed")) == (0, True)


def test_a_process_that_cannot_be_recorded_runs_and_says_so():
    child = "subprocess.run([sys.executable, '-c', 'print(1)'], check=True)"
    write({"app.py": f"import subprocess, sys\nprint('junk', file=open('r.jsonl', 'w'), flush=True)\n{child}"})
    done = run(*RECORD, "-o", "r.jsonl", "app.py")
    assert (done.returncode, done.stdout, b"is not recorded: Cannot record to" in done.stderr) == (0, b"1\n", True)


def test_a_stream_without_usage_is_told_its_cure_and_not_to_give_prices(capsys):
    tape = Tape()
    tape.call({"messages": [{"role": "user", "content": "Hi"}]}, api="chat")
    assert main(["stats", str(tape.write("."))]) == 0
    printed = capsys.readouterr()
    assert ("include_usage" in printed.err, "--prices" in printed.out) == (True, False)
