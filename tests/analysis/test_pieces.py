"""How growth is divided among pieces, and who pays for them."""

import random
from collections import Counter

import polars as pl
import pytest
from msgspec.structs import replace

import cachelab
from cachelab.model.log import Entry, Log, Piece
from tests.logs import PRICES, RUN_START, of_logs

DAY = 86_400_000


class Talk:
    """A log whose requests read all of the prompt before them, and write the rest."""

    def __init__(self, name="s"):
        self.log, self.leaf, self.time = Log("pi", name, started=RUN_START), None, RUN_START
        self.prompts = {None: 0}

    def add(self, type, *pieces, prompt=None, **fields):
        line, self.time = len(self.log.entries) + 1, self.time + 1000
        held = [Piece(source, name, chars, line) for source, name, chars in pieces] or None
        self.log.entries.append(Entry(line, f"e{line}", self.leaf, type, self.time, pieces=held, **fields))
        self.prompts[f"e{line}"] = self.prompts[self.leaf] if prompt is None else prompt
        self.leaf = f"e{line}"
        return self.leaf

    def result(self, name, chars):
        return self.add("tool_result", ("tool_result", name, chars))

    def respond(self, prompt, *pieces, output=0, **fields):
        read = min(prompt, self.prompts[self.leaf])
        counts = {"input": 0, "cache_read": read, "cache_write": prompt - read, "output": output}
        about = {"kind": "assistant", "provider": "acme", "model": "large", "start": self.time}
        return self.add("assistant", *pieces, prompt=prompt, **counts | about | fields)

    def load(self):
        return of_logs([self.log], PRICES)


def forked():
    """Load a session, and a fork that copies it and adds one request."""
    parent = Talk("parent")
    parent.respond(1000)
    parent.result("read", 900)
    parent.respond(1400)
    fork = replace(parent.log, session_id="fork", parent_session="parent", entries=list(parent.log.entries))
    fork.entries.append(replace(fork.entries[-1], entry_id="own", parent_id="e3", time=RUN_START + DAY))
    return of_logs([parent.log, fork], PRICES)


def tokens(history):
    return {name or source: size for source, name, size in history.profile()["source", "name", "tokens"].rows()}


def costs(history):
    found = history.profile()["source", "name", "cost"].rows()
    return pytest.approx({name or source: cost for source, name, cost in found})


def test_output_takes_its_count_and_results_share_the_rest_by_characters():
    talk = Talk()
    talk.add("user", ("user", None, 250))
    talk.respond(1000, ("reply", None, 200), ("tool_call", "call", 500), output=300)
    talk.result("read", 2970)
    talk.result("grep", 970)
    talk.respond(1000 + 300 + 1144)
    assert tokens(talk.load()) == {
        "first_prompt": 900,
        "user": 100,
        "reply": 100,
        "call": 200,
        "read": 858,
        "grep": 286,
    }


@pytest.mark.parametrize(
    ("fields", "growth", "reply"), [({}, 300, 300), ({}, 299, 224), ({"early_output": True}, 300, 225)]
)
def test_an_output_count_that_is_early_or_does_not_fit_is_not_used(fields, growth, reply):
    talk = Talk()
    talk.respond(1000, ("reply", None, 800), output=300, **fields)
    talk.result("read", 270)
    talk.respond(1000 + growth)
    assert tokens(talk.load())["reply"] == reply


@pytest.mark.parametrize(("growth", "expected"), [(1000, {"read": 1000}), (1001, {"read": 1000, "unlogged": 1})])
def test_growth_beyond_what_the_characters_can_hold_is_unlogged(growth, expected):
    talk = Talk()
    talk.respond(500)
    talk.result("read", 1470)
    talk.respond(500 + growth)
    assert tokens(talk.load()) == {"first_prompt": 500} | expected


def test_a_first_prompts_listing_is_taken_to_be_thinner_than_the_sessions_results():
    talk = Talk()
    talk.add("user", ("user", None, 2500), ("injected", "listing", 2500))
    talk.respond(5000)
    talk.result("read", 1970)
    talk.respond(6000)
    assert tokens(talk.load()) == {"first_prompt": 2700, "user": 1300, "listing": 1000, "read": 1000}


def test_a_reference_to_a_tool_takes_what_its_neighbours_leave():
    talk = Talk()
    talk.respond(500)
    talk.add("tool_result", ("tool_result", "read", 320), ("tool_schemas", None, 20))
    talk.respond(5500)
    assert tokens(talk.load()) == {"first_prompt": 500, "read": 100, "tool_schemas": 4900}


@pytest.mark.parametrize(
    ("logged", "growth", "expected"),
    [
        (True, 600, {"reasoning": 400, "reply": 100, "user": 100}),
        (True, 200, {"reply": 100, "user": 100}),
        (False, 600, {"reply": 100, "user": 500}),
    ],
)
def test_counted_reasoning_is_carried_only_if_it_is_logged_and_fits(logged, growth, expected):
    talk = Talk()
    talk.respond(500, ("reply", None, 300), *[("reasoning", None, 0)] * logged, output=500, reasoning=400)
    talk.add("user", ("user", None, 900))
    talk.respond(500 + growth)
    assert tokens(talk.load()) == {"first_prompt": 500} | expected


