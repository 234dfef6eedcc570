"""Which findings get a place on a short list."""

from types import SimpleNamespace

import polars as pl
import pytest

from cachelab.report import shortlist


def history(unknown_costs):
    findings = {
        "id": ["cap", "model", "free", "unknown"],
        "effect": ["changes_work", "changes_work", "free", "changes_work"],
        "dollars": [100, 50, 10, unknown_costs],
        "recoverable": [30, 20, 10, None],
        "listed": True,
    }
    misses = pl.DataFrame(schema={"session_id": pl.String, "entry_id": pl.String, "miss_cost": pl.Float64})
    plan = pl.DataFrame(schema={"findings": pl.List(pl.String), "free": pl.Float64})
    return SimpleNamespace(findings=pl.DataFrame(findings), plan=plan, misses=misses, misses_of=lambda _: misses)


@pytest.mark.parametrize(
    ("unknown_costs", "room", "shown"),
    [
        (101, 0, "free"),
        (101, 1, "free"),
        (101, 2, "free unknown"),
        (101, 3, "cap free unknown"),
        (99, 2, "cap free"),
        (99, 3, "cap model free"),
        (99, 4, "cap model free unknown"),
    ],
)
def test_the_best_free_finding_and_then_the_costliest_keep_a_place(unknown_costs, room, shown):
    assert [finding["id"] for finding in shortlist.unplanned(history(unknown_costs), room)] == shown.split()


def test_an_unknown_saving_is_not_said_to_be_less():
    assert (
        shortlist.rest(history(1), ["cap"]) == "A further 3 findings save less or an unknown sum, or ask for nothing."
    )
    assert shortlist.rest(history(1), ["cap", "unknown"]) == "A further 2 findings save less or ask for nothing."


def test_findings_that_are_small_for_their_own_agent_are_not_said_to_save_less_than_anothers():
    small = [{"listed": False, "recoverable": 17}]
    assert shortlist.smaller(small, follows_list=True) == "A further 1 finding saves little or asks for nothing."
