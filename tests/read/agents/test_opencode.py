import gzip
import json
import sqlite3
from contextlib import closing

import pytest

import cachelab
from cachelab.read.agents import opencode
from cachelab.read.files import read_file
from tests.read.samples import (
    branch,
    counts,
    insert,
    ms,
    only_log,
    opencode_database,
    opencode_session,
    requests,
    write_database,
    write_export,
)
from tests.read.samples import opencode_export as export
from tests.read.samples import opencode_response as response
from tests.read.samples import opencode_tokens as tokens
from tests.read.samples import opencode_user as user

MODEL = {"id": "gpt-5.4", "providerID": "openai"}


@pytest.fixture(params=[write_export, write_database])
def read(request, tmp_path):
    return lambda *messages, **info: only_log(request.param(tmp_path / "log", export(list(messages), **info)))


def version_2(at, type, **more):
    return {"id": f"msg_{at:03}_ses_a", "type": type, "time": {"created": ms(at)}} | more


def test_each_step_is_a_request_and_the_messages_own_tokens_are_not_another(read):
    log = read(user(1), response(2, tokens(), tokens(50), variant="high"))
    first = requests(log)[0]
    assert counts(log) == [(3, 0, 2000, 9), (3, 50, 2000, 9)]
    assert (first.start, first.time, first.total_cost, first.thinking) == (ms(2), ms(3), 0.25, "high")
    assert (log.session_id, log.project, first.version) == ("ses_a", "/src/app", "1.4.3")


@pytest.mark.parametrize(("total", "output"), [(2012, 9), (2010, 7), (None, 9)])
def test_reasoning_is_added_to_output_unless_the_total_shows_it_within(read, total, output):
    assert read(response(1, tokens(total=total))).entries[0].output == output


def test_messages_are_ordered_by_time_with_prunes_and_compactions_between_them(read):
    log = read(*reversed(opencode_session()["messages"]))
    expected = "user assistant assistant history_edit user assistant assistant compaction assistant"
    assert [entry.type for entry in branch(log)] == expected.split()
    assert (log.entries[-2].kind, log.problems) == ("compaction", [])


def test_a_failed_summary_starts_no_epoch(read):
    assert read(response(1, summary=True, error={"name": "APIError"})).entries[0].type == "usage"


def test_failures_are_rows_and_a_response_under_way_is_not(read):
    log = read(
        response(1, error={"name": "APIError", "data": {"statusCode": 429}}),
        response(2, error={"name": "MessageAbortedError"}),
        response(3, time={"created": ms(3)}),
    )
    assert [(entry.status, entry.http_status) for entry in log.entries] == [("error", 429), ("cancelled", None)]


def test_a_child_session_is_a_subagent(read):
    log = read(response(1, tokens()), parentID="ses_parent")
    assert (log.parent_session, log.subagent) == ("ses_parent", True)


@pytest.mark.parametrize(
    "message",
    [
        response(1, {"prompt": 5}),
        response(1, tokens=None),
        response(1, tokens(), role="model"),
        response(1, parts=[{"type": "step-end", "tokens": tokens()}]),
    ],
)
def test_tokens_of_an_unknown_shape_or_place_are_loud(read, message):
    log = read(message)
    assert len(log.problems) == 1
    assert counts(log) == [(None,) * 4] or log.gaps


def test_a_fork_and_an_export_of_the_same_requests_count_once(tmp_path):
    original = export([response(1, tokens())], "ses_z")
    fork = export([response(1, tokens()), response(9, tokens(50))], "ses_fork", at=5)
    write_database(tmp_path / "opencode.db", fork, original)
    write_export(tmp_path / "export.json", original)
    found = cachelab.load(tmp_path).requests.sort("time")
    assert found.select("session_id", "cache_read").rows() == [("ses_z", 0), ("ses_fork", 50)]


def test_an_upgraded_database_counts_each_message_once(tmp_path):
    with closing(opencode_database(tmp_path / "opencode.db")) as database:
        insert(database, export([response(1, tokens(1))]))
        for at in (1, 2):
            message = version_2(at, "assistant", model=MODEL, tokens=tokens(at))
            columns = message.pop("id"), message.pop("type"), json.dumps(message)
            database.execute("INSERT INTO session_message VALUES (?, 'ses_a', ?, ?)", columns)
    found = [(entry.cache_read, entry.model, entry.version) for entry in only_log(tmp_path / "opencode.db").entries]
    assert found == [(1, "claude-sonnet-4-5", "1.4.3"), (2, "gpt-5.4", None)]


def test_an_export_of_version_2_is_read(tmp_path):
    messages = [
        version_2(1, "user"),
        version_2(2, "assistant", model=MODEL, tokens=tokens()),
        version_2(3, "idle"),
        version_2(4, "compaction", status="failed", error={"type": "compaction.failed"}, tokens=tokens()),
        version_2(5, "compaction", status="completed", summary="text"),
    ]
    log = only_log(write_export(tmp_path / "a.json", export(messages, location={"directory": "/new"})))
    found = [(entry.type, entry.kind) for entry in branch(log)]
    assert found == [("user", None), ("assistant", "assistant"), ("usage", "compaction"), ("compaction", None)]
    assert (log.project, log.problems) == ("/new", [])


def test_a_database_in_use_shows_what_is_committed_and_a_reload_sees_more(tmp_path):
    path = tmp_path / "copy #1 100%.db"
    with closing(opencode_database(path)) as database:
        insert(database, export([response(1, tokens())]))
        database.execute("BEGIN IMMEDIATE")
        insert(database, export([response(2, tokens())]))
        assert cachelab.load(path).requests.height == 1
        database.execute("COMMIT")
        assert cachelab.load(path).requests.height == 2


def test_a_compressed_database_is_read(tmp_path):
    path = write_database(tmp_path / "opencode.db", opencode_session())
    (tmp_path / "copy.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert only_log(tmp_path / "copy.gz").entries == only_log(path).entries


def test_an_export_that_was_cut_short_keeps_its_whole_messages(tmp_path):
    path = write_export(tmp_path / "a.json", export([response(1, tokens()), response(2, tokens())]))
    path.write_bytes(path.read_bytes()[:-100])
    log = only_log(path)
    assert (len(requests(log)), log.gaps) == (1, True)


def test_messages_are_read_when_the_session_table_has_lost_its_ids(tmp_path):
    with closing(opencode_database(tmp_path / "a.db")) as database:
        insert(database, export([response(1, tokens())]))
        database.execute("ALTER TABLE session RENAME id TO garbled")
    assert counts(only_log(tmp_path / "a.db")) == [(3, 0, 2000, 9)]


def test_an_export_saved_with_the_commands_notice_is_read(tmp_path):
    path = write_export(tmp_path / "a.json", export([response(1, tokens())]))
    path.write_bytes(b"Exporting session: ses_a\n" + path.read_bytes())
    assert counts(only_log(path)) == [(3, 0, 2000, 9)]


def test_other_databases_and_documents_are_not_claimed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE message (text)")
    document = write_export(tmp_path / "a.json", {"info": {"title": "An API"}, "paths": {}})
    assert read_file(str(tmp_path / "a.db")).problems[0].code == "foreign_file"
    assert read_file(str(document)).problems[0].code == "foreign_file"


def test_variables_move_the_database_and_other_channels_are_found(monkeypatch, tmp_path):
    (tmp_path / "opencode").mkdir()
    (tmp_path / "opencode" / "opencode-dev.db").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    assert opencode.locations() == [tmp_path / "opencode" / "mine.db", tmp_path / "opencode" / "opencode-dev.db"]
