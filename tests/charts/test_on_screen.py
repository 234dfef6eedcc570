"""Charts as a browser and JupyterLab draw them."""

from datetime import date, timedelta
from itertools import combinations

import polars as pl
import pytest

import cachelab
from cachelab.charts import display
from cachelab.charts.daily import HEADING, daily_chart
from cachelab.report import figures, render

pytestmark = pytest.mark.external

# Every text and every mark that has ink, but for the lines and bands that run behind them.
BOXES = """svg => [...svg.querySelectorAll('text, .role-mark:is(.mark-symbol, .mark-rect, .mark-rule) > *')]
  .filter(mark => mark.getAttribute('fill') != 'transparent' && !mark.hasAttribute('stroke-dasharray'))
  .filter(mark => !['0', '0.15'].includes(mark.getAttribute('opacity')))
  .map(mark => {
    const box = mark.getBoundingClientRect();
    const side = mark.tagName == 'line' ? 1 : 0, lead = mark.tagName == 'text' ? 2 : 0;
    return [mark.textContent || mark.tagName, box.left - side, box.top + lead, box.right + side, box.bottom - lead];
  })"""


def overlaps(svg):
    return [
        (a, b)
        for a, b in combinations(svg.evaluate(BOXES), 2)
        if min(a[3], b[3]) - max(a[1], b[1]) > 0.1 and min(a[4], b[4]) - max(a[2], b[2]) > 0.1
    ]


def page_of(charts, path):
    """Write a page that draws charts as a report does."""
    template = """{% for spec in specs %}<div class="chart"><script type="application/json">{{ spec | tojson }}</script>
    <div></div></div>{% endfor %}"""
    body = render._TEMPLATES.from_string(template).render(specs=list(map(display.for_page, charts)))
    scripts = [render.Markup(render.vega.packing().result()), render.joined(*render._PAGE_SCRIPTS)]
    style = render.joined("page.css", *render._STYLES)
    parts = {"body": render.Markup(body), "style": style, "scripts": scripts}
    path.write_text(render.part("page.html", title="Days", themed=True, policy="", **parts), encoding="utf-8")
    return path.as_uri()


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(tz="UTC")


def crowded(demo, offsets):
    """Days on which everything happens at once: new versions of two agents, and at first regressions and outliers."""
    day = figures.days(demo).head(1).row(0, named=True)
    rise = {"title": "More misses in a-project-with-a-very-long-name since 2025-12-31", "topic": "regression"}
    rows = [
        day
        | {
            "day": date(2025, 12, 31) + timedelta(offset),
            "known_hit_rate": [95.0, 96.0, 89.0, 0.0, None, 100.0, 2.0][n % 7],
            "misses": 1,
            "known_miss_cost": 1500.0 if n < 3 else 1.0,
            "findings": [rise | {"number": n + 1, "agent_title": "Pi", "dollars": 1.0}] if n < 6 else None,
            "versions": [{"agent_title": agent, "version": f"1.{n}"} for agent in ("Claude Code", "Pi")],
        }
        for n, offset in enumerate(offsets)
    ]
    return daily_chart(pl.DataFrame(rows, figures.days(demo).schema))


@pytest.mark.parametrize("width", [1280, 360])
def test_nothing_overlaps_in_the_daily_chart(page, demo, tmp_path, width):
    charts = [demo.chart(), *(crowded(demo, days) for days in ([0], [0, 1], range(9), [*range(150), 170, 171]))]
    page.set_viewport_size({"width": width, "height": 640})
    page.goto(page_of(charts, tmp_path / "days.html"))
    page.locator("script + div:not([data-drawn])").first.wait_for(state="detached")
    drawn = page.locator(".chart svg").all()
    assert [overlaps(svg) for svg in drawn] == [[]] * len(charts)
    assert max(float(svg.get_attribute("width")) for svg in drawn) <= width


def test_a_regressions_mark_and_its_row_of_values_lead_to_its_finding(page, demo, tmp_path):
    rise = demo.findings.with_row_index("number", 1).row(by_predicate=pl.col("topic") == "regression", named=True)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(demo.save(tmp_path / "page.html").as_uri())
    finding = page.locator(f"#finding-{rise['number']}")
    page.get_by_role("img", name=HEADING).get_by_text("above the earlier rate").tap()
    finding.get_by_text(rise["evidence"]).wait_for()
    assert page.url.endswith(f"#finding-{rise['number']}")
    assert -1 <= finding.bounding_box()["y"] < 640
    page.get_by_text("The chart's values, day by day").tap()
    link = page.get_by_role("group", name="Days").get_by_role("link", name=rise["title"])
    assert link.get_attribute("href") == f"#finding-{rise['number']}"


@pytest.mark.parametrize("kind", ["daily", "causes"])
def test_a_saved_chart_fits_its_container(page, demo, tmp_path, kind):
    page.goto(cachelab.save_chart(demo.chart(kind).properties(width="container"), tmp_path / "chart.html").as_uri())
    for width in (1280, 800, 360):
        page.set_viewport_size({"width": width, "height": 640})
        page.wait_for_function("w => document.querySelector('.alone').dataset.drawn > w - 40", arg=width)
        page.wait_for_function("w => document.querySelector('.alone').dataset.drawn <= w", arg=width)
        bars = page.locator(".mark-rect.role-mark").last.bounding_box()
        assert width / 2 < bars["x"] + bars["width"] <= width


CELLS = [
    "import altair as alt, polars as pl, cachelab\nh = cachelab.demo(agent='pi')\n"
    "causes, daily = h.chart('causes'), h.chart()\nown = alt.Chart(pl.DataFrame({'n': [1]})).mark_bar().encode(x='n')",
    "causes.properties(width='container')",
    "daily.properties(width='container')",
    "alt.vconcat(causes, daily)",
    "alt.hconcat(causes, daily)",
    "alt.concat(causes, daily, columns=1)",
    "alt.layer(causes, causes)",
    "own & causes",
    "print(alt.renderers.active, *sorted(get_ipython().display_formatter.format(own)[0]))",
    "alt.renderers.enable('cachelab')\nalt.Chart(pl.concat([h.misses] * 5001).head(5001)).mark_bar().encode("
    "alt.X('idle', bin=True), y='count()')",
]


def test_jupyterlab_draws_composed_and_fitted_charts_and_our_frames_offline(lab):
    lab.page.set_viewport_size({"width": 1500, "height": 8000})
    lab.write("charts.ipynb", *CELLS)
    lab.run("charts.ipynb")
    drawn = lab.page.locator(".vega-embed canvas")
    drawn.nth(7).wait_for()
    lab.page.get_by_text("default text/html text/plain").wait_for()  # Another's chart is still Altair's affair.
    room = lab.page.locator(".jp-RenderedVegaLite").first.bounding_box()["width"]
    widths = [canvas.bounding_box()["width"] for canvas in drawn.all()]
    assert all(room - 60 < width <= room for width in widths[:2])
    assert min(widths) > 300
