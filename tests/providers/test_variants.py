from datetime import UTC, datetime

import pytest

import cachelab
from cachelab.live.outlook import Announced, outlook_of
from cachelab.model.log import Entry, Log
from cachelab.providers.prices import PriceTable
from tests.logs import COST, of_logs
from tests.read.samples import claude_response, claude_usage, write

COUNTS = {"input": 1000, "cache_read": 20_000, "cache_write": 3000, "cache_write_1h": 1000, "output": 400}
FAST, US, BATCH, PRIORITY = {"speed": "fast"}, {"region": "us"}, {"tier": "batch"}, {"tier": "priority"}
BEFORE_LISTED, LISTED = "2026-07-14", "2026-12-10"

# The model, how it was served, the day, and the multiple of the standard cost. None means unknown.
MULTIPLES = [
    ("anthropic/claude-opus-4-6", FAST, "2026-03-20", 6),
    ("anthropic/claude-opus-4-7", FAST, "2026-05-20", 6),
    ("anthropic/claude-opus-4-8", FAST, "2026-11-30", 2),
    ("anthropic/claude-opus-4-8", FAST, "2026-12-01", None),
    ("anthropic/claude-opus-5", FAST, LISTED, 2),
    ("anthropic/claude-opus-5-5", FAST, LISTED, 2),
    ("anthropic/claude-fable-5-2", FAST, LISTED, 2),
    ("anthropic/claude-mythos-5-2", FAST, LISTED, 2),
    ("anthropic/claude-sonnet-4-6", FAST, LISTED, None),
    ("anthropic/claude-sonnet-4-6", US, BEFORE_LISTED, 1.1),
    ("anthropic/claude-sonnet-4-5", US, BEFORE_LISTED, 1),
    ("anthropic/claude-sonnet-4-6", {"region": "eu"}, LISTED, None),
    ("anthropic/claude-opus-5", FAST | US, LISTED, 2.2),
    ("anthropic/claude-opus-4-5", BATCH, BEFORE_LISTED, 0.5),
    ("anthropic/claude-opus-4-5", BATCH, LISTED, 0.5),
    ("anthropic/claude-opus-5", FAST | BATCH, LISTED, None),
    ("anthropic/claude-opus-5", PRIORITY, LISTED, None),
    ("anthropic/claude-opus-5", {"speed": "standard", "tier": "standard", "region": "not_available"}, LISTED, 1),
    ("openai/gpt-5.4", BATCH, BEFORE_LISTED, 0.5),
    ("openai/gpt-5.5", BATCH, LISTED, 0.5),
    ("openai/gpt-5.4", {"tier": "flex"}, BEFORE_LISTED, 0.5),
    ("openai/gpt-5.5", {"tier": "flex"}, LISTED, 0.5),
    ("openai/gpt-5.4", PRIORITY, BEFORE_LISTED, 2),
    ("openai/gpt-5.4", PRIORITY, LISTED, 2),
    ("openai/gpt-5.4", {"tier": "fast"}, BEFORE_LISTED, 2),
    ("openai/gpt-5.4", {"tier": "default"}, LISTED, 1),
    ("openai/gpt-5.4", {"tier": "scale"}, LISTED, None),
    ("openai/gpt-5.5", PRIORITY, BEFORE_LISTED, 2.5),
    ("openai/gpt-5.5", PRIORITY, LISTED, 2.5),
    ("openai/gpt-5-mini", PRIORITY, BEFORE_LISTED, 1.8),
    ("openai/gpt-5-mini", PRIORITY, LISTED, 1.8),
    ("openai/gpt-5.6-sol", PRIORITY, "2026-11-30", 2),  # Its standard price rises on the next day.
    ("openai/gpt-5.6-sol", PRIORITY, "2026-12-01", 2),
    ("openai/gpt-6.2-sol", {"tier": "ultrafast"}, "2027-02-28", 3),
    ("openai/gpt-6.2-sol", {"tier": "ultrafast"}, "2027-03-01", 6),
    ("openai/gpt-5.4", {"tier": "ultrafast"}, LISTED, None),
    ("openai/o3", PRIORITY, "2026-10-11", None),  # No multiple is known before the list's first day.
    ("openai/o3", PRIORITY, "2026-10-12", 1.75),
    ("azure/gpt-5.4", PRIORITY, LISTED, None),  # Azure's entry is borrowed from OpenAI, whose tiers are its own.
    ("openai/gpt-5.6-sol", US, LISTED, None),
    ("google/gemini-4-neon", {"tier": "ON_DEMAND"}, LISTED, 1),
    ("google/gemini-4-neon", {"tier": "TRAFFIC_TYPE_UNSPECIFIED"}, LISTED, 1),
    ("google/gemini-4-neon", {"tier": "SERVICE_TIER_STANDARD"}, LISTED, 1),
    ("google/gemini-4-neon", {"tier": "ON_DEMAND_FLEX"}, LISTED, 0.5),
    ("google/gemini-4-neon", {"tier": "SERVICE_TIER_FLEX"}, LISTED, 0.5),
    ("google/gemini-4-neon", {"tier": "ON_DEMAND_PRIORITY"}, LISTED, 1.8),
    ("google/gemini-4-neon", {"tier": "ON_DEMAND_OFFPEAK"}, LISTED, None),
    ("google/gemini-4-neon", {"tier": "PROVISIONED_THROUGHPUT"}, LISTED, None),
    ("google/gemini-2.5-pro", {"tier": "ON_DEMAND_PRIORITY"}, LISTED, None),
]


