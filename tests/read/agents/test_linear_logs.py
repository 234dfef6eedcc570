"""OpenClaw, Copilot, Gemini, Qwen, Kimi, Kilo, Goose and Cline."""

import json
from pathlib import Path

import pytest

import cachelab
from cachelab.read.io.compressed import zstd
from tests.read import formats, samples
from tests.read import more_samples as more
from tests.read.more_samples import ROWS, UNWRITTEN

COUNTS = ("input", "cache_read", "cache_write", "output")
EXTRA = (9, 100, 3000, 11)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if callable(content):
        return content(path)
    path.write_bytes(samples.jsonl(content) if isinstance(content, list) else json.dumps(content, indent=2).encode())
    return path


def counts(history):
    return history.requests.select(COUNTS).rows()


HOMES = [
    ("openclaw", ".openclaw/agents/main/agent/openclaw-agent.sqlite", more.openclaw_database, "OPENCLAW_STATE_DIR"),
    ("copilot", ".copilot/session-state/a/events.jsonl", more.copilot_session(), "COPILOT_HOME"),
    ("qwen", ".qwen/projects/app/chats/a.jsonl", more.qwen_session(), "QWEN_HOME"),
    ("kimi", ".kimi-code/sessions/app/a/agents/main/wire.jsonl", more.kimi_code_session(), "KIMI_CODE_HOME"),
    ("kimi", ".kimi/sessions/c7/a/wire.jsonl", more.kimi_cli_session(), "KIMI_SHARE_DIR"),
    ("cline", ".cline/data/sessions/a/a.messages.json", more.cline_document(), "CLINE_DIR"),
    ("gemini", ".gemini/tmp/app/chats/session-a.jsonl", more.gemini_session(), None),
    ("goose", ".local/share/goose/sessions/sessions.db", more.goose_database, None),
]


@pytest.mark.parametrize(
    ("agent", "place", "content", "variable"), HOMES, ids=[home[1].split("/")[0] for home in HOMES]
)
def test_each_is_found_in_its_place_with_its_counts_and_epochs(home, monkeypatch, agent, place, content, variable):
    write(home / place, content)
    history = cachelab.load()
    assert (history.sessions["agent"].to_list(), history.problems.height) == ([agent], 0)
    assert counts(history) == (UNWRITTEN if agent in ("gemini", "qwen") else ROWS)
    assert history.requests["epoch"].to_list()[::2] == [0, 1]
    assert history.misses.is_empty()
    if variable:
        monkeypatch.setenv(variable, str((home / place.split("/")[0]).rename(home / "moved")))
        assert counts(cachelab.load(agent=agent)) == counts(history)


def test_kilo_is_told_from_opencode_by_a_table_or_by_its_version(home):
    write(home / ".local/share/kilo/kilo.db", formats.DATABASES["kilo"])
    assert set(cachelab.load().sessions["agent"]) == {"kilo"}
    for version, agent in (("7.7.0", "kilo"), ("1.7.0", "opencode")):
        session = samples.opencode_session()
        session["info"]["version"] = version
        assert set(cachelab.load(samples.write_database(Path(f"{agent}.db"), session)).sessions["agent"]) == {agent}


def test_openclaw_follows_a_leaf_and_sees_an_edit_only_where_more_was_pruned():
    def pruned(*keys):
        return {"type": "custom", "customType": "openclaw.cache-ttl", "data": {"prunedToolResults": list(keys)}}

    events = more.openclaw_events("claw", pruned(), pruned("a"), pruned("a"), {"type": "leaf", "targetId": "claw2"})
    history = cachelab.load(more.openclaw_database(Path("a.sqlite"), events))
    assert history.entries.filter(type="history_edit")["entry_id"].to_list() == ["claw6"]
    assert history.requests["on_branch", "version"].rows() == [(True, "2026.9.6")] * 2 + [(False, "2026.9.6")]


def test_openclaws_deleted_subagent_counts_once_beside_its_file_which_alone_is_pis():
    data = samples.jsonl(more.openclaw_events("gone"))
    archived = {"session_id": "gone", "session_key": "agent:main:subagent:1", "archive_blob": zstd.compress(data)}
    more.openclaw_database(Path("a.sqlite"), session_transcript_archives=[archived])
    assert cachelab.load("a.sqlite").sessions["session_id", "subagent"].sort("session_id").rows() == [
        ("claw", False),
        ("gone", True),
    ]
    Path("gone.jsonl.deleted.1.zst").write_bytes(zstd.compress(data))
    assert cachelab.load("*.zst").sessions["agent"].to_list() == ["pi"]
    both = cachelab.load(".")
    assert (both.sessions.height, both.requests["output"].sum(), both.problems.height) == (2, 360, 0)


