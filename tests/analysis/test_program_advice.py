"""Advice for those who write their requests themselves."""

from datetime import timedelta

import pytest

import cachelab
from tests.logs import START, chain


def program(counts, gaps=(10,), provider="anthropic", model="claude-opus-4-6", session_id="chat"):
    """Load calls of (input, read, write), with the gaps before them in turn."""
    time, responses = START, []
    for number, (uncached, read, write) in enumerate(counts):
        time += timedelta(seconds=gaps[number % len(gaps)])
        usage = {"input_tokens": uncached, "cache_read_input_tokens": read, "cache_creation_input_tokens": write}
        response = {"id": f"msg_{number}", "type": "message", "model": model, "usage": usage | {"output_tokens": 10}}
        responses.append(response | {"time": time.isoformat(), "provider": provider, "session_id": session_id})
    return cachelab.load(responses)


@pytest.mark.parametrize(
    ("writes", "read", "found"), [(10, 0, True), (9, 0, False), (10, 10_000, True), (10, 10_001, False)]
)
@pytest.mark.parametrize("session_id", ["chat", None])
def test_writes_that_are_hardly_read_are_a_loss_with_or_without_a_conversation(writes, read, found, session_id):
    history = program([(5, 0, 10_000)] * writes + [(5, read, 0)] * bool(read), session_id=session_id)
    assert ("never_read" in history.findings["topic"]) == found


def test_unread_writes_cost_their_premium_and_the_cure_follows_the_gaps():
    soon, late = (
        program([(5, 0, 10_000)] * 60, [gap], session_id=None).findings.row(0, named=True) for gap in (300, 301)
    )
    assert (soon["topic"], soon["listed"], soon["recoverable"]) == (
        "never_read",
        True,
        pytest.approx(600_000 * 1.25e-6),
    )
    assert "60 requests to claude-opus-4-6 wrote 600,000 tokens to the cache, and none were read" in soon["sentence"]
    assert ("before the breakpoint" in soon["action"], "closer together" in late["action"]) == (True, True)


PAUSES = [(5, 0, 50_000), (5, 50_000, 0)] * 20


def test_an_hour_goes_on_every_breakpoint_and_only_for_anthropic():
    (row,) = program(PAUSES, [1200, 10]).plan.to_dicts()
    assert row["snippet"] == '"cache_control": {"type": "ephemeral", "ttl": "1h"}'
    assert row["instruction"] == "Put this on every cache breakpoint of your requests to Anthropic"
    bedrock = program(PAUSES, [1200, 10], "aws", "us.anthropic.claude-opus-4-6-v1")
    gemini = program([(50_000, 0, 0)] * 20, provider="google", model="gemini-2.5-pro")
    assert ("expired" in bedrock.findings["subject"], gemini.findings["topic"].to_list()) == (True, ["never_cached"])
    assert (bedrock.findings["setting"].count(), gemini.findings["setting"].count()) == (0, 0)


def test_a_program_is_never_told_what_only_an_agents_user_can_do():
    for history in (program(PAUSES, [7200, 10]), program([(5, 0, 9000), (5, 0, 8000), (5, 3000, 6000)] * 9)):
        assert history.findings.height
        assert not history.findings["advice"].str.contains("(?i)compact|the agent|session").any()


@pytest.mark.parametrize(("calls", "cure"), [(11, "before the breakpoint"), (12, "closer together")])
def test_unread_writes_are_put_down_to_expiry_only_if_most_gaps_are_too_long(calls, cure):
    findings = program([(5, 0, 10_000)] * calls, [300, 301], session_id=None).findings
    assert cure in findings.filter(topic="never_read")["action"].item()


def test_only_a_program_can_avoid_sending_tokens_outside_the_cache():
    counts = [(5000, 0, 5000), (5000, 5000, 0), (0, 10_000, 0)]  # Half of the requests with a baseline hit.
    own, agents = (each.findings.filter(subject="never_written") for each in (program(counts), chain(*counts).load()))
    assert own["recoverable"].item() == pytest.approx(0.5 * 5000 * (5 - 0.5) / 1e6)
    assert agents["recoverable"].item() == 0
