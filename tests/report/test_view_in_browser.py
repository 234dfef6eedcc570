"""The Cache view on a phone, under the pointer, and in the copies that JupyterLab makes of an output."""

import pytest

from tests.logs import RunningLog
from tests.report import states

pytestmark = pytest.mark.external

# Whether an element is drawn at its top, middle and bottom, with nothing over it.
IN_VIEW = """element => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const shows = (down) => element.contains(document.elementFromPoint(x + width / 2, y + down));
  return [2, height / 2, height - 2].every(shows);
}"""
SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done, 100))))"


def bar(within, number):
    return within.get_by_role("button", name=f"Response {number} of")


def details(within):
    return [text.splitlines()[0] for text in within.locator(".event:visible").all_inner_texts()]


def stays(page, element):
    """Click where an element is drawn, and tell whether it is still there."""
    element.evaluate("element => element.scrollIntoView({ block: 'center' })")
    page.evaluate(SETTLED)
    before = element.bounding_box()
    page.mouse.click(before["x"] + 10, before["y"] + 8)
    page.evaluate(SETTLED)
    return element.bounding_box()["y"] == pytest.approx(before["y"], abs=1)


def rows_stay(page, view):
    """Click rows while the trend's details are closed and open, and so that they would grow, shrink and go."""
    rows = view.locator("tr[data-entry]")
    assert stays(page, rows.nth(198))
    assert "response 229" in view.locator(".more:visible").inner_text()
    assert stays(page, rows.nth(198))
    assert view.locator(".more:visible").count() == 0
    bar(view, 230).click()
    assert stays(page, rows.nth(198))
    assert details(view) == ["Event details: response 229 of 230"]
    assert stays(page, rows.nth(195))
    assert stays(page, rows.nth(3))
    assert view.get_by_text("is not in the trend").is_visible()


@pytest.mark.parametrize("kind", ["session", "history"])
def test_a_phone_shows_the_trend_and_the_details_together(page, show, violations, tmp_path, kind):
    history = states.load(tmp_path, "long")
    show(history if kind == "history" else history.session())
    page.evaluate("document.querySelectorAll('details:has(.view)').forEach(fold => fold.open = true)")
    event = page.locator(".event:visible")
    for width, height in ((640, 360), (568, 320), (360, 640)):
        page.set_viewport_size({"width": width, "height": height})
        for number in (230, 229, 199):
            bar(page, number).tap()
            assert details(page) == [f"Event details: response {number} of 230"]
            assert ("Miss" in event.locator("b").last.inner_text()) == (number != 230)
            assert (bar(page, number).evaluate(IN_VIEW), event.evaluate(IN_VIEW)) == (True, True)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    last = event.get_by_text("Start gap")
    assert not last.evaluate(IN_VIEW)
    event.hover()
    page.mouse.wheel(0, 600)
    page.wait_for_function(IN_VIEW, arg=last.element_handle())
    assert violations() == []


def test_what_scrolls_sideways_says_so(page, show):
    show("long")
    trend, table = page.get_by_text("Scroll sideways for more responses"), page.get_by_role("group", name="Usage rows")
    sign = "pane => getComputedStyle(pane, '::before').content.includes('Scroll sideways')"
    for width, scrolls in ((1280, False), (360, True)):
        page.set_viewport_size({"width": width, "height": 640})
        page.evaluate(SETTLED)
        assert (trend.is_visible(), table.evaluate(sign)) == (scrolls, scrolls)
    page.emulate_media(media="print")
    assert (trend.is_visible(), table.evaluate(sign)) == (False, False)


@pytest.mark.parametrize("width", [360, 1280])
def test_a_row_or_a_miss_stays_under_the_pointer(page, show, width):
    page.set_viewport_size({"width": width, "height": 640})
    show("long")
    rows_stay(page, page)
    misses = page.locator("li[data-entry]")
    for miss in (misses.last, misses.first, page.locator("li[data-entry=e229]")):
        assert stays(page, miss)
    assert details(page) == ["Event details: response 229 of 230"]


def test_a_bar_opens_its_details_without_scripts(browser, tmp_path):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(states.load(tmp_path, "three").session().save(tmp_path / "page.html").as_uri())
        bar(page, 3).click()
        assert details(page) == ["Event details: response 3 of 3"]


def each_works_alone(views, count):
    for number, view in enumerate(views, count - len(views) + 1):
        before = [details(other) for other in views if other is not view]
        bar(view, number).click()
        assert details(view) == [f"Event details: response {number} of {count}"]
        assert [details(other) for other in views if other is not view] == before


def test_each_copy_of_an_output_works_by_itself_in_jupyterlab(lab):
    page = lab.page
    states.load(lab.folder, "long")
    log = RunningLog(lab.folder / "log.jsonl")
    states.respond(log, 90, 95)
    watch = "handle = cachelab.watch('log.jsonl')"
    lab.write("copies.ipynb", "import cachelab\ncachelab.load('long.jsonl').session()", watch)
    lab.open("copies.ipynb")
    lab.command("notebook:run-cell")
    views = page.locator(".cachelab")
    views.locator("summary", has_text="Usage rows").click()
    rows_stay(page, views.first)
    page.set_viewport_size({"width": 360, "height": 640})
    lab.command("application:toggle-left-area")
    bar(views, 229).click()
    assert (bar(views, 229).evaluate(IN_VIEW), views.locator(".event:visible").evaluate(IN_VIEW)) == (True, True)

    page.set_viewport_size({"width": 1800, "height": 5000})  # JupyterLab draws only the cells in view.
    lab.command("notebook:duplicate-below")
    views.nth(1).wait_for()
    each_works_alone(views.all(), 230)
    lab.command("docmanager:save")
    lab.open("copies.ipynb")
    views.nth(1).wait_for()
    each_works_alone(views.all(), 230)
    lab.command("notebook:create-output-view")
    views.nth(2).wait_for()
    each_works_alone(views.all(), 230)
    views.last.locator("summary", has_text="Usage rows").click()
    views.last.locator("tr[data-entry] summary").first.click()
    assert [view.locator(".more:visible").count() for view in views.all()] == [0, 0, 1]

    page.locator(".jp-InputArea-editor", has_text="cachelab.watch").click()
    lab.command("notebook:run-cell")
    lab.command("docmanager:clone")
    live = views.filter(has=page.locator("[data-entry=e1]"))
    live.nth(1).wait_for()
    each_works_alone(live.all(), 2)
    for count in (3, 4):
        states.respond(log, 80)
        bar(live, count).nth(1).wait_for()
        assert [details(view) for view in live.all()] == [[f"Event details: response {n} of {count}"] for n in (1, 2)]
