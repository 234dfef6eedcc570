"""What a recorded program is advised to change."""

from functools import partial

import pytest

from tests.analysis.served import Served, claude, clock, gpt, prose
from tests.recordings import Tape, usage

RULES = prose(3000)
INPUT, WRITE, READ = 3e-6, 3.75e-6, 0.3e-6  # Claude Sonnet 4.5, per token.
unmarked, only_last = partial(claude, marks=()), partial(claude, marks=("last",))


def timed(number):
    return clock(number) + RULES


def faults(tape, folder):
    """Return the findings, but for those on what merely fills the context."""
    return tape.load(folder).findings.remove(topic="context").to_dicts()


def mocked(make, system, counts):
    tape = Tape()
    for number in range(4):
        tape.call(make(system(number), [f"Question {number}?"]), counts)
    return tape


@pytest.mark.parametrize("make", [claude, gpt])
def test_a_break_leads_and_nothing_else_claims_its_dollars(tmp_path, make):
    history = Served().ask(make, timed, calls=25).load(tmp_path)
    assert history.findings.remove(topic="context")["id"].to_list() == ["recording:break:app.py:10:system[0]"]
    first = history.findings.row(0, named=True)
    assert "24 calls from app.py:10 broke the prefix at system[0]" in first["sentence"]
    assert first["action"] == history.breaks["cure"][0]
    assert first["recoverable"] == pytest.approx(history.misses["miss_cost"].sum())


def test_the_saving_is_what_the_cured_program_pays_less(tmp_path):
    broken, cured = (Served(name).ask(claude, each).load(tmp_path) for name, each in (("a", timed), ("b", timed(0))))
    saving = broken.requests["cost"].sum() - cured.requests["cost"].sum()
    assert broken.findings["recoverable"][0] == pytest.approx(saving, rel=0.01)


@pytest.mark.parametrize("counts", [None, usage(10)])
def test_a_break_leads_without_usage_too(tmp_path, counts):
    history = mocked(claude, timed, counts).load(tmp_path)
    first = history.findings.row(0, named=True)
    assert [first[name] for name in ("topic", "dollars", "recoverable", "tokens", "listed")] == [
        *("break", None, None, None, True)
    ]
    assert (history.requests_of(first).height, history.misses_of(first).height) == (3, 0)


def test_a_partial_sum_says_so(tmp_path):
    tape = Served().ask(claude, timed, calls=3)
    tape.call(claude(timed(3), ["And?"]), None)
    assert faults(tape, tmp_path)[0]["sentence"].endswith("not counting 1 call whose loss is not known.")


def test_a_fault_that_moves_along_a_conversation_is_one_finding(tmp_path):
    def noted(system, turns):
        return claude(system, [*turns[:-1], turns[-1] + " Be brief."], marks=("system", "last"))

    history = Served().talk(noted, RULES, calls=5, conversation="c").load(tmp_path)
    assert history.breaks["part"].n_unique() == 4
    assert history.findings.filter(topic="break")["id"].to_list() == ["recording:break:app.py:10:messages"]


@pytest.mark.parametrize(("make", "wait", "also"), [(claude, 600, "retention"), (only_last, 10, "cache_control")])
def test_a_break_names_the_second_cure_that_it_needs(tmp_path, make, wait, also):
    (finding,) = faults(Served().ask(make, timed, wait=wait), tmp_path)
    assert finding["listed"]
    assert finding["action"].startswith("Take the time out")
    assert also in finding["action"]


def test_a_break_that_lost_nothing_is_not_listed(tmp_path):
    (finding,) = faults(Served().ask(claude, lambda number: clock(number) + prose(500)), tmp_path)
    assert (finding["dollars"], finding["listed"]) == (0, False)


@pytest.mark.parametrize("make", [claude, gpt])
def test_a_healthy_program_has_no_fault(tmp_path, make):
    assert faults(Served().ask(make, RULES, calls=25, question=5000), tmp_path) == []


def test_pauses_between_single_calls_are_advised_an_hour(tmp_path):
    assert faults(Served().ask(claude, RULES, calls=20, wait=600), tmp_path)[0]["subject"] == "retention_1h"


def test_calls_in_parallel_can_be_cured(tmp_path):
    tape = Tape()
    for number in range(4):
        tape.call(claude(RULES, [f"Question {number}?"]), usage(write=3000), wait=0.01)
    (finding,) = faults(tape, tmp_path)
    assert (finding["subject"], finding["recoverable"]) == ("overlap", pytest.approx(9000 * (WRITE - READ)))
    assert finding["sentence"].endswith("They came from app.py:10.")


def test_a_misplaced_breakpoint_is_not_also_an_unread_cache(tmp_path):
    assert [each["subject"] for each in faults(Served().ask(only_last, RULES), tmp_path)] == ["breakpoint_misplaced"]


def test_a_prefix_that_a_gateway_never_serves_is_never_cached(tmp_path):
    tape = Tape()
    for number in range(4):
        tape.call(gpt(RULES, [prose(5000, number + 1)]), usage(8000, api="chat"), api="chat")
    (finding,) = faults(tape, tmp_path)
    assert (finding["topic"], finding["dollars"]) == ("never_cached", pytest.approx(3 * 3000 * 1.125e-6))


@pytest.mark.parametrize(("calls", "found"), [(3, 0), (4, 1)])
def test_calls_without_a_breakpoint_are_named_by_their_site(tmp_path, calls, found):
    findings = faults(Served().ask(unmarked, RULES, calls=calls), tmp_path)
    saving = pytest.approx(3 * 3000 * (INPUT - READ) - 3000 * (WRITE - INPUT))
    assert [(each["title"], each["recoverable"]) for each in findings] == [
        ("No cache breakpoint at app.py:10", saving)
    ] * found


@pytest.mark.parametrize("make", [unmarked, claude])
def test_a_conversation_is_advised_a_breakpoint_on_its_last_message(tmp_path, make):
    cured = partial(claude, marks=("system", "last"))
    before, after = (
        Served(name).talk(each, RULES, size=1500).load(tmp_path) for name, each in (("a", make), ("b", cured))
    )
    first = before.findings.row(0, named=True)
    assert "last message" in first["action"]
    assert first["recoverable"] == pytest.approx(before.requests["cost"].sum() - after.requests["cost"].sum(), rel=0.02)


def test_no_breakpoint_is_advised_where_it_would_save_nothing(tmp_path):
    tape = Served().ask(unmarked, prose(500), question=5000, site="short.py:1")
    tape.ask(unmarked, RULES, site="slow.py:1", calls=40, wait=600).ask(unmarked, RULES, site="slow.py:1", calls=4)
    assert faults(tape, tmp_path) == []


@pytest.mark.parametrize(("system", "evidence"), [(timed, "begin differently"), (lambda _: RULES, "does not show")])
def test_a_missing_breakpoint_shows_without_usage(tmp_path, system, evidence):
    (finding,) = faults(mocked(unmarked, system, usage(10)), tmp_path)
    assert (finding["topic"], finding["dollars"], finding["listed"]) == ("breakpoint", None, True)
    assert evidence in finding["evidence"]
