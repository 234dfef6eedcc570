"""Race cachelab against ccusage and tokscale, as alternating whole processes on one corpus.

    npm i --prefix PEERS --ignore-scripts ccusage@20.0.24 @ccusage/ccusage-linux-x64@20.0.24 \\
        @tokscale/cli-linux-x64-gnu@4.17.0
    python tests/benchmarks/peers.py CORPUS PEERS/node_modules [--agent claude] [--rounds 5]

A Pi corpus is a folder of logs, and a Claude Code corpus holds `projects/`. To time a grown log, a blank line is
added to one file and taken off again. Memory is sampled in a round of its own, since sampling takes time.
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

TOTALS = {
    "ccusage": lambda out: [out["totals"][f"{n}Tokens"] for n in ("input", "cacheRead", "cacheCreation")],
    "tokscale": lambda out: [out[f"total{name}"] for name in ("Input", "CacheRead", "CacheWrite")],
    "stats": lambda out: [  # The others leave out subagents that only their parent's log holds.
        sum(row[name] for row in out if "@" not in row["session_id"]) for name in ("input", "cache_read", "cache_write")
    ],
}


def contenders(corpus, peers, agent, scratch):
    """Yield each name with its command, having first put the caches and logs in the state that it is timed in."""
    ccusage = [peers / "@ccusage/ccusage-linux-x64/bin/ccusage", agent, "session", "--json", "--offline"]
    tokscale = [peers / "@tokscale/cli-linux-x64-gnu/bin/tokscale", "--json", "--no-spinner", "--client", agent]
    for binary in (ccusage[0], tokscale[0]):
        binary.chmod(0o755)
    shutil.rmtree(scratch)
    link = scratch / (".pi/agent/sessions" if agent == "pi" else ".claude")
    link.parent.mkdir(parents=True)
    link.symlink_to(corpus)
    cachelab = Path(sys.executable).with_name("cachelab")
    stats = [cachelab, "stats", corpus, "--by", "session", "--json"]

    yield "ccusage", ccusage + ["--pi-path", corpus] * (agent == "pi")
    yield "stats, empty index", stats
    yield "stats, warm index", stats
    log = min(corpus.rglob("*.jsonl"))
    size = log.stat().st_size
    try:
        with log.open("ab") as stream:
            stream.write(b"\n")
        yield "stats, one log grew", stats
    finally:
        os.truncate(log, size)
    yield "tokscale, first run", tokscale
    yield "tokscale, with its cache", tokscale
    report = [cachelab, "report", corpus, "-o", scratch / "report.html"]
    yield "report, first on a warm index", report
    yield "report, warm", report


def run(command, scratch, sample):
    """Return the seconds, the peak megabytes of the process and its children, and the output."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PI_", "CLAUDE_"))}
    settings = {"HOME": scratch, "CACHELAB_CACHE_DIR": scratch / "index", "TOKSCALE_PRICING_CACHE_ONLY": "1"}
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=kept | settings)
        while sample and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.005)
        if process.wait():
            raise SystemExit(f"Failed: {command}")
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--agent", choices=["pi", "claude"], default="pi")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", default=[""], help="time only ccusage and names that start like these")
    options = parser.parse_args()

    times, peaks, totals = {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for number in range(options.rounds + 1):
            for name, command in contenders(
                options.corpus.resolve(), options.peers.resolve(), options.agent, Path(folder)
            ):
                if not name.startswith(("ccusage", *options.only)):
                    continue
                seconds, peak, output = run(command, Path(folder), sample=number == 0)
                if number:
                    times.setdefault(name, []).append(seconds)
                    continue
                peaks[name] = peak
                if summed := TOTALS.get(name.partition(",")[0]):
                    totals[name] = tuple(summed(json.loads(output)))

    print("| | Seconds | Range | Against ccusage | Peak MB |\n|---|--:|--:|--:|--:|")
    for name, seconds in times.items():
        ratio = statistics.median(own / theirs for own, theirs in zip(seconds, times["ccusage"], strict=True))
        spread = f"{min(seconds):.1f}–{max(seconds):.1f}"
        print(f"| {name} | {statistics.median(seconds):.2f} | {spread} | {ratio:.2f} | {peaks[name]:.0f} |")
    if len(set(totals.values())) > 1:
        raise SystemExit(f"The totals of input, reads and writes differ: {totals}")
    print(f"\nAll agree on input, reads and writes: {totals['ccusage']}")


if __name__ == "__main__":
    main()
