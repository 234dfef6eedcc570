import random

import pytest

from cachelab.observe.prefix import baselines, comparer
from tests.observe.prefix.sending import Program, prose, said, talk, tool

RULES = prose("rules", 2000)


def test_a_thousand_conversations_interleave():
    program, rng = Program(), random.Random(0)
    last = {}
    for exchanges in range(3):
        for number in rng.sample(range(1000), 1000):
            texts = [f"I am user {number}.", *["ok", "Go on."] * exchanges]
            if is_edited := (number, exchanges) == (7, 2):
                texts[1] = "Okay"
            found = program.chat(texts, reply="ok")
            assert bool(found and found.broken) == is_edited
            assert (found.baseline if found and found.continues else None) == last.get(number)
            last[number] = program.requests[-1].id


def test_conversations_with_one_opening_keep_to_their_own_system_prompts():
    program = Program()
    for name in "abc":
        program.chat(["Hi"], prose(name))
    found = [program.chat(["Hi", "Hello.", "Help."], prose(name)) for name in "bac"]
    assert [(each.baseline, each.broken) for each in found] == [("1", None), ("0", None), ("2", None)]


def test_a_changed_system_prompt_and_site_do_not_hide_a_conversation():
    program = Program()
    program.chat(talk(1), "One thing.")
    found = program.chat(talk(3), "Quite another.", site="other.py:2")
    assert (found.continues, said(found)) == (True, ("system[0]", "text_changed", 0))


def test_a_sliding_window_breaks_on_every_call():
    program = Program()
    found = [program.chat(talk(length)[-3:]) for length in (1, 3, 5, 7, 9)]
    assert [said(each) for each in found[2:]] == [("messages[1]", "removed", None)] * 3
    assert [each.baseline for each in found[1:]] == ["0", "1", "2", "3"]


@pytest.mark.parametrize("replies", [True, False])
def test_context_that_is_put_on_the_last_question_and_taken_off_again(replies):
    program, texts = Program(), talk(8)
    for length in (1, 3, 5, 7):
        asked = texts[length - 1] + prose(f"context {length}", 3000)
        found = program.claude([*texts[: length - 1], asked], reply=texts[length] if replies else None)
        assert said(found) == (None if length == 1 else (f"messages[{length - 3}]", "text_changed", 60))


def test_a_first_message_that_is_rewritten_whole_is_known_by_its_reply():
    program = Program()
    program.claude([prose("one")], reply="The reply.")
    assert not program.claude([prose("two"), "Another reply.", "Well?"]).continues
    assert said(program.claude([prose("three"), "The reply.", "So?"]))[:2] == ("messages[0]", "text_changed")


def test_an_edit_is_found_without_a_new_message():
    program, texts = Program(), talk(3)
    program.claude(texts)
    assert said(program.claude([texts[0][:30] + "!" + texts[0][30:], *texts[1:]])) == (
        "messages[0]",
        "text_changed",
        30,
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([*talk(4), "One?"], [*talk(4), "Two?"]),
        ([*talk(2), prose("one")], [*talk(4), prose("two")]),
        ([*talk(2, "a"), prose("one")], [*talk(2, "b"), prose("two")]),
        ([prose("one"), "I have read it.", "Sum it up."], [prose("two"), "I have read it.", "Sum it up."]),
        (["User 1", "ok", "Go on."], ["User 2", "ok", "Go on."]),
        ([f"{RULES} One?"], [f"{RULES} Two?"]),
        (["The same."], ["The same."]),
    ],
    ids=["examples", "more examples", "other examples", "documents", "a short answer", "a template", "a repeat"],
)
def test_calls_of_one_pattern_are_no_conversation(one, other):
    program = Program()
    program.claude(one, reply="A reply.")
    found = program.claude(other)
    assert (found.continues, found.broken) == (False, None)


def test_a_regenerated_answer_branches_without_a_break():
    program = Program()
    for length in (1, 3, 5):
        program.claude(talk(length))
    found = program.claude([*talk(3), "Another answer.", "Another question?"])
    assert (found.baseline, found.broken) == ("1", None)
    assert program.claude(talk(7)).baseline == "2"


