"""Every miss of a session is on its page, in its cell, in its printed form and under it in a report."""

import polars as pl
import pytest

from cachelab.report import history as history_report
from tests.logs import chain, load
from tests.report.test_pages import saved, words

MISS = (0, 0, 9000)  # After the first response, it costs $10.35 more than a read.


def rewound():
    """Two misses on lines 3 and 4 are abandoned, and the active branch has one on line 6."""
    log = chain(MISS, MISS, MISS)
    log.response(0, 9000, 0, parent="s1")
    log.response(0, 5000, 4000)
    return log


def broken():
    log = chain(MISS, MISS, MISS)
    log.response(0, 9000, 0, parent="gone")
    return log


def lines(misses):
    return misses["line"].to_list()


def test_a_sessions_misses_are_on_its_branch_or_off_it():
    history = load(rewound(), chain(MISS, (0, 0, 9001), name="other"))
    session = history.session("s")
    assert (lines(session.misses), lines(session.off_branch_misses)) == ([6], [3, 4])
    assert session.off_branch_misses.equals(history.misses.filter(session_id="s", on_branch=False))
    earlier = session.at("s2")
    assert (lines(earlier.misses), lines(earlier.off_branch_misses)) == ([3], [4, 6])
    assert not earlier.off_branch_misses["on_branch"].any()
    assert lines(history.filter(pl.col("line") > 3).session("s").off_branch_misses) == [4]
    assert history.session("other").off_branch_misses.is_empty()


def test_misses_on_other_branches_are_counted_and_listed_apart(tmp_path):
    session = rewound().session()
    for text in (words(saved(session, tmp_path)), words(session._repr_html_())):
        assert "1 miss cost $4.60 of $17.65" in text
        assert "leave out the 2 that are not on this branch, with 2 misses costing $20.70." in text
        own, others = text.partition("Misses, costliest first")[2].split("2 misses on other branches")
        assert "s.jsonl , line 6" in own
        assert all(f"s.jsonl , line {line}" in others for line in (3, 4))
    assert "Misses: 1, costing $4.60" in repr(session)
    assert "Misses on other branches: 2, costing $20.70" in repr(session)
    assert "other branches" not in repr(chain(MISS, MISS).session())


def test_the_whole_cost_is_a_lower_bound_if_the_branchs_is():
    log = rewound()
    assert "The whole session cost $40.15 in 5 requests." in words(log.session()._repr_html_())
    log.add("compaction", summary="")
    assert "The whole session cost at least $40.15 in 5 requests." in words(log.session()._repr_html_())


def test_an_unavailable_branch_leads_with_the_misses_of_the_whole_session(tmp_path):
    session = load(broken(), chain(MISS, (0, 0, 9001), name="other")).session("s")
    assert (session.totals, session.misses.height, lines(session.off_branch_misses)) == (None, 0, [3, 4])
    page, hidden = (words(saved(session, tmp_path, anonymous=choice)) for choice in (False, True))
    for text in (page, hidden, words(session._repr_html_())):
        assert "2 misses cost $20.70 of $34.65" in text
        assert text.index("They cover the whole session.") < text.index("The branch is unavailable.")
        assert text.count("$10.35 · Unexplained") == 2
    assert "s.jsonl , line 4" in page
    assert "s.jsonl" not in hidden
    assert "2 misses had no cause" in page
    assert "Misses: 2, costing $20.70" in repr(session)


def test_the_figures_of_other_branches_follow_a_filter():
    history = rewound().load()
    text = words(history.filter(line=4).session()._repr_html_())
    assert "1 miss cost $10.35 of $11.25" in text
    assert "They cover the session's other branches." in text
    text = words(history.filter(pl.col("line") > 3).session()._repr_html_())
    assert "Within the selection, the whole session cost $17.65 in 3 requests." in text


@pytest.mark.parametrize(("count", "said"), [(20, False), (21, True)])
def test_a_cell_says_when_it_leaves_misses_out(count, said):
    text = words(chain(*[MISS] * (count + 1)).session()._repr_html_())
    assert text.count("$10.35 · Unexplained") == 20
    assert ("Left out: 1 more miss. session.misses has them all." in text) == said


def nested(history, folder):
    return words(saved(history, folder)).partition("Costliest sessions")[2]


def test_a_costly_sessions_lists_add_up_to_its_summary_line(tmp_path):
    history = rewound().load()
    text = nested(history, tmp_path)
    assert text.index("3 misses costing") < text.index("1 miss on the active branch") < text.index("2 misses on other")
    assert all(f"s.jsonl , line {line}" in text.partition("Trend")[0] for line in (3, 4, 6))
    text = nested(history.filter(pl.col("line") > 3), tmp_path)
    assert text.index("2 misses costing") < text.index("1 miss on the active branch") < text.index("1 miss on other")
    assert nested(broken().load(), tmp_path).count("$10.35 · Unexplained") == 2


def test_a_costly_session_says_how_many_misses_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(history_report, "MAX_NESTED_ROWS", 3)
    text = nested(chain(*[MISS] * 6).load(), tmp_path)
    assert text.count("$10.35 · Unexplained") == 3
    assert "Left out: 2 more misses. history.misses has them all." in text
