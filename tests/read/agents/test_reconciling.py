"""Each agent's counts against its own totals, its unread cache counts and its own costs."""

import json
import pickle
import sqlite3
from contextlib import closing

import pytest

import cachelab
from cachelab.read.files import read_file, recognise
from tests.logs import PiLog
from tests.read import formats, samples
from tests.read import more_samples as more

COUNTS = ("input", "cache_read", "cache_write", "output")
UNKNOWN = (None,) * 4
# For each format, a key by which its usage is told, and the name of its total.
USAGES = {
    "pi": ("cacheWrite1h", "totalTokens"),
    "claude": ("cache_read_input_tokens", "total_tokens"),
    "codex": ("cached_input_tokens", "total_tokens"),
    "opencode": ("reasoning", "total"),
    "gemini": ("thoughts", "total"),
    "gemini-document": ("thoughts", "total"),
    "qwen": ("input_token_count", None),
    "copilot": ("cacheReadTokens", None),
    "cline": ("cacheReadTokens", None),
    "kimi-code": ("inputOther", None),
    "kimi-cli": ("input_other", None),
}


def objects(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(inner)


def read(path):
    logs = read_file(str(path)).logs
    return [entry for log in logs for entry in samples.requests(log)], [p for log in logs for p in log.problems]


def with_usage(tmp_path, format, **added):
    records = formats.JSON[format]()
    for usage in [each for each in objects(records) if USAGES[format][0] in each]:
        usage.update(added)
    (tmp_path / "log").write_bytes(formats.encode(format, records))
    return read(tmp_path / "log")


def row(entry):
    return tuple(getattr(entry, name) for name in COUNTS)


def load(*paths):
    return cachelab.load(list(paths), cache=False, tz="UTC")


def alter(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


@pytest.mark.parametrize("format", USAGES)
@pytest.mark.parametrize("added", [{"warm_cache_tokens": 777}, {"details": {"cacheHits": 777.0}}])
def test_an_unread_cache_count_leaves_the_counts_unknown(tmp_path, format, added):
    requests, problems = with_usage(tmp_path, format, **added)
    assert row(requests[0]) == UNKNOWN
    assert {problem.code for problem in problems} == {"unread_count"}
    assert all(problem.line for problem in problems)


@pytest.mark.parametrize("format", USAGES)
def test_a_new_name_that_counts_no_cached_tokens_changes_nothing(tmp_path, format):
    plain, _ = with_usage(tmp_path, format)
    requests, problems = with_usage(tmp_path, format, warm_cache_tokens=0, cache_ttl_seconds=300, retries=2)
    assert (list(map(row, requests)), problems) == (list(map(row, plain)), [])


@pytest.mark.parametrize("format", [format for format, (_, total) in USAGES.items() if total])
def test_a_total_that_no_rule_explains_leaves_the_counts_unknown(tmp_path, format):
    requests, problems = with_usage(tmp_path, format, **{USAGES[format][1]: 987_654})
    assert row(requests[0]) == UNKNOWN
    assert {problem.code for problem in problems} == {"wrong_total"}


def test_a_lifetime_whose_name_differs_only_in_digits_is_not_overlooked(tmp_path):
    def response(name, parent, hours):
        split = {"ephemeral_5m_input_tokens": 500, f"ephemeral_{hours}h_input_tokens": 1500}
        return samples.claude_response(name, parent, usage=samples.claude_usage(cache_creation=split))

    lines = [samples.claude_user("u", None), response("a", "u", 1), response("b", "a", 12)]
    requests, problems = read(samples.write(tmp_path / "log", lines))
    assert list(map(row, requests)) == [(3, 0, 2000, 9), UNKNOWN]
    assert [(problem.line, problem.code) for problem in problems] == [(3, "unread_count")]


def test_a_deeply_nested_usage_does_not_stop_the_reader(tmp_path):
    text = formats.text("pi").replace(b'"cacheWrite1h": 0', b'"a": ' + b'{"a":' * 990 + b"1" + b"}" * 990, 1)
    (tmp_path / "log").write_bytes(text)
    assert len(read(tmp_path / "log")[0]) >= 3


@pytest.mark.parametrize(
    ("api", "total", "counts", "costs"),
    [
        ("anthropic-messages", 1650, (1000, 600, 0, 50), (1, 2)),
        ("anthropic-messages", 0, (1000, 600, 0, 50), (1, 2)),
        ("google-generative-ai", 1050, (400, 600, 0, 50), (None, 2)),
        ("bedrock-converse-stream", 1050, (1000, 600, 0, 50), (1, 2)),
        ("openai-responses", 1680, (1000, 600, 0, 80), (1, None)),
        ("openai-responses", 1050, UNKNOWN, (None, None)),
        ("openai-responses", 1651, UNKNOWN, (None, None)),
    ],
)
def test_pis_total_settles_what_its_providers_are_known_to_do(tmp_path, api, total, counts, costs):
    log = PiLog()
    extra = {"totalTokens": total, "reasoning": 30, "cost": {"input": 1, "output": 2}}
    log.response(1000, 600, 0, 50, api=api, extra=extra)
    (request,), problems = read(log.write(tmp_path / "log"))
    assert (row(request), (request.input_cost, request.output_cost)) == (counts, costs)
    assert bool(problems) == (counts == UNKNOWN)


@pytest.mark.parametrize(("total", "output"), [(1005, 5), (1008, 8), (1009, None)])
def test_codex_reasoning_is_beside_the_output_where_the_total_says_so(tmp_path, total, output):
    usage = samples.codex_usage(1000, reasoning_output_tokens=3, total_tokens=total)
    estimate = samples.codex_usage(0, total_tokens=23_000)
    lines = [samples.codex_meta(), samples.codex_count(usage, 1000), samples.codex_count(estimate, 1001)]
    (request,), problems = read(samples.write(tmp_path / "log", lines))
    assert (request.output, bool(problems)) == (output, output is None)


@pytest.mark.parametrize(
    ("tokens", "about", "output", "cost"),
    [
        ({"total": 2012}, {}, 9, 0.25),
        ({"total": 2010}, {}, 7, None),
        ({"total": 2010, "reasoning": 0}, {}, 7, 0.25),
        ({"total": 2014}, {}, 11, None),
        ({"total": 2006, "output": 0}, {}, 3, None),
        ({"total": 2007, "output": 0}, {}, 4, None),
        ({"total": 2008, "output": 0}, {}, None, None),
        ({}, {"version": "1.1.40", "model": "gpt-5.2"}, 7, None),
        ({}, {"version": "1.1.40", "model": "gemini-2.5-pro"}, 9, 0.25),
        ({}, {"version": "1.19.5", "model": "gpt-5.2"}, 9, 0.25),
    ],
)
@pytest.mark.parametrize("write", [samples.write_export, samples.write_database])
def test_opencodes_cost_gives_way_where_it_charged_for_other_counts(tmp_path, write, tokens, about, output, cost):
    response = samples.opencode_response(1, samples.opencode_tokens(**tokens), modelID=about.get("model", "m"))
    export = samples.opencode_export([response], version=about.get("version", "1.2.20"))
    (request,), _ = read(write(tmp_path / "log", export))
    assert (request.output, request.total_cost) == (output, cost)


@pytest.mark.parametrize(
    ("provider", "model", "cost"),
    [("anthropic", "claude-sonnet-4-5", pytest.approx(0.007614)), ("acme", "m", None), ("kilo", "m", 0.25)],
)
def test_kilo_keeps_only_a_cost_that_was_billed(tmp_path, provider, model, cost):
    response = samples.opencode_response(1, samples.opencode_tokens(total=2010), providerID=provider, modelID=model)
    path = samples.write_database(tmp_path / "kilo.db", samples.opencode_export([response], version="7.0.1"))
    assert load(path).requests["cost"].to_list() == [cost]


@pytest.mark.parametrize(("total", "output"), [(1180, 80), (1150, 50), (1080, None)])
def test_geminis_total_has_its_tools_and_its_thoughts(tmp_path, total, output):
    header, _, message, *_ = more.gemini_session()
    message["tokens"] = {"input": 1000, "tool": 100, "output": 50, "thoughts": 30, "total": total}
    message["tokens"] |= {"trafficType": "ON_DEMAND_FLEX"}
    (request,), _ = read(samples.write(tmp_path / "log", [header, message]))
    assert (request.output, request.tier) == (output, "ON_DEMAND_FLEX")


@pytest.mark.parametrize(("output", "found"), [(80, 80), (50, 80), (40, None)])
def test_qwens_thoughts_are_within_its_output_or_beside_it(tmp_path, output, found):
    counts = (1000, 0, 0, 80)
    message = more.qwen_message(counts)
    message["usageMetadata"] |= {"serviceTier": "flex"}
    lines = more.qwen_lines("q", [more.qwen_event(counts, output_token_count=output, thoughts_token_count=30), message])
    (request,), problems = read(samples.write(tmp_path / "log", lines))
    assert (request.output, request.tier, len(problems)) == (found, "flex", found is None)


def test_qwens_message_can_have_a_cache_count_that_its_event_lacks(tmp_path):
    message = more.qwen_message(more.UNWRITTEN[0])
    message["usageMetadata"]["cacheCreationTokenCount"] = 9000
    lines = more.qwen_lines("q", [more.qwen_event(more.UNWRITTEN[0]), message])
    (request,), (problem,) = read(samples.write(tmp_path / "log", lines))
    assert (row(request), problem.line) == (UNKNOWN, 2)


@pytest.mark.parametrize(("model", "counts"), [("gemini-2.5-pro", (100, 0, 0, 50)), ("gpt-5.4", UNKNOWN)])
def test_gooses_total_has_geminis_thoughts(tmp_path, model, counts):
    usage = {"session_id": "goose", "model": model, "input_tokens": 100, "output_tokens": 20, "total_tokens": 150}
    requests, _ = read(more.goose_database(tmp_path / "db", ledger=[usage]))
    assert row(requests[-1]) == counts
    assert [request.stated_zero for request in requests] == [True, None, None, None]


@pytest.mark.parametrize(
    ("write", "table"), [(more.goose_database, "usage_ledger"), (more.copilot_store, "assistant_usage_events")]
)
def test_an_unread_cache_column_leaves_its_row_unknown(tmp_path, write, table):
    script = f"ALTER TABLE {table} ADD cached_audio; UPDATE {table} SET cached_audio = 77777 WHERE rowid = 2"
    requests, (problem,) = read(alter(write(tmp_path / "db"), script))
    assert list(map(row, requests)) == [more.ROWS[0], UNKNOWN, more.ROWS[2]]
    assert (problem.line, problem.code) == (2, "unread_count")


def bill(*counts):
    return [{"tokenType": name, "tokenCount": count} for name, count in zip(COUNTS, counts, strict=True)]


def copilot_compaction(items):
    usage = more.copilot_usage((1000, 500, 0, 20)) | {"copilotUsage": {"tokenDetails": items, "totalNanoAiu": 2e9}}
    start, *_, compaction, _ = more.copilot_session()
    compaction["data"]["compactionTokensUsed"] = usage
    return [start, compaction]


@pytest.mark.parametrize(
    ("items", "counts"),
    [(bill(100, 500, 900, 20), (100, 500, 900, 20)), ([], (1000, 500, 0, 20)), (bill(100, 500, 800, 20), UNKNOWN)],
)
def test_copilots_bill_has_the_writes_that_its_counts_lack(tmp_path, items, counts):
    log = samples.write(tmp_path / "events.jsonl", copilot_compaction(items))
    script = f"""ALTER TABLE assistant_usage_events ADD token_details_json;
        UPDATE assistant_usage_events SET token_details_json = '{json.dumps(items)}'"""
    store = alter(more.copilot_store(tmp_path / "store.db", "copilot", [(1000, 500, 0, 20)]), script)
    assert load(store).requests.select(COUNTS).rows() == [counts]
    assert load(log, store).requests.select(*COUNTS, "cost").rows() == [(*counts, 0.02)]


@pytest.mark.parametrize(
    ("format", "stated"),
    [("claude", True), ("codex", True), *((each, None) for each in ("pi", "opencode", "gemini", "qwen", "cline"))],
)
def test_a_zero_is_stated_only_where_the_agent_would_not_have_written_it_anyway(tmp_path, format, stated):
    first, second, *_ = with_usage(tmp_path, format)[0]
    assert (first.stated_zero, second.stated_zero) == (stated, None)


def test_a_zero_behind_another_provider_is_not_stated(tmp_path):
    codex = formats.text("codex").replace(b'"openai"', b'"ollama"')
    for text in (codex, formats.text("claude").replace(b"claude-sonnet-4-5", b"gpt-5.4")):
        (tmp_path / "log").write_bytes(text)
        assert read(tmp_path / "log")[0][0].stated_zero is None


@pytest.mark.parametrize("reported", [True, False])
def test_copilot_says_whether_its_zero_is_the_providers(tmp_path, reported):
    assert with_usage(tmp_path, "copilot", cacheDetailsReported=reported)[0][0].stated_zero is (reported or None)


@pytest.mark.parametrize("format", samples.LINE_LOGS)
def test_a_reader_keeps_no_text_of_a_usage(format):
    records = formats.LINES[format]()
    for usage in [each for each in objects(records) if USAGES[format][0] in each]:
        usage.update(note=samples.TEXT, **{f"cache {samples.MARKER}": 777})
    lines = samples.jsonl(records).splitlines(keepends=True)
    reader, _ = recognise("log", lines)
    reader.feed(lines)
    assert samples.MARKER.encode() not in pickle.dumps(reader)


# Forks


def codex_fork(*own):
    replay = [samples.codex_count(samples.codex_usage(1000 * n), 1000 * n * n, 50) for n in (1, 2)]
    turn = samples.codex_turn(50)[1:]
    return [samples.codex_meta("fork", 50, forked_from_id="gone"), *turn, *replay, turn[1], *own]


OWN = samples.codex_usage(5000, 2000)


@pytest.mark.parametrize("order", [1, -1])
def test_a_codex_forks_replay_ends_at_its_first_own_record(tmp_path, order):
    own = [samples.codex_record(OWN, "r", 60, "fork"), samples.codex_count(OWN, 9000, 60)][::order]
    history = load(samples.write(tmp_path / "fork.jsonl", codex_fork(*own)))
    assert history.requests.select(*COUNTS, "model", "turn").rows() == [(3000, 2000, 0, 5, "gpt-5.4", "user")]
    assert history.problems.is_empty()


def test_the_record_of_another_thread_ends_no_replay(tmp_path):
    history = load(samples.write(tmp_path / "fork.jsonl", codex_fork(samples.codex_record(OWN, "r", 60, "gone"))))
    assert (len(history.requests), history.problems["code"].to_list()) == (3, ["fork_without_parent"])


@pytest.mark.parametrize("names", ["abs", "bs", "abcs", "ac", "bc"])
@pytest.mark.parametrize("rewrites", [True, False])
def test_a_qwen_subagent_counts_once_in_forks_of_forks(tmp_path, names, rewrites):
    ids = {name: name * 36 for name in "abc"}

    def session(name, parent=None):
        prompt = f"{ids[name if rewrites else 'a']}#helper#0"
        event = more.qwen_event(more.UNWRITTEN[1], subagent_id="helper", prompt_id=prompt)
        about = {"sessionId": ids[name]} | ({"forkedFrom": {"sessionId": ids[parent]}} if parent else {})
        return [line | about for line in more.qwen_lines("q", [more.qwen_event(more.UNWRITTEN[0]), event])]

    own = more.qwen_message(more.UNWRITTEN[1]) | {"sessionId": ids["a"], "isSidechain": True, "agentId": "helper"}
    files = {"a": session("a"), "b": session("b", "a"), "c": session("c", "b"), "s": more.qwen_lines("s", [own])}
    history = load(*(samples.write(tmp_path / f"{name}.jsonl", files[name]) for name in names))
    assert sorted(history.requests.select(COUNTS).rows()) == sorted(more.UNWRITTEN[:2])


# Beside an archive of an earlier reading


def pi_of_google(**extra):
    log = PiLog()
    log.response(1000, 600, 0, 50, api="google-vertex", extra=extra | {"cost": {"input": 1, "output": 2}})
    return log.text().encode()


def opencode_export(**tokens):
    response = samples.opencode_response(1, samples.opencode_tokens(**tokens))
    return json.dumps(samples.opencode_export([response]), indent=2).encode()


@pytest.mark.parametrize(
    ("as_it_was_read", "log"),
    [
        (pi_of_google(), pi_of_google(totalTokens=1050)),
        (pi_of_google(), pi_of_google(totalTokens=9999)),
        (opencode_export(reasoning=0), opencode_export(total=2010)),
        (samples.jsonl(copilot_compaction([])), samples.jsonl(copilot_compaction(bill(100, 500, 900, 20)))),
        (
            samples.jsonl(codex_fork(samples.codex_count(OWN, 9000, 60))),
            samples.jsonl(codex_fork(samples.codex_record(OWN, "r", 60, "fork"))),
        ),
    ],
    ids=["corrected", "in doubt", "cost", "writes", "replay"],
)
def test_an_archive_does_not_undo_a_correction(tmp_path, as_it_was_read, log):
    path, archive = tmp_path / "log", tmp_path / "archive"
    path.write_bytes(as_it_was_read)
    load(path).archive(archive)
    before = load(archive).requests.select(*COUNTS, "cost").rows()
    path.write_bytes(log)
    right = load(path).requests.select(*COUNTS, "cost").rows()
    assert load(path, archive).requests.select(*COUNTS, "cost").rows() == right != before
    load(path).archive(archive)
    assert load(archive).requests.select(*COUNTS, "cost").rows() == right


def test_a_corrected_fork_is_still_a_copy_of_its_archived_parent(tmp_path):
    parent, fork = PiLog("parent"), PiLog("fork", parentSession="/logs/2026_parent.jsonl")
    for log, extra in ((parent, {}), (fork, {"totalTokens": 1050})):
        log.response(1000, 600, 0, 50, id="one", api="google-vertex", extra=extra)
    for log in (parent, fork):
        log.lines[-1]["message"]["timestamp"] -= 1000
    load(parent.write(tmp_path / "parent.jsonl")).archive(tmp_path / "archive")
    history = load(tmp_path / "archive", fork.write(tmp_path / "fork.jsonl"))
    assert history.requests["session_id"].to_list() == ["parent"]