def test_a_second_run_continues_itself_and_not_the_first():
    program = Program()
    found = [program.claude(talk(length)) for _ in range(2) for length in (1, 3, 5)]
    assert [(each.baseline, each.continues) for each in found[3:]] == [("2", False), ("3", True), ("4", True)]


def test_a_named_conversation_wins():
    program = Program()
    program.claude(talk(1), conversation="a")
    program.claude(talk(1), conversation="b")
    assert program.claude(talk(3), conversation="a").baseline == "0"
    found = program.claude(["A summary of it all."], conversation="a")
    assert (found.baseline, found.continues, said(found)[0]) == ("2", True, "messages[0]")


def test_one_helper_sends_unrelated_prompts_and_a_time_at_the_top_is_caught():
    program = Program()
    assert program.chat(["One?"], f"It is 9:00. {RULES}") is None
    assert program.chat(["Two?"], prose("other", 2000)) is None
    found = program.chat(["Three?"], f"It is 9:01. {RULES}")
    assert (found.baseline, said(found), found.broken.varying) == ("0", ("system[0]", "text_changed", 9), "time")


def test_calls_of_different_sites_are_not_compared():
    program = Program()
    program.chat(["One?"], f"For Ann. {RULES}")
    assert program.chat(["Two?"], f"For Bob. {RULES}", site="app.py:2") is None


def test_the_same_question_from_another_site_is_compared_if_the_prompt_is_the_same():
    program = Program()
    program.chat(["One?"], f"For Ann. {RULES}")
    assert program.chat(["One?"], prose("other"), site="app.py:2") is None
    assert said(program.chat(["One?"], f"For Bob. {RULES}", site="app.py:3")) == ("system[0]", "text_changed", 4)


def test_calls_without_a_site_are_compared_only_if_a_time_date_or_id_is_all_that_differs():
    program = Program()
    program.chat(["One?"], f"For Ann at 9:00. {RULES}", site=None)
    assert program.chat(["Two?"], f"For Bob at 9:00. {RULES}", site=None) is None
    assert program.chat(["Three?"], f"For Ann at 9:01. {RULES}", site=None).baseline == "0"


@pytest.mark.parametrize(("changed", "is_compared"), [(195, True), (205, False)])
def test_system_prompts_must_share_nine_tenths(changed, is_compared):
    program = Program()
    program.chat(["One?"], RULES)
    assert (program.chat(["Two?"], "A" * changed + RULES[changed:]) is not None) == is_compared


def test_fields_of_different_lengths_at_both_ends():
    program = Program()
    program.chat(["One?"], f"For Ann. {RULES} In Ulm.")
    assert said(program.chat(["Two?"], f"For Roberta. {RULES} In Bonn."))[2] == 4


def test_a_shared_tool_is_enough_and_each_prompt_is_then_compared_with_its_like():
    program = Program()
    found = [program.claude([f"Question {number}"], prose(number % 2), [tool("a")]) for number in range(4)]
    assert [bool(said(each)) for each in found] == [False, True, False, False]


def test_a_site_that_takes_turns_between_models_breaks_once():
    program = Program()
    found = [program.chat([f"Question {n // 2}"], RULES, {"model": f"gpt-{n % 2}"}) for n in range(6)]
    assert [said(each) for each in found] == [None, ("model", "setting_changed", None), None, None, None, None]


def test_a_cache_key_may_differ_between_conversations_but_not_within_one():
    program = Program()
    program.chat(talk(1, "a"), RULES, {"prompt_cache_key": "a"})
    assert program.chat(talk(1, "b"), RULES, {"prompt_cache_key": "b"}) is None
    assert said(program.chat(talk(3, "a"), RULES, {"prompt_cache_key": "c"}))[0] == "prompt_cache_key"


