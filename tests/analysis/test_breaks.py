"""What a recording's breaks lost, and the misses that they cause."""

import random
from datetime import timedelta
from functools import partial

import polars as pl
import pytest

import cachelab
from cachelab.model import schemas
from tests.analysis.served import Served, claude, clock, gpt, prose, text
from tests.recordings import Tape, tool, usage

RULES = prose(3000)
WRITE, READ = 3.75e-6, 0.3e-6  # Claude Sonnet 4.5, per token.
to_its_end = partial(claude, marks=("system", "last"))


def timed(number):
    return clock(number) + RULES


def twice(folder, first, second, make=claude, system=timed, **options):
    """Load two single questions with the given usage."""
    tape, api = Tape(), "messages" if make is not gpt else "chat"
    for number, counts in enumerate((first, second)):
        prompt = system(number) if callable(system) else system
        tape.call(make(prompt, [f"Question {number}?"]), counts, api=api, **options)
    return tape.load(folder)


def lost(history):
    return history.breaks.select("tokens", "cost", "is_miss").row(0)


def chat(input=0, read=0):
    return usage(input, read, api="chat")


def test_other_logs_have_no_breaks_and_no_site():
    history = cachelab.demo(agent="pi")
    assert (history.breaks.height, dict(history.breaks.schema)) == (0, schemas.dtypes(schemas.Breaks))
    assert history.misses.select(pl.col("site", "part", "change").count()).row(0) == (0, 0, 0)
    assert history.misses["baseline_session_id"].equals(history.misses["session_id"])


@pytest.mark.parametrize("make", [claude, gpt])
def test_a_time_in_the_system_prompt_of_single_calls_is_a_recorded_miss(tmp_path, make):
    history = Served().ask(make, timed, calls=4).load(tmp_path)
    breaks, misses = history.breaks, history.misses
    where = ("site", "part", "change", "varying", "continues", "is_miss", "estimated")
    assert breaks.select(where).unique().rows() == [
        ("app.py:10", "system[0]", "text_changed", "time", False, True, make is gpt)
    ]
    assert misses.select("cause", "basis", "missed_tokens").rows() == [("system_changed", "recorded", 3004)] * 3
    shared = ("session_id", "entry_id", "site", "part", "change", "cause", "baseline_session_id", "baseline_entry_id")
    assert (
        breaks.select(*shared, "tokens", "cost").rows() == misses.select(*shared, "missed_tokens", "miss_cost").rows()
    )
    assert misses["baseline_entry_id"].to_list() == ["r1", "r2", "r3"]
    assert (misses["baseline_session_id"] != misses["session_id"]).all()
    assert misses["evidence"][0].startswith("At app.py:10, system[0] changed at offset 10, in a time; ")


def test_a_breakpoint_gives_the_tokens_exactly(tmp_path):
    history = twice(tmp_path, usage(900, 500, 2000), usage(0, 0, 2500))
    assert lost(history) == (2500, pytest.approx(2500 * (WRITE - READ)), True)


@pytest.mark.parametrize(("read", "is_miss"), [(1975, True), (1976, False)])
def test_a_loss_counts_on_both_sides_of_the_threshold(tmp_path, read, is_miss):
    history = twice(tmp_path, usage(write=3000), usage(0, read, 3000 - read))
    assert lost(history) == (3000 - read, pytest.approx((3000 - read) * (WRITE - READ)), is_miss)
    assert history.misses.height == is_miss


@pytest.mark.parametrize(
    ("make", "first", "second"),
    [(claude, usage(5, 0, 3000), usage(5, 3000)), (gpt, chat(3005), chat(61, 2944))],
)
def test_a_break_that_was_read_anyway_lost_nothing(tmp_path, make, first, second):
    assert lost(twice(tmp_path, first, second, make)) == (0, 0, False)


