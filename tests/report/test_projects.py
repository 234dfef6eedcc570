"""The table of projects, in which a repository's worktrees fold under their total."""

import polars as pl
import pytest

import cachelab
from tests.logs import START

pytestmark = pytest.mark.external
DOLLARS = {"/c/blog": 5, "/c/shop": 1, "/c/shop/.worktrees/a": 2, "/c/shop/.worktrees/b": 4, "/c/zoo": 9}


@pytest.fixture
def history():
    rows = [(project, project, "claude-opus-4-5", 200_000 * dollars) for project, dollars in DOLLARS.items()]
    rows.append(("local", "/c/shop/.worktrees/c", "home-made", 1000))
    frame = pl.DataFrame(rows, ["session_id", "project", "model", "input"], orient="row")
    return cachelab.load(frame.with_columns(time=START, cache_read=0, cache_write=0, output=0))


def seen(table):
    rows = [row for row in table.locator("tbody tr").all() if row.is_visible()]
    return [tuple(" ".join(cell.split()) for cell in row.locator("td").all_inner_texts()[:2]) for row in rows]


def test_a_total_unfolds_into_its_worktrees_and_sorts_with_them(page, show, violations, history):
    show(history)
    table = page.get_by_role("group", name="Projects", exact=True)
    blog, zoo, shop = ("/c/blog", "$5.00"), ("/c/zoo", "$9.00"), ("/c/shop (4 folders)", "$7.00 (and 1 unpriced)")
    own, a, b = ("/c/shop", "$1.00"), ("/c/shop/.worktrees/a", "$2.00"), ("/c/shop/.worktrees/b", "$4.00")
    c = ("/c/shop/.worktrees/c", "unknown")
    assert seen(table) == [zoo, shop, blog]
    table.get_by_text("4 folders").click()
    assert seen(table) == [zoo, shop, b, a, own, c, blog]
    table.get_by_role("button", name="Cost", exact=True).click(click_count=2)
    assert seen(table) == [blog, shop, own, a, b, c, zoo]
    table.get_by_role("button", name="Project").click(click_count=2)
    assert seen(table) == [zoo, shop, c, b, a, own, blog]
    assert violations() == []


def test_an_anonymous_page_keeps_the_groups(page, show, history, tmp_path):
    show(history.save(tmp_path / "anonymous.html", anonymous=True))
    names, costs = zip(*seen(page.get_by_role("group", name="Projects", exact=True)), strict=True)
    assert costs == ("$9.00", "$7.00 (and 1 unpriced)", "$5.00")
    assert names[1].startswith("Project ")
    assert "/c/" not in page.content()[: page.content().index("</main>")]
