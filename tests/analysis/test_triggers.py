from math import comb

import pytest

from cachelab.model.log import Entry, Event, Log
from tests.logs import PRICES, RUN_START, of_logs


def log(after, others, project="/app"):
    """Make a session from the (misses, requests) that follow a skill, and those that do not."""
    outcomes = [(False, False)] + [
        (skill, n < misses) for skill, (misses, all) in ((True, after), (False, others)) for n in range(all)
    ]
    entries, events = [], []
    for n, (skill, miss) in enumerate(outcomes):
        size, time = 9000 + n, RUN_START + 1000 * n
        read = 0 if miss or n == 0 else size - 1
        usage = {"provider": "acme", "model": "large", "input": 0, "cache_read": read, "cache_write": size - read}
        parent = f"{project}{n - 1}" if n else None
        entries.append(
            Entry(n + 1, f"{project}{n}", parent, "assistant", time, "assistant", start=time, output=0, **usage)
        )
        events += [Event(parent, "skill")] if skill else []
    return Log("claude", project, project, entries=entries, events=events)


@pytest.mark.parametrize(
    ("after", "others", "found"),
    [
        ((3, 4), (0, 200), True),
        ((2, 2), (0, 200), False),  # Too few misses.
        ((5, 20), (0, 200), True),
        ((5, 21), (0, 200), False),  # Under 25%.
        ((30, 100), (20, 200), True),
        ((30, 100), (21, 200), False),  # Under three times the base rate.
        ((3, 3), (0, 7), True),
        ((3, 3), (0, 6), False),  # Chance gives that once in 84.
    ],
)
def test_the_bounds_of_a_trigger(after, others, found):
    assert of_logs([log(after, others)], PRICES).triggers.height == found


def test_a_miss_keeps_its_cause_and_its_evidence_gives_both_rates():
    history = of_logs([log((6, 10), (2, 200))], PRICES)
    assert history.misses["cause", "trigger"].rows() == [("unexplained", "skill")] * 6 + [("unexplained", None)] * 2
    assert (
        "It follows a skill being loaded, after which 60% of 10 requests miss, against 1.0%"
        in history.misses["evidence"][0]
    )
    assert history.misses_of("claude:trigger:skill").height == 6


def test_a_trigger_of_one_project_is_not_applied_to_another():
    history = of_logs([log((6, 10), (0, 100), "/one"), log((1, 100), (0, 100), "/two")], PRICES)
    assert history.triggers["project"].to_list() == ["/one"]
    assert history.filter(project="two").misses["trigger"].to_list() == [None]


def test_a_trigger_has_the_exact_chance_and_the_cost_of_its_misses():
    history = of_logs([log((4, 5), (1, 45))], PRICES)
    chance = (comb(5, 4) * comb(45, 1) + 1) / comb(50, 5)
    cost = history.misses.filter(trigger="skill")["miss_cost"].sum()
    assert history.triggers["chance", "miss_cost"].row(0) == pytest.approx((chance, cost))


def test_a_miss_gets_the_strongest_trigger_that_it_follows():
    session = log((10, 20), (0, 400))
    session.events += [Event(event.entry_id, "tool_search") for event in session.events[:4]]
    assert of_logs([session], PRICES).misses["trigger"].to_list() == ["tool_search"] * 4 + ["skill"] * 6


def test_unexplained_misses_that_all_follow_a_trigger_are_listed_only_under_it_even_without_a_price():
    findings = of_logs([log((6, 10), (0, 200))]).findings
    assert dict(findings["subject", "listed"].rows()) == {"skill": True, "unexplained": False}
