"""The estimate of output that was counted before the response ended."""

import pytest

from tests.analysis.test_pieces import Talk
from tests.logs import COST

EARLY = {"output": 5, "early_output": True}
COLUMNS = ("early_outputs", "estimated_outputs", "estimated_missing_output", "estimated_missing_cost")


def estimate(history):
    return history.summary([])[COLUMNS].row(0)


def dollars(tokens):
    return pytest.approx(tokens * COST["output"] / 1e6)


def talk_of(**fields):
    talk = Talk()
    talk.respond(1000, ("tool_call", "write", 2900), **EARLY | fields)
    talk.result("write", 270)
    talk.respond(1000 + 1100, output=7)
    return talk


def test_a_response_is_as_large_as_its_share_of_the_next_prompts_growth():
    history = talk_of().load()
    assert estimate(history) == (1, 1, 995, dollars(995))
    assert history.sessions[COLUMNS].row(0) == estimate(history)


def test_the_estimate_stands_beside_the_cost_and_is_not_in_it():
    early, final = talk_of().load(), talk_of(early_output=False).load()
    assert early.summary([])["cost", "output"].equals(final.summary([])["cost", "output"])
    said = "The missing output is estimated at $4.98 more, for 995 tokens, which is not added in."
    assert said in repr(early)
    assert said in repr(early.session())
    assert said in early._repr_html_()
    assert estimate(final) == (0, 0, None, None)
    assert "estimated at" not in repr(final)


def test_a_last_response_goes_by_its_characters_at_the_density_of_the_others():
    talk = talk_of()
    talk.respond(2100, ("reply", None, 500), **EARLY)
    assert estimate(talk.load())[2] == 995 + 195


def test_a_lone_response_goes_by_the_usual_density():
    talk = Talk()
    talk.respond(1000, ("reply", None, 600), **EARLY)
    assert estimate(talk.load())[2] == 195


def test_an_early_count_that_is_above_the_estimate_lacks_nothing():
    assert estimate(talk_of(output=1001).load())[2] == 0


def test_a_response_without_logged_content_has_no_estimate():
    talk = Talk()
    talk.respond(1000, **EARLY)
    assert estimate(talk.load()) == (1, 0, None, None)
    talk.respond(1000, ("reply", None, 600), **EARLY)
    assert "The missing output of 1 of those requests is estimated" in repr(talk.load())


def test_a_model_without_a_price_gives_tokens_alone():
    history = talk_of(model="local").load()
    assert estimate(history) == (1, 1, 995, None)
    assert "estimated at 995 tokens" in repr(history)


def test_a_selection_has_the_estimate_of_its_own_requests():
    talk = talk_of(activity="/review")
    talk.respond(2100, ("reply", None, 500), **EARLY)
    history = talk.load()
    assert estimate(history.filter(activity="/review"))[2] == 995
    assert history.summary("activity")["estimated_missing_output"].to_list() == [995, 195]