def test_a_piece_pays_for_its_write_and_for_every_later_read():
    talk = Talk()
    talk.respond(1000)
    talk.result("read", 900)
    for _ in range(3):
        talk.respond(1400)
    history = talk.load()
    assert costs(history) == {"first_prompt": 1.25 + 3 * 0.1, "read": 0.4 * (1.25 + 2 * 0.1)}
    assert history.pieces["entry_id", "line", "requests"].rows() == [("e1", 1, 4), ("e2", 2, 3)]
    last = history.filter(entry_id="e5")
    assert (costs(last), tokens(last)) == ({"first_prompt": 0.1, "read": 0.04}, tokens(history))


def test_a_miss_is_paid_by_what_was_carried():
    talk = Talk()
    talk.respond(2000)
    talk.result("read", 900)
    talk.respond(2400, cache_read=0, cache_write=2400)
    assert costs(talk.load()) == {"first_prompt": 2 * 2.5, "read": 0.5}


def test_without_a_cache_the_carried_pieces_pay_in_full():
    talk = Talk()
    talk.respond(2000, input=2000, cache_write=0)
    talk.result("read", 900)
    talk.respond(2400, input=2400, cache_read=0, cache_write=0)
    assert costs(talk.load()) == {"first_prompt": 4, "read": 0.4}


@pytest.mark.parametrize(("prompt", "kept"), [(2800, (1000, 800, 1000)), (1500, (1000, 0, 500)), (400, (400, 0, 0))])
def test_a_shrinking_prompt_loses_reasoning_first_and_the_first_prompt_last(prompt, kept):
    talk = Talk()
    talk.respond(1000, ("reasoning", None, 3000), output=1000)
    talk.result("read", 3000)
    talk.respond(3000)
    last = talk.respond(prompt)
    expected = {
        name: size / 1e4 for name, size in zip(("first_prompt", "reasoning", "read"), kept, strict=True) if size
    }
    assert costs(talk.load().filter(entry_id=last)) == expected


def test_a_later_epoch_has_the_same_first_prompt_and_a_summary():
    talk = Talk()
    talk.respond(1000)
    talk.respond(9000)
    talk.add("compaction", prompt=0)
    talk.respond(1500)
    history = talk.load()
    assert tokens(history) == {"first_prompt": 1000, "unlogged": 8000, "summary": 500}
    assert history.pieces.filter(source="first_prompt")["requests"].to_list() == [3]


def test_a_fork_pays_for_its_parents_pieces_which_are_there_once():
    history = forked()
    assert history.pieces["session_id", "requests"].rows() == [("parent", 3), ("parent", 2)]
    assert history.pieces["cost"].sum() == pytest.approx(history.requests["prompt_cost"].sum())


def test_an_unknown_price_is_no_zero_and_a_partial_sum_says_so():
    talk = Talk()
    talk.respond(1000)
    talk.result("read", 900)
    talk.respond(1400, model="unknown")
    history = talk.load()
    assert history.pieces["cost", "unpriced"].rows() == [(1.25, 1), (None, 1)]
    assert history.profile("source")["cost", "partial"].rows() == [(1.25, True), (None, True)]
    assert history.profile("model")["cost", "partial"].rows() == [(1.25, False), (None, True)]


def test_an_unknown_key_is_refused_with_the_choices():
    with pytest.raises(cachelab.CachelabError, match=r"'tool'.*source, name"):
        wandering(0).load().profile("tool")


def wandering(seed):
    """Make a session that forks, shrinks, misses and is compacted at random."""
    rng, talk = random.Random(seed), Talk()
    for _ in range(60):
        roll = rng.random()
        if roll < 0.1:
            talk.leaf = rng.choice(list(talk.prompts))
        elif roll < 0.14:
            talk.add("compaction", prompt=0)
        elif roll < 0.25:
            talk.time += DAY
        for _ in range(rng.randrange(3)):
            talk.result(rng.choice("abc"), rng.randrange(5000))
        prompt = max(1, talk.prompts[talk.leaf] + rng.randint(-1500, 4000))
        own = [(source, None, rng.randrange(900)) for source in ("reply", "reasoning") if rng.random() < 0.7]
        missed = {"cache_read": 0, "cache_write": prompt} if rng.random() < 0.1 else {}
        talk.respond(prompt, *own, output=rng.randrange(500), **missed)
    return talk


@pytest.mark.parametrize("seed", range(6))
def test_pieces_add_up_to_the_prompts_cost_in_every_selection_and_by_every_key(seed):
    history = wandering(seed).load()
    whole, halves = history.profile(), Counter()
    assert whole["cost"].sum() == pytest.approx(history.requests["prompt_cost"].sum())
    for half in (history.filter(pl.col("line") % 2 == rest) for rest in (0, 1)):
        assert half.pieces["cost"].sum() == pytest.approx(half.requests["prompt_cost"].sum())
        halves.update(costs(half).expected)
        by_day = half.profile(["day", "source", "name"])
        assert by_day["tokens"].sum() == half.pieces["tokens"].sum()
        day = by_day["day"].max()
        of_day = by_day.filter(pl.col("cost") > 0, day=day)["source", "name", "cost"].rows()
        assert {name or source: cost for source, name, cost in of_day} == costs(half.filter(day=day))
    assert dict(halves) == costs(history)
