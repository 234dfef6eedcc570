"""What a load and `show` leave in a cell of the real JupyterLab."""

import json

import pytest

from tests.logs import chain

pytestmark = pytest.mark.external

SLOW = """
import time
from concurrent.futures import Executor
from pathlib import Path
import cachelab
from cachelab.read.files import read_file
from cachelab.read.io import workers

class Slow(Executor):
    def map(self, read, jobs):
        time.sleep(1.1)
        yield read(jobs[0])
        while not Path("go").exists():
            time.sleep(0.05)
        yield read(jobs[1])

def load():
    with workers.reading([["a.jsonl"], ["b.jsonl"]], read_file, Slow()) as batches:
        list(batches)
"""
SHOW = """
history = cachelab.demo()
cachelab.show(history.findings.head(3))
cachelab.show(history.what_if())
"""


def test_progress_leaves_nothing_and_shown_frames_keep_their_dollars_trusted_or_not(lab):
    for name in "ab":
        chain((0, 0, 9), name=name).write(lab.folder / f"{name}.jsonl")
    lab.write("cells.ipynb", SLOW, "load()", "print('mine')\nload()", SHOW)
    page, areas = lab.page, lab.page.locator(".jp-OutputArea")
    page.set_viewport_size({"width": 1280, "height": 3000})
    lab.open("cells.ipynb")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")  # Without waiting for its end.
    page.get_by_text("Reading: 1 of 2 files").wait_for()
    lab.command("notebook:interrupt-kernel")
    areas.nth(1).get_by_text("KeyboardInterrupt").first.wait_for()
    assert "Reading: 1" not in areas.nth(1).inner_text()

    (lab.folder / "go").touch()
    lab.command("notebook:run-all-cells")
    page.get_by_text("One-hour retention", exact=True).wait_for()
    assert areas.nth(1).locator(".jp-OutputArea-child:visible").count() == 0
    assert areas.nth(2).inner_text().strip() == "mine"
    lab.command("docmanager:save")
    saved = json.loads((lab.folder / "cells.ipynb").read_bytes())
    assert [output["data"] for output in saved["cells"][1]["outputs"]] == [{}]

    saved["cells"] = saved["cells"][3:]
    (lab.folder / "untrusted.ipynb").write_text(json.dumps(saved), encoding="utf-8")
    for name in ("cells.ipynb", "untrusted.ipynb"):
        lab.open(name)
        findings, table = page.locator(".cachelab").first, page.locator(".cachelab").nth(1)
        table.get_by_text("One-hour retention", exact=True).wait_for()  # Outputs are drawn one after the other.
        assert findings.locator("summary").first.inner_text().count("$") >= 2
        assert max(row.bounding_box()["height"] for row in findings.locator("li").all()) < 120
        assert max(row.bounding_box()["height"] for row in table.locator("tr").all()) < 80
        assert page.locator("mjx-container").count() == 0
