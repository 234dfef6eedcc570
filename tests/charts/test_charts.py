import re
from datetime import date, timedelta

import polars as pl
import pytest

import cachelab
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.charts.daily import daily_chart
from cachelab.charts.misses import cause_chart, reuse_chart
from cachelab.charts.timeline import timeline_chart
from cachelab.charts.trend import trend_chart
from cachelab.report import figures
from tests.charts.drawn import marks, texts
from tests.logs import chain, load
from tests.report import states


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return states.load(tmp_path_factory.mktemp("logs"), "mixed")


def test_the_trend_has_a_fixed_axis_a_legend_and_its_latest_and_minimum(mixed):
    shown = texts(mixed.session().chart())
    assert {"0%", "50%", "90%", "100%", "Low: 0% to under 50%", "latest unknown", "min 0%"} <= set(shown)
    assert any("dashed line" in text for text in shown)


def test_zero_and_unknown_get_marks_of_their_own_and_no_bar(mixed):
    chart = mixed.session().chart()
    rects = marks(chart, "rect")
    bars = sorted((rect for rect in rects if rect["y"] < 170), key=lambda rect: rect["x"])
    assert [bar["height"] / 1.7 for bar in bars] == pytest.approx([93.4, 45, 89.99, 100, 12.5, 97, 50, 99.5])
    assert len(rects) - len(bars) == 2
    assert len({(symbol["shape"], symbol["fill"]) for symbol in marks(chart, "symbol")}) == 4


def test_a_few_points_keep_their_width_and_are_each_labelled(mixed):
    few = mixed.session().chart(last=3)
    assert {"0%", "99.5%", "unknown"} <= set(texts(few))
    assert {round(bar["width"], 6) for bar in marks(few, "rect")} == {16}


def test_labels_stay_legible_on_a_dark_background(mixed):
    chart = mixed.session().chart()
    assert {label["fill"] for label in marks(chart, "text")} == {"black"}
    assert {label["fill"] for label in marks(chart.configure(background="#333"), "text")} == {"white"}


def test_a_separator_stands_only_between_two_shown_epochs(mixed):
    def separators(last):
        return [rule["x"] for rule in marks(mixed.session().chart(last), "rule") if rule.get("strokeDash") == [5, 4]]

    assert (separators(32), separators(6)) == ([6 * 24], [])


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("auxiliary", "No conversational responses yet. The trend appears after a response is recorded."),
        ("unknown", "Hit rate is unavailable for the recorded responses. Responses: 5."),
        ("unavailable", "The branch is unavailable. Entry e2"),
    ],
)
def test_a_message_stands_in_for_an_empty_axis(tmp_path, state, message):
    shown = texts(states.load(tmp_path, state).session().chart())
    assert any(text.startswith(message) for text in shown)
    assert "50%" not in shown


def test_the_timeline_marks_epochs_switches_and_the_causes_of_misses(mixed):
    chart = mixed.session().timeline()
    assert {"Cache read", "Compaction", "Model switch", "Model changed", "Unexplained"} <= set(texts(chart))
    assert len(marks(chart, "symbol")) == mixed.misses.height == 3
    assert len([rule for rule in marks(chart, "rule") if "strokeDash" in rule]) == 2


def test_long_branches_pass_altairs_row_limit_and_the_timeline_keeps_every_miss(mixed):
    session = mixed.session()
    more = pl.concat([session.records.head(1)] * 6000).with_columns(entry_id=pl.lit("copy"))
    timeline = timeline_chart(pl.concat([more, session.records]), session.misses, simulated=False)
    assert len(marks(timeline, "symbol")) == 3
    assert len(marks(timeline, "area")) < 3 * 2 * 1010
    trend = trend_chart(pl.concat([session.trend()] * 500), slots=None, simulated=False)
    assert len(marks(trend, "rect")) == 500 * session.trend()["hit_rate"].count()


def test_partial_costs_are_labelled_and_tokens_stand_in_where_nothing_is_priced(mixed):
    causes = mixed.summary(by="cause")
    shown = texts(cause_chart(causes))
    assert {"Misses by cause", "Model changed · unknown · 1 miss"} <= set(shown)
    assert any("leave out 1 unpriced miss" in text for text in shown)
    unpriced = cause_chart(causes.filter(cause="model_changed"))
    assert "Model changed · 10,000 tokens · 1 miss" in texts(unpriced)


def test_days_keep_their_dates_and_undated_requests_are_named(mixed):
    day = figures.days(mixed)
    days = pl.concat(day.with_columns(day=pl.lit(when, pl.Date)) for when in (date(2026, 3, 1), date(2026, 3, 3), None))
    shown = texts(daily_chart(days))
    assert {text for text in shown if re.match(r"\w{3} \d", text)} == {"Mar 1", "Mar 3"}
    assert "Requests with no date are left out." in shown


