import html
import re
from pathlib import Path

import pytest

import cachelab
from cachelab.report import history as history_report
from tests.charts.test_profile import using
from tests.logs import PRICES, PiLog, RunningLog, chain, load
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
    assert "Re-billed tokens 9,000 Miss premium $0.03 Start gap 12 s" in text
    assert "Miss: System prompt changed (basis: recorded" in text
    assert "system “rules” changed, 3 → 6 characters" in text


def test_an_empty_period_and_an_unpriced_history_say_so(tmp_path):
    text = words(saved(states.load(tmp_path, "one", since="2100-01-01", tz="UTC"), tmp_path))
    assert "since 2100-01-01 00:00:00 UTC" in text
    assert "No billed requests fall in this period." in text
    text = words(states.load(tmp_path, "three", prices=None)._repr_html_())
    assert "1 miss paid again for 8,766 tokens, at an unknown price." in text
    assert "$0.00" not in text
    text = words(states.load(tmp_path, "one", prices=None)._repr_html_())
    assert "No request has a known cost, so what a change would save is unknown." in text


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
def test_an_anonymous_page_has_pseudonyms_and_the_same_figures(tmp_path, project):
    logs = [chain((0, 0, 9000), (0, 0, 9000), name=n, cwd=project + n) for n in "12"]
    logs[0].lines[0]["id"] = "secret session"
    del logs[1].lines[0]  # With no header, it is named after its file.
    logs[1].write("top secret/secret file.jsonl")
    history = cachelab.load({"secret laptop": logs[0].write(), "secret ci": "top secret"}, prices=PRICES)
    for thing in (history, history.filter(label="secret ci"), history.session("secret f")):
        assert "secret" not in words(page := saved(thing, tmp_path, anonymous=True))
        assert "secret" not in page.partition("<main")[2].partition("</main>")[0]
    named, hidden = (words(saved(history, tmp_path, anonymous=choice)) for choice in (False, True))
    assert re.findall(r"\$[\d.]+", named) == re.findall(r"\$[\d.]+", hidden)
    assert all(name in hidden for name in ("Project A", "Label B", "Session B", "File A"))


def test_an_anonymous_finding_names_its_project_by_its_pseudonym():
    history = cachelab.demo()
    hidden = cachelab.History(history._selection.anonymous())
    assert hidden.findings["recoverable"].sum() == pytest.approx(history.findings["recoverable"].sum())
    assert not any(project in hidden.findings.write_json() for project in history.sessions["project"].drop_nulls())


def test_every_miss_is_on_the_page_with_its_line_or_counted_as_left_out(tmp_path, monkeypatch):
    history = load(chain((0, 0, 9000), *[(0, 0, 9000)] * 9))
    text = words(saved(history, tmp_path))
    assert all(f"s.jsonl , line {line}" in text.partition("Costliest sessions")[0] for line in history.misses["line"])
    monkeypatch.setattr(history_report, "MAX_MISSES", 6)
    call = f'history.misses_of("{history.findings.filter(topic="cause")["id"].item()}")'
    assert f"Left out: 3 cheaper misses. {call} has them all." in words(saved(history, tmp_path))


def test_one_simulated_log_does_not_label_the_whole_history(tmp_path):
    history = load(chain((0, 0, 9000), name="real"), chain((0, 0, 9001), name="made", simulated=True))
    assert (history.simulated, history.filter(session_id="made").simulated) == (False, True)
    assert "Prompt cache report Includes 1 simulated session" in words(saved(history, tmp_path))


def test_a_policy_that_the_provider_lacks_is_not_offered_and_an_unpriced_model_is_named(tmp_path):
    log = PiLog()
    log.response(9000, provider="openai", model="gpt-5")
    log.response(100, 8900, provider="openai", model="gpt-5")
    log.response(100, model="homemade")
    text = words(saved(log.load(), tmp_path))
    assert "One-hour retention not offered" in text
    assert "1 request to homemade (acme): no price is known for this model. To give prices, use --prices FILE" in text


def test_an_empty_selection_gives_a_page_that_says_so(tmp_path):
    text = words(saved(load(chain((0, 0, 9000))).filter(project="other"), tmp_path))
    assert "only requests where project = other" in text
    assert "No billed requests pass this filter." in text


def test_a_forks_copied_records_are_marked_and_not_in_its_bill(tmp_path):
    parent = chain((0, 0, 9000), (0, 0, 9000), name="parent")
    fork = PiLog("fork", parentSession=str(Path("parent.jsonl")))
    fork.lines += parent.lines[1:]
    fork.leaf = parent.leaf
    fork.response(0, 9000, 100, wait=100)
    session = load(parent, fork).session("fork")
    assert session.records["copied"].to_list() == [True, True, False]
    assert "in a bill of $1.02. " in (text := words(session._repr_html_()))
    assert "without 2 records copied from another session" in text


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


def test_the_report_tells_what_fills_the_context_and_what_requests_were_for(tmp_path):
    talk = using({"read": 400}, git_branch="fix")
    for n in range(4):
        talk.respond(1400, activity=f"/command{n}", output=100 * n)
    page = talk.load().save(tmp_path / "page.html").read_text(encoding="utf-8")
    section = page[page.index('id="context"') : page.index('id="cache"')]
    ranked, _, folded = section.partition("<details")
    assert re.findall(r"<dt>Requests by (.*)</dt>", ranked) == ["command or skill", "branch"]
    assert re.findall(r"/command(\d)", ranked) == ["3", "2", "1"]
    assert "and 1 more" in ranked
    assert "/command0" in folded
    assert "Tool results: read $0.66 400 5 2" in " ".join(re.sub("<.*?>", " ", folded).split())


def test_a_sessions_page_stacks_its_prompts_and_lists_its_costliest_pieces(tmp_path):
    session = using({f"tool{n}": 100 * n for n in range(1, 8)}).load().session()
    page = session.save(tmp_path / "page.html").read_text(encoding="utf-8")
    assert '"largest":"Tool results: tool7, 700 tokens, line 8"' in page
    assert re.findall(r">Tool results: tool(\d)<", page) == list("76543")
    assert "Left out: 2 more pieces" in page