@pytest.mark.parametrize(
    ("make", "first", "second"),
    [
        (claude, None, None),
        (claude, None, usage(write=3000)),
        (claude, usage(write=3000), None),
        (claude, usage(10), usage(10)),
        (claude, usage(10, 5, 5), usage(10, 5, 5)),
        (claude, usage(3000), usage(3000)),  # It asked for caching, and the counts show none.
        (gpt, chat(10), chat(10)),
        (gpt, *[{"prompt_tokens": 3000, "completion_tokens": 1}] * 2),
    ],
)
def test_without_usable_usage_the_loss_is_unknown(tmp_path, make, first, second):
    history = twice(tmp_path, first, second, make)
    assert lost(history) == (None, None, None)
    assert history.misses.is_empty()


@pytest.mark.parametrize(("tokens", "is_usable"), [(1500, False), (1505, True)])
def test_usage_is_a_mocks_past_eight_characters_in_a_token(tmp_path, tokens, is_usable):
    assert (lost(twice(tmp_path, chat(tokens), chat(tokens), gpt))[0] is not None) == is_usable


@pytest.mark.parametrize(
    ("make", "question", "expected"),
    [(claude, 20, (0, 0, False)), (to_its_end, 2000, (0, 0, False)), (gpt, 20, (None, None, None))],
)
def test_a_prefix_under_the_minimum_lost_nothing_if_the_minimum_is_known(tmp_path, make, question, expected):
    tape = Served().ask(make, lambda number: clock(number) + prose(500), calls=2, question=question)
    assert lost(tape.load(tmp_path)) == expected


def test_an_unpriced_model_has_tokens_and_no_cost(tmp_path):
    history = twice(tmp_path, usage(write=3000), usage(write=3000), partial(claude, model="ours"), provider=None)
    assert lost(history) == (3000, None, True)


def test_a_break_after_an_expiry_is_cured_by_neither_policy_alone(tmp_path):
    history = Served().ask(claude, timed, calls=3, wait=600).load(tmp_path)
    assert history.misses["suspects"].to_list() == [["system_changed", "expired"]] * 2
    changes = dict(history.what_if().select("policy", "change_low").rows())
    assert changes["stable_prefix"] == 0
    assert changes["retention_1h"] > 0


@pytest.mark.parametrize("make", [claude, to_its_end, gpt])
def test_a_healthy_site_with_large_questions_has_no_misses(tmp_path, make):
    history = Served().ask(make, RULES, calls=4, question=9000).load(tmp_path)
    assert (history.misses.height, history.breaks.height) == (0, 0)


