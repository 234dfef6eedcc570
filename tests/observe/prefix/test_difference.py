import pytest

from tests.observe.prefix.sending import MARK, Program, marked, prose, said, talk, tool

A, B, C = tool("a"), tool("b"), tool("c")
RULES = prose("rules", 2000)


def second(before, after):
    """Go on with a conversation, with other options."""
    program = Program()
    program.claude(talk(3), **before)
    return program.claude(talk(5), **after)


def test_appending_is_no_break():
    found = second({"tools": [A]}, {"tools": [A]})
    assert found.continues
    assert found.broken is None
    assert found.kept == found.meant == found.chars


@pytest.mark.parametrize(
    ("after", "part", "change", "name"),
    [
        ([A, C, B], "tools[1]", "added", "c"),
        ([A, B, C], "tools[2]", "added", "c"),
        ([B], "tools[0]", "removed", "a"),
        ([A], "tools[1]", "removed", "b"),
        ([], "tools[0]", "removed", "a"),
        ([C, B], "tools[0]", "removed", "a"),
        ([B, A], "tools[0]", "reordered", "a"),
        ([A, tool("b", "Does that.")], "tools[1]", "text_changed", "b"),
    ],
)
def test_a_change_of_tools(after, part, change, name):
    broken = second({"tools": [A, B]}, {"tools": after}).broken
    assert (broken.level, broken.part, broken.change, broken.name) == ("tools", part, change, name)


def test_keys_of_a_schema_in_another_order():
    one, other = ({"tools": [A | {"input_schema": dict.fromkeys(keys, 1)}]} for keys in ("xy", "yx"))
    assert said(second(one, other))[:2] == ("tools[0]", "reordered")


def test_the_first_difference_is_taken_in_the_providers_order():
    assert said(second({"tools": [A], "system": "One."}, {"tools": [B, A], "system": "Two."}))[0] == "tools[0]"


def test_an_offset_counts_characters():
    found = second({"system": "Grüße 🙂 aus Ulm"}, {"system": "Grüße 🙂 aus Bonn"})
    assert said(found) == ("system[0]", "text_changed", 12)
    assert found.kept == 12


@pytest.mark.parametrize(
    ("edit", "part", "change"),
    [
        (lambda texts: ["Another start.", *texts[1:]], "messages[0]", "text_changed"),
        (lambda texts: [*texts[:3], "Shorter.", *texts[4:]], "messages[3]", "text_changed"),
        (lambda texts: texts[2:], "messages[0]", "removed"),
        (lambda texts: texts[:2] + texts[4:], "messages[2]", "removed"),
        (lambda texts: [*texts[:2], "Note this.", "Noted.", *texts[2:]], "messages[2]", "added"),
        (lambda texts: texts[2:4] + texts[:2] + texts[4:], "messages[0]", "reordered"),
    ],
)
def test_a_change_of_the_history(edit, part, change):
    program = Program()
    for length in (1, 3, 5, 7):
        program.claude(talk(length))
    found = program.claude(edit(talk(9)))
    assert (found.baseline, *said(found)[:2]) == ("3", part, change)


def test_an_edit_among_equal_messages_is_no_addition():
    program = Program()
    program.claude(["Start here.", "ok", "Go on.", "ok", "Go on."])
    found = program.claude(["Start here.", "ok", "Go off.", "ok", "Go on.", "ok", "Go on."])
    assert said(found) == ("messages[2]", "text_changed", 4)


def test_a_change_after_the_last_breakpoint_is_no_break():
    one, other = ({"system": [*marked(RULES), {"type": "text", "text": time}]} for time in ("9:00", "9:01"))
    assert second(one | {"automatic": False}, other | {"automatic": False}).broken is None
    assert said(second(one, other)) == ("system[1]", "text_changed", 3)


def test_claude_reuses_nothing_without_a_breakpoint():
    found = second({"system": "One.", "automatic": False}, {"system": "Two.", "automatic": False})
    assert (found.meant, found.broken) == (0, None)


def test_a_breakpoint_may_move_forward_but_not_back():
    program, (first, answer, last) = Program(), talk(3)
    program.claude([marked(first)], automatic=False)
    assert program.claude([first, answer, marked(last)], automatic=False).broken is None
    found = program.claude([marked(first), *talk(5)[1:]], automatic=False)
    assert said(found) == ("messages[2]", "breakpoint_removed", None)


