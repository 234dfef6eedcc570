"""Promises about what is shipped."""

import doctest
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import cachelab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_examples_run(page):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"]\(([^#:)]+)[#)]", text) if not (page.parent / link).exists()] == []
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)), {})


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    members = [name for kind in (cachelab.History, cachelab.Session) for name in vars(kind) if name[0] != "_"]
    assert [name for name in (*cachelab.__all__, *members) if not re.search(rf"[`.]{name}\b", page)] == []


def test_the_wheel_holds_one_package_with_all_its_files():
    pytest.importorskip("hatchling")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("cachelab/**/*.*") if path.suffix != ".pyc"}
    assert shipped == sources | {f"cachelab/notebooks/{path.name}" for path in ROOT.glob("notebooks/*.ipynb")}


@pytest.mark.parametrize("name", ["load", "demo", "watch", "History", "Session", "PrefixTracker"])
def test_each_way_in_has_an_example_and_every_example_shows_a_result(name):
    public = getattr(cachelab, name)
    assert ">>>" in public.__doc__
    for test in doctest.DocTestFinder().find(public):
        results = {example.want.strip() for example in test.examples}
        assert not results or results - {"", "True"}, test.name
