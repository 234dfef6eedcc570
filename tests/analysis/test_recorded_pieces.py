"""The pieces of recorded prompts, which show all that they hold."""

import random

import polars as pl
import pytest

from tests.recordings import Tape, body, result, tool, usage, used

SYSTEM = "Be brief. " * 790  # With its framing, 2,000 tokens of four characters.
READ, WRITE = 0.3e-6, 3.75e-6


def text(tokens, letter="a"):
    return letter * (4 * tokens - 100)


def by_source(history, column="tokens"):
    return dict(history.profile("source")["source", column].rows())


def test_a_first_prompt_is_divided_among_its_tools_system_prompt_and_messages():
    tape, halves = Tape(), [{"type": "text", "text": SYSTEM[:3950]}] * 2
    tools = [tool("ls", "a" * 237), tool("grep", "a" * 1035)]
    tape.call(body([text(500)], halves, tools), usage(write=2900))
    assert tape.load(".").pieces["source", "name", "tokens", "requests"].sort("tokens").rows() == [
        ("tool_schemas", "ls", 100, 1),
        ("tool_schemas", "grep", 300, 1),
        ("user", None, 500, 1),
        ("first_prompt", None, 2000, 1),
    ]


def test_an_answer_takes_its_count_of_output_and_a_result_the_rest():
    tape, turns = Tape(), [text(100), used("ls"), result("a" * 3000)]
    tape.call(body(turns[:1], SYSTEM), usage(write=2100, output=40))
    tape.call(body(turns, SYSTEM), usage(0, 2100, 1040))
    assert tape.load(".").pieces["source", "name", "tokens", "line"].rows()[2:] == [
        ("tool_call", "ls", 40, 1),
        ("tool_result", "ls", 1000, 2),
    ]


def test_what_a_new_conversation_reads_from_the_cache_is_its_start():
    tape = Tape()
    tape.call(body([text(500)], SYSTEM), usage(0, 2000, 500))
    assert by_source(tape.load("."), "cost") == pytest.approx({"first_prompt": 2000 * READ, "user": 500 * WRITE})


def test_a_piece_that_was_trimmed_costs_no_more_and_the_others_count_once():
    tape, turns = Tape(), [text(1000, "a"), text(50, "b"), text(200, "c"), text(50, "d"), text(300, "e")]
    tape.call(body(turns[:1], SYSTEM), usage(write=3000, output=50), reply=turns[1])
    tape.call(body(turns[:3], SYSTEM), usage(0, 3000, 250, output=50), reply=turns[3])
    tape.call(body(turns[2:], SYSTEM), usage(0, 2000, 550))
    history = tape.load(".")
    assert history.pieces["source", "tokens", "requests", "cost"].rows() == [
        ("first_prompt", 2000, 3, pytest.approx(2000 * (WRITE + 2 * READ))),
        ("user", 1000, 2, pytest.approx(1000 * (WRITE + READ))),
        ("reply", 50, 1, pytest.approx(50 * WRITE)),
        ("user", 200, 2, pytest.approx(200 * 2 * WRITE)),
        ("reply", 50, 1, pytest.approx(50 * WRITE)),
        ("user", 300, 1, pytest.approx(300 * WRITE)),
    ]
    last = history.session().prompts.row(-1, named=True)
    assert [last[name] for name in ("growth", "first_prompt", "user", "largest_tokens")] == [-700, 2000, 500, 300]


def test_a_system_prompt_that_changes_is_one_piece():
    tape, turns = Tape(), [text(100, "a"), text(50, "b"), text(100, "c")]
    tape.call(body(turns[:1], "1" + SYSTEM[1:]), usage(write=2100), reply=turns[1])
    tape.call(body(turns, "2" + SYSTEM[1:]), usage(write=2250))
    history = tape.load(".")
    assert by_source(history) == {"first_prompt": 2000, "user": 200, "reply": 50}
    assert by_source(history, "cost")["first_prompt"] == pytest.approx(4000 * WRITE)


