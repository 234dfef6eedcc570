"""Time whole processes as logs grow: by one response, to five times the corpus, and to a million own rows.

    python -m tests.benchmarks.growth CLAUDE_CORPUS [--larger CORPUS FIVE_TIMES_THAT]

The growing log is the corpus's sessions end to end, under new request ids. `tests.benchmarks.live` times `watch()`.
"""

import argparse
import json
import statistics
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl

from tests.benchmarks.peers import CACHELAB, ratio, run, stats

ROUNDS = 7


class Growing:
    """A transcript of about some size, which can go on."""

    def __init__(self, corpus, path, size):
        files = sorted(corpus.rglob("*.jsonl"))
        self._lines = (line for file in files for line in file.read_bytes().splitlines())
        self.path = path
        path.touch()
        while path.stat().st_size < size:
            self.respond()

    def respond(self):
        """Append up to the next line of a response."""
        with self.path.open("ab") as stream:
            for line in self._lines:
                stream.write(line.replace(b'"msg_', b'"msg_grown') + b"\n")
                if b'"usage"' in line:
                    return


def compare(name, target, ours, theirs):
    """Alternate two functions that each return a `run`, after one round that fills the caches."""
    rounds = [(theirs()[0], ours()[0]) for _ in range(ROUNDS + 1)][1:]
    base, own = zip(*rounds, strict=True)
    medians = " | ".join(f"{statistics.median(each):.2f}" for each in (own, base))
    print(f"| {name} | {medians} | {ratio(own, base):.2f} | {target} |", flush=True)


def appended(name, log, others, scratch):
    def grown():
        log.respond()
        return run(stats(log.path, *others), scratch)

    compare(name, 1.1, grown, lambda: run(stats(log.path, *others), scratch))


def status(name, log, scratch):
    def grown():
        log.respond()
        given = json.dumps({"transcript_path": str(log.path)}).encode()
        return run([CACHELAB, "status", "--stdin"], scratch, given=given)

    compare(name, 1.5, grown, lambda: run([sys.executable, "-c", "import msgspec"], scratch))


def own_rows(scratch):
    number = pl.int_range(1_000_000)
    rows = pl.select(
        session_id=pl.format("session-{}", number // 50),
        time=pl.lit(datetime(2026, 3, 1)) + pl.duration(seconds=5 * number),
        model=pl.lit("claude-sonnet-4-6"),
        input=number % 97,
        cache_read=20_000 + 500 * (number % 50),
        cache_write=400 + number % 101,
        output=number % 701,
    )
    rows.write_csv(scratch / "rows.csv")
    rows.write_parquet(scratch / "rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        seconds, peak, _ = run([CACHELAB, "stats", scratch / name, "--no-cache"], scratch, sample=True)
        print(f"A million {name}: {seconds:.1f} s and {peak:,.0f} MB. Target: 1,000 MB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--larger", type=Path, nargs=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small, large = (Growing(options.corpus, scratch / f"{size}.jsonl", size * 1e6) for size in (2, 100))
        print("| | Seconds | Against | Ratio | Target |\n|---|--:|--:|--:|--:|")
        appended("stats after a response in a 100 MB log, against warm", large, [], scratch)
        appended("the same beside the corpus", large, [options.corpus], scratch)
        status("status --stdin on 2 MB, against importing msgspec", small, scratch)
        status("the same on 100 MB", large, scratch)
        if options.larger:
            one, five = options.larger
            homes = scratch / "one", scratch / "five"
            name = "warm stats on five times the corpus"
            compare(name, 2.5, lambda: run(stats(five), homes[1]), lambda: run(stats(one), homes[0]))
        print()
        own_rows(scratch)


if __name__ == "__main__":
    main()