@pytest.mark.parametrize("question", ["The same.", "Another."])
def test_a_removed_breakpoint_between_calls_of_a_site(question):
    program = Program()
    program.claude(["The same."], marked(RULES), automatic=False)
    assert said(program.claude([question], RULES, automatic=False)) == ("system[0]", "breakpoint_removed", None)


def test_a_breakpoint_that_a_later_one_covers_can_go():
    assert second({"system": marked(RULES)}, {"system": RULES}).broken is None


def test_a_tool_after_the_last_breakpoint_is_appended():
    assert (
        second({"tools": [A | MARK], "automatic": False}, {"tools": [A | MARK, B], "automatic": False}).broken is None
    )


def test_a_new_conversation_needs_no_breakpoint_on_a_first_message_that_it_happens_to_share():
    program = Program()
    program.claude(["Hi", "Hello.", marked("Help.")], marked(RULES), automatic=False)
    assert program.claude(["Hi"], marked(RULES), automatic=False).broken is None


def test_a_setting_breaks_only_the_levels_that_depend_on_it():
    thinking = {"settings": {"thinking": {"type": "enabled", "budget_tokens": 2000}}}
    assert said(second({}, thinking)) == ("thinking", "setting_changed", None)
    only_system = {"system": marked(RULES), "automatic": False}
    assert second(only_system, only_system | thinking).broken is None


def test_an_earlier_text_comes_before_a_later_setting_and_the_model_before_all():
    changed = {"system": "Other.", "settings": {"tool_choice": {"type": "any"}}}
    assert said(second({}, changed))[0] == "system[0]"
    changed["settings"]["model"] = "claude-haiku-4-5"
    assert said(second({}, changed))[0] == "model"


def test_text_that_grows_at_the_end_of_what_was_meant_breaks_only_a_cache_of_blocks():
    program = Program()
    program.chat(["One?"], RULES)
    assert program.chat(["Two?"], RULES + " More.").broken is None
    program = Program()
    program.claude(["One?"], marked(RULES), automatic=False)
    assert said(program.claude(["Two?"], marked(RULES + " More."), automatic=False))[2] == len(RULES)


def test_calls_of_a_site_are_meant_to_share_their_head_and_what_they_both_begin_with():
    program, examples = Program(), talk(2)
    program.chat([*examples, "One?"], RULES)
    found = program.chat([*examples, "Two?"], RULES)
    assert (found.continues, found.whole, found.broken) == (False, False, None)
    assert (found.meant, found.chars) == (2120, 2124)


def test_messages_that_the_provider_holds_are_not_compared():
    program = Program()
    program.send("responses", {"instructions": RULES, "input": "One?"})
    found = program.send("responses", {"instructions": RULES, "input": "Two?", "previous_response_id": "resp_0"})
    assert (found.continues, found.whole, found.broken) == (True, True, None)
    found = program.send("responses", {"input": "Three?", "previous_response_id": "resp_1"})
    assert said(found) == ("system[0]", "removed", None)


def test_a_system_message_that_the_provider_holds_was_not_removed():
    program = Program()
    program.send("responses", {"input": [{"role": "system", "content": RULES}, {"role": "user", "content": "One?"}]})
    assert program.send("responses", {"input": "Two?", "previous_response_id": "resp_0"}).broken is None


def test_an_offset_is_within_its_block_and_within_a_results_own_text():
    def exchange(second):
        calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ab"]
        results = zip("ab", [prose("first"), second], strict=True)
        return [
            *talk(1),
            calls,
            [{"type": "tool_result", "tool_use_id": name, "content": text} for name, text in results],
        ]

    program = Program()
    program.claude(exchange('A "long"\nresult.'))
    broken = program.claude([*exchange('A "long"\nres'), *talk(2, "b")]).broken
    assert (broken.part, broken.content_block, broken.name, broken.offset) == ("messages[2]", 1, "b", 12)


def test_the_same_text_under_another_role_has_no_offset():
    program, question = Program(), {"role": "user", "content": "One?"}
    program.send("chat", {"messages": [{"role": "system", "content": RULES}, question]})
    found = program.send("chat", {"messages": [{"role": "developer", "content": RULES}, question | {"content": "So?"}]})
    assert (said(found), found.broken.content_block) == (("system[0]", "text_changed", None), None)


def test_a_trim_among_equal_answers_is_no_reordering():
    program, (one, two, three, four, five) = Program(), talk(5)
    program.claude([one, "Done.", two, three, four, "Done.", five])
    found = program.claude([one, three, four, "Done.", five, "Done.", "And then?"])
    assert said(found) == ("messages[1]", "removed", None)
