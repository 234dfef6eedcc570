"""What a saved response says beside its counts: how it was served, why it missed, and that it read nothing."""

from datetime import timedelta

import pytest

from tests.read import program_samples as made
from tests.read.usage.test_programs import load
from tests.read.usage.test_reconcile import with_litellms, with_usage

COLD, WARM = (5000, 0, 0, 10), (1000, 5000, 0, 10)


def cost(record):
    return load([record]).requests["cost"].item()


def test_gpts_twelve_hour_writes_cost_twice_what_short_ones_do():
    short = made.response((0, 0, 10_000, 0), "a", model="gpt-5.6-sol")
    details = short["usage"]["input_tokens_details"] | {"cache_write_tokens_details": {"ttl_12h_tokens": 10_000}}
    assert cost(with_usage(short, {"input_tokens_details": details})) == pytest.approx(2 * cost(short))
    assert cost(short | {"prompt_cache_options": {"ttl": "12h"}}) == pytest.approx(2 * cost(short))
    assert cost(short | {"prompt_cache_options": {"ttl": "30m"}}) == cost(short)


@pytest.mark.parametrize(("ttl", "cause"), [("12h", "unexplained"), ("30m", "expired")])
def test_a_twelve_hour_write_outlives_a_pause(ttl, cause):
    about = {"model": "gpt-5.6-sol", "session_id": "s", "prompt_cache_options": {"ttl": ttl}}
    seconds = (0, int(timedelta(hours=3).total_seconds()))
    history = load([made.response((0, 0, 9000, 1), f"r{second}", second, **about) for second in seconds])
    assert history.misses["cause"].to_list() == [cause]


@pytest.mark.parametrize(
    ("served", "variant"),
    [
        ({"trafficType": "ON_DEMAND"}, "standard"),
        ({"trafficType": "ON_DEMAND_FLEX", "serviceTier": "unspecified"}, "flex"),
        ({"trafficType": "TRAFFIC_TYPE_UNSPECIFIED", "serviceTier": "priority"}, "priority"),
    ],
)
def test_geminis_tier_is_its_variant(served, variant):
    plain = made.gemini(WARM, "a")
    requests = load([with_usage(plain, served, "usageMetadata")]).requests
    assert (requests["variant"].item(), requests["cost"].item() == cost(plain)) == (variant, variant == "standard")


def test_litellms_region_raises_the_price():
    plain, in_us = (with_litellms(more) | {"model": "claude-opus-4-6"} for more in ({}, {"inference_geo": "us"}))
    assert cost(in_us) == pytest.approx(1.1 * cost(plain))


@pytest.mark.parametrize(
    "reason",
    [
        "model_changed",
        "tools_changed",
        "input_changed",
        "prompt_cache_key_changed",
        "text_format_changed",
        "reasoning_effort_changed",
        "verbosity_changed",
        "context_compacted",
        "service_tier_changed",
    ],
)
def test_each_of_openais_reasons_reaches_the_evidence(reason):
    why = {"prompt_cache_diagnostics": {"type": "cache_miss", "reason": reason}}
    bodies = [made.response(WARM, "a", session_id="s"), made.response(COLD, "b", 10, session_id="s", **why)]
    assert reason in load(bodies).misses["evidence"].item()


def test_a_stated_zero_counts_in_the_rate_but_not_in_the_branchs_records():
    history = load([made.response(row, f"r{n}", n, session_id="s") for n, row in enumerate([COLD, WARM])])
    assert history.requests["hit_rate"].to_list() == [0, pytest.approx(500 / 6)]
    assert history.summary([])["hit_rate"].item() == pytest.approx(500 / 11)
    assert history.records["hit_rate"][0] is None


@pytest.mark.parametrize(
    ("record", "rate"),
    [
        (made.chat(COLD, "a", model="grok-4"), 0),
        (made.chat(COLD, "a", model="gpt-4-turbo"), None),
        (made.chat(COLD, "a", model="my-own"), None),
        (made.chat(COLD, "a", usage={"prompt_tokens": 5000, "completion_tokens": 1}), None),
        (made.anthropic(COLD, "a"), 0),
        (made.anthropic((5000, None, None, 1), "a"), None),
        (made.span("a", made.gen_ai(COLD)), 0),
        (made.span("a", {name: value for name, value in made.gen_ai(COLD).items() if value}), None),
        (made.observation({"input": 5000, "input_cache_read": 0, "output": 1}), 0),
        (made.observation({"input": 5000, "output": 1}), None),
        (made.payload(COLD, "a", "s", 0), 0),
    ],
)
def test_a_zero_counts_only_where_it_is_stated_of_a_model_that_caches(record, rate):
    assert load([record]).requests["hit_rate"].item() == rate


def test_a_conversation_that_never_used_the_cache_has_a_finding_and_no_misses():
    history = load([made.response(COLD, f"r{n}", 10 * n, session_id="s") for n in range(5)])
    assert (history.summary([])["hit_rate"].item(), history.misses.height) == (0, 0)
    assert history.findings["topic"].to_list() == ["never_cached"]
