"""Mistyped names, values as people type them, and a finding's misses in a selection."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import cachelab
from cachelab import CachelabError
from tests.logs import PiLog, chain, load

UUID = "00acd976-784c-4077-95cd-19aa1b51739b"


@pytest.fixture(scope="module")
def demo():
    return cachelab.demo(tz="UTC")


def team(**options):
    """Make requests on Saturday 28 February at 23:30 UTC, and on 7 March at 10:00 and 10:05."""
    early = PiLog(UUID, datetime(2026, 2, 28, 23, 30, tzinfo=UTC), cwd="/src/cli-3")
    early.response(0, 0, 5000, wait=0, model="claude-haiku-4-5-20251001")
    late = PiLog("session-12", datetime(2026, 3, 7, 10, tzinfo=UTC), cwd="/src/shop")
    late.response(0, 0, 2000, wait=0, model="gpt-5.4-mini")
    late.response(0, 2000, 100, wait=300, model="gpt-5.4-mini")
    return load(early, late, PiLog("unused", cwd="/src/shops"), **options)


def prompts(history):
    return sorted(history.requests["prompt_tokens"])


@pytest.mark.parametrize(
    ("column", "value", "meant"),
    [
        ("cause", "expird", "expired"),
        ("cause", ["expired", "Restarted"], "restarted"),
        ("role", "subagents", "subagent"),
        ("band", "low", "Low"),
        ("agent", "claude-code", "claude"),
        ("trigger", "skil", "skill"),
        ("events", "imgae", "image"),
        ("started_by", "comand", "command"),
        ("project", "cli3", "/src/cli-3"),
        ("project", {"shop", "/src/CLI-3"}, "/src/cli-3"),
        ("project", "src/cli-3", "/src/cli-3"),
        ("project_group", "cli-3", "/src/cli-3"),
        ("model", "claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("model", "haiku", "claude-haiku-4-5-20251001"),
        ("base_model", "claude-haiku-4-5-20251001", "claude-haiku-4-5"),
        ("session_id", UUID[:8], UUID),
        ("session", UUID[:13], UUID),
    ],
)
def test_a_slip_names_what_was_meant_whatever_is_selected(column, value, meant):
    for history in (team(), team(since="2026-03-05").filter(role="subagent")):
        with pytest.raises(CachelabError, match=rf"Did you mean {meant}\?"):
            history.filter(**{column: value})


def test_a_word_far_from_a_vocabulary_lists_it():
    with pytest.raises(CachelabError, match=r"^turn cannot be 'x9'\. Choose from user, tool\.$"):
        team().filter(turn="x9")


def test_a_valid_word_another_name_and_a_predicate_select_nothing():
    history = team()
    absent = {"cause": "overlap", "agent": "codex", "trigger": "image", "started_by": "teammate", "label": "ci"}
    absent |= {"project": ["cli-4", "/home/cli-3", "shops"], "model": ["gpt-5.4", "claude-haiku-4-6"]}
    absent |= {"session_id": [UUID[:7], UUID[:-1] + "c", "session-1", "unused"], "day": "2026-03-08", "role": []}
    for column, value in absent.items():
        assert prompts(history.filter(**{column: value})) == []
    assert prompts(history.filter(pl.col("cause") == "expird")) == []


def test_a_name_outside_the_period_or_the_selection_is_no_slip():
    logs = chain((0, 0, 9), name="a", cwd="/shop"), PiLog("b", datetime(2030, 1, 1, tzinfo=UTC), cwd="/Shop")
    logs[1].response(0, 0, 8)
    whole = load(*logs)
    for history in (load(*logs, since="2029-01-01"), whole.filter(project="Shop"), whole.session("b").history):
        assert prompts(history.filter(project="shop")) == []


def test_own_columns_have_slips_and_their_own_starters():
    counts = {"session_id": "s", "time": datetime(2026, 3, 1), "input": 1, "cache_read": 0, "cache_write": 0}
    rows = pl.DataFrame([counts | {"team": "search", "started_by": "cron"}])
    history = cachelab.load(rows, keep=["team", "started_by"])
    assert [prompts(history.filter(started_by=each)) for each in ("cron", "webhook")] == [[1], []]
    with pytest.raises(CachelabError, match=r"Did you mean search\?"):
        history.filter(team="serach")


def test_values_are_read_as_people_type_them():
    history, march = team(), [2000, 2100]
    for column, values, expected in [
        ("day", ["2026-03-07", "2026/3/7", date(2026, 3, 7), "2026-03", "2026-W10", datetime(2026, 3, 7, 1)], march),
        ("day", [["2026-02-28", "2026-03-08"]], [5000]),
        ("day", ["today", None], []),
        ("week", ["2026-03-02", "2026-03-08", "2026-W10"], march),
        ("week", ["2026-03-01"], [5000]),
        ("month", ["2026-03", date(2026, 3, 1), "2026-03-31"], march),
        ("hour", ["2026-03-07 10:00", "2026-03-07 10:59", "2026-03-07"], march),
        ("block", ["2026-03-07 10:00", "2026-03-07"], march),
        ("time", ["2026-03-07 10:05", "2026-03-07T11:05:00+01:00", "2026-03-07T10:05:00.000Z"], [2100]),
        ("time", ["2026-03-07 10:04", "2026-03-07 10:04:59", datetime(2026, 3, 7, 10, 4, 59)], []),
        ("time", ["2026-03-07 10", date(2026, 3, 7)], march),
        ("idle", ["5m", "5 min", "4m 60s", 300, "300", timedelta(minutes=5)], [2100]),
        ("idle", ["-5m"], []),
        ("cache_write", [2000, "2000", "2,000", "2e3"], [2000]),
        ("on_branch", [True, "true", "Yes", 1], [*march, 5000]),
        ("on_branch", [False, "false"], []),
        ("session", ["session-12"], march),
    ]:
        for value in values:
            assert prompts(history.filter(**{column: value})) == expected, (column, value)
    assert prompts(history.filter(pl.col("month") < date(2026, 3, 1))) == [5000]


def test_days_and_times_are_in_the_zone_of_the_load():
    history = team(tz="Asia/Kolkata")
    for equal in ({"day": "2026-03-01"}, {"hour": "2026-03-01 05:45"}, {"time": "2026-03-01 05:00"}):
        assert prompts(history.filter(**equal)) == [5000]
    assert prompts(history.filter(month="2026-02")) == []


def test_a_value_that_cannot_be_read_says_what_to_give():
    history = team()
    for column, value, wanted in [
        *(("day", value, "year first") for value in ("03/07/2026", "2026-13-01", "7d", 7)),
        ("idle", "5 moons", "a span"),
        ("on_branch", "maybe", "True or False"),
        ("cost", "1,5", "a number"),
    ]:
        with pytest.raises(CachelabError, match=f"Cannot read {column}=.*{wanted}"):
            history.filter(**{column: value})


def test_an_event_selects_the_requests_that_it_precedes(demo):
    event = demo.requests.filter(pl.col("events").list.len() > 0)["events"][0][0]
    assert demo.filter(events=event).requests.equals(demo.requests.filter(pl.col("events").list.contains(event)))


def ids(frame):
    return sorted(frame["session_id", "entry_id"].rows())


def test_the_parts_of_a_finding_add_up_to_it(demo):
    late = pl.col("day") >= date(2026, 4, 20)
    others = demo.filter(~late)
    parts = [cachelab.demo(tz="UTC", since="2026-04-20"), others.filter(turn="user"), others.filter(turn="tool")]
    for finding in demo.findings.iter_rows(named=True):
        for of in (cachelab.History.misses_of, cachelab.History.requests_of):
            assert ids(pl.concat(of(part, finding) for part in parts)) == ids(of(demo, finding)), finding["id"]


def test_a_selection_without_a_finding_takes_it_in_any_form(demo):
    row = demo.findings.filter(topic="regression")
    whole = demo.misses_of(row)
    name = whole["session_id"][0]
    for finding in (row, row.row(0), row.row(0, named=True), row["id"].item(), row.select("id")):
        assert demo.session(name).history.misses_of(finding).equals(whole.filter(session_id=name))
        assert demo.filter(project="none").misses_of(finding).equals(whole.clear())
    with pytest.raises(CachelabError, match="no finding 'nothing'"):
        demo.filter(role="main").misses_of("nothing")


def test_a_row_tells_two_findings_of_one_id_apart_and_the_id_means_the_selections_own(demo):
    part = demo.filter(role="subagent")
    wide, own = (history.findings.filter(topic="regression") for history in (demo, part))
    shared = demo.misses_of(wide).filter(role="subagent")
    assert wide["id"].item() == own["id"].item()
    assert shared.height != own["misses"].item()
    for finding in (wide, wide.row(0), wide.row(0, named=True)):
        assert part.misses_of(finding).equals(shared)
    assert part.misses_of(own).height == part.misses_of(own["id"].item()).height == own["misses"].item()
