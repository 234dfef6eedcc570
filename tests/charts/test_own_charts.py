"""Users chart our frames themselves, and put our charts together with Altair's own functions."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import altair as alt
import polars as pl
import pytest

import cachelab
from cachelab.charts import display
from tests.charts.drawn import marks
from tests.report import states


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(agent="claude", tz="Asia/Tokyo")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return states.load(tmp_path_factory.mktemp("logs"), "mixed")


def rows_of(chart):
    (rows,) = display.standalone(chart)["datasets"].values()
    return rows


def test_every_column_of_every_public_frame_can_be_charted_without_naming_its_type(demo, tmp_path):
    frames = [demo.summary(["day", "hour", "block"]), demo.spend(), demo.profile(), demo.what_if()]
    frames += [demo.compare(at="2026-04-16"), demo.reprice("claude-haiku-4-5"), demo.session().trend()]
    for owner in (demo, demo.session()):
        values = [getattr(owner, name) for name, kind in vars(type(owner)).items() if isinstance(kind, property)]
        frames += [value for value in values if isinstance(value, pl.DataFrame)]
    assert len(frames) > 25
    for frame in frames:
        chart = alt.Chart(frame.head(3)).mark_point().encode(tooltip=frame.columns)
        drawn = cachelab.save_chart(chart, tmp_path / "chart.svg").read_text(encoding="utf-8")
        assert drawn.count('aria-roledescription="point"') == min(frame.height, 3)


def test_spans_are_seconds_wherever_they_stand_and_the_chart_is_left_as_it_was():
    span, day = timedelta(minutes=5, milliseconds=500), date(2026, 3, 7)
    frame = pl.DataFrame(
        {
            "span": [span],
            "spans": [[span, None]],
            "both": [{"span": span, "day": day}],
            "clock": [time(9, 30)],
            "exact": [Decimal("1.5")],
            "nothing": [None],
            "kind": pl.Series(["b"], dtype=pl.Enum(["b", "a"])),
            "time": pl.Series([datetime(2026, 3, 7, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo"),
        }
    )
    chart = alt.Chart(frame).mark_point().encode(x="span", tooltip=frame.columns)
    (row,) = rows_of(chart)
    assert datetime.fromisoformat(row.pop("time")) == datetime(2026, 3, 7, tzinfo=UTC)
    assert row == {
        "span": 300.5,
        "spans": [300.5, None],
        "both": {"span": 300.5, "day": "2026-03-07"},
        "clock": "09:30:00",
        "exact": 1.5,
        "nothing": None,
        "kind": "b",
    }
    assert chart.data is frame
    assert [tip.shorthand for tip in chart.encoding.tooltip] == frame.columns


@pytest.mark.parametrize(
    ("rows", "tooltip", "unused"), [(5000, True, True), (5001, True, False), (5001, {"content": "data"}, True)]
)
def test_a_long_frame_brings_only_the_columns_that_its_chart_names(rows, tooltip, unused):
    frame = pl.DataFrame({"n": range(rows)}).with_columns(kept=1, unused=2, **{"coût": 3})
    chart = alt.Chart(frame).mark_point(tooltip=tooltip).encode(x="n", y="coût").transform_filter("datum.kept")
    shown = rows_of(chart)
    assert (len(shown), set(shown[0])) == (rows, {"n", "kept", "coût", *["unused"] * unused})


def test_one_of_our_charts_takes_one_of_our_frames_beside_it(mixed):
    own = alt.Chart(mixed.misses).mark_point().encode(x="idle")
    assert len(marks(mixed.chart("causes") & own, "symbol")) == mixed.misses["idle"].count() > 0


@pytest.mark.parametrize("together", [alt.vconcat, alt.hconcat, alt.concat, lambda first, second: first & second])
def test_charts_that_stand_together_keep_their_colours(mixed, together):
    def colours(chart):
        return set(re.findall(r'fill="(#\w+)"', display.svg(display.standalone(chart))))

    flame, reuse = mixed.chart("profile"), mixed.chart("reuse")
    assert colours(together(flame, reuse)) == colours(flame) | colours(reuse)


@pytest.mark.parametrize("kind", ["causes", "daily", "profile"])
def test_a_picture_has_no_container_and_takes_the_usual_width(mixed, kind, tmp_path):
    def width(chart):
        drawn = cachelab.save_chart(chart, tmp_path / "chart.svg").read_text(encoding="utf-8")
        return int(re.search(r'width="(\d+)"', drawn)[1])

    wide = mixed.chart(kind).properties(width="container")
    assert width(wide) == 768
    assert width(wide | wide) > 2 * 768
