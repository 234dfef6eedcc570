"""What a page, a cell or a printed form counts and names is of its selection."""

import html
import re
from datetime import timedelta

import pytest

import cachelab
from cachelab.cli import main
from tests.logs import PRICES, START, PiLog, load
from tests.recordings import Tape
from tests.report import recorded

LATER, NEVER = "2026-04-01", "2030-01-01"


def text(markup):
    body = re.sub(r"<(script|style)\b.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def saved(thing, tmp_path, **options):
    return thing.save(tmp_path / "page.html", **options).read_text(encoding="utf-8")


@pytest.fixture
def recording(tmp_path):
    tape = Tape()
    recorded.broken(tape)
    tape.load(tmp_path)
    (path,) = tmp_path.glob("*.jsonl")
    return path


@pytest.fixture
def sources(recording):
    """A recording and a simulated, damaged and unpriced session in March, and two sound sessions months later."""
    old = PiLog("old", simulated=True)
    old.response(5, 0, 9000, model="home-made")
    old.lines.append("{torn")
    new = [PiLog(name, START + timedelta(90)) for name in ("new", "newer")]
    for n, log in enumerate(new):
        log.response(5 + n, 0, 9000)
    return [recording, *(log.write(f"logs/{log.name}.jsonl") for log in (old, *new))]


def test_a_period_leaves_out_the_other_sessions_with_their_agents_problems_and_tags(sources, tmp_path):
    whole, history = (cachelab.load(sources, since=since, prices=PRICES, tz="UTC") for since in (None, LATER))
    assert history.sessions.height == 5
    assert history.problems.height == 1
    for words in ("simulated", "problem", "home-made", "recording"):
        assert words in repr(whole).lower()
    for shown in (text(saved(history, tmp_path)), text(history._repr_html_()), repr(history)):
        assert re.search(r"2 of 5 sessions (·|from) Pi\s", shown)
        assert not re.search("simulated|problem|home-made|recording", shown, re.IGNORECASE)
    assert "simulated" not in " ".join(history.chart().title.subtitle)


def test_a_period_keeps_the_problems_of_its_own_sessions(sources):
    history = cachelab.load(sources[1:], until=LATER)
    assert "1 problem in the logs of this selection" in text(history._repr_html_())
    assert "Problems in the logs: 1" in repr(history)


def test_a_period_with_only_recorded_calls_is_shown_as_a_recording(sources):
    shown = text(cachelab.load([sources[0], *sources[2:]], until=LATER)._repr_html_())
    assert "7 recorded calls" in shown


@pytest.mark.parametrize(("count", "counted"), [(1, "0 recorded calls"), (4, "0 of 5 sessions")])
def test_an_empty_selection_says_so_and_claims_nothing(sources, count, counted, tmp_path):
    late = cachelab.load(sources[:count], since=NEVER, tz="UTC")
    none = cachelab.load(sources[:count]).filter(role="subagent")
    for history, why in ((late, "fall in this period. The logs run from 2026-03-02"), (none, "pass this filter.")):
        for shown in (text(saved(history, tmp_path)), repr(history)):
            assert counted in shown
            assert f"No billed requests {why}" in shown
            assert not re.search(r"\$|unknown|problem|prefix", shown)


def test_a_session_says_which_of_its_figures_are_not_of_the_selection(tmp_path):
    log = PiLog()
    log.response(5, 0, 9000)
    log.add("compaction", summary="")
    log.response(5, 0, 9000, wait=90 * 86_400)
    gap = "For the whole session, and not only the selection: The cost is a lower bound"
    assert gap not in repr(log.session())
    assert gap in repr(log.session(since=LATER))
    assert gap in text(log.session(since=LATER)._repr_html_())
    assert "No billed requests fall in this period. The session runs" in text(log.session(since=NEVER)._repr_html_())


def test_an_anonymous_page_says_so_once_and_offers_no_command(recording, tmp_path):
    logs = [PiLog(f"s{n}", cwd=f"/shop/.worktrees/{n}") for n in range(12)]
    for n, log in enumerate(logs):
        first = log.response(5 + n, 0, 9000, model=f"private{n // 2}" if n else "large")
        for _ in range(2):
            log.response(5 + n, 0, 9000, parent=first, wait=400)
    history, calls = load(*logs), cachelab.load(recording)
    offer = r"\b(history|session)\.[a-z]|cachelab (compare|stats|report)|--[a-z]{3}"
    for thing in (history, history.session("s0"), calls, calls.session()):
        shown = text(saved(thing, tmp_path, anonymous=True))
        assert shown.count("replaced by pseudonyms") == 1
        assert "replaced by pseudonyms" in shown[:400]
        assert not re.search(offer, shown)
    named = text(saved(history, tmp_path))
    assert "pseudonyms" not in named
    assert re.search(offer, named)


def test_an_anonymous_picture_says_so(tmp_path):
    log = PiLog()
    log.response(5, 0, 9000)
    for thing in (log.load(), log.session()):
        for anonymous in (False, True):
            picture = thing.save(tmp_path / "chart.svg", anonymous=anonymous).read_text(encoding="utf-8")
            assert ("is anonymous" in picture) == anonymous


def test_no_policy_is_judged_on_an_empty_selection(capsys):
    log = PiLog()
    log.response(5, 0, 9000)
    assert main(["what-if", str(log.write()), "--since", NEVER]) == 0
    assert capsys.readouterr().out.strip().startswith("0 of 1 session")
