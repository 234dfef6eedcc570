"""The command as a process: closed pipes, full disks and Ctrl-C."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.logs import chain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and process groups")
COMMAND = [sys.executable, "-m", "cachelab"]


@pytest.fixture(autouse=True)
def logs():
    chain((1, 9, 0)).write("logs/s.jsonl")


@pytest.fixture
def closed():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(("line", "code"), [("stats logs --fail-below 100", 1), ("status logs --follow", 0)])
def test_a_closed_pipe_leaves_the_exit_code_as_it_is(closed, line, code):
    done = subprocess.run([*COMMAND, *line.split()], stdout=closed, stderr=subprocess.PIPE, timeout=120)
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False)


def test_a_closed_pipe_does_not_stop_the_work(closed):
    Path("logs/junk.jsonl").write_text("junk", encoding="utf-8")
    subprocess.run([*COMMAND, "archive", "kept", "logs"], stdout=closed, stderr=closed, check=True)
    assert list(Path("kept").rglob("*.parquet"))


@pytest.mark.parametrize("line", ["stats logs --csv", "status logs --follow"])
def test_a_full_disk_is_a_failure_with_a_message(line):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, *line.split()], stdout=full, stderr=subprocess.PIPE, timeout=120)
    assert (done.returncode, done.stderr) == (2, b"cachelab: Cannot write the output: No space left on device.\n")


def test_ctrl_c_prints_no_traceback_from_the_command_or_its_workers():
    for number in range(8):
        chain((1, 9, 0), name=f"s{number}").write(f"logs/{number}.jsonl")
    script = """
import os, signal, time
from cachelab.cli import run
from cachelab.read.io import workers
from cachelab.store.archive import archive_file

def read_file(file, keep):
    if file.endswith("0.jsonl"):
        time.sleep(0.3)  # The other workers are idle by now.
        os.killpg(0, signal.SIGINT)
    return real(file, keep)

real, archive_file.read_file, workers._WORTH_FORKING = archive_file.read_file, read_file, 0
signal.signal(signal.SIGINT, signal.default_int_handler)
run()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "stats", "logs"], capture_output=True, start_new_session=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (128 + signal.SIGINT, b"")


def test_the_commands_start_without_polars_whose_threads_would_rule_out_a_fork():
    code = "import sys, cachelab.cli.app, cachelab.loading; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
