"""The chart of a comparison claims no more than its frame, and each chart by itself names its selection."""

import polars as pl
import pytest

import cachelab
from cachelab.charts.compare import compare_chart
from cachelab.report import figures
from cachelab.text import measures
from tests.charts.drawn import marks, texts


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(tz="UTC")


def caption(chart):
    return " ".join(chart.title.subtitle)


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (0.015, 0.012, ("$0.0150", "$0.0120")),
        (0.01501, 0.01504, ("$0.01501", "$0.01504")),
        (0.00002, 0.00004, ("$0.0000200", "$0.0000400")),
        (1234.5, 2, ("$1,234.50", "$2.00")),
        (0.5, 0.5, ("$0.500", "$0.500")),
        (0.0, 0.002, ("$0.00000", "$0.00200")),
        (0.0, None, ("$0.00", "unknown")),
    ],
)
def test_two_costs_read_differently_and_show_their_ratio(before, after, shown):
    row = {"measure": "cost_per_request", "before": before, "after": after}
    assert (measures.side(row, "before"), measures.side(row, "after")) == shown


def test_an_interval_is_as_fine_as_its_values():
    row = {"measure": "cost_per_request", "before": 0.015, "after": 0.012, "change_low": -0.0141, "change_high": 0.0081}
    assert measures.interval(row) == "-$0.0141 to +$0.0081"


def test_only_a_measure_with_an_interval_gets_marks(demo):
    frame = demo.compare(at="2026-04-16")
    unsure = pl.col("measure") == "hit_rate"
    mixed = frame.with_columns(
        pl.when(~unsure).then(pl.col("change_low", "change_high")),
        verdict=pl.when(unsure).then(pl.lit("too few sessions")).otherwise("verdict"),
    )
    chart = compare_chart(mixed, "these", "those")
    assert len(marks(chart, "symbol")) == len(marks(chart, "rule")) == frame.height - 1
    lines = sorted(marks(chart, "text"), key=lambda line: line["y"])
    assert [line["text"].split(":")[0] for line in lines] == frame["title"].to_list()
    assert [line["opacity"] < 1 for line in lines] == frame.select(unsure).to_series().to_list()


def test_too_few_sessions_draw_no_result(demo):
    ids = demo.sessions.filter(~pl.col("subagent"))["session_id"].to_list()[:3]
    chart = demo.chart("compare", before=pl.col("session_id") == ids[0], after=pl.col("session_id").is_in(ids[1:]))
    assert marks(chart, "symbol") == marks(chart, "rule") == []
    assert f"Before: requests where session_id = {ids[0]} (1 session)." in texts(chart)
    assert "No verdict: each side needs 5 sessions" in caption(chart)


def test_a_comparison_names_its_day_or_version_its_filter_and_its_sessions(demo):
    claude = demo.filter(agent="claude")
    before, after = claude.compare(at="2026-04-16").select(pl.col("sessions_before", "sessions_after").max()).row(0)
    assert claude.chart("compare", at="2026-04-16").title.subtitle[:3] == [
        "It covers only requests where agent = claude.",
        f"Before: requests before 2026-04-16 00:00:00 UTC ({before} sessions).",
        f"After: requests from then on ({after} sessions).",
    ]
    version = claude.requests.sort("time")["version"][-1]
    assert f"Before: Claude Code before version {version} (" in caption(demo.chart("compare", at_version=version))
    assert "After: requests from then on (0 sessions)." in texts(demo.chart("compare", at="2100-01-01"))


@pytest.mark.parametrize("kind", ["daily", "causes", "reuse", "spend", "context", "profile"])
def test_a_chart_names_its_selection_unless_a_page_does(demo, kind):
    pi = demo.filter(agent="pi")
    assert caption(pi.chart(kind)).count("agent = pi") == 1
    assert "It covers" not in caption(figures.figure(pi, kind))


def test_a_long_selection_is_wrapped_and_loses_nothing(demo):
    some = demo.filter(session_id=demo.sessions["session_id"].to_list()[:6])
    lines = some.chart("spend").title.subtitle
    assert some.scope.filters[0] in " ".join(lines)
    assert max(map(len, lines)) <= 125 < len(some.scope.filters[0])


def test_only_a_chart_by_itself_says_what_kind_of_costs_it_shows(demo):
    assert "list-price" in caption(demo.chart("causes"))
    assert "list-price" not in caption(figures.figure(demo, "causes"))


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"cache_read": 0, "cache_write": 0, "session_id": "a"}, "No misses were found."),
        ({"cache_read": 0, "cache_write": 0}, "No request is in a conversation, so misses cannot be found."),
        (
            {"cache_read": None, "cache_write": None, "session_id": "a"},
            "No request has cache accounting, so misses cannot be found.",
        ),
    ],
)
def test_no_misses_are_claimed_only_where_some_could_be_found(tmp_path, columns, said):
    row = {"time": "2026-03-07T10:00:00Z", "model": "claude-haiku-4-5", "input": 9000, "output": 1}
    pl.DataFrame([row | columns]).write_csv(tmp_path / "usage.csv")
    history = cachelab.load(tmp_path / "usage.csv")
    assert history.chart("causes").description == said
    assert said in history.chart("daily").title.subtitle