def test_no_error_of_an_estimate_makes_a_miss(tmp_path):
    rng, tape = random.Random(0), Tape()
    for site in range(40):
        chars, per_token = rng.randrange(4000, 90_000), rng.uniform(1, 8)
        system, cached = prose(chars // 4, site), int(chars / per_token)
        for number in range(3):
            question = prose(rng.randrange(10, 20_000), f"{site} {number}")
            prompt = cached + int(len(question) * rng.uniform(0.1, 1.5))
            read = cached // 128 * 128 if number and cached >= 1024 else 0
            tape.call(gpt(system, [question]), chat(prompt - read, read), api="chat", site=f"app.py:{site}")
    history = tape.load(tmp_path)
    assert history.summary([])["compared"].item() > 60
    assert history.misses.is_empty()


def test_an_image_does_not_swell_the_estimate(tmp_path):
    tape = Tape()
    for number in range(2):
        image = {"type": "image_url", "image_url": {"url": f"https://example.com/{number}.png"}}
        tape.call(gpt(timed(number), [[image]]), chat(20_000), api="chat")
    assert lost(tape.load(tmp_path))[0] == 3004


def test_dense_text_that_breaks_halfway_loses_its_second_half(tmp_path):
    half = len(RULES) // 2
    history = twice(tmp_path, chat(12_030), chat(6020, 6010), gpt, lambda n: RULES[:half] + clock(n) + RULES[half:])
    assert lost(history)[::2] == (pytest.approx(6006, abs=10), True)


def test_a_late_break_loses_all_since_the_breakpoint_before_it(tmp_path):
    tape = Served()
    for number in range(2):
        request = to_its_end("", [f"Question {number}?"])
        tape.send(request | {"system": [text(RULES, True), text(prose(2500, 1) + clock(number), True)]})
    assert lost(tape.load(tmp_path))[0] == pytest.approx(2504, abs=2)


@pytest.mark.parametrize(("make", "wait", "misses"), [(claude, 300, 0), (claude, 301, 2), (gpt, 1801, 2)])
def test_single_calls_expire(tmp_path, make, wait, misses):
    history = Served().ask(make, RULES, calls=3, wait=wait).load(tmp_path)
    assert (
        history.misses.select("cause", "idle", "waited_for").rows()
        == [("expired", timedelta(seconds=wait), None)] * misses
    )


def test_retention_and_warming_are_priced_across_single_calls(tmp_path):
    changes = Served().ask(claude, RULES, calls=3, wait=600).load(tmp_path).what_if()
    changes = dict(changes.select("policy", "change").rows())
    assert changes["retention_1h"] == pytest.approx(3000 * (6e-6 + 2 * READ - 3 * WRITE))
    pings = 2 + 2 + 6  # Two in each pause, and half an hour of them after the last call.
    assert changes["keep_warm"] == pytest.approx(pings * 3020 * READ - 2 * 3000 * (WRITE - READ), rel=0.01)


def test_an_hour_that_one_call_asked_for_holds_for_those_that_read_it(tmp_path):
    tape, hour = Tape(), {"cache_creation": {"ephemeral_1h_input_tokens": 3000, "ephemeral_5m_input_tokens": 0}}
    for number, counts in enumerate((usage(5, 0, 3000, **hour), usage(5, 3000), usage(5, 0, 3000, **hour))):
        tape.call(claude(RULES, [f"Question {number}?"]), counts, wait=600)
    assert tape.load(tmp_path).misses.select("cause", "baseline_lifetime").rows() == [
        ("unexplained", timedelta(hours=1))
    ]


def test_a_baseline_can_be_a_later_row(tmp_path):
    tape = Tape()
    tape.call(claude(timed(0), ["One?"]), usage(write=3000))
    tape.call(claude(timed(1), ["Two?"]), usage(write=3000), start=tape.now - 5000, end=tape.now + 9000)
    history = tape.load(tmp_path)
    assert history.requests["entry_id"].to_list() == ["r2", "r1"]
    assert history.misses.select("entry_id", "baseline_entry_id", "suspects").rows() == [
        ("r2", "r1", ["system_changed", "overlap"])
    ]


def test_a_baseline_without_usage_is_not_replaced_by_an_earlier_call(tmp_path):
    tape = Tape()
    tape.call(to_its_end(RULES, ["One?"]), usage(write=3000), reply="A")
    tape.call(to_its_end("Be brief.", ["One?", "A", "Two?"]), None, reply="B")
    tape.call(to_its_end("Be brief.", ["One?", "A", "Two?", "B", prose(4000)]), usage(write=4000))
    history = tape.load(tmp_path)
    assert history.breaks.select("entry_id", "tokens").rows() == [("r2", None)]
    assert history.requests["eligible_tokens"].count() == 0


@pytest.mark.parametrize(
    ("cause", "part", "change"),
    [
        ("tools_changed", "tools[0]", {"tools": [tool("search")]}),
        ("system_changed", "system[0]", {"system": [text(timed(1), True)]}),
        (
            "messages_changed",
            "messages[0]",
            {"messages": to_its_end("", ["One!", "A", "Two?", "B", "And?"])["messages"]},
        ),
        ("history_edited", "messages[0]", {"messages": to_its_end("", ["Two?", "B", "And?"])["messages"]}),
        ("model_changed", "model", {"model": "claude-opus-4-8"}),
        ("thinking_changed", "thinking", {"thinking": {"type": "adaptive"}}),
        ("thinking_changed", "output_config.effort", {"output_config": {"effort": "low"}}),
        ("mode_changed", "speed", {"speed": "fast"}),
        ("setting_changed", "tool_choice", {"tool_choice": {"type": "any"}}),
        ("breakpoint_removed", "messages[2]", claude(RULES, ["One?", "A", "Two?", "B", "And?"])),
    ],
)
def test_each_kind_of_break_has_its_cause(tmp_path, cause, part, change):
    tape = Tape()
    tape.call(to_its_end(RULES, ["One?", "A", "Two?"]), usage(write=3100), reply="B", conversation="c")
    request = to_its_end(RULES, ["One?", "A", "Two?", "B", "And?"]) | change
    tape.call(request, usage(write=3050), conversation="c")
    history = tape.load(tmp_path)
    assert history.misses.select("suspects", "basis", "part").rows() == [([cause], "recorded", part)]
    assert history.findings.filter(topic="break")["misses"].to_list() == [1]


def test_a_miss_without_a_break_is_not_blamed_on_the_prompt(tmp_path):
    tape = Tape()
    tape.call(gpt(RULES, ["One?"]), chat(100, 2944), api="chat", reply="A")
    for question in ("Two?", "Three?"):  # Smaller, and a second branch.
        tape.call(gpt(RULES, ["One?", "A", question]), chat(3000), api="chat")
    misses = tape.load(tmp_path).misses
    assert misses["suspects"].to_list() == [["unexplained"]] * 2
    assert misses["evidence"].str.contains("was unchanged").all()


def test_a_breakpoint_only_after_the_question_is_misplaced(tmp_path):
    history = Served().ask(partial(claude, marks=("last",)), RULES, calls=3).load(tmp_path)
    assert history.breaks.is_empty()
    assert history.misses.select("cause", "basis").rows() == [("breakpoint_misplaced", "recorded")] * 2


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    tape = Served().ask(claude, timed, calls=4, site="a.py:1").ask(gpt, RULES, calls=3, site="b.py:2", wait=2000)
    tape.talk(to_its_end, lambda number: clock(number) + prose(2000, 1), calls=3, site="c.py:3")
    return tape.write(tmp_path_factory.mktemp("mixed"))


def test_breaks_follow_filters_periods_and_sessions(mixed):
    history = cachelab.load(mixed, tz="UTC", cache=False)
    assert history.breaks["entry_id"].to_list() == ["r2", "r3", "r4", "r9", "r10"]
    assert history.filter(site="c.py:3").breaks.equals(history.breaks.tail(2))
    assert history.session().breaks.equals(history.breaks.tail(2))
    later = cachelab.load(mixed, tz="UTC", cache=False, since=history.breaks["time"][2])
    assert later.breaks.equals(history.breaks.tail(3))


def test_the_sums_by_site_add_up(mixed):
    history = cachelab.load(mixed, tz="UTC", cache=False)
    sites = history.summary("site")
    assert sites.select("site", "misses").rows() == [("a.py:1", 3), ("b.py:2", 2), ("c.py:3", 2)]

    def by_site(frame, column="cost"):
        return pytest.approx(frame.group_by("site").agg(pl.col(column).sum()).sort("site")[column].to_list())

    spend = history.spend("site")
    assert by_site(spend) == sites["cost"].to_list()
    assert by_site(spend.filter(part="misses")) == sites["miss_cost"].to_list()
    assert spend.filter(part="other")["cost"].abs().sum() == 0
    assert by_site(history.profile("site")) == by_site(history.requests, "prompt_cost").expected
    assert by_site(history.what_if("site").filter(policy="recorded"), "cost_low") == sites["cost"].to_list()
    assert history.reprice("claude-haiku-4-5", "site")["site"].equals(sites["site"])


def test_a_site_column_of_your_own_rows_keeps_its_name():
    counts = {"input": [5, 7], "cache_read": 0, "cache_write": 0}
    rows = pl.DataFrame({"session_id": "s", "time": 1_772_442_000, "site": ["eu", "us"]} | counts)
    assert cachelab.load(rows, keep="site").summary("site").select("site", "input").rows() == [("eu", 5), ("us", 7)]


@pytest.mark.parametrize(
    ("writes", "expected"), [({}, (3000, True)), ({"cache_creation_input_tokens": 0}, (None, None))]
)
def test_a_server_under_claudes_name_that_counts_no_writes_has_not_written_none(tmp_path, writes, expected):
    tape = Tape()
    for number, turns in enumerate((["One?"], ["One?", "Yes.", "Two?"])):
        counts = {"input_tokens": 3000 + number, "cache_read_input_tokens": 0, "output_tokens": 5} | writes
        tape.call(to_its_end(timed(number), turns), counts)
    assert tape.load(tmp_path).breaks.select("tokens", "is_miss").row(0) == expected
