"""Users go on working with our charts as with any of Altair's."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import altair as alt
import jsonschema
import polars as pl
import pytest

import cachelab
from cachelab.charts import display
from cachelab.charts.timeline import timeline_chart
from cachelab.charts.trend import trend_chart
from tests.charts.drawn import marks, texts
from tests.report import states

VEGA_LITE = "application/vnd.vegalite.v5+json"
LAYERED = ["trend", "causes", "reuse", "spend", "compare", "profile", "message"]
PANELLED = ["daily", "context", "timeline", "sources"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return states.load(tmp_path_factory.mktemp("logs"), "mixed")


@pytest.fixture(scope="module")
def charts(mixed):
    return {kind: mixed.chart(kind) for kind in ("daily", "causes", "reuse", "spend", "context", "profile")} | {
        "trend": mixed.session().chart(),
        "timeline": mixed.session().timeline(),
        "sources": mixed.session().timeline(by="source"),
        "compare": mixed.chart("compare", before=pl.col("model") == "large", after=pl.col("model") == "small"),
        "message": mixed.filter(pl.col("prompt_tokens") < 0).chart(),
    }


@pytest.fixture(scope="module")
def long(mixed):
    """A trend of more rows than Altair takes by default."""
    return trend_chart(pl.concat([mixed.session().trend()] * 500), slots=None, simulated=False)


def rows_of(spec):
    return [len(rows) for rows in spec["datasets"].values()]


@pytest.mark.parametrize("kind", LAYERED + PANELLED)
def test_a_chart_has_a_polars_frame_and_a_title_and_altair_saves_it(charts, kind, tmp_path):
    chart = charts[kind]
    assert isinstance(chart, alt.LayerChart if kind in LAYERED else alt.VConcatChart)
    assert isinstance(chart.data, pl.DataFrame)
    assert rows_of(chart.to_dict(validate=True)) == [chart.data.height]
    chart.save(tmp_path / "chart.svg")
    assert f">{chart.title.text}<" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", LAYERED + PANELLED)
def test_every_chart_can_be_resized_and_retitled_and_the_original_stays(charts, kind):
    before = charts[kind].to_dict()
    changed = charts[kind].properties(width=500, height=300, title="Mine")
    assert {panel.width for panel in getattr(changed, "vconcat", [changed])} == {500}
    assert "Mine" in texts(changed)
    assert charts[kind].to_dict() == before


@pytest.mark.parametrize("kind", LAYERED)
def test_an_encoding_reaches_the_layers(charts, kind):
    faded = charts[kind].encode(opacity=alt.value(0.25))
    assert 0.25 in {mark["opacity"] for mark in marks(faded, "text") + marks(faded, "symbol")}


@pytest.mark.parametrize("kind", LAYERED)
def test_a_layered_chart_can_be_faceted_by_its_columns(charts, kind):
    column = charts[kind].data.select(pl.col(pl.String)).to_series()
    facets = charts[kind].facet(row=column.name)
    assert isinstance(facets, alt.FacetChart)
    assert {column.name, *column} <= set(shown := texts(facets))
    assert shown.count(charts[kind].title.text) == 1


def test_a_panel_can_be_encoded_in_place_or_taken_out_and_faceted(mixed):
    daily = mixed.chart()
    daily.vconcat[1] = daily.vconcat[1].encode(opacity=alt.value(0.25))
    assert [bar["opacity"] for bar in marks(daily, "rect") if bar["fill"] != "transparent"] == [0.25]
    assert {"Hit rate", "band"} <= set(texts(daily.vconcat[0].facet("band", data=daily.data)))


def test_a_chart_draws_the_frame_that_it_is_given(charts):
    causes = charts["causes"]
    assert len(marks(causes.properties(data=causes.data.head(1)), "rect")) == 1 < len(marks(causes, "rect"))


def test_a_timeline_keeps_its_zoom_beside_other_charts(charts):
    for both in (charts["timeline"] & charts["trend"], alt.hconcat(charts["daily"], charts["timeline"])):
        (zoom,) = both.to_dict()["params"]
        assert zoom["views"] == [charts["timeline"].vconcat[-1].name]
        assert "Prompt tokens" in texts(both)


def test_a_long_chart_keeps_all_its_rows_whatever_is_done_with_it(long, charts, tmp_path):
    for chart in (long, long.encode(detail="band"), long.facet(row="band"), long | long, long & charts["spend"]):
        assert 6000 in rows_of(chart.to_dict())
    assert 6000 in rows_of(alt.vconcat(charts["spend"], long).to_dict())
    long.save(tmp_path / "long.json")
    assert rows_of(json.loads((tmp_path / "long.json").read_text(encoding="utf-8"))) == [6000]


def test_a_page_takes_a_valid_specification_whatever_theme_and_transformer_are_enabled(mixed):
    session = mixed.session()
    chart = timeline_chart(session.records, session.misses, simulated=False, linked=set(session.records["entry_id"]))
    spec = display.for_page(chart)
    alt.VConcatChart.validate(spec)
    with alt.theme.enable("dark"), alt.data_transformers.enable("json"):
        assert display.for_page(chart) == spec


def test_altairs_settings_stay_even_when_threads_draw_at_once(charts, long):
    def settings():
        return [(registry.active, registry.options) for registry in (alt.data_transformers, alt.renderers, alt.theme)]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(display.for_page, [charts["spend"], long] * 4))
    assert settings() == [("default", {})] * 3
    with pytest.raises(alt.MaxRowsError):
        alt.Chart(long.data).mark_point().to_dict()


def test_altair_still_reads_and_refuses_specifications_as_its_own(charts):
    assert type(alt.Chart.from_dict(charts["spend"].to_dict())) is alt.LayerChart
    with pytest.raises(jsonschema.ValidationError):
        alt.Chart.from_dict({"mark": "none"})


def test_charts_show_offline_also_when_restyled_and_composed(mixed):
    trend = mixed.session().chart(last=2)
    line = alt.Chart().mark_rule().encode(y=alt.datum(80))
    for chart in (
        trend.configure_axis(grid=False),
        trend + line,
        trend.facet("band"),
        (trend | trend) & mixed.chart("causes"),
    ):
        assert set(chart._repr_mimebundle_()) == {VEGA_LITE, "image/png"}
    assert alt.renderers.active == "default"


def test_a_renderer_that_the_user_chose_is_respected(mixed):
    with alt.renderers.enable("json"):
        assert "application/json" in mixed.chart("causes")._repr_mimebundle_()[0]


def test_any_chart_saves_with_all_its_rows(tmp_path):
    chart = alt.Chart(pl.DataFrame({"n": range(5001)})).mark_text().encode(text=alt.Text("count():Q", format="d"))
    assert ">5001<" in cachelab.save_chart(chart, tmp_path / "chart.svg").read_text(encoding="utf-8")
    with pytest.raises(alt.MaxRowsError):
        chart.to_dict()


@pytest.mark.parametrize("renderer", ["cachelab", "default"])
def test_a_renderers_embed_options_are_passed_on(charts, renderer):
    with alt.renderers.enable(renderer, embed_options={"actions": False}):
        shown, metadata = charts["trend"]._repr_mimebundle_()
    assert set(shown) == {VEGA_LITE, "image/png"}
    assert metadata == {VEGA_LITE: {"embed_options": {"actions": False}}}


def imported_by(code):
    """Run a program, and name what it imported of Altair and of the slow grammar that jsonschema looks for."""
    report = "print(*(name for name in ('altair', 'rfc3987_syntax') if sys.modules.get(name)), file=sys.stderr)"
    program = f"import atexit, sys\natexit.register(lambda: {report})\n{code}"
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr.split()


def test_a_sessions_cell_does_not_wait_for_altair(tmp_path):
    states.load(tmp_path, "one")
    assert imported_by(f"import cachelab; cachelab.load({str(tmp_path / 'one.jsonl')!r}).session()._repr_html_()") == []


def test_only_the_command_line_keeps_the_slow_grammar_out(tmp_path):
    pytest.importorskip("rfc3987_syntax")
    states.load(tmp_path, "one")
    words = ["report", str(tmp_path / "one.jsonl"), "--output", str(tmp_path / "page.html")]
    assert imported_by(f"from cachelab.cli import run; sys.argv[1:] = {words!r}; run()") == ["altair"]
    assert imported_by(f"from cachelab.cli import main; main({words!r})") == ["altair", "rfc3987_syntax"]
