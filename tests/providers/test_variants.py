from datetime import UTC, datetime

import pytest

import cachelab
from cachelab.model.log import Entry, Log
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
]


def request(model, day=LISTED, **served):
    provider, name = model.split("/")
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
