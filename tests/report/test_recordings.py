"""What the cell, the page and the repr say of a recording."""

import re

import pytest

import cachelab
from cachelab.analysis.public import is_public
from cachelab.observe.prefix import settings
from tests.recordings import Tape, body, tool, usage
from tests.report import recorded, states
from tests.report.recorded import RULES, chat, timed, written
from tests.report.test_anonymous import MARKER, assert_hidden_and_equal
from tests.report.test_pages import saved, words

CURE = "Take the time out of the system prompt"
OF_AGENTS = re.compile(
    r"\b(agent|subagent|session|compact|epoch|subscription|skill|active branch|instruction file)", re.I
)


def everywhere(history, folder=None):
    """Return the words of the repr and the cell, for the history and its first conversation. A folder adds pages."""
    things = history, history.session(history.requests["session_id"][0])
    shown = [" ".join(repr(thing).split()) for thing in things] + [words(thing._repr_html_()) for thing in things]
    return shown + [words(saved(thing, folder)) for thing in things if folder]


def test_each_view_leads_with_the_place_the_change_the_cost_and_the_cure(tmp_path):
    history = recorded.load(tmp_path, "broken")
    assert history.breaks["cost"].sum() == pytest.approx(24_030 * (3.75 - 0.3) / 1e6)
    lead = rf"3 of [47] calls broke the prefix, losing \$0.08.*bot.py:12.*system\[0] .* offset 13, in a time.*{CURE}"
    for text in everywhere(history, tmp_path):
        assert re.search(lead, text[:600])
        assert text.count("broke the prefix") == 1
    sites = "Site Cost Lost to breaks Breaks Calls Hit rate Prompt tokens bot.py:12 $0.12 $0.08 3 4 0% 32,060"
    assert f"{sites} search.py:7 $0.04 no break 0 3 66.63% 24,030" in words(history._repr_html_())


def test_without_usage_the_break_shows_and_no_figure_poses_as_zero(tmp_path):
    history = recorded.load(tmp_path, "mocked")
    assert "Site Breaks Calls bot.py:12 3 4 search.py:7 0 3" in words(history._repr_html_())
    for text in everywhere(history, tmp_path):
        assert re.search(rf"3 of [47] calls broke the prefix[.:].*at offset 13.*{CURE}", text)
        assert text.count("tokens and costs are unknown") == 1
        assert not re.search(r"\$|%|\b0 tokens|none found", text)
    assert all("cannot be found" in history.chart(kind).description for kind in ("daily", "causes"))


def test_without_usage_a_missing_breakpoint_is_still_advised(tmp_path):
    tape = Tape()
    for turn in recorded.TURNS[:6]:
        tape.call(body([turn], RULES, cache_control=None))
    assert re.search("What to change.*no cache breakpoint", words(tape.load(tmp_path)._repr_html_()))


def test_a_mocks_token_usage_gives_the_break_no_cost(tmp_path):
    text = words(recorded.load(tmp_path, "token")._repr_html_())
    assert "3 of 7 calls broke the prefix. " in text
    assert ("does not show what the breaks cost" in text, "Lost to breaks" in text) == (True, False)


def test_tokens_stand_in_for_an_unknown_price_and_a_partial_loss_says_so(tmp_path):
    assert "broke the prefix, losing 16,010 tokens" in words(recorded.load(tmp_path, "unpriced")._repr_html_())
    tape = Tape()
    chat(tape, 4, timed(tape), lambda n: written(n) if n < 3 else None)
    text = words(tape.load(tmp_path)._repr_html_())
    assert "3 of 4 calls broke the prefix, losing at least $0.06 of at least $0.09." in text
    assert "The cost of 1 break is unknown." in text


@pytest.mark.parametrize(
    ("state", "line"),
    [
        ("whole", "No prefix broke in 4 calls."),
        ("single", "No call had a prefix to reuse"),
        ("unmarked", "No call had a prefix to reuse"),
    ],
)
def test_no_break_takes_one_line_and_is_claimed_only_of_what_was_compared(tmp_path, state, line):
    for text in everywhere(recorded.load(tmp_path, state)):
        assert (text.count(line), "Cure" in text, "Lost to breaks" in text) == (1, False, False)


def test_a_site_with_nothing_to_reuse_has_no_count_of_breaks(tmp_path):
    tape = Tape()
    recorded.broken(tape)
    tape.call(body(["Once"]), usage(input=5), site="once.py:1")
    assert "once.py:1 $0.0002 no prefix no prefix 1" in words(tape.load(tmp_path)._repr_html_())


def test_misses_without_a_break_and_second_causes_are_not_hidden(tmp_path):
    for text in everywhere(recorded.load(tmp_path, "expired")):
        assert "3 calls missed the cache without a break, losing $0.08 (Cache expired: 3)." in text
    tape = Tape()
    chat(tape, 3, timed(tape), written, wait=600)
    for text in everywhere(tape.load(tmp_path)):
        assert "A second cause in 2 calls: Cache expired." in text


