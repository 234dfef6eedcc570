"""A session's page on a phone, on paper and while it is zoomed."""

import re

import altair as alt
import polars as pl
import pytest

import cachelab
from cachelab.charts import timeline
from tests.logs import PiLog

pytestmark = pytest.mark.external

SYMBOLS = ".chart .mark-symbol.role-mark path"
MARKS = ".chart .mark-rule.role-mark line[stroke-width='9']"


def missing(responses, at, **fields):
    """Make a log whose responses read their prompt from the cache, except the first and those numbered in `at`."""
    log = PiLog()
    for number in range(1, responses + 1):
        prompt = 5000 + 10 * number
        log.user()
        log.response(*((0, 0, prompt) if number == 1 or number in at else (0, prompt - 10, 10)), **fields)
    return log


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def scroll(page, element, block):
    element.evaluate("(e, block) => e.scrollIntoView({block})", block)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def tooltip_on_screen(page):
    tip, screen = page.locator("#vg-tooltip-element"), page.viewport_size
    assert tip.is_visible()
    for box in (tip.bounding_box(), tip.locator("table").bounding_box()):
        assert 0 <= box["x"] < box["x"] + box["width"] <= screen["width"]
        assert 0 <= box["y"] < box["y"] + box["height"] <= screen["height"]
    return tip.inner_text()


def test_a_finger_near_a_miss_gets_its_tooltip_inside_the_screen(page, show):
    page.set_viewport_size({"width": 360, "height": 640})
    show(missing(300, {3, 150, 298}, model="vendor/" + "long-name-" * 12).session())
    symbols = page.locator(SYMBOLS).all()
    for symbol, response, block in zip(symbols, (3, 150, 298), ("center", "end", "center"), strict=True):
        scroll(page, symbol, block)
        x, y = middle(symbol)
        page.touchscreen.tap(x + (10 if response < 200 else -10), y - 12)
        assert f"Response\t{response}\n" in tooltip_on_screen(page)
        assert f"Response {response} " in page.locator("li[aria-current]").inner_text()
    page.touchscreen.tap(x - 30, y - 12)
    assert "Miss\tno" in tooltip_on_screen(page)
    page.mouse.click(x - 10, y - 12)
    assert "Miss\tno" in tooltip_on_screen(page)
    page.touchscreen.tap(2, 2)
    assert not page.locator("#vg-tooltip-element").is_visible()


@pytest.mark.parametrize("folders", [20, 400])
def test_a_tooltip_of_any_length_fits_wherever_the_tap_is(page, show, tmp_path, folders):
    page.set_viewport_size({"width": 360, "height": 640})
    rows = pl.DataFrame({"file": ["/a-folder" * folders]})
    chart = alt.Chart(rows, width=310, height=590).mark_rect().encode(tooltip=["file"])
    show(cachelab.save_chart(chart, tmp_path / "chart.html"))
    for x, y in ((30, 30), (180, 40), (325, 30), (180, 320), (30, 600), (325, 600)):
        page.touchscreen.tap(x, y)
        assert rows.item() in tooltip_on_screen(page)


def zoom(page, start, end):
    """Drag across the strip, and return the box of the shade that shows the zoom."""
    strip = page.locator(".chart .mark-area.role-mark path").last
    scroll(page, strip, "center")
    box = strip.bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 15, steps=2)
    page.mouse.up()
    return shade(page)


def shade(page):
    """Return the ends of the zoom, as shares of the strip."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator(".chart [class*=_brush_bg] path").bounding_box()
    strip = page.locator(".chart [class*=_strip_group] > g > .background").bounding_box()
    return [(x - strip["x"]) / strip["width"] for x in (box["x"], box["x"] + box["width"])]


def marked_panels(page):
    chart = page.locator(".chart svg").bounding_box()
    boxes = [mark.bounding_box() for mark in page.locator(MARKS).all()]
    return sum(chart["x"] < box["x"] < chart["x"] + chart["width"] and box["height"] > 100 for box in boxes)


@pytest.mark.parametrize("responses", [100, 2500])
def test_a_zoomed_timeline_pans_to_what_is_chosen_and_marks_it(page, show, monkeypatch, responses):
    monkeypatch.setattr(timeline, "MAX_KEPT", 1300)
    early, half = 3, responses // 2 + 1
    show(missing(responses, {early, half}).session())
    before_last = page.locator(".plot button").nth(30)
    before_last.click()
    assert marked_panels(page) == 3

    assert zoom(page, 0.7, 0.9) == pytest.approx([0.7, 0.9], abs=0.01)
    assert marked_panels(page) == 0
    for chosen, ends in ((half, [0.4, 0.6]), (early, [0, 0.2])):
        page.locator("ul.misses li", has_text=f"Response {chosen:,} ").click()
        assert shade(page) == pytest.approx(ends, abs=0.015)
        assert marked_panels(page) == 3
        assert middle(page.locator(MARKS).last)[0] == pytest.approx(middle(page.locator(SYMBOLS))[0], abs=1)

    zoom(page, 0.6, 0.45)
    page.locator("ul.misses li", has_text=f"Response {half:,} ").click()
    assert shade(page) == pytest.approx([0.45, 0.6], abs=0.01)
    zoom(page, 0.7, 0.9)
    page.locator("ul.misses li", has_text=f"Response {half:,} ").click()
    assert marked_panels(page) == 3

    page.set_viewport_size({"width": 500, "height": 800})
    page.locator("[data-drawn^='4']").wait_for()
    assert shade(page) == pytest.approx([0.4, 0.6], abs=0.02)
    assert marked_panels(page) == 3
    before_last.click()
    assert shade(page) == pytest.approx([0.8, 1], abs=0.015)
    assert marked_panels(page) == 3


def sheets_by_paper(page):
    return [len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")]


def test_a_long_session_prints_on_few_sheets_with_its_chart_at_the_papers_width(page, show):
    page.set_viewport_size({"width": 360, "height": 640})
    show(missing(450, range(10, 450, 12)).session())
    assert page.locator(".more:visible").count() == 0
    width = "document.querySelector('.chart svg').width.baseVal.value"
    page.evaluate(f"matchMedia('print').addListener(({{matches}}) => matches && (window.printed = {width}))")
    assert all(7 <= count <= 11 for count in sheets_by_paper(page))
    assert page.evaluate("printed") == pytest.approx(710, abs=20)
    page.wait_for_function(f"() => {width} < 360")


def test_a_real_session_prints_on_about_twelve_sheets(page, show, shared):
    show(cachelab.load(shared / "sessions/pi/v1-many-misses.jsonl").session())
    assert page.locator(".more:visible").count() == 0
    assert all(9 <= count <= 12 for count in sheets_by_paper(page))


def test_a_costly_session_opens_into_its_misses_which_lead_to_their_usage_rows(page, show, violations):
    page.set_viewport_size({"width": 360, "height": 640})
    show(history := missing(120, range(5, 70, 5)).load())
    session = page.locator("details.session")
    assert "13 misses" in session.locator("> summary").inner_text()
    listed = session.locator("ul.misses li:visible")
    assert [text.split()[-1] for text in listed.all_inner_texts()] == [str(n) for n in history.misses["line"][::-1]]
    listed.filter(has_text="Response 35 ").get_by_role("button").tap()
    row, pane = session.locator("tr[aria-current]"), session.get_by_role("group", name="Usage rows").bounding_box()
    assert "miss" in row.inner_text()
    assert pane["y"] < middle(row)[1] < pane["y"] + pane["height"]
    assert "latest 50 and 13 earlier misses, oldest first; 57 earlier rows left out" in session.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert violations() == []
