"""What each prompt of a branch consists of."""

import polars as pl
import pytest

from cachelab.analysis.aggregate.prompts import SOURCES
from tests.analysis.test_pieces import Talk, forked, wandering


def stacks(session):
    return [{name: size for name, size in row.items() if size} for row in session.prompts[SOURCES].to_dicts()]


def test_a_prompt_holds_what_entered_less_what_shrinking_and_compaction_took():
    talk = Talk()
    talk.respond(1000, ("reasoning", None, 3000), output=1000)
    talk.result("read", 3000)
    talk.respond(3000)
    talk.respond(2800)
    talk.respond(1500)
    talk.add("compaction", prompt=0)
    talk.respond(1200)
    assert stacks(talk.load().session()) == [
        {"first_prompt": 1000},
        {"first_prompt": 1000, "reasoning": 1000, "tool_result": 1000},
        {"first_prompt": 1000, "reasoning": 800, "tool_result": 1000},
        {"first_prompt": 1000, "tool_result": 500},
        {"first_prompt": 1000, "summary": 200},
    ]


def test_the_largest_new_piece_leads_to_its_own_line():
    talk = Talk()
    talk.respond(1000)
    talk.result("grep", 970)
    talk.result("read", 2970)
    talk.respond(2000)
    talk.respond(1900)
    assert talk.load().session().prompts["growth", "largest_name", "largest_tokens", "largest_line"].rows() == [
        (1000, None, 1000, 1),
        (1000, "read", 750, 3),
        (-100, None, None, None),
    ]


def test_an_empty_prompt_holds_nothing_and_an_unknown_one_is_unknown():
    talk = Talk()
    talk.respond(0)
    talk.respond(1000, input=None)
    assert talk.load().session().prompts["prompt_tokens", "first_prompt"].rows() == [(0, 0), (None, None)]


def test_a_fork_shows_the_prompts_that_it_copied_whatever_is_selected():
    session = forked().filter(entry_id="own").session("fork")
    assert stacks(session) == [{"first_prompt": 1000}, *[{"first_prompt": 1000, "tool_result": 400}] * 2]


@pytest.mark.parametrize("seed", range(4))
def test_the_sources_add_up_to_the_prompt_on_every_branch(seed):
    whole = wandering(seed).load().session()
    for session in map(whole.at, whole.leaves["entry_id"]):
        prompts = session.prompts
        assert prompts["entry_id"].equals(session.trend(None)["entry_id"])
        assert prompts.select(pl.sum_horizontal(SOURCES)).to_series().equals(prompts["prompt_tokens"])