def test_copilots_log_and_store_count_once_and_the_store_makes_up_for_an_old_log():
    lines = more.copilot_session("a")
    store = more.copilot_store(Path("session-store.db"), "a")
    both = cachelab.load([write("events.jsonl", lines), store])
    assert (counts(both), both.sessions.height, set(both.requests["version"])) == (ROWS, 1, {"1.0.102"})

    metrics = {"requests": {"count": 2}, "usage": more.copilot_usage(ROWS[1])}
    shutdown = {"type": "session.shutdown", "id": "end", "data": {"modelMetrics": {"a": metrics, "b": metrics}}}
    old = write("events.jsonl", [line for line in lines if "usage" not in line["data"]] + [shutdown])
    alone = cachelab.load(old)
    assert alone.requests.is_empty()
    assert alone.problems["problem"].item() == (
        "Only session totals of 4 requests are logged: 12 input, 18,000 cache read, 800 cache write "
        "and 120 output tokens"
    )
    both = cachelab.load([old, store])
    assert (counts(both), both.problems.height) == (ROWS, 0)


def test_copilots_subagent_has_its_own_cache_and_a_failed_compaction_is_billed_without_a_boundary():
    lines = more.copilot_session("a")
    lines.insert(3, lines[2] | {"id": "sub", "agentId": "x", "data": {"usage": more.copilot_usage(EXTRA)}})
    lines[7]["data"] = {"success": False, "compactionTokensUsed": more.copilot_usage((1, 9400, 0, 500))}
    requests = cachelab.load(write("events.jsonl", lines)).requests
    assert requests.filter(role="subagent")["session_id", "missed_tokens"].rows() == [("x@a", None)]
    assert requests.filter(kind="compaction")["output"].to_list() == [500]
    assert requests["epoch"].max() == 0


@pytest.mark.parametrize(
    ("edit", "on_branch", "types"),
    [
        ({"$rewindTo": "g-3"}, [True, False, True], set()),
        ({"$patch": {"removeIds": ["g-3"]}}, [True, False, True], set()),
        ({"$patch": {"removeIds": ["g-1"]}}, [True] * 3, {"history_edit"}),
        ({"$patch": {"updates": [{"id": "g-1"}]}}, [True] * 3, set()),
        ({"$set": {"messages": [more.gemini_message("g", 4, "user", "<state_snapshot>")]}}, [True] * 3, {"compaction"}),
    ],
)
def test_gemini_tells_a_rewind_an_edit_and_a_compaction_apart_and_bills_what_they_drop(edit, on_branch, types):
    lines = more.gemini_session("g")
    history = cachelab.load(write("g.jsonl", [*lines[:6], edit, lines[-1]]))
    assert (counts(history), history.requests["on_branch"].to_list()) == (UNWRITTEN, on_branch)
    assert set(history.entries["type"]) & {"history_edit", "compaction"} == types


def test_gemini_takes_project_and_parent_from_the_path_and_a_resumed_document_counts_once():
    document = more.gemini_document("g")
    write("app/chats/session-g.json", document)
    write("app/chats/session-g.jsonl", [{"sessionId": "g", "projectHash": "c0"}, *document["messages"]])
    child = more.gemini_session("child")
    write("app/chats/g/child.jsonl", [child[0] | {"kind": "subagent"}, *child[1:]])
    Path("app/.project_root").write_text("/src/app\n")
    history = cachelab.load("app")
    sessions = history.sessions.sort("subagent")["project", "parent_session", "requests"]
    assert sessions.rows() == [("/src/app", None, 3), ("/src/app", "g", 3)]


@pytest.mark.parametrize("agent", ["gemini", "qwen"])
def test_where_a_log_cannot_tell_writes_nothing_is_concluded_from_their_absence(agent):
    rows = [(20_000, 15_000, 0, 20), *((40_000 + n, 0, 0, 20) for n in range(12))]
    if agent == "qwen":
        lines = more.qwen_lines("a", [more.qwen_event(row, model=more.MODEL) for row in rows])
    else:
        lines = [more.gemini_message("a", n, "gemini", row=row) | {"model": more.MODEL} for n, row in enumerate(rows)]
    history = cachelab.load(write("a.jsonl", lines))
    assert (history.misses.height, "never_written" in history.misses["cause"]) == (12, False)
    assert not any("retention" in subject for subject in history.findings["subject"])