def test_reuse_is_pooled_by_tokens_and_never_across_the_lifetime():
    reuse = pl.DataFrame(
        {
            "idle": [timedelta(seconds=seconds) for seconds in (-5, 290, 300, 301)],
            "lifetime": timedelta(minutes=5),
            "reused": [0.0, 100.0, 60.0, 0.0],
            "eligible_tokens": [1, 3000, 1000, 5000],
            "is_miss": False,
        }
    )
    requests = reuse.with_columns(
        baseline_lifetime="lifetime",
        cache_read=pl.col("reused") * pl.col("eligible_tokens") / 100,
        missed_tokens=pl.when("is_miss").then(2000),
    )
    rows = reuse_chart(requests).data.to_dicts()
    assert [(row["reused"], row["requests"]) for row in rows] == [(90, 2), (0, 1)]


def test_an_empty_selection_says_so_in_every_chart(tmp_path):
    history = states.load(tmp_path, "one", since="2100-01-01")
    messages = {
        "daily": "No requests",
        "causes": "No misses",
        "reuse": "No two",
        "spend": "No request",
        "context": "No resp",
    }
    for kind, message in messages.items():
        assert any(text.startswith(message) for text in texts(history.chart(kind)))


def days_of(mixed, costs):
    """Draw days that are given as offsets from 1 March, each with the cost of its misses."""
    day = figures.days(mixed).with_columns(unpriced_misses=pl.lit(0, pl.Int64))
    rows = [
        day.with_columns(day=date(2026, 3, 1) + timedelta(n), known_miss_cost=float(cost)) for n, cost in costs.items()
    ]
    return daily_chart(pl.concat(rows))


@pytest.mark.parametrize(("largest", "drawn"), [(30, 30), (30.1, 13)])
def test_an_outlier_is_cut_short_and_labelled(mixed, largest, drawn):
    chart = days_of(mixed, {0: 8, 1: largest, 2: 10, 3: 9})
    assert chart.data["known_miss_cost"].max() == drawn
    assert ("$30.10" in texts(chart)) == (drawn < largest)


@pytest.mark.parametrize(("last", "skipped"), [(8, None), (9, 7), (200, 198)])
def test_a_long_time_without_requests_takes_little_room(mixed, last, skipped):
    rows = days_of(mixed, {0: 1, 1: 1, last: 1}).data.to_dicts()
    assert ([row["at"] for row in rows], rows[-1]["skipped"]) == ([0, 1, 8], skipped)


def test_the_days_name_a_regressions_agent_and_finding_and_the_agents_of_new_versions():
    history = cachelab.demo(tz="UTC")
    (rise,) = history.findings.with_row_index("number", 1).filter(topic="regression").to_dicts()
    (began,) = figures.days(history).filter(day=rise["day"])["findings"].to_list()
    assert (rise["number"], rise["title"]) in [(finding["number"], finding["title"]) for finding in began]
    chart = history.chart()
    agent = f"{rise['agent_title']} · ${rise['dollars']:.2f} above the earlier rate"
    assert {rise["title"], agent, "Claude Code"} <= set(texts(chart))
    assert "href" not in chart.to_json()


def test_the_bills_parts_and_the_cost_of_each_prompt_size_are_drawn():
    history = load(chain((0, 0, 9000), (0, 9000, 500), (0, 9500, 9000)))
    assert "Cold starts · $11.25 · 45%" in texts(history.chart("spend"))
    rows = history.chart("context").data.to_dicts()
    assert [(row["low"], row["requests"]) for row in rows] == [(9000, 2), (18_000, 1)]
    assert sum(row["all"] for row in rows) == pytest.approx(history.requests["cost"].sum())


def test_a_comparison_is_drawn_with_its_verdicts_and_wrong_arguments_are_refused():
    history = cachelab.demo()
    shown = texts(history.filter(agent="claude").chart("compare", at="2026-04-16"))
    assert sum(bool(re.match(r"Miss rate: [\d.]+% → [\d.]+% · \w", text)) for text in shown) == 1
    with pytest.raises(cachelab.CachelabError, match="takes no argument at"):
        history.chart("daily", at="2026-04-16")


def test_a_chart_says_when_all_or_some_of_its_data_is_simulated():
    history = load(chain((0, 0, 9000), name="real"), chain((0, 0, 9001), name="made", simulated=True))
    partly, wholly = history.chart("spend").title, history.filter(session_id="made").chart("spend").title
    assert (partly.text, partly.subtitle[-1]) == ("Where the money went", "It includes 1 simulated session.")
    assert (wholly.text, wholly.subtitle[-1]) == ("Where the money went (simulated)", "Costs are list-price estimates.")


def test_more_causes_than_colours_are_all_drawn(mixed):
    session = mixed.session()
    responses = session.records.filter(pl.col("hit_rate").is_not_null(), kind="assistant").head(9)
    misses = responses.select("entry_id", cause=pl.Series(list(CAUSES)[:9]), miss_cost=1.0)
    symbols = marks(timeline_chart(session.records, misses, simulated=False), "symbol")
    assert len({(symbol["fill"], symbol["shape"]) for symbol in symbols}) == 9
