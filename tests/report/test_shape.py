"""The report's chapters, its length, and the links within it."""

import pytest

import cachelab

pytestmark = pytest.mark.external

CHAPTERS = [
    "The bill",
    "What to change",
    "What fills the context",
    "Why the cache broke",
    "Projects, models and sessions",
]


@pytest.fixture(scope="module")
def history():
    return cachelab.demo(tz="UTC")


@pytest.fixture(scope="module")
def report(history, tmp_path_factory):
    return history.save(tmp_path_factory.mktemp("shape") / "report.html")


def in_view(element):
    from playwright.sync_api import expect

    expect(element).to_be_in_viewport(timeout=20_000)


def top(element):
    return element.evaluate("e => e.getBoundingClientRect().top + scrollY")


def test_the_chapters_come_in_order_and_each_finding_stands_under_what_it_is_about(page, show, history, report):
    show(report)
    assert page.get_by_role("heading", level=2).all_inner_texts() == CHAPTERS
    context, cache, tables = (top(page.get_by_role("heading", name=name)) for name in CHAPTERS[2:])
    for subject, start, end in (
        ("Bash", context, cache),
        ("compact_100k", context, cache),
        ("retention_1h", cache, tables),
    ):
        sentence = page.get_by_text(history.findings.filter(subject=subject)["sentence"][0])
        assert sentence.is_visible()
        assert start < top(sentence) < end


def test_the_report_is_short_on_the_screen_and_on_paper(page, show, sheets, report):
    show(report)
    assert page.evaluate("document.documentElement.scrollHeight") < 5000
    assert sheets() <= 14


def test_what_is_folded_opens_and_its_chart_fills_the_width(page, show, report):
    show(report)
    chart = page.get_by_role("img", name="Prefix reused against idle time").locator("svg")
    assert not chart.is_visible()
    page.locator("summary", has_text="Prefix reused against idle time").click()
    chart.wait_for()
    assert chart.bounding_box()["width"] > 900


@pytest.mark.parametrize("size", [(1280, 800), (360, 640)])
def test_a_card_leads_to_its_finding_and_back_and_forward_follow(page, show, history, report, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    show(report)
    finding = history.findings.row(0, named=True)
    card, sentence = page.get_by_role("link", name=finding["title"]), page.get_by_text(finding["sentence"])
    evidence = page.get_by_text(finding["evidence"])
    card.click()
    in_view(evidence)
    page.go_back()
    in_view(card)
    assert page.url == report.as_uri()
    page.go_forward()
    in_view(evidence)

    sentence.click()
    assert not evidence.is_visible()
    card.click()
    in_view(evidence)


@pytest.mark.parametrize("size", [(1280, 800), (360, 640)])
def test_an_address_opens_a_finding_in_a_fold_and_keeps_it_in_view_while_charts_are_drawn(page, history, report, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    assert not history.findings["listed"][-1]
    page.goto(f"{report.as_uri()}#finding-{history.findings.height}")
    page.locator("script + div:not([data-drawn])").first.wait_for(state="detached")
    in_view(page.locator(":target").get_by_text(history.findings["evidence"][-1]).first)


def test_every_link_of_the_contents_shows_its_chapter(page, show, report):
    show(report)
    for name in CHAPTERS:
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        in_view(page.get_by_role("heading", name=name))


@pytest.mark.parametrize(("width", "scrolls"), [(360, True), (900, False)])
def test_a_cells_charts_scroll_before_their_words_get_too_small(page, history, width, scrolls):
    page.set_viewport_size({"width": width, "height": 640})
    page.set_content(f"<body>{history._repr_html_()}")
    assert page.locator("svg text", has_text="Hit rate").bounding_box()["width"] >= 9  # It is turned on its side.
    page.wait_for_timeout(200)
    assert page.locator("p:visible", has_text="Scroll sideways for the rest").count() == (3 if scrolls else 0)
    assert page.evaluate("document.documentElement.scrollWidth") == width