@pytest.mark.parametrize(
    ("one", "other", "varying"),
    [
        ("It is 9:59.", "It is 10:00.", "time"),
        ("Today is 1 May 2026.", "Today is 2 May 2026.", "date"),
        ("Ann", "Bob", None),
    ],
)
def test_another_process_gives_no_offset(one, other, varying):
    program = Program()
    program.chat(["One?"], f"{one}\n{RULES * 3}")
    program.restart()
    found = program.chat(["Two?"], f"{other}\n{RULES * 3}")
    assert (said(found), found.broken.varying) == (("system[0]", "text_changed", None), varying)


@pytest.mark.parametrize(("changed", "is_compared"), [(1, True), (3, False)])
def test_another_process_goes_by_sentences(changed, is_compared):
    program, lines = Program(), [prose(number, 40).replace(".", "") for number in range(23)]
    program.chat(["One?"], "\n".join(lines[:20]))
    program.restart()
    assert (program.chat(["Two?"], "\n".join(lines[changed : 20 + changed])) is not None) == is_compared


def test_a_forgotten_text_costs_the_offset_and_not_the_break(monkeypatch):
    monkeypatch.setattr(comparer, "MAX_BYTES", 3000)
    program = Program()
    program.chat(talk(1), RULES)
    program.chat(talk(1, "b"), prose("other", 2000))
    assert said(program.chat(talk(3), f"Now. {RULES}")) == ("system[0]", "text_changed", None)


@pytest.mark.parametrize(("others", "continues"), [(2, True), (3, False)])
def test_the_oldest_conversation_is_forgotten_first(monkeypatch, others, continues):
    monkeypatch.setattr(baselines, "OPEN_BLOCKS", 100)
    program = Program()
    for name in range(others + 1):
        program.chat(talk(1, name))
    assert program.chat(talk(3, 0)).continues == continues


def test_excerpts_show_both_sides_of_a_break():
    program = Program()
    program.chat(["One?"], f"{RULES} It is 9:00. {RULES}")
    old, new = program.comparer.excerpts(program.chat(["Two?"], f"{RULES} It is 9:01. {RULES}").broken)
    assert (old[31:42], new[31:42], len(new)) == ("It is 9:00.", "It is 9:01.", 80)


def test_a_second_branch_does_not_repeat_the_break_of_the_first():
    program = Program()
    program.chat(talk(1), "One thing.")
    found = [program.chat([*talk(2), question], "Another.") for question in ("One?", "Two?")]
    assert [(each.baseline, bool(each.broken)) for each in found] == [("0", True), ("1", False)]
    assert said(program.chat([*talk(2), "Three?"], "A third."))[0] == "system[0]"


@pytest.mark.parametrize(("others", "continues"), [(15, True), (16, False)])
def test_a_retyped_first_message_is_sought_among_the_sites_last_conversations(others, continues):
    program, texts = Program(), talk(3)
    program.claude(texts[:1])
    for name in range(others):
        program.claude(talk(1, name))
    assert program.claude([f"Now: {texts[0]}", *texts[1:]]).continues == continues


def test_long_sections_in_another_order_are_the_same_prompt():
    program, sections = Program(), [prose(name, 5000) + "\n" for name in "abc"]
    program.chat(["One?"], "".join(sections))
    assert said(program.chat(["Two?"], "".join(reversed(sections)))) == ("system[0]", "text_changed", 0)


@pytest.mark.parametrize(("changed", "continues"), [(16, True), (17, False)])
def test_a_template_filled_in_otherwise_and_answered_otherwise_is_another_conversation(changed, continues):
    program = Program()
    program.claude([RULES + "a" * changed], reply="The reply.")
    assert program.claude([RULES + "b" * changed, "Another reply.", "Well?"]).continues == continues


def test_a_retry_does_not_repeat_a_break_against_another_conversation_with_its_opening():
    program = Program()
    found = [program.chat(talk(length), system) for length, system in [(1, "One.")] * 2 + [(3, "Two.")] * 2]
    assert [bool(said(each)) for each in found] == [False, False, True, False]


def test_one_question_to_two_providers_is_not_compared():
    program = Program()
    program.chat(["One?"], RULES)
    assert program.claude(["One?"], RULES, site="app.py:2") is None
