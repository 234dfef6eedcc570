import nbformat
import nbformat.v4 as v4
import polars as pl
import pytest

import cachelab
from tests.charts.test_profile import using
from tests.report import recorded, states

pytestmark = pytest.mark.external


@pytest.mark.parametrize(
    ("state", "text", "buttons", "axes"),
    [
        ("empty", "No conversational responses yet. The trend appears after a response is recorded.", 0, 0),
        ("auxiliary", "auxiliary: compaction", 0, 0),
        ("unknown", "Hit rate is unavailable for the recorded responses. 5 responses shown.", 5, 0),
        ("one", "Latest 93.4% High", 1, 1),
        ("three", "Minimum 12.34% Low", 3, 1),
        ("mixed", "A dashed line marks a new prefix epoch", 12, 1),
        ("long", "in the last 32 responses", 32, 1),
        ("incomplete", "This report is incomplete.", 3, 1),
        ("unavailable", "The branch is unavailable. Entry e2", 0, 0),
    ],
)
def test_each_display_state(page, show, violations, state, text, buttons, axes):
    show(state)
    assert text in page.locator("main").inner_text()
    assert (page.get_by_role("button", name="Response").count(), page.locator(".trend .axis").count()) == (
        buttons,
        axes,
    )
    assert ("No conversational" in page.locator("main").inner_text()) == (state in ("empty", "auxiliary"))
    assert violations() == []


def test_click_touch_enter_and_space_open_a_point_under_the_chart(page, show):
    show("mixed")
    details = page.locator(".event:visible")
    assert details.count() == 0
    page.get_by_role("button", name="Response 2 of 12, 93.4%, High").click()
    assert "e2" in details.inner_text()
    page.get_by_role("button", name="Response 3 of 12, unknown, Unavailable").tap()
    assert "cancelled" in details.inner_text()
    for key, rate in (("Enter", "45%, Low"), ("Space", "89.99%, Moderate")):
        page.keyboard.press("Tab")
        page.keyboard.press(key)
        assert rate in details.inner_text()
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    chart = page.locator(".trend").bounding_box()
    assert details.bounding_box()["y"] >= chart["y"] + chart["height"]
    details.get_by_text("e5").dblclick(position={"x": 5, "y": 8})
    assert page.evaluate("getSelection().toString()").strip() == "e5"


