"""Time one live update on a 100 MB log, and one observation of a 100 KB prefix.

python -m tests.benchmarks.live
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

from cachelab import PrefixTracker
from cachelab.live.follow import Follower
from cachelab.live.status import status_of
from cachelab.loading import from_logs
from cachelab.providers.prices import PriceTable
from tests.logs import WINDOWS, RunningLog


def report(name, action, runs, prepare=lambda: None):
    times = []
    for _ in range(runs):
        prepare()
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name:<44} median {statistics.median(times):8.2f} ms, slowest {max(times):8.2f} ms")


def prefixes():
    fields = {f"field{n}": {"type": "string", "description": "What this field is for."} for n in range(12)}
    tool = {
        "name": "tool",
        "description": "What it does. " * 15,
        "input_schema": {"type": "object", "properties": fields},
    }
    history = [{"role": "user", "content": "x" * 2000}] * 200
    scope = dict.fromkeys(("session", "provider", "api", "model", "endpoint"), "x")
    for name, share in (("text", 0), ("half tool schemas", 0.5), ("tool schemas", 1)):
        tools = [tool] * round(share * 100_000 / len(json.dumps(tool, separators=(",", ":"))))
        payload = {"system": "Some rule.\n" * round((1 - share) * 100_000 / 11), "tools": tools, "messages": history}
        report(f"observe 100 KB of {name}", lambda p=payload, t=PrefixTracker(): t.observe(p, **scope), 500)  # noqa: B008


def updates(folder):
    log = RunningLog(folder / "log.jsonl")
    while log.path.stat().st_size < 100_000_000:  # Lines of 1.5 KB on average, as in real logs.
        log.respond(content=[{"type": "text", "text": "x" * 700}])
        log.message("toolResult", content="x" * 1800, wait=0)
    follower, table = Follower(str(folder)), PriceTable(WINDOWS)
    report(f"first read of {len(log.lines) - 1:,} entries", follower.update, 1)
    report("check with nothing new", follower.update, 100)

    def status():
        follower.update()
        return status_of(follower.log, table)

    def view():
        return from_logs([(follower.file, follower.log)], WINDOWS).session()._repr_html_()

    status(), view()  # The first of each imports libraries.
    report("update: status", status, 20, log.respond)
    report("update: status and Cache view", lambda: (status(), view()), 20, log.respond)


if __name__ == "__main__":
    prefixes()
    with tempfile.TemporaryDirectory() as scratch:
        updates(Path(scratch))
