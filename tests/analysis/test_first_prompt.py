"""Findings on the first prompt, and on skills and injected text."""

from datetime import timedelta

import polars as pl
import pytest

from tests.work import SONNET, Work, beside, bill, found, load

FIRST = "context:first_prompt"


def sessions(*sizes, start=0, **options):
    return [
        Work(f"s{start + day}", first=size, day=start + day, **options).use(times=4) for day, size in enumerate(sizes)
    ]


def grew(*works):
    return found(load(*works), FIRST).day is not None


def test_a_thousand_tokens_cost_what_the_bill_falls_by_without_them():
    works = sessions(*[20_000] * 5)
    history = load(*works)
    finding, cost = found(history, FIRST), history.pieces.filter(source="first_prompt")["cost"].sum()
    assert f"the first prompt cost ${cost:.2f}" in finding.sentence
    assert f"Each 1,000 tokens of it cost ${bill(*works) - bill(*sessions(*[19_000] * 5)):.2f}." in finding.sentence
    assert "20,000 tokens in 5 main conversations" in finding.evidence
    assert (finding.day, finding.recoverable, finding.effect, finding.listed) == (None, None, "changes_work", True)
    assert not found(history, "spend:cold_starts").listed


def test_it_takes_five_sessions():
    assert found(load(*sessions(*[20_000] * 4)), FIRST) is None


def test_calls_without_a_conversation_have_no_first_prompt_to_speak_of():
    assert found(load(*sessions(*[20_000] * 5, conversation=False)), FIRST) is None


@pytest.mark.parametrize(("share", "reported"), [(0.0501, True), (0.0499, False)])
def test_the_first_prompt_must_be_a_twentieth_of_the_bill(share, reported):
    works = sessions(*[20_000] * 5)
    history = beside(works, found(load(*works), FIRST).dollars, share)
    assert bool(found(history, FIRST)) == reported


def test_the_day_of_a_step_is_named_with_an_update_beside_it():
    history = load(*sessions(*[20_000] * 12, version="2.1.1"), *sessions(*[26_000] * 7, start=12, version="2.1.2"))
    finding, day = found(history, FIRST), history.requests.filter(session_id="s12")["day"][0]
    assert finding.day == day
    assert f"On {day} it grew from 20,000 to 26,000 tokens in /app." in finding.sentence
    assert "the 10 main conversations on claude-opus-5 before the step and the 7 from it on" in finding.evidence
    assert "from 2.1.1 to 2.1.2" in finding.evidence


def test_a_step_in_a_gap_gets_no_exact_day():
    finding = found(load(*sessions(*[20_000] * 5), *sessions(*[26_000] * 5, start=6)), FIRST)
    assert f"Between {finding.day - timedelta(2)} and {finding.day} it grew" in finding.sentence


@pytest.mark.parametrize(
    ("sizes", "is_step"),
    [
        ([10] * 5 + [12] * 5, True),
        ([10] * 5 + [11.9] * 5, False),
        ([30] * 5 + [33] * 5, True),
        ([30] * 5 + [32.9] * 5, False),
        ([20] * 4 + [30] * 9, False),
        ([20] * 9 + [30] * 4, False),
        ([30] * 6 + [20] * 6, False),
        ([20 + day / 2 for day in range(4)] + [22 + day / 10 for day in range(40)], False),
        ([20, 30] * 10, False),
        ([20, 90] + [20] * 8 + [30] * 10, True),
        ([20, 90, 90] + [20] * 7 + [30] * 10, False),
        ([20] * 5 + [30] * 10 + [20] * 3 + [30] * 2, True),
        ([20] * 5 + [30] * 10 + [20] * 4 + [30] * 2, False),
        ([20] * 5 + [30] * 15 + [20], True),
        ([20] * 5 + [30] * 15 + [20] * 2, False),
    ],
)
def test_only_a_clear_and_lasting_step_is_growth(sizes, is_step):
    assert grew(*sessions(*(round(1000 * size) for size in sizes))) == is_step


@pytest.mark.parametrize("other", [{"project": "/new"}, {"label": "new"}, {"model": SONNET}, {"subagent": True}])
def test_growth_is_never_pooled(other):
    assert not grew(*sessions(*[20_000] * 6), *sessions(*[30_000] * 6, start=6, **other))


def test_a_selection_shows_only_its_own_growth():
    history = load(*sessions(*[20_000] * 6, *[30_000] * 6))
    assert found(history.filter(pl.col("prompt_tokens") >= 30_000), FIRST).day is None


def carrying(source, name, times=20):
    return Work().respond().send(source, name, 40_000).use(times=times)


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("skill", "deploy", "Shorten it"),
        ("injected", "skill_listing", "Remove the skills"),
        ("injected", "hook_additional_context", "Have the hook print less"),
        ("injected", "mcp_instructions_delta", "Turn off the MCP servers"),
        ("injected", "diagnostics", "Open that line"),
    ],
)
def test_a_costly_skill_or_injected_text_is_named_with_its_line(source, name, words):
    history = load(carrying(source, name))
    finding, piece = found(history, f"context:{name}:{source}"), history.pieces.filter(name=name).row(0, named=True)
    assert f"{name} cost ${piece['cost']:.2f}" in finding.sentence
    assert f"see line {piece['line']} of log." in finding.evidence
    assert finding.action.startswith(words)
    assert history.requests_of(finding.id).height == piece["requests"]


@pytest.mark.parametrize(("share", "times", "reported"), [(0.0501, 20, True), (0.0499, 20, False), (0.1, 19, False)])
def test_a_skill_must_be_a_twentieth_of_the_bill_over_twenty_requests(share, times, reported):
    work = carrying("skill", "deploy", times)
    dollars = load(work).pieces.filter(source="skill")["cost"].sum()
    assert bool(found(beside([work], dollars, share), "context:deploy:skill")) == reported


def test_an_agent_answers_only_for_its_own_pieces():
    history = load(carrying("skill", "deploy"), Work("p", "pi").use(times=20))
    assert history.findings.filter(subject="deploy")["agent"].to_list() == ["claude"]
