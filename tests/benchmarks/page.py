"""Time and weigh the pages: `python -m tests.benchmarks.page [FOLDER]`. A folder of logs adds its history's page."""

import shutil
import statistics
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from playwright.sync_api import sync_playwright

import cachelab
from tests.logs import RunningLog
from tests.report.states import PRICES


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def session(folder, responses):
    """Load a session whose prompt grows, is compacted every 400 responses, and misses on one in 20."""
    log = RunningLog(folder / f"{responses}.jsonl")
    for number in range(responses):
        if number % 400 == 399:
            log.add("compaction", summary="")
        prompt = 20_000 + 400 * (number % 400)
        read = 0 if number % 20 == 7 else prompt - 400
        log.respond(3, read, prompt - read)
    return cachelab.load(log.path, prices=PRICES, cache=False).session()


def save(name, thing, path):
    print(f"{name}: {timed(lambda: thing.save(path)):.2f} s, {path.stat().st_size / 1e6:.2f} MB")


def browse(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        drawn = page.locator("[data-drawn]")
        print(f"  opens in {timed(lambda: (page.goto(path.as_uri()), drawn.wait_for())):.2f} s")


def main(folder):
    print(
        f"Importing the templates, Polars and pandera: {timed(lambda: import_module('cachelab.report.export')):.2f} s"
    )
    path = folder / "page.html"
    save("1,000 responses, first page of the process", session(folder, 1000), path)
    again = session(folder, 1000)
    save("1,000 responses, a later page", again, path)
    print(f"  its cell: {statistics.median(timed(again._repr_html_) for _ in range(9)):.2f} s")
    save("20,000 responses", session(folder, 20_000), path)
    browse(path)
    for source in sys.argv[1:]:
        save(f"History of {source}, after loading", cachelab.load(source, cache=False), path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
