"""Race cachelab against its peers, as alternating whole processes on one corpus.

    npm i --prefix PEERS --ignore-scripts ccusage@20.0.24 @ccusage/ccusage-linux-x64@20.0.24 \\
        @tokscale/cli-linux-x64-gnu@4.17.0
    python -m venv KVLEAK && KVLEAK/bin/pip install kvleak==0.12.0
    python tests/benchmarks/peers.py CORPUS PEERS/node_modules [--agent claude --kvleak KVLEAK/bin/kvleak]

A Pi corpus is a folder of logs, and a Claude Code corpus holds `projects/`. Every tool runs in a scratch home. Memory
is sampled in a round of its own, since sampling takes time.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

CACHELAB = Path(sys.executable).with_name("cachelab")
ADVICE, KVLEAK = "findings and profile, empty index", "kvleak audit, diet --all and tune"
# As ratios to ccusage.
TARGETS = {
    "pi": {"stats, empty index": 1.1, "stats, warm": 0.3, "report, warm": 1.0},
    "claude": {"stats, empty index": 1.7, "stats, warm": 0.6, "report, warm": 1.5},
}
TOTALS = {
    "ccusage": lambda out: [out["totals"][f"{n}Tokens"] for n in ("input", "cacheRead", "cacheCreation")],
    "tokscale": lambda out: [out[f"total{name}"] for name in ("Input", "CacheRead", "CacheWrite")],
    "stats": lambda out: [  # The others leave out subagents that only their parent's log holds.
        sum(row[name] for row in out if "@" not in row["session_id"]) for name in ("input", "cache_read", "cache_write")
    ],
}


def stats(*sources):
    return [CACHELAB, "stats", *sources, "--by", "session", "--json"]


def contenders(corpus, peers, agent, kvleak, scratch):
    """Yield each name with its commands, having first put the caches in the state that it is timed in."""
    ccusage = [peers / "@ccusage/ccusage-linux-x64/bin/ccusage", agent, "session", "--json", "--offline"]
    tokscale = [peers / "@tokscale/cli-linux-x64-gnu/bin/tokscale", "--json", "--no-spinner", "--client", agent]
    for binary in (ccusage[0], tokscale[0]):
        binary.chmod(0o755)
    shutil.rmtree(scratch)
    link = scratch / (".pi/agent/sessions" if agent == "pi" else ".claude/projects")
    link.parent.mkdir(parents=True)
    link.symlink_to(corpus if agent == "pi" else corpus / "projects")

    yield "ccusage", [ccusage + ["--pi-path", corpus] * (agent == "pi")]
    yield "stats, empty index", [stats(corpus)]
    yield "stats, warm", [stats(corpus)]
    report = [CACHELAB, "report", corpus, "-o", scratch / "report.html"]
    yield "report, first on a warm index", [report]
    yield "report, warm", [report]
    floor = [sys.executable, Path(__file__).with_name("floor.py")]
    yield "floor of stats, empty index", [[*floor, "first", agent, corpus]]
    yield "floor of stats, warm", [[*floor, "stats"]]
    yield "floor of report", [[*floor, "report"]]
    yield "tokscale, first run", [tokscale]
    yield "tokscale, with its cache", [tokscale]
    if kvleak:
        shutil.rmtree(scratch / "index", ignore_errors=True)
        yield ADVICE, [[CACHELAB, name, corpus] for name in ("findings", "profile")]
        # Two of these would look at only the last 30 days.
        yield KVLEAK, [[kvleak, *words, "--since", "2000-01-01"] for words in (["audit"], ["diet", "--all"], ["tune"])]


def run(command, scratch, *, sample=False, given=b""):
    """Return the seconds, the peak megabytes of the process and its children, and the output."""
    ours = ("XDG_", "PI_", "CLAUDE_", "CACHELAB_", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    settings = {"HOME": scratch, "CACHELAB_CACHE_DIR": scratch / "index", "TOKSCALE_PRICING_CACHE_ONLY": "1"}
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=kept | settings, **streams)
        with process.stdin:
            process.stdin.write(given)
        while sample and process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
            time.sleep(0.005)
        if process.wait():
            raise SystemExit(f"Failed: {command}")
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def ratio(ours, theirs):
    """Return the median of each round's ratio."""
    return statistics.median(own / other for own, other in zip(ours, theirs, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--agent", choices=["pi", "claude"], default="pi")
    parser.add_argument("--kvleak", type=Path, help="its command, for a Claude Code corpus")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", default=[""], help="time only ccusage and names that start like these")
    options = parser.parse_args()

    times, peaks, totals = {}, {}, {}
    given = options.corpus.resolve(), options.peers.resolve(), options.agent, options.kvleak
    with tempfile.TemporaryDirectory() as folder:
        for number in range(options.rounds + 1):
            for name, commands in contenders(*given, Path(folder)):
                if not name.startswith(("ccusage", *options.only)):
                    continue
                runs = [run(command, Path(folder), sample=number == 0) for command in commands]
                seconds, megabytes, outputs = zip(*runs, strict=True)
                if number:
                    times.setdefault(name, []).append(sum(seconds))
                    continue
                peaks[name] = max(megabytes)
                if summed := TOTALS.get(name.partition(",")[0]):
                    totals[name] = tuple(summed(json.loads(outputs[0])))

    print("| | Seconds | Range | Against ccusage | Target | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    for name, seconds in times.items():
        spread, target = f"{min(seconds):.1f}–{max(seconds):.1f}", TARGETS[options.agent].get(name, "")
        against = ratio(seconds, times["ccusage"])
        print(
            f"| {name} | {statistics.median(seconds):.2f} | {spread} | {against:.2f} | {target} | {peaks[name]:.0f} |"
        )
    if ADVICE in times and KVLEAK in times:
        print(f"\nfindings and profile take {ratio(times[ADVICE], times[KVLEAK]):.2f} of kvleak's time. Target: 0.5.")
    if len(set(totals.values())) > 1:
        raise SystemExit(f"The totals of input, reads and writes differ: {totals}")
    print(f"\nAll agree on input, reads and writes: {totals['ccusage']}")


if __name__ == "__main__":
    main()
