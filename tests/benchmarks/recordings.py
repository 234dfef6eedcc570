"""Time whole processes that list the breaks of simulated recordings, with an empty and a warm index. Needs Linux.

python -m tests.benchmarks.recordings FOLDER [CALLS ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.recordings import Tape, body, result, usage, used

SYSTEM = "".join(f"Rule {number} says to be brief. " for number in range(40))
TOOLS = [f"tool_{number}" for number in range(10)]
AT_ONCE = 100
# The calls in a conversation, and whether each has the time in its system prompt.
SHAPES = {"single calls": (1, False), "conversations": (20, False), "broken conversations": (20, True)}
LOAD = """
import os, sys, cachelab
cachelab.load(sys.argv[1]).breaks
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
print(f"{sum(os.times()[:4]):.1f} s of processor time, {peak} MB")
"""


def write(path, calls, length, has_time):
    tape, talks = Tape(), [[] for _ in range(AT_ONCE)]
    with path.open("wb") as file:
        for number in range(calls):
            turns = talks[number % AT_ONCE]
            if len(turns) >= 2 * length - 1:
                turns.clear()
            turns += [used("tool_1", f"t{number}"), result("a", f"t{number}")] if turns else [f"Task {number}"]
            system = f"It is {number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}. " * has_time + SYSTEM
            read = 0 if has_time else 2000 + 30 * (len(turns) - 1)
            tape.call(body(turns, system, TOOLS), usage(0, read, 2060 + 30 * len(turns) - read), wait=1)
        file.writelines(tape.lines)


def main(folder, *sizes):
    for shape, (length, has_time) in SHAPES.items():
        for calls in map(int, sizes or (5000, 50_000)):
            path = Path(folder, f"{shape}-{calls}.jsonl")
            if not path.exists():
                write(path, calls, length, has_time)
            with tempfile.TemporaryDirectory() as cache:
                for run in ("first", "again"):
                    print(f"{calls:,} {shape} ({path.stat().st_size >> 20} MB), {run}:", end=" ", flush=True)
                    environment = os.environ | {"CACHELAB_CACHE_DIR": cache}
                    subprocess.run([sys.executable, "-c", LOAD, path], env=environment, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