def test_qwens_subagent_file_and_forks_add_nothing_to_the_session():
    extra = (3000, 100, 0, 11)
    lines = more.qwen_session("q", more.qwen_event(extra, subagent_id="x"))
    write("chats/q.jsonl", lines)
    write("chats/f.jsonl", [line | {"sessionId": "f", "forkedFrom": {"sessionId": "q"}} for line in lines])
    own = more.qwen_lines("other", [more.qwen_message(extra) | {"isSidechain": True, "sessionId": "q"}])
    write("subagents/q/agent-x.jsonl", own)
    history = cachelab.load(".")
    assert sorted(counts(history)) == sorted([*UNWRITTEN, extra])
    assert history.requests.filter(role="subagent")["session_id", "model"].rows() == [("x@q", "qwen3-coder-plus")]
    assert counts(cachelab.load("subagents")) == [extra]


def test_qwen_rewinds_to_the_parent_that_it_names():
    rewind = {"type": "system", "subtype": "rewind", "parentUuid": "q-2"}
    history = cachelab.load(write("q.jsonl", more.qwen_session("q", rewind)))
    assert history.requests["on_branch"].to_list() == [True, False, False]


def test_kimi_code_names_sessions_by_their_folders_and_counts_a_fork_once():
    write("app/one/agents/main/wire.jsonl", more.kimi_code_session("one"))
    write("app/one/agents/agent-0/wire.jsonl", more.kimi_code_session("sub"))
    write("app/fork/agents/main/wire.jsonl", more.kimi_code_session("one", {"type": "forked"}))
    write("app/one/state.json", {"cwd": "/src/app"})
    groups = cachelab.load("app").summary(["session", "role", "project", "model"])
    assert groups.select(groups.columns[:5]).rows() == [
        ("agent-0@one", "subagent", "/src/app", "kimi-k2.5", 3),
        ("one", "main", "/src/app", "kimi-k2.5", 3),
    ]


def test_kimi_code_shows_a_change_of_tools():
    lines = more.kimi_code_session("one")
    lines[6]["toolsHash"], lines[8]["usage"] = "other", lines[8]["usage"] | {"inputCacheRead": 0, "inputOther": 9000}
    assert cachelab.load(write("wire.jsonl", lines)).misses["cause"].to_list() == ["tools_changed"]


def test_kimi_clis_subagent_counts_once_and_the_project_comes_from_its_settings():
    status = more.kimi_status(EXTRA, "sub")
    folder = Path("sessions/c7344a2fb68e27bcfcb167d33a28ad5d/one")
    repeated = {"type": "SubagentEvent", "payload": {"agent_id": "x", "event": status}}
    parent = write(folder / "wire.jsonl", more.kimi_cli_session("one", repeated))
    write(folder / "subagents/x/wire.jsonl", more.kimi_lines("sub", [status]))
    write("kimi.json", {"work_dirs": [{"path": "/elsewhere"}, {"path": "/src/app"}]})
    for source in (parent, "sessions"):
        sessions = cachelab.load(source).sessions.sort("subagent")
        assert sessions["session_id", "project", "requests"].rows() == [
            ("one", "/src/app", 3),
            ("x@one", "/src/app", 1),
        ]


def test_goose_reports_what_it_has_only_as_totals():
    carried = {"session_id": "goose", **more.inclusive(EXTRA), "cost_source": "carried_forward"}
    old = {"id": "old", "accumulated_input_tokens": 5000, "accumulated_output_tokens": 70, "parent_session_id": "goose"}
    history = cachelab.load(more.goose_database(Path("sessions.db"), [old], [carried]))
    assert counts(history) == ROWS
    assert [problem.partition(": ")[2] for problem in history.problems["problem"]] == [
        "5,000 input, unknown cache read, unknown cache write and 70 output tokens",
        "9 input, 100 cache read, 3,000 cache write and 11 output tokens",
    ]
    assert history.sessions.filter("subagent")["session_id"].to_list() == ["old"]


def test_cline_takes_its_project_compaction_and_subagents_from_the_files_beside_it():
    document = more.cline_document("a")
    summary = document["messages"].pop(3)
    summary["metadata"]["generatedAt"] = summary["ts"]
    write("a/a.messages.json", document)
    write("a/a.json", {"cwd": "/src/app"})
    write("a/a.compaction.json", {"messages": [summary, document["messages"][2]]})
    write("a/x.messages.json", more.cline_document("x") | {"agent": "subagent", "origin": {"parentThreadId": "a"}})
    history = cachelab.load("a")
    assert history.requests.filter(role="main")["epoch", "project"].rows() == [(n, "/src/app") for n in (0, 0, 1)]
    assert (history.sessions.filter("subagent")["parent_session"].to_list(), history.problems.height) == (["a"], 0)


@pytest.mark.parametrize("document", [more.cline_document(), more.gemini_document()], ids=["cline", "gemini"])
def test_a_document_loads_with_its_keys_in_any_order(document):
    assert counts(cachelab.load(write("a.json", dict(sorted(document.items()))))) == counts(
        cachelab.load(write("b.json", document))
    )
