"""The flame graph, and the timeline by source."""

from itertools import combinations, pairwise
from math import dist

import altair as alt
import polars as pl
import pytest

import cachelab
from cachelab.analysis.context.sizes import RESULT_FRAMING
from cachelab.charts import looks
from cachelab.charts.display import for_page
from cachelab.text.pieces import SOURCES
from tests.analysis.test_pieces import Talk, wandering
from tests.charts.drawn import marks, texts
from tests.report import states

NO_COUNTS = dict.fromkeys(("input", "cache_read", "cache_write", "output"))


def using(sizes, **fields):
    """Make a session whose second prompt holds a result of so many tokens from each tool."""
    talk = Talk()
    talk.respond(1000, **fields)
    for name, tokens in sizes.items():
        talk.result(name, 4 * tokens - RESULT_FRAMING)
    talk.respond(1000 + sum(sizes.values()), **fields)
    return talk


def costs(history):
    return dict(history.chart("profile").data["path", "cost"].rows())


def labels(chart):
    return [mark["text"] for mark in marks(chart, "text") if mark["text"]]


def test_the_top_bar_is_the_bill_and_what_is_no_prompt_stands_beside_the_sources():
    talk = using({"read": 400})
    talk.respond(1400, output=100, total_cost=1.0)
    talk.respond(1400, model="unknown", total_cost=3.0)
    talk.add("compaction", kind="compaction", total_cost=2.0, **NO_COUNTS)
    history = talk.load()
    output = history.requests["output_cost"].sum()
    assert costs(history) == pytest.approx(
        {
            "The bill": history.summary([])["cost"].item(),
            "First prompt": 1.45,
            "Tool results": 0.54,
            "Tool results / read": 0.54,
            "Not split": 3,
            "Side calls": 2,
            "Output": output,
            "Other": 1 - 0.14 - output,
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_boxes_of_a_level_fill_their_parent_in_any_selection(seed):
    history = wandering(seed).load().filter(pl.col("line") % 3 > 0)
    boxes = history.chart("profile").data
    assert boxes["cost"][0] == pytest.approx(history.requests["cost"].sum())
    for parent, children in (
        (boxes[0], boxes),
        (boxes.filter(name="Tool results"), boxes.filter(source="tool_result")),
    ):
        level = children.filter(depth=parent["depth"].item() + 1)
        assert [*level["start"], parent["end"].item()] == pytest.approx([parent["start"].item(), *level["end"]])


def test_a_request_with_only_its_prompt_priced_is_left_out_and_the_bill_says_so():
    talk = using({"read": 400})
    talk.respond(1400, output=None)
    chart = talk.load().chart("profile")
    assert chart.data.filter(depth=1)["cost"].to_list() == pytest.approx([1.35, 0.5])
    assert "at least $1.85" in labels(chart)
    assert "leave out 1 unpriced request" in chart.title.subtitle[2]


@pytest.mark.parametrize("early", [True, None])
def test_a_bill_that_lacks_output_is_a_lower_bound(early):
    chart = using({"read": 400}, early_output=early).load().chart("profile")
    assert ("lower bound" in chart.title.subtitle[-1]) == ("at least $1.85" in labels(chart)) == bool(early)


@pytest.mark.parametrize(("total", "said"), [(1.0, True), (1.249, True), (1.2495, False)])
def test_parts_above_the_logs_own_total_overhang_the_bill(total, said):
    talk = Talk()
    talk.respond(1000, total_cost=total)
    chart = talk.load().chart("profile")
    assert chart.data["cost"].to_list() == pytest.approx([total, 1.25])
    assert ("more than the logs' own totals" in chart.title.subtitle[-1]) == said


def test_a_servers_tools_are_grouped_and_each_box_leads_to_its_costliest_piece():
    sizes = {"mcp__db__get": 300, "mcp__db__put": 500, "read": 700, "ext__run": 200, "db_search": 100}
    boxes = using(sizes).load().chart("profile").data.filter(source="tool_result")
    assert boxes.select("depth", "name", "tokens", pl.col("place").str.extract("line (.*)")).rows() == [
        (1, "Tool results", 1800, "4"),
        (2, "db (MCP)", 800, "3"),
        (3, "put", 500, "3"),
        (3, "get", 300, "2"),
        (2, "read", 700, "4"),
        (2, "ext", 200, "5"),
        (3, "run", 200, "5"),
        (2, "db_search", 100, "6"),
    ]


@pytest.mark.parametrize(("size", "names"), [(51, ["a", "b"]), (50, ["2 smaller"])])
def test_names_under_half_a_percent_are_folded(size, names):
    boxes = using({"big": 8950 - 2 * size, "a": size, "b": size}).load().chart("profile").data
    assert boxes.filter(depth=2)["name"].to_list() == ["big", *names]


def test_thousands_of_names_make_few_boxes():
    chart = using({f"mcp__s{n % 500}__t{n}": 50 for n in range(3000)}).load().chart("profile")
    assert chart.data["name"].to_list() == ["The bill", "Tool results", "500 smaller", "First prompt"]


@pytest.mark.parametrize(
    ("width", "shown"), [(768, ["read", "$0.50 · 27%"]), (200, ["read", "$0.50"]), (130, ["read"]), (100, [])]
)
def test_a_label_takes_the_room_of_its_box_and_a_figure_is_never_cut(width, shown):
    chart = using({"read": 400}).load().chart("profile").properties(width=width)
    for drawn in (chart, chart | chart.properties(width=50)):
        box = next(box for box in marks(drawn, "rect") if "results / read" in box["description"])
        own = [label for label in marks(drawn, "text") if label["text"] and "results / read" in label["description"]]
        assert [label["text"] for label in own] == shown
        assert all(0 < label["limit"] < box["width"] for label in own)
    assert "Cost: $0.50; Share: 27%; Tokens: 400" in box["description"]


def test_tokens_stand_in_where_nothing_is_priced_and_an_empty_selection_says_why():
    history = using({"read": 400}, model="unknown").load()
    assert {"1,400 tokens", "400 tokens · 29%"} <= set(labels(history.chart("profile")))
    assert not any("$" in text for text in texts(history.chart("profile")))
    assert "There is no cost and no prompt to divide." in texts(history.filter(model="none").chart("profile"))


def test_a_bill_with_no_prompt_to_divide_is_drawn_whole():
    talk = Talk()
    talk.add("assistant", kind="assistant", total_cost=2.0, **NO_COUNTS)
    assert labels(talk.load().chart("profile")) == ["The bill", "Not split", "$2.00", "$2.00 · 100%"]


def test_a_source_has_one_colour_in_both_pictures():
    history = using({"read": 4000}).load()
    boxes = {box["fill"] for box in marks(history.chart("profile"), "rect")} - {looks.OUTSIDE_PROMPTS}
    areas = {area["fill"] for area in marks(history.session().timeline(by="source"), "area")} - {looks.BLUE}
    assert boxes == areas == {looks.SOURCES["first_prompt"], looks.SOURCES["tool_result"]}
    assert looks.SOURCES.keys() == SOURCES.keys()


# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
SIGHTS = {
    "usual": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}
TO_XYZ = [(0.434, 0.376, 0.190), (0.213, 0.715, 0.072), (0.018, 0.109, 0.873)]  # Relative to white.


def lab(colour, sight):
    values = [((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(colour[1:])]
    for matrix in (SIGHTS[sight], TO_XYZ):
        values = [min(1, max(0, sum(a * b for a, b in zip(row, values, strict=True)))) for row in matrix]
    x, y, z = (value ** (1 / 3) for value in values)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("sight", SIGHTS)
def test_any_two_colours_stay_apart_and_each_is_light_enough_for_its_label(sight):
    colours = [*looks.SOURCES.values(), looks.OUTSIDE_PROMPTS]
    assert min(dist(lab(a, sight), lab(b, sight)) for a, b in combinations(colours, 2)) > 12
    assert min(lab(colour, "usual")[0] for colour in colours) > 50  # A contrast of 4.5 with black.


def test_the_drawn_stacks_reach_each_prompts_tokens():
    session = wandering(1).load().session()
    chart, tops = session.timeline(by="source"), {}
    for point in marks(chart, "area"):
        if point["fill"] in looks.SOURCES.values():
            tops[point["x"]] = tops.get(point["x"], 0) + point["height"]
    heights, tokens = [tops[x] for x in sorted(tops)][::2], session.prompts["prompt_tokens"]
    assert [height / heights[0] for height in heights] == pytest.approx((tokens / tokens[0]).to_list())
    assert "Cache read" not in texts(chart)
    alt.VConcatChart.validate(for_page(chart))


@pytest.mark.parametrize(("size", "named"), [(1000, True), (999, False)])
def test_a_tooltip_names_the_largest_new_piece_and_a_jump_has_a_label(size, named):
    chart = using({"grep": 100, "read": size}).load().session().timeline(by="source")
    tips = " ".join(column.get("description", "") for column in marks(chart, "rect"))
    assert f"Tool results: read, {size:,} tokens, line 3" in tips
    assert ("+1k read" in texts(chart)) == named


def test_a_long_session_draws_a_sample_and_its_largest_jumps_with_labels_that_do_not_meet():
    talk, prompt = Talk(), 0
    for n in range(1, 3001):
        size = {749: 9000, 751: 8000, 1001: 2000}.get(n, 30)
        talk.result(f"tool{n}", 4 * size)
        talk.respond(prompt := prompt + size)
    chart = talk.load().session().timeline(by="source")
    assert len(marks(chart, "area")) < 2 * 2 * 1010 + 1000
    jumps = [label for label in marks(chart, "text") if "+" in label["text"]]
    assert [label["text"] for label in jumps] == ["+9k tool749", "+8k tool751"]
    assert all(right["x"] + right["dx"] - left["x"] - left["dx"] > 65 for left, right in pairwise(jumps))


@pytest.mark.parametrize("state", ["empty", "unavailable", "unknown", "incomplete", "markup"])
def test_a_branch_in_any_state_has_a_timeline_by_source(tmp_path, state):
    session = states.load(tmp_path, state).session()
    shown = texts(session.timeline(by="source"))
    assert "First prompt" in shown if session.trend().height else shown == texts(session.timeline())


@pytest.mark.parametrize("by", ["name", None, ["source"], pl.col("source")])
def test_a_timeline_refuses_another_key(by):
    with pytest.raises(cachelab.CachelabError, match="Choose from cache, source"):
        using({}).load().session().timeline(by=by)
