import re
from datetime import timedelta

import polars as pl
import pytest

import cachelab
from cachelab.report import frame as shown
from tests.logs import chain


@pytest.fixture(scope="module")
def history():
    return cachelab.demo()


@pytest.fixture
def show(monkeypatch):
    """Return the text, on one line, and the HTML that a notebook would get."""

    def show(frame, **options):
        displayed = []
        monkeypatch.setattr(shown, "display", displayed.append)
        cachelab.show(frame, **options)
        return " ".join(repr(displayed[0]).split()), displayed[0]._repr_html_()

    return show


def test_findings_keep_their_order_and_whole_sentences_whether_listed_or_not(history, show):
    findings = history.findings.reverse()
    assert not findings["listed"].all()
    text, html = show(findings, limit=None)
    places = [text.index(sentence) for sentence in findings["sentence"]]
    assert places == sorted(places)
    assert all(setting in text for setting in findings["setting"].drop_nulls())
    assert html.count("<details") == findings.height


def test_the_plan_has_its_snippets_and_savings(history, show):
    text, html = show(history.plan)
    assert all(" ".join(snippet.split()) in text for snippet in history.plan["snippet"])
    assert text.count("would have saved") == html.count("would have saved") == history.plan.height


def test_a_wide_frame_has_its_main_columns_and_those_that_were_added(history, show):
    miss = history.misses.head(1).with_columns(mine=7)
    text, _ = show(miss)
    assert text.startswith("mine miss_cost cause basis missed_tokens model time 7 $")
    assert text.endswith(f"{miss['evidence'][0]} {miss['file'][0]}, line {miss['line'][0]}")
    assert show(miss.select("turn", "mine"))[0] == f"turn mine {miss['turn'][0]} 7"


def test_a_change_has_the_unit_of_its_frame(history, show):
    compared = history.compare(at="2026-04-15")
    assert re.search(r"Miss rate \D+[\d.]+% [\d.]+% [-+][\d.]+ points", show(compared)[0])
    assert re.search(r"Cost per request [a-z ]+\$[\d.]+ \$[\d.]+ [-+]\$", show(compared)[0])
    assert re.search(r"^role title change .* main No cache \+\$", show(history.what_if(by="role"))[0])


def test_a_policy_that_does_not_apply_and_a_partial_sum_say_so(show):
    log = chain()
    log.response(9000, provider="openai", model="gpt-5")
    whole = show(log.load().what_if())[0]
    log.response(9000, model="unheard-of")
    assert "One-hour retention does not apply" in whole
    assert ("unpriced" in whole, "unpriced" in show(log.load().what_if())[0]) == (False, True)


def test_only_our_columns_get_a_unit_and_null_is_never_zero(show):
    row = {"cost": 0.5, "my_cost": 0.5, "share": None, "name": None, "idle": timedelta(minutes=5), "events": ["a", "b"]}
    frame = pl.DataFrame([row], schema_overrides={"share": pl.Float64, "name": pl.String})
    assert show(frame)[0].endswith("$0.50 0.5 unknown – 5 min a, b")


def test_a_caveat_of_all_rows_is_said_once(show):
    assert show(pl.DataFrame({"n": [1, 2], "note": ["Same.", "Same."]}))[0] == "n 1 2 Same."
    assert show(pl.DataFrame({"n": [1, 2], "note": ["Same.", None]}))[0] == "n 1 Same. 2"


def test_it_says_what_is_left_out_and_that_there_is_nothing(history, show):
    assert "Left out" not in show(history.misses.head(20))[0]
    assert all("Left out: 1 more row." in each for each in show(history.misses.head(21)))
    assert all("No findings." in each for each in show(history.findings.clear()))
    assert show(history.breaks)[0] == "No rows."


def test_text_stays_text(show):
    text, html = show(pl.DataFrame({"<i>\x1b[31m": ["<img src=x>\x1b[31m"], "note": ["<img src=y>\x1b[31m"]}))
    assert ("<img" in html, "<i>" in html, "\x1b" in text) == (False, False, False)


def test_a_mistake_raises(history):
    with pytest.raises(cachelab.CachelabError, match="not History"):
        cachelab.show(history)
    with pytest.raises(cachelab.CachelabError, match="not 0"):
        cachelab.show(history.plan, limit=0)