def click_drawn(page, element):
    """Click where an element is drawn, whatever lies there."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_a_click_on_a_drawn_bar_opens_and_marks_that_response_in_jupyterlab(lab, tmp_path):
    states.load(lab.folder, "long")
    lab.write("bars.ipynb", "import cachelab\ncachelab.load('long.jsonl').session()", "print('next', 6 * 7)")
    lab.page.set_viewport_size({"width": 1000, "height": 1200})
    lab.open("bars.ipynb")
    lab.command("notebook:run-cell")
    bars = lab.page.locator(".plot svg rect")
    for position in (1, 23, 32):
        click_drawn(lab.page, bars.nth(position - 1))
        assert f"response {198 + position} of 230" in lab.page.locator(".event:visible").inner_text()
        assert f"Response {198 + position} of" in lab.page.locator(".plot [aria-current]").get_attribute("aria-label")
    lab.page.keyboard.press("Shift+Enter")  # It runs this cell again and selects the next.
    lab.page.locator(".jp-Cell.jp-mod-active", has_text="next").wait_for()


def test_a_bar_is_painted_in_its_bands_colour_up_to_its_rate(page, show):
    show("one")
    bar = page.locator(".plot svg rect")
    assert bar.evaluate("bar => getComputedStyle(bar).fill") == "rgb(34, 154, 104)"
    assert bar.bounding_box()["height"] == pytest.approx(1.7 * 93.4, abs=1)


@pytest.mark.parametrize("way", ["mouse", "keyboard"])
def test_the_path_leads_from_a_change_to_a_line_of_the_log(page, show, violations, way):
    def choose(element):
        if way == "mouse":
            return click_drawn(page, element)
        for _ in range(40):
            if element.evaluate("e => e === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        raise AssertionError("Tab does not reach it")

    history = cachelab.demo()
    number = history.findings["misses"].to_list().index(history.findings.filter(pl.col("misses") > 0)["misses"][0])
    misses = history.misses_of(history.findings[number])
    dearest = misses.group_by("session_id").agg(pl.col("miss_cost").sum()).sort("miss_cost")["session_id"][-1]
    miss = misses.filter(session_id=dearest).row(0, named=True)
    show(history)
    choose(page.get_by_role("link", name=history.findings["title"][number]))
    finding = page.locator(f"#finding-{number + 1}")
    choose(finding.locator(".sessions > summary"))
    choose(finding.locator(".sessions summary", has_text=dearest).first)
    choose(finding.locator(".sessions .miss > summary:visible").first)
    shown = finding.locator(".miss[open]").inner_text()
    assert miss["evidence"] in shown
    assert f"{miss['file']}, line {miss['line']}" in shown
    assert violations() == []


def test_a_table_sorts_by_the_column_that_is_clicked_and_keeps_unknown_last(page, show):
    show(cachelab.demo())
    click_drawn(page, page.locator("summary", has_text="Models"))
    table = page.get_by_role("group", name="Models")

    def models():
        return table.locator("tbody td:first-child").all_inner_texts()

    by_cost = models()
    assert by_cost[-1] == "local-coder"
    for _ in range(2):
        click_drawn(page, table.get_by_role("button", name="Cost", exact=True))
    assert models() == [*reversed(by_cost[:-1]), "local-coder"]
    click_drawn(page, table.get_by_role("button", name="Model"))
    assert models() == sorted(by_cost)


def test_vega_warns_of_nothing_in_the_report(page, show):
    said = []
    page.on("console", lambda message: said.append(message.text))
    show(cachelab.demo())
    assert said == []


def test_a_days_values_can_be_reached_by_touch_and_by_keyboard(page, show):
    show(history := cachelab.demo())
    first = str(history.summary("day")["day"][0])
    point = page.locator(".chart .mark-symbol.role-mark path").first
    point.scroll_into_view_if_needed()
    page.wait_for_function("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(1))))")
    box = point.bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert first in page.locator("#vg-tooltip-element.visible").inner_text()
    page.get_by_text("The chart's values").press("Enter")
    assert page.get_by_role("group", name="Days").get_by_role("cell", name=first).is_visible()


@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(21, 24, 29)")])
@pytest.mark.parametrize("kind", ["session", "history"])
def test_both_themes_at_360_px_are_accessible_and_do_not_widen(page, show, violations, tmp_path, kind, scheme, paper):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 360, "height": 740})
    history = states.load(tmp_path, "markup")
    show(history if kind == "history" else history.session())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.get_by_role("button", name="Response 3 of").click()
    assert states.MARKUP in page.locator(".event:visible").inner_text()
    assert page.locator("main img").count() == 0
    assert page.evaluate("getComputedStyle(document.querySelector('main')).backgroundColor") == paper
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert violations() == []


def test_the_axis_stays_in_view_while_the_trend_scrolls(page, show):
    page.set_viewport_size({"width": 360, "height": 740})
    show("long")
    label, first = page.locator(".axis").get_by_text("100%"), page.get_by_role("button", name="Response 199 of")
    first.focus()
    before = label.bounding_box()["x"]
    page.get_by_role("button", name="Response 230 of").focus()
    assert first.bounding_box()["x"] < 0 < label.bounding_box()["x"] == before


@pytest.mark.parametrize(("state", "positions"), [("three", (1, 3)), ("long", (221, 230))])
def test_a_narrow_trend_opens_on_its_latest_points(page, show, state, positions):
    page.set_viewport_size({"width": 360, "height": 740})
    show(state)
    pane = page.locator(".trend .scroll").bounding_box()
    for position in positions:
        point = page.get_by_role("button", name=f"Response {position} of").bounding_box()
        assert pane["x"] <= point["x"] <= pane["x"] + pane["width"] - point["width"]


def test_the_timeline_keeps_markup_as_text_and_lets_the_wheel_scroll_the_page(page, show):
    show("markup")
    page.locator(".chart .mark-symbol.role-mark path").first.hover()
    assert states.MARKUP in page.locator("#vg-tooltip-element").text_content()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function("before => scrollY > before", arg=before)


def test_a_miss_that_is_chosen_in_the_timeline_is_marked_in_the_list_and_the_trend(page, show):
    show("mixed")
    click_drawn(page, page.locator(".chart .mark-symbol.role-mark path").first)
    chosen = page.locator("[aria-current]")
    chosen.first.wait_for()
    assert sorted(chosen.evaluate_all("all => all.map(e => e.tagName)")) == ["BUTTON", "LI", "TR"]
    assert len(set(chosen.evaluate_all("all => all.map(e => e.dataset.entry)"))) == 1


@pytest.mark.parametrize("width", [360, 1280])
def test_the_flame_graphs_labels_stay_dark_and_inside_their_boxes(page, show, violations, width):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": width, "height": 800})
    sizes = {states.MARKUP: 4000, "mcp__db__" + "W" * 60: 3000, "mcp__db__get": 700, "read": 300}
    show(using(sizes, activity=states.MARKUP, git_branch="b" * 100).load())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    flame = page.get_by_role("img", name="What fills the context")
    boxes, labels = (
        flame.locator(marks).evaluate_all("all => all.map(mark => mark.getBoundingClientRect().toJSON())")
        for marks in (".mark-rect.role-mark path", ".mark-text.role-mark text")
    )
    for label, box in zip(labels, boxes * 2, strict=True):
        assert not label["width"] or box["left"] < label["left"] < label["right"] <= box["right"]
    assert flame.get_by_text("The bill").evaluate("text => getComputedStyle(text).fill") == "rgb(1, 1, 1)"
    flame.locator(".mark-rect.role-mark path").nth(2).scroll_into_view_if_needed()
    flame.locator(".mark-rect.role-mark path").nth(2).hover(force=True)
    assert states.MARKUP in page.locator("#vg-tooltip-element").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert violations() == []


def test_a_jumps_label_tells_its_line_and_chooses_its_response(page, show):
    show(using({"read": 5000}).load().session())
    click_drawn(page, page.get_by_text("+5k read"))
    assert "Tool results: read, 5,000 tokens, line 2" in page.locator("#vg-tooltip-element").text_content()
    assert page.locator("tr[aria-current]").get_attribute("data-entry") == "e3"


def test_jupyterlab_draws_both_pictures_of_the_context(lab):
    states.load(lab.folder, "mixed")
    lab.write(
        "context.ipynb",
        "import altair as alt, cachelab\nhistory = cachelab.load('mixed.jsonl')",
        "alt.renderers.enable('cachelab', embed_options={'renderer': 'svg'})\nhistory.chart('profile')",
        "history.session().timeline(by='source')",
    )
    lab.page.set_viewport_size({"width": 1280, "height": 2400})
    lab.run("context.ipynb")
    flame, timeline = lab.page.locator("svg.marks").first, lab.page.locator("svg.marks").nth(1)
    assert flame.locator(".mark-text.role-mark").get_by_text("First prompt").text_content() == "First prompt"
    assert timeline.locator(".role-legend-label").first.text_content() == "First prompt"


def test_a_restyled_chart_saves_as_interactive_offline_html(page, show, tmp_path):
    chart = states.load(tmp_path, "mixed").session().chart().properties(title=states.MARKUP)
    show(cachelab.save_chart(chart, tmp_path / "chart.html"))
    assert page.locator(".role-title-text").text_content() == states.MARKUP
    page.locator(".mark-rect.role-mark path").first.hover()
    assert "93.4%" in page.locator("#vg-tooltip-element").inner_text()


def test_dragging_across_the_strip_zooms_the_timeline(page, show):
    show("long")
    first = page.locator(".chart .role-axis-label text[opacity='1']").first
    strip = page.locator(".chart .mark-area.role-mark path").last
    strip.scroll_into_view_if_needed()
    box = strip.bounding_box()
    assert int(first.text_content()) < 100
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 15, steps=4)
    page.mouse.up()
    page.wait_for_function("id => +document.querySelector(id).textContent > 130", arg=".chart .role-axis-label text")


def test_jupyterlab_draws_facets_offline_and_follows_the_embed_options(lab):
    states.load(lab.folder, "markup")
    lab.write(
        "options.ipynb",
        "import altair as alt, cachelab\nsession = cachelab.load('markup.jsonl').session()",
        "alt.renderers.enable('cachelab', embed_options={'renderer': 'svg'})\nsession.chart().facet(row='band')",
        "session.timeline()",
    )
    lab.page.set_viewport_size({"width": 1280, "height": 2400})
    lab.run("options.ipynb")
    facets, timeline = lab.page.locator("svg.marks").first, lab.page.locator("svg.marks").nth(1)
    assert facets.get_by_text("Cache hit rate by response").first.text_content() == "Cache hit rate by response"
    timeline.locator(".mark-symbol.role-mark path").first.hover()
    assert states.MARKUP in lab.page.locator("#vg-tooltip-element").text_content()


def test_the_policy_stops_a_script_that_is_not_ours(page, tmp_path):
    path = states.load(tmp_path, "empty").session().save(tmp_path / "page.html")
    markup = path.read_text(encoding="utf-8")
    path.write_text(markup.replace("</main>", "<script>window.ran = true</script></main>"), encoding="utf-8")
    page.goto(path.as_uri())
    assert page.evaluate("window.ran") is None


def test_print_is_light_and_shows_every_row(page, show):
    page.emulate_media(color_scheme="dark", media="print")
    show("long")
    assert page.evaluate("getComputedStyle(document.querySelector('main')).backgroundColor") == "rgb(255, 255, 255)"
    assert page.get_by_role("group", name="Usage rows").last.evaluate("e => e.scrollHeight == e.clientHeight")


def test_print_unfolds_the_findings_and_no_table_overruns_the_paper(page, show):
    page.set_viewport_size({"width": 700, "height": 1000})
    show(history := cachelab.demo())
    page.emulate_media(media="print")
    assert all(page.get_by_text(evidence).first.is_visible() for evidence in history.findings["evidence"])
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_two_views_do_not_collide_and_style_nothing_else(page, tmp_path):
    session = states.load(tmp_path, "one").session()
    other = "<table class=tiles><td class='note band high'>other</table>"
    looks = "cell => [...getComputedStyle(cell)].map(name => getComputedStyle(cell).getPropertyValue(name))"
    page.set_content(other)
    before = page.get_by_text("other", exact=True).evaluate(looks)
    page.set_content(other + session._repr_html_() + session._repr_html_())
    assert page.get_by_text("other", exact=True).evaluate(looks) == before
    page.get_by_role("button", name="Response 1 of").last.click()
    assert [view.locator(".event:visible").count() for view in page.locator(".cachelab").all()] == [0, 1]


def test_an_untrusted_notebook_shows_the_picture_and_the_numbers_even_beside_a_trusted_view(lab, tmp_path):
    cell = states.load(tmp_path, "mixed").session()._repr_html_()
    lab.write("saved.ipynb", "session")
    notebook = nbformat.read(lab.folder / "saved.ipynb", 4)
    notebook.cells[0].outputs = [v4.new_output("display_data", {"text/html": cell})]
    nbformat.write(notebook, lab.folder / "saved.ipynb")
    lab.open("saved.ipynb")
    lab.page.add_style_tag(content=cell.partition("<style>")[2].partition("</style>")[0])
    view = lab.page.locator(".cachelab")
    assert "58.74%" in view.inner_text()
    view.locator("summary", has_text="Usage rows").click()
    assert view.locator("svg:visible, .event:visible, .more:visible").count() == 0
    assert view.locator("img:visible").evaluate("image => image.decode().then(() => image.naturalWidth)") > 700


def test_the_first_screen_of_a_real_log_tells_where_the_money_went(page, show, shared):
    page.set_viewport_size({"width": 1280, "height": 720})
    history = cachelab.load(shared / "sessions/pi/v1-many-misses.jsonl")
    for thing in (history, history.session()):
        show(thing)
        for text in (
            "37 misses cost $14.21 of $30.33",
            "36 of them fell on user turns",
            "90.96% over 439 of 453",
        ):
            box = page.get_by_text(text).first.bounding_box()
            assert box["y"] + box["height"] < 720


def test_a_usage_row_shows_its_details_only_once_it_is_opened(page, show):
    show("three")
    assert page.locator(".more:visible").count() == 0
    click_drawn(page, page.locator("tr[data-entry] summary").first)
    assert "99.99%, High" in page.locator(".more:visible").inner_text()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_first_screen_of_a_recording_has_the_break_and_its_cure(page, show, violations, tmp_path, width, scheme):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 640})
    history = recorded.load(tmp_path, "varied")
    for thing in (history.session(history.breaks["session_id"][0]), history):
        show(thing)
        for text in ("broke the prefix", "bot.py:12", "3 calls · $0.08", "offset 13, in a time", "Take the time out"):
            box = page.get_by_text(text).first.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= width
            assert 0 <= box["y"] < box["y"] + box["height"] <= 640
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert violations() == []
    assert f"{states.MARKUP}.py:3" in page.get_by_role("list", name="Breaks").inner_text()
    assert states.MARKUP in page.get_by_role("group", name="Conversations").inner_text()
    assert page.locator("main img").count() == 0
    assert all(chart.bounding_box()["height"] > 50 for chart in page.locator(".chart svg").all())
    assert page.locator(".chart svg").count() == 4


def test_the_sites_of_a_recording_sort_by_what_their_breaks_lost(page, show, tmp_path):
    show(recorded.load(tmp_path, "varied"))
    sites = page.get_by_role("group", name="Sites")
    assert sites.locator("td").first.inner_text().endswith("mailer.py:210")
    click_drawn(page, sites.get_by_role("button", name="Lost to breaks"))
    assert sites.locator("td").all_inner_texts()[:4] == ["bot.py:12", "$0.12", "$0.08", "3"]


def test_a_recorded_responses_details_have_its_break(page, show, tmp_path):
    show(recorded.load(tmp_path, "hostile").session())
    click_drawn(page, page.get_by_role("button", name="Response 2 of"))
    assert f"Break at {states.MARKUP}.py:3: tools[0] (look_up) changed" in page.locator(".event:visible").inner_text()
