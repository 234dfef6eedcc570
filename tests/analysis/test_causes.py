"""Where the cache broke, and the causes that depend on it."""

from datetime import timedelta

import polars as pl
import pytest

from cachelab.model.log import Entry, Event, Log
from tests.logs import PRICES, RUN_START, PiLog, chain, of_logs


@pytest.mark.parametrize(
    ("read", "place", "entry"),
    [(0, "start", None), (5000, "head", None), (5001, "history", "s1"), (9000, "history", "s2")],
)
def test_the_counts_tell_where_it_broke(read, place, entry):
    log = chain((0, 0, 5000), (0, 5000, 4000), (0, 9000, 4000), (0, read, 14_000 - read))
    assert log.load().misses["break_at", "break_entry_id", "line"].rows() == [(place, entry, 5)]


@pytest.mark.parametrize(("read", "cause"), [(7976, "never_written"), (7975, "unexplained")])
def test_what_was_sent_outside_the_cache_was_never_written(read, cause):
    assert chain((4000, 0, 9000), (0, read, 14_000 - read)).load().misses["cause"].to_list() == [cause]


@pytest.mark.parametrize(("read", "cause"), [(5000, "expired"), (5001, "unexplained")])
def test_nothing_expired_where_more_than_the_head_was_read(read, cause):
    log = chain((0, 0, 5000), (0, 5000, 4000))
    log.response(0, read, 9500 - read, wait=301)
    assert log.load().misses["cause"].to_list() == [cause]


def test_after_a_rewind_the_pause_runs_from_the_latest_request_on_any_branch():
    log = chain((0, 0, 9000))
    log.response(0, 9000, 100, wait=200)
    log.response(0, 0, 9200, wait=200, parent="s1")
    assert log.load().misses["cause", "idle"].rows() == [("history_edited", timedelta(seconds=400))]


@pytest.mark.parametrize(("role", "waited_for"), [("user", "user"), ("toolResult", "tool")])
def test_an_expiry_says_who_was_slow(role, waited_for):
    log = PiLog()
    log.user()
    log.response(0, 0, 9000)
    log.message(role, wait=400)
    log.response(0, 0, 9100)
    assert log.load().misses["cause", "waited_for"].rows() == [("expired", waited_for)]


@pytest.mark.parametrize(("written", "cause"), [(8999, "prompt_shrank"), (9000, "unexplained")])
def test_a_smaller_prompt_had_something_taken_out(written, cause):
    assert chain((0, 0, 9000), (0, 0, written)).load().misses["cause"].to_list() == [cause]


@pytest.mark.parametrize(
    ("later_read", "between", "cause"),
    [(9128, 0, "not_served"), (9129, 0, "unexplained"), (9000, 2, "not_served"), (9000, 3, "unexplained")],
)
def test_a_prefix_that_a_later_request_reads_was_not_served(later_read, between, cause):
    log = chain((0, 0, 9000), (0, 0, 9700), *[(0, 9700, 0)] * between, (0, later_read, 9800 - later_read))
    assert log.load().misses["cause"].to_list() == [cause]


def test_a_later_request_after_the_prompt_shrank_proves_nothing():
    log = chain((0, 0, 9000), (0, 0, 9700), (0, 0, 9100), (0, 9100, 900))
    assert log.load().misses["cause"].to_list() == ["unexplained", "prompt_shrank"]


def test_warming_under_the_configured_name_is_no_change_of_model():
    log = PiLog()
    log.response(0, 0, 9000, responseModel="large-2026")
    log.warm(9000)
    log.response(0, 0, 9000, responseModel="large-2026")
    assert log.load().misses["suspects"].to_list() == [["unexplained"]]


def missed(first=None, second=None, events=(), agent="claude", start=RUN_START):
    """Return the cause of a miss between two requests a minute apart."""
    usage = {
        "kind": "assistant",
        "provider": "acme",
        "model": "large",
        "input": 0,
        "cache_read": 0,
        "cache_write": 9000,
    }
    entries = [
        Entry(1, "a", None, "assistant", start, start=start, **usage | (first or {})),
        Entry(2, "b", "a", "assistant", start + 60_000, start=start + 60_000, **usage | (second or {})),
    ]
    log = Log(agent, "s", entries=entries, events=[Event("a", name) for name in events])
    return of_logs([log], PRICES).misses["cause"].item()


@pytest.mark.parametrize(("field", "cause"), [("mode", "mode_changed"), ("version", "version_changed")])
def test_a_setting_is_blamed_only_if_both_sides_are_known_and_differ(field, cause):
    assert missed({field: "1"}, {field: "2"}) == cause
    assert missed({field: "1"}, {field: "1"}) == missed({}, {field: "2"}) == "unexplained"


def test_a_restart_is_a_cause_and_another_event_is_none():
    assert (missed(events=["restart"]), missed(events=["skill"])) == ("restarted", "unexplained")


@pytest.mark.parametrize(
    ("model", "cause"), [("claude-opus-5", "unexplained"), ("claude-opus-4-6", "thinking_changed")]
)
def test_a_change_that_the_model_takes_without_loss_is_not_blamed(model, cause):
    assert missed({"model": model, "thinking": "low"}, {"model": model, "thinking": "high"}) == cause


@pytest.mark.parametrize(("agent", "cause"), [("opencode", "date_changed"), ("claude", "unexplained")])
def test_midnight_counts_only_for_an_agent_that_dates_its_prompt(agent, cause):
    midnight = pl.select(pl.datetime(2026, 3, 2)).item().astimezone().timestamp() * 1000
    assert missed(agent=agent, start=round(midnight) - 30_000) == cause
    assert missed(agent=agent, start=round(midnight) + 30_000) == "unexplained"


@pytest.mark.parametrize(("lost", "kept", "cause"), [(5, 5, "expired"), (4, 6, "unexplained"), (5, 4, "unexplained")])
def test_ten_similar_pauses_move_a_lifetime_that_is_not_exact(lost, kept, cause):
    log = PiLog()
    for read in [0, *[8960] * kept, *[0] * lost]:
        log.response(9000 - read, read, provider="openai", model="gpt-5.4", wait=8 * 60)
    assert set(log.load().misses["cause"]) == {cause}


@pytest.mark.parametrize(("prompt", "agrees"), [(18_200, True), (12_000, False)])
def test_a_shrunken_prompt_is_set_against_the_reasoning_of_the_last_turn_alone(prompt, agrees):
    log = PiLog()
    for turn in ([(10_000, 0, 5000)], [(16_000, 10_000, 2000), (20_000, 16_000, 1000)], [(prompt, 10_000, 0)]):
        log.user()
        for size, read, reasoning in turn:
            usage = {"input": size - read, "cacheRead": read, "cacheWrite": 0, "output": reasoning + 10}
            log.response(0, 0, 0, provider="openai", model="gpt-5.4", usage=usage | {"reasoning": reasoning})
    cause, evidence = log.load().misses["cause", "evidence"].row(0)
    assert (cause, "3,000 reasoning tokens" in evidence) == ("prompt_shrank", agrees)