def test_one_fault_that_moves_along_a_conversation_is_one_item(tmp_path):
    text = words(recorded.load(tmp_path, "trimmed")._repr_html_())
    assert text.count("Cure:") == 1
    assert re.search(r"messages\[\d] changed at offset 2. The others lie in parts up to messages\[8].", text)


def test_many_equal_breaks_of_single_calls_are_one_item_and_make_the_page_no_longer(tmp_path):
    def shown(calls):
        tape = Tape(f"r{calls}")
        for n in range(calls):
            tape.call(body([f"Question {n}"], timed(tape)(n)[:6000]), usage(write=1500), wait=1)
        return words(saved(tape.load(tmp_path), tmp_path))

    few, many = shown(30), shown(300)
    assert ("299 of 300 calls broke the prefix" in many, many.count("Cure:")) == (True, 1)
    assert len(many) < 1.1 * len(few)


def test_a_list_that_is_cut_short_counts_the_rest(tmp_path):
    tape = Tape()
    for n in range(12):
        chat(tape, 2, timed(tape), written, name=f"User {n}", site=f"app.py:{n}")
    history = tape.load(tmp_path)
    assert "9 more breaks, which history.breaks lists" in repr(history)
    assert re.search("Left out: 7 more breaks.*Left out: 2 more sites", words(history._repr_html_()))
    assert words(saved(history, tmp_path)).count("Cure:") == 12


def test_nothing_speaks_of_agents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    history = recorded.load(folder, "varied")
    for text in everywhere(history.filter(site="bot.py:12")) + everywhere(history, folder):
        prose = re.sub(r"--(agent|session|by) \w+|session\.\w+", "", text)
        assert not OF_AGENTS.search(prose), prose[OF_AGENTS.search(prose).start() - 100 :][:200]


def test_labels_keep_equal_sites_apart_and_simulated_calls_say_so(tmp_path):
    tapes = {"monday": Tape("a"), "tuesday": Tape("b")}
    for label, tape in tapes.items():
        chat(tape, 3, timed(tape), written, simulated=label == "monday")
    history = cachelab.load({label: tape.write(tmp_path) for label, tape in tapes.items()})
    assert repr(history).startswith("6 recorded calls (3 of them simulated)")
    text = words(history._repr_html_())
    assert re.search("Includes simulated calls.*app.py:10 in monday 2 calls.*app.py:10 in tuesday 2 calls", text)
    assert all("simulated" in text.lower()[:120] for text in everywhere(history.filter(label="monday")))


def test_beside_other_logs_a_recording_gets_a_section(tmp_path):
    alone = states.load(tmp_path, "three")
    assert "ecording" not in repr(alone) + words(alone._repr_html_())
    recorded.load(tmp_path, "broken")
    both = cachelab.load(tmp_path, prices=states.PRICES)
    assert "Recordings: 3 of 7 calls broke the prefix" in repr(both)
    for text in (words(both._repr_html_()), words(saved(both, tmp_path))):
        assert re.search(f"Breaks in your recordings bot.py:12 3 calls.*{CURE}.*search.py:7", text)
        assert "unknown site" not in text


def private(tape):
    for n in range(3):
        request = body(recorded.TURNS[: 2 * n + 1], RULES, [tool(f"{MARKER}_find", f"It is 09:0{n}:00.")])
        tape.call(request, written(n), reply=recorded.TURNS[2 * n + 1], site=f"{MARKER}.py:3", conversation=MARKER)
    for n in range(2):
        tape.call(body([f"Question {n}"], RULES[1:], speed=("fast", None)[n]), written(0), site=f"{MARKER}.py:9")


def test_an_anonymous_page_hides_sites_tools_and_conversations_and_keeps_the_break(tmp_path):
    tape = Tape(MARKER)
    private(tape)
    history = tape.load(tmp_path)
    assert_hidden_and_equal(history, tmp_path)
    text = words(saved(history.session(MARKER), tmp_path, anonymous=True))
    assert re.search(r"Conversation A.*Site A 2 calls.*tools\[0] \(Tool A\) changed at offset \d+, in a time", text)
    hidden = cachelab.History(history._selection.anonymous()).breaks
    kept = ("part", "offset", "change", "varying", "level", "tokens", "cost", "cure")
    assert (hidden[kept].equals(history.breaks[kept]), "speed" in hidden["part"]) == (True, True)
    assert MARKER not in hidden.write_json()


def test_no_digest_of_a_request_reaches_a_page(tmp_path):
    tape = Tape()
    private(tape)
    history, request = tape.load(tmp_path), tape.calls[1].request
    digests = [request.key, request.reply, *(block.digest for block in request.outline.blocks)]
    for thing in (history, history.session(MARKER)):
        page = saved(thing, tmp_path) + thing._repr_html_()
        assert [digest for digest in digests if digest in page] == []


def test_every_setting_that_can_break_a_prefix_is_public_and_no_other_text_is():
    assert [name for name in (*settings.NAMES, "messages[12]") if not is_public("Part", name)] == []
    assert not any(is_public("Part", name) for name in (MARKER, f"tools[{MARKER}]", f"model{MARKER}"))
