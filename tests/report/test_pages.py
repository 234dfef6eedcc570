import html
import re

import polars as pl
import pytest

import cachelab
from cachelab.report import history as history_report
from cachelab.report.anonymous import anonymised
from tests.logs import RunningLog
from tests.report import states


def words(markup):
    markup = re.sub(r"<(script|style|svg)\b.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"</?b\b[^>]*>|(<[^>]+>)", lambda tag: " " * bool(tag[1]), markup)).split())


def saved(thing, folder, **options):
    return thing.save(folder / "page.html", **options).read_text(encoding="utf-8")


def test_partial_figures_come_with_their_coverage_and_reasons(tmp_path):
    text = words(states.load(tmp_path, "mixed").session()._repr_html_())
    assert "3 misses cost at least $0.04 of at least $0.14." in text
    assert "58.74% over 10 of 13 records on the active branch." in text
    assert "2 with no prompt tokens, 1 with no cache accounting." in text
    assert "$0.13 Partial: 10 of 13 records" in text
    assert (text.count("model switch"), text.count("auxiliary: compaction")) == (1, 1)


def test_rows_are_clipped_but_totals_are_not(tmp_path):
    text = words(states.load(tmp_path, "long").session()._repr_html_())
    assert "latest 200, oldest first; 30 earlier rows left out" in text
    assert "89.2% over 230 records" in text
    assert "Entry e30 " not in text
    assert text.index("Entry e31 ") < text.index("Entry e32 ")


def test_event_details_hold_the_comparison_the_miss_and_the_prefix_changes(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    for rules, rate in (("old", 90), ("longer", 10)):
        log.add("message", message={"role": "system", "content": "", "sections": {"rules": rules}})
        states.respond(log, rate)
    text = words(cachelab.load(log.path, prices=states.PRICES).session()._repr_html_())
    assert "Compared with e2 Hit rate change -80.0 points Hit rate loss 80.0 points Prompt change +0" in text
    assert "Re-billed tokens 9,000 Miss premium $0.03 Start gap 12 s Miss: system_changed" in text
    assert "system “rules” changed, 3 → 6 characters" in text


def test_an_empty_period_and_an_unpriced_history_say_so(tmp_path):
    text = words(saved(states.load(tmp_path, "one", since="2100-01-01", tz="UTC"), tmp_path))
    assert "since 2100-01-01 00:00:00 UTC" in text
    assert "No billed requests fall in this period." in text
    text = words(states.load(tmp_path, "three", prices=None)._repr_html_())
    assert "1 miss paid again for 8,766 tokens, at an unknown price." in text
    assert "$0.00" not in text


def test_sessions_that_do_not_fit_are_named_as_left_out(tmp_path, monkeypatch):
    for state in ("one", "long", "unavailable"):
        states.load(tmp_path, state)
    monkeypatch.setattr(history_report, "MAX_SESSIONS", 2)
    history = cachelab.load(tmp_path, prices=states.PRICES)
    text = words(saved(history, tmp_path))
    assert text.index("· long") < text.index("· unavailable") < text.index("The branch is unavailable.")
    assert "Left out: 1 more session." in text
    monkeypatch.setattr(history_report, "MAX_VIEW_BYTES", 1000)
    assert "Left out: 3 more sessions." in words(saved(history, tmp_path))


def test_an_anonymous_page_names_no_project_and_no_path(tmp_path):
    log = RunningLog(tmp_path / "private.jsonl")
    states.respond(log, 90)
    states.respond(log, 0, model="/models/private.gguf")
    log.append(b"torn\n")
    history = cachelab.load(log.path)
    for thing in (history, history.session()):
        assert "private.jsonl" in saved(thing, tmp_path)
        assert not re.search(r"private\.(jsonl|gguf)|· /app", saved(thing, tmp_path, anonymous=True))


@pytest.mark.parametrize("project", ["/home/me/top secret", r"C:\work\secret", "secret"])
def test_an_anonymous_finding_hides_its_project(project):
    findings = pl.DataFrame({"subject": project, "sentence": f"40% miss for the project {project}, up from 5%."})
    hidden = anonymised({"findings": findings}, pl.DataFrame({"project": [project, None]}))
    assert hidden["findings"].row(0) == (None, "40% miss for one project, up from 5%.")


def test_pictures_are_saved_by_suffix_and_mistakes_are_refused(tmp_path):
    history = states.load(tmp_path, "one")
    assert history.save(tmp_path / "days.PNG").read_bytes().startswith(b"\x89PNG")
    assert ">93.4%<" in history.session().save(tmp_path / "trend.svg").read_text(encoding="utf-8")
    with pytest.raises(cachelab.CachelabError, match=r"\.html, \.svg or \.png"):
        history.save(tmp_path / "one.jsonl")
    with pytest.raises(cachelab.CachelabError, match="Cannot write"):
        history.save(tmp_path / "missing" / "days.svg")
    with pytest.raises(cachelab.CachelabError, match="Expected an Altair chart"):
        cachelab.save_chart(history, tmp_path / "chart.html")
