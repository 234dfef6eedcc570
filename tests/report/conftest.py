import os
import re
from pathlib import Path

import pytest

from tests.report import states


@pytest.fixture
def show(page, tmp_path):
    """Open a page and wait for its charts. Any error, refusal by the CSP or second request fails the test."""
    complaints, requests = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)
    page.on("request", lambda request: requests.append(request.url))

    def show(what):
        what = states.load(tmp_path, what).session() if isinstance(what, str) else what
        path = what if isinstance(what, Path) else what.save(tmp_path / "page.html")
        page.goto(path.as_uri())
        page.locator("script + div:not([data-drawn])").first.wait_for(state="detached")

    yield show
    assert complaints == []
    assert len(set(requests)) == 1


@pytest.fixture
def violations(page):
    axe = Path(os.environ.get("CACHELAB_NODE_MODULES", "node_modules"), "axe-core", "axe.min.js")
    if not axe.is_file():
        pytest.skip("needs axe-core in CACHELAB_NODE_MODULES")

    def violations():
        page.evaluate(axe.read_text(encoding="utf-8"))
        found = page.evaluate("axe.run()")["violations"]
        return [(rule["id"], rule["nodes"][0]["html"]) for rule in found if rule["impact"] in ("serious", "critical")]

    return violations


@pytest.fixture
def sheets(page):
    """Print the open page on A4, and count the sheets."""
    return lambda: len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))