def request(model, day=LISTED, **served):
    provider, name = model.split("/", 1)
    time = round(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000)
    return {"provider": provider, "model": name, "time": time, **COUNTS, **served}


def priced(requests, prices=None):
    entries = [Entry(n, f"e{n}", None, "assistant", kind="assistant", **each) for n, each in enumerate(requests, 1)]
    return of_logs([Log("claude", "s", entries=entries)], prices).requests.to_dicts()


@pytest.fixture(scope="module")
def pairs():
    rows = priced(request(model, day, **how) for model, served, day, _ in MULTIPLES for how in ({}, served))
    return list(zip(rows[::2], rows[1::2], strict=True))


@pytest.mark.parametrize("case", range(len(MULTIPLES)), ids=[f"{m} {list(s.values())} {d}" for m, s, d, _ in MULTIPLES])
def test_a_variant_costs_its_multiple_or_is_unknown_and_never_standard(pairs, case):
    (standard, served), multiple = pairs[case], MULTIPLES[case][-1]
    assert standard["cost"] > 0
    if multiple is None:
        assert (served["cost"], served["savings"], served["unpriced_reason"]) == (None, None, "variant")
    else:
        for name in ("cost", "prompt_cost", "savings"):
            assert served[name] == pytest.approx(multiple * standard[name])


def test_searches_cost_a_cent_each_even_in_a_batch_and_are_unknown_without_a_price():
    searched = {"web_searches": 3}
    prices = {"providers": {"acme": {"models": [{"id": "large", "cost": COST}]}}}
    plain, standard, batch, gpt, unlisted = priced(
        [
            request("anthropic/claude-opus-4-5"),
            request("anthropic/claude-opus-4-5", **searched),
            request("anthropic/claude-opus-4-5", **searched, **BATCH),
            request("openai/gpt-5.4", **searched),
            request("acme/large", **searched),
        ],
        prices,
    )
    assert [row["search_cost"] for row in (standard, batch, gpt)] == pytest.approx([0.03] * 3)
    assert (standard["cost"], batch["cost"]) == pytest.approx((plain["cost"] + 0.03, plain["cost"] / 2 + 0.03))
    assert (unlisted["cost"], unlisted["unpriced_reason"]) == (None, "searches")


def test_own_prices_can_give_a_variants_multiple_and_the_price_of_searches():
    cost = COST | {"variants": {"fast": 3, "eu": 1.5}, "webSearch": 20}
    served = ({}, FAST, FAST | {"region": "eu"}, {"web_searches": 1}, BATCH)
    prices = {"providers": {"acme": {"models": [{"id": "large", "cost": cost}]}}}
    plain, *others, batch = (row["cost"] for row in priced((request("acme/large", **how) for how in served), prices))
    assert (others, batch) == (pytest.approx([3 * plain, 4.5 * plain, plain + 0.02]), None)


def test_a_claude_code_log_tells_its_variant_and_searches(tmp_path):
    usage = claude_usage(speed="fast", inference_geo="us", server_tool_use={"web_search_requests": 2})
    log = write(tmp_path / "a.jsonl", [claude_response("a", None, 0, usage, {"model": "claude-opus-5"})])
    row = cachelab.load(log).requests.row(0, named=True)
    assert (row["variant"], row["cost"]) == (
        "fast+us",
        pytest.approx(2.2 * (3 * 5 + 2000 * 6.25 + 9 * 25) / 1e6 + 0.02),
    )


@pytest.mark.parametrize(
    ("name", "variant", "cost"), [("fast-mode", "fast", 1.2082475), ("priority-tier", "priority", 0.122452)]
)
def test_reported_logs_change_price_with_their_variant(shared, name, variant, cost):
    requests = cachelab.load(shared / "reports" / name).requests
    assert requests["variant"].to_list() == ["standard"] * 2 + [variant] * 3
    assert requests["cost"].sum() == pytest.approx(cost)


