"""The real logs and the reported cases give the values that other tools, or their formats, give."""

import json

import polars as pl
import pytest

import cachelab

COUNTS = ("input", "cache_read", "cache_write", "output")


def items(shared, key):
    for folder in (shared / "sessions", shared / "cases"):
        for item in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
            if key == "billed" and (more := item.get("only_in_progress_lines")):
                item[key] = {name: count + more[name] for name, count in item[key].items()}
            if key in item:
                yield [folder / file for file in item["files"]], item[key]


def load(files):
    prices = files[0].with_name("models.json")
    return cachelab.load(files, prices=prices if prices.exists() else None)


def billed(history):
    rows = history.requests.filter(pl.col("prompt_tokens") > 0)
    return {"requests": rows.height} | {name: rows[name].sum() for name in COUNTS}


def test_billed_tokens_match_in_any_order_and_when_given_twice(shared):
    for files, expected in items(shared, "billed"):
        assert billed(load(files)) == expected, files
        if len(files) > 1:
            assert billed(load([*reversed(files), *files])) == expected, files


def test_billed_tokens_add_up_when_all_real_logs_load_together(shared):
    expected = [value for files, value in items(shared, "billed") if "sessions" in files[0].parts]
    assert billed(cachelab.load(shared / "sessions")) == {key: sum(e[key] for e in expected) for key in expected[0]}


def test_subagents_that_only_progress_lines_hold_are_counted_apart_and_reported(shared):
    found = list(items(shared, "only_in_progress_lines"))
    assert found
    for files, expected in found:
        history = load(files)
        subagents = history.sessions.filter("subagent")["session_id"].to_list()
        rows = history.requests.filter(pl.col("session_id").is_in(subagents))
        assert {"requests": rows.height} | {name: rows[name].sum() for name in COUNTS} == expected, files
        assert history.problems.filter(code="subagent_without_log").height == len(subagents)


def test_branch_totals_match(shared):
    for files, expected in items(shared, "branch"):
        session = load(files).session()
        if expected == "unavailable":
            assert (session.totals, session.complete, session.records.height) == (None, False, 0)
            continue
        records = session.records
        found = vars(session.totals) | {
            "last_epoch": records["epoch"][-1],
            "comparisons": records["previous_entry_id"].count(),
            "rebilled_tokens": records["rebilled_tokens"].sum(),
        }
        assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6), files


def test_misses_match_pis_own_detector(shared):
    for files, expected in items(shared, "misses"):
        misses = load(files).session().misses
        found = {"count": misses.height} | {name: misses[name].sum() for name in ("missed_tokens", "miss_cost")}
        assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6), files


def test_each_recorded_change_is_named_and_a_silent_eviction_stays_unexplained(shared):
    folder = shared / "sessions/pi-recorded"
    session = load([folder / "session.jsonl"]).session()
    changes = json.loads((folder / "changes.json").read_text(encoding="utf-8"))
    changed = dict(zip(session.trend(None)["entry_id"], changes, strict=True))
    assert {changed[entry]: cause for entry, cause in session.misses["entry_id", "cause"].rows()} == {
        "tools": "tools_changed",
        "idle-after-error": "expired",
        "model": "model_changed",
        "evicted": "unexplained",
        "idle": "expired",
        "system": "system_changed",
        "thinking": "thinking_changed",
    }


@pytest.mark.parametrize(("name", "low", "high"), [("many-misses", 8.07, 9.67), ("two-compactions", 4.88, 6.32)])
def test_one_hour_retention_loses_money_on_the_real_sessions(shared, name, low, high):
    policies = cachelab.load(shared / f"sessions/pi/v1-{name}.jsonl").what_if()
    assert policies.filter(policy="retention_1h")["change_low", "change_high"].row(0) == pytest.approx(
        (low, high), abs=0.01
    )


def test_the_costly_session_misses_on_user_turns(shared):
    findings = cachelab.load(shared / "sessions/pi/v1-many-misses.jsonl").findings
    assert (
        "36 of 78 user turns and 1 of 360 tool-loop requests"
        in findings.filter(subject="unexplained")["evidence"].item()
    )


def listed(shared, name):
    for item in json.loads((shared / name / "expected.json").read_text(encoding="utf-8")):
        yield item, [shared / name / file for file in item["files"]]


def test_the_further_agents_logs_give_their_requests_and_report_bare_totals(shared):
    for item, files in listed(shared, "more-agents"):
        history = cachelab.load(files)
        assert (billed(history), set(history.sessions["agent"])) == (item["billed"], {item["agent"]}), files
        assert set(history.problems["code"]) <= {"only_totals", "no_usage"}, files
        for count in item.get("session_totals", {}).values():
            assert f"{count:,} " in history.problems.filter(code="only_totals")["problem"].item(), files


def test_programs_files_give_their_requests_and_only_the_conversations_that_they_name(shared):
    for item, files in listed(shared, "programs"):
        history = cachelab.load(files)
        assert (billed(history), history.problems.height) == (item["billed"], 0), files
        if "sessions" in item:
            assert history.sessions.height == item["sessions"], files
        else:
            assert history.misses.is_empty(), files


@pytest.mark.parametrize("name", ["more-agents", "programs"])
def test_a_folder_of_samples_counts_each_request_once(shared, name):
    expected = [item["billed"] for item, files in listed(shared, name) if ".." not in files[0].parts]
    distinct = [dict(each) for each in {tuple(each.items()) for each in expected}]
    assert billed(cachelab.load(shared / name)) == {key: sum(each[key] for each in distinct) for key in expected[0]}