def test_what_a_call_without_counts_added_enters_with_the_next():
    tape, turns = Tape(), [text(100, letter) for letter in "abcde"]
    tape.call(body(turns[:1], SYSTEM), usage(write=2100, output=100), reply=turns[1])
    tape.call(body(turns[:3], SYSTEM), reply=turns[3], ended="left")
    tape.call(body(turns, SYSTEM), usage(0, 2100, 400))
    assert by_source(tape.load(".")) == {"first_prompt": 2000, "user": 300, "reply": 200}


def test_an_answer_that_the_provider_holds_is_a_piece_too():
    tape, thinks = Tape(), {"output_tokens_details": {"reasoning_tokens": 300}}
    tape.call(
        {"instructions": SYSTEM, "input": text(100)}, usage(2100, 0, 0, 350, "responses", **thinks), api="responses"
    )
    following = {"instructions": SYSTEM, "input": text(200), "previous_response_id": "resp_r1"}
    tape.call(following, usage(650, 2000, api="responses"), api="responses")
    assert by_source(tape.load(".")) == {"first_prompt": 2000, "user": 300, "reasoning": 300, "reply": 50}


def test_a_start_that_was_not_recorded_is_not_put_on_what_was():
    tape = Tape()
    tape.call({"input": "a" * 250, "previous_response_id": "unseen"}, usage(5000, api="responses"), api="responses")
    assert by_source(tape.load(".")) == {"first_prompt": 4900, "user": 100}


@pytest.mark.parametrize(("tokens", "unlogged"), [(1000, None), (1001, 1)])
def test_no_piece_gets_more_than_a_token_for_a_character(tokens, unlogged):
    tape = Tape()
    tape.call(body(["字" * 900]), usage(tokens))
    assert by_source(tape.load(".")).get("unlogged") == unlogged


@pytest.mark.parametrize("seed", range(4))
def test_the_pieces_add_up_by_site_whatever_a_program_does(seed):
    rng, tape, talks = random.Random(seed), Tape(), [[] for _ in range(4)]
    for number in range(80):
        which = rng.randrange(len(talks))
        turns = talks[which]
        match rng.randrange(8):
            case 0:
                del turns[:2]
            case 1:
                del turns[rng.choice([-2, 0]) :]
            case 2 if turns:
                turns[0] = f"Edited {number}"
        turns += [f"{number} " * rng.randrange(1, 400), f"Answer {number}"]
        system = SYSTEM + rng.choice(["", "", "", f"At 10:{number}"])
        prompt = (len(system) + sum(map(len, turns[:-1]))) // 4
        read = rng.choice([0, 1900, prompt - 1])
        counts = rng.choice([None, *[usage(1, read, prompt - read - 1, 3)] * 9])
        sent = body(turns[:-1], system, rng.choice([["ls"]] * 9 + [["grep", "ls"]]))
        tape.call(sent, counts, site=f"app.py:{which % 2}", reply=turns[-1], status=rng.choice([200] * 9 + [500]))
    history = tape.load(".")
    paid = dict(history.requests.group_by("site").agg(pl.col("prompt_cost").sum()).rows())
    assert dict(history.profile("site")["site", "cost"].rows()) == pytest.approx(paid)
    assert history.pieces["cost"].sum() == pytest.approx(sum(paid.values()))
    assert by_source(history, "share").get("unlogged", 0) < 0.1


def test_a_tool_that_joins_a_held_conversation_is_a_piece():
    tape, grep = Tape(), {"type": "function", "name": "grep", "description": "a" * 1000}
    tape.call({"instructions": SYSTEM, "input": text(100)}, usage(2100, output=50, api="responses"), api="responses")
    following = {"instructions": SYSTEM, "input": text(200), "tools": [grep], "previous_response_id": "resp_r1"}
    tape.call(following, usage(2650, api="responses"), api="responses")
    tokens = by_source(tape.load("."))
    assert (tokens["first_prompt"], tokens["tool_schemas"]) == (2000, pytest.approx(300, rel=0.15))


def test_a_cache_that_gemini_holds_is_part_of_the_first_prompt():
    tape, sent = Tape(), {"contents": [{"parts": [{"text": "a" * 250}]}], "cachedContent": "cachedContents/a"}
    tape.call(sent, usage(100, 9000, api="gemini"), api="gemini")
    assert by_source(tape.load(".")) == {"first_prompt": 9000, "user": 100}