# A model, what a name adds to it, the variant that shows, and the multiple.
NAMED = [
    ("anthropic/claude-opus-4-6", "-fast", "fast", 6),
    ("anthropic/claude-opus-4-6", "-fast-20260205", "fast", 6),
    ("anthropic/claude-opus-5", "-fast[1m]", "fast", 2),
    ("anthropic/claude-opus-5", "-fast-us", "fast+us", 2.2),
    ("anthropic/claude-sonnet-4-6", "-fast", "fast", None),
    ("anthropic/claude-opus-4-5", ":batch", "batch", 0.5),
    ("anthropic/claude-opus-4-5", ":free", "free", None),
    ("anthropic/claude-opus-4-5", "-made-up", "standard", None),
    ("anthropic/claude-opus-4-5", "-20251101", "standard", 1),
    ("anthropic/claude-opus-4-5", "@20251101", "standard", 1),
    ("anthropic/claude-opus-4-5", "-latest", "standard", 1),
    ("anthropic/claude-opus-4-5", "-high-thinking", "standard", 1),
    ("anthropic/claude-opus-5", "[1m]", "standard", 1),
    ("gateway/anthropic/claude-opus-5.5", "-Fast", "fast", 2),
    ("gateway/openai/gpt-5.1", "-thinking-fast", "fast", 2),
    ("openai/gpt-5.5", "-priority", "priority", 2.5),
    ("openai/gpt-5-nano", "-flex", "flex", 0.5),
    ("amazon-bedrock/us.anthropic.claude-opus-4-6", "-fast", "fast", None),
    ("deepseek/deepseek-r1", "-distill-llama-70b", "standard", None),
]


@pytest.mark.parametrize(("model", "added", "variant", "multiple"), NAMED)
def test_what_a_name_adds_is_priced_or_unknown_in_the_frames_and_the_status(model, added, variant, multiple):
    requests = [request(model), request(model + added)]
    standard, named = priced(requests)
    assert (named["variant"], named["cost"]) == (variant, multiple and pytest.approx(multiple * standard["cost"]))
    entries = [Entry(1, "a", None, "assistant", kind="assistant", **each) for each in requests]
    usual, warm = (outlook_of([entry], PriceTable(), Announced()).warm_cost for entry in entries)
    assert warm == (multiple and pytest.approx(multiple * usual))


def test_a_variant_counts_once_wherever_it_is_stated():
    opus, gpt = "anthropic/claude-opus-5", "openai/gpt-5.4"
    ways = [
        request(opus, **FAST),
        request(f"{opus}-fast", **FAST),
        request(f"{opus}-fast", served_model="claude-opus-5"),
    ]
    assert len({row["cost"] for row in priced(ways)}) == 1
    tier, both = priced([request(gpt, **PRIORITY), request(f"{gpt}-fast", **PRIORITY)])
    assert tier["cost"] == both["cost"] > 0


def test_a_name_with_an_entry_of_its_own_takes_that():
    own = {"id": "claude-opus-5-fast", "cost": {"input": 7}}
    requests = [request("xai/grok-4-fast"), request("anthropic/claude-opus-5-fast")]
    grok, opus = priced(requests, {"providers": {"anthropic": {"models": [own]}}})
    assert (grok["variant"], grok["cost"] > 0) == ("standard", True)
    assert opus["cost"] == pytest.approx((1000 * 7 + 20_000 * 1 + 2000 * 12.5 + 1000 * 14 + 400 * 50) / 1e6)


def test_geminis_flex_halves_input_and_output_and_its_reads_are_unknown_unless_listed():
    model, uncached = "google/gemini-2.5-flash", {"cache_read": 0, "cache_write": 0, "cache_write_1h": 0}
    flex = {"tier": "ON_DEMAND_FLEX"}
    usual, half, read = priced([request(model, **uncached), request(model, **uncached, **flex), request(model, **flex)])
    assert (half["variant"], half["cost"], read["cost"]) == ("flex", pytest.approx(usual["cost"] / 2), None)


def test_a_twelve_hour_write_costs_two_and_a_half_inputs_and_outlasts_a_pause():
    nothing = dict.fromkeys(COUNTS, 0)
    counts = ({"input": 5000}, {"cache_write": 5000}, {"cache_write": 5000, "cache_write_1h": 5000})
    plain, short, long = (request("openai/gpt-5.6-sol", **nothing | each) for each in counts)
    costs = [row["cost"] for row in priced([plain, short, long])]
    assert costs == pytest.approx([costs[0], 1.25 * costs[0], 2.5 * costs[0]])
    for first, hours, expired in ((short, 11, True), (long, 11, False), (long, 13, True)):
        times = (first["time"], first["time"] + hours * 3_600_000)
        entries = [
            Entry(n, f"e{n}", "e0" if n else None, "assistant", kind="assistant", **first | {"time": at, "start": at})
            for n, at in enumerate(times)
        ]
        assert (of_logs([Log("api", "s", entries=entries)]).misses["cause"].item() == "expired") == expired
