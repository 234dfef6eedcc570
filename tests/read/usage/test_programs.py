"""Raw responses, OpenTelemetry, LiteLLM and Langfuse."""

import json
from pathlib import Path

import polars as pl
import pytest
from genai_prices import extract_usage

import cachelab
from tests.read import program_samples as made
from tests.read import samples
from tests.read.more_samples import MODEL, ROWS

COUNTS = ("input", "cache_read", "cache_write", "output")
MISS = (6, 0, 9400, 60)


def load(records, name="usage.jsonl"):
    return cachelab.load(samples.write(Path(name), records))


def counts(history):
    return history.requests.select(COUNTS).rows()


@pytest.mark.parametrize(
    ("make", "provider", "flavor"),
    [
        (made.anthropic, "anthropic", "default"),
        (made.chat, "openai", "chat"),
        (made.response, "openai", "responses"),
        (made.gemini, "google", "default"),
        (made.bedrock, "aws", "default"),
    ],
)
def test_counts_agree_with_genai_prices(make, provider, flavor):
    body = make((6, 9000, 0 if provider == "google" else 400, 60), "a")
    usage = extract_usage(body, provider_id=provider, api_flavor=flavor).usage
    ours = cachelab.load([body]).requests["prompt_tokens", "cache_read", "cache_write", "output"].row(0)
    assert ours == (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens or 0, usage.output_tokens)


def test_what_genai_prices_drops_is_read():
    deepseek = made.chat(
        ROWS[0], "d", usage={"prompt_tokens": 90, "prompt_cache_hit_tokens": 64, "completion_tokens": 1}
    )
    compacted = made.anthropic(ROWS[1], "c")
    compacted["usage"]["iterations"] = [
        made.anthropic(ROWS[2], "")["usage"] | {"type": "compaction"},
        dict(compacted["usage"]),
    ]
    snake = {"candidates": [], "usage_metadata": {"prompt_token_count": 10, "cached_content_token_count": None}}
    history = load([deepseek, compacted, snake])
    assert counts(history) == [(26, 64, 0, 1), ROWS[2], ROWS[1], (10, 0, 0, 0)]
    assert history.requests["kind"].to_list() == ["assistant", "compaction", "assistant", "assistant"]


def test_a_file_is_no_conversation_until_its_lines_name_one():
    bodies = [made.anthropic(row, f"m{n}") for n, row in enumerate([ROWS[0], MISS, ROWS[1]])]
    history = load(bodies)
    assert (history.misses.height, history.summary([])["miss_share"].item()) == (0, None)
    for text in (repr(history), history._repr_html_()):
        assert "add session_id to each response" in text
    assert "Misses: unknown" in repr(history)
    assert load([body | {"session_id": 7} for body in bodies]).misses["session_id", "entry_id"].rows() == [("7", "m1")]


def test_a_program_that_never_caches_is_told_so_without_a_conversation():
    history = load([made.anthropic((30_000, 0, 0, 10), f"m{n}", time=samples.iso(10 * n)) for n in range(30)])
    assert history.findings["topic", "setting"].rows() == [("never_cached", '"cache_control": {"type": "ephemeral"}')]


def test_an_id_counts_once_across_files_unless_a_gateway_gives_it_to_every_response():
    samples.write(Path("a.jsonl"), [made.chat(ROWS[0], "a"), made.chat(ROWS[1], "b"), made.chat(ROWS[0], "a")])
    samples.write(Path("b.jsonl"), [made.chat(ROWS[1], "b"), made.chat(ROWS[2], "b")])
    assert sorted(counts(cachelab.load("."))) == ROWS


def test_a_chain_of_responses_is_a_conversation_with_branches_and_a_lone_one_is_none():
    history = load(
        [
            made.response(ROWS[1], "second", 10, previous_response_id="first"),
            made.response(ROWS[0], "first"),
            made.response(ROWS[1], "retry", 20, previous_response_id="first"),
            made.response(ROWS[2], "lone", 5),
            made.response(ROWS[2], "running", usage=None, status="in_progress"),
        ]
    )
    chain = history.requests.filter(session_id="first")
    assert chain["entry_id", "on_branch"].rows() == [("first", True), ("second", False), ("retry", True)]
    assert (history.summary([])["unthreaded"].item(), history.problems.height) == (1, 0)


def test_a_batch_costs_half_and_its_failures_nothing():
    body = made.chat((5000, 0, 0, 100), "a", service_tier="default")
    batch = [{"custom_id": "1", "response": {"status_code": 200, "body": body}}, {"custom_id": "2", "response": None}]
    assert load(batch).requests["cost"].to_list() == [pytest.approx(load([body]).requests["cost"].item() / 2)]


def test_openrouters_cost_is_taken_unless_it_is_only_its_fee():
    bodies = [made.chat(ROWS[0], f"gen-{byok}", model=f"anthropic/{MODEL}") for byok in (False, True)]
    for body, byok in zip(bodies, (False, True), strict=True):
        body["usage"] |= {"cost": 7.0, "is_byok": byok}
    costs = dict(load(bodies).requests["entry_id", "cost"].rows())
    assert costs["gen-False"] == 7 > 0.1 > costs["gen-True"]


def test_a_list_takes_dicts_and_sdk_objects_and_refuses_anything_else():
    class Message:
        def model_dump(self, mode):
            return made.anthropic(ROWS[1], "b")

    assert counts(cachelab.load([made.anthropic(ROWS[0], "a"), Message()])) == ROWS[:2]
    with pytest.raises(cachelab.CachelabError, match="mixes responses"):
        cachelab.load([Message(), "logs"])
    with pytest.raises(cachelab.CachelabError, match="Holds no response"):
        cachelab.load([{"tokens": 5}])


@pytest.mark.parametrize("records", [made.payloads(), made.observations()], ids=["litellm", "langfuse"])
@pytest.mark.parametrize(
    "wrap",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2),
        lambda records: json.dumps({"data": records, "meta": {}}),
        lambda records: "\n".join(json.dumps({"data": [record]}) for record in records),
        lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    ],
)
def test_lists_pages_and_indented_objects_give_what_lines_give(records, wrap):
    Path("usage.json").write_text(wrap(records))
    history = cachelab.load(".")
    assert (counts(history), history.sessions.height, history.problems.height) == (ROWS, 1, 0)


def test_a_list_that_is_cut_short_keeps_its_first_records_and_says_so():
    Path("usage.json").write_text(json.dumps(made.payloads(), indent=2)[:-200])
    history = cachelab.load("usage.json")
    assert (counts(history), set(history.problems["code"])) == (ROWS[:2], {"unreadable_line"})


def test_a_conversation_goes_on_across_files():
    first, _, last = made.payloads("a")
    samples.write(Path("monday.jsonl"), [first])
    samples.write(Path("tuesday.jsonl"), [made.payload(MISS, "b", "a", last["startTime"] - samples.START // 1000)])
    assert cachelab.load(".").misses["session_id"].to_list() == ["a"]


def test_one_call_in_several_spans_counts_once_and_the_sdks_span_wins():
    named = {"gen_ai.response.id": "m"}
    hourly = {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 9000}
    history = load(
        [
            made.span("sibling", made.gen_ai((5, 0, 9000, 51), **named), "agent"),
            made.span("sdk", made.gen_ai(ROWS[0], **named, **hourly), "agent", scope="com.anthropic.sdk.python"),
            made.span("agent", made.gen_ai(ROWS[0]), "root"),
            made.span("failed", {}, "root"),
            made.span("root", {"session.id": "talk"}),
        ]
    )
    assert history.requests["session_id", "output", "cache_write_1h"].rows() == [("talk", 50, 9000)]


@pytest.mark.parametrize(
    ("values", "input"),
    [
        ({"gen_ai.usage.input_tokens": 100}, 10),
        ({"gen_ai.usage.input_tokens": 90}, 0),
        ({"gen_ai.usage.input_tokens": 89}, 89),
        ({"gen_ai.usage.input_tokens": 100, "gen_ai.provider.name": "aws.bedrock"}, 100),
    ],
)
def test_a_spans_input_includes_cached_tokens_unless_it_cannot_or_is_bedrocks(values, input):
    assert counts(load([made.span("a", made.gen_ai((0, 60, 30, 1)) | values)])) == [(input, 60, 30, 1)]


def transcript(session, request_id):
    line = {"type": "assistant", "uuid": "u", "parentUuid": None, "sessionId": session, "timestamp": samples.iso(1)}
    return [line | {"requestId": request_id, "message": made.anthropic(ROWS[0], "msg_a", role="assistant")}]


@pytest.mark.parametrize(
    ("session", "in_transcript", "in_event", "requests"),
    [
        ("s", "req", "req", 2),
        ("fork", "req", "req", 2),
        ("s", "req", None, 2),
        ("s", "req", "other", 3),
        ("t", None, None, 3),
    ],
)
def test_a_request_in_a_transcript_and_an_event_counts_once(session, in_transcript, in_event, requests):
    samples.write(Path("transcript.jsonl"), transcript(session, in_transcript))
    events = [made.claude_event(ROWS[0], "s", 2, request_id=in_event), made.claude_event(ROWS[1], "s", 9)]
    samples.write(Path("events.jsonl"), events)
    history = cachelab.load(".")
    assert (history.requests.height, set(history.requests["agent"]), history.problems.height) == (
        requests,
        {"claude"},
        0,
    )
    assert history.requests.filter(entry_id="u").height == 1


def test_side_calls_and_subagents_of_claude_codes_events_break_no_cache():
    sources = ["sdk", "generate_session_title", "agent:builtin:Explore", "agent:builtin:Explore", None, "sdk"]
    rows = [ROWS[0], MISS, ROWS[0], MISS, MISS, ROWS[1]]
    events = [
        made.claude_event(row, "s", 10 * n, query_source=source)
        for n, (row, source) in enumerate(zip(rows, sources, strict=True))
    ]
    history = load(events)
    assert (history.requests.height, history.misses.height, history.summary([])["compared"].item()) == (6, 0, 1)
    assert history.requests.filter(role="subagent").height == 2


def test_litellms_own_cache_failures_and_made_up_sessions_are_not_taken_at_face_value():
    fresh = "113aa396-72f1-4d67-bc6e-260ab52e185{}"
    history = load(
        [
            made.payload(ROWS[0], "a", fresh.format(1), 0),
            made.payload(MISS, "b", fresh.format(2), 10),
            made.payload(MISS, "b_cache_hit17", "x", 20, cache_hit="True"),
            made.payload((0, 0, 0, 0), "c", "x", 30, status="failure"),
            made.payload(ROWS[1], "d", "x", 40, metadata={}),
        ]
    )
    assert counts(history) == [ROWS[0], MISS, (None,) * 4]
    assert (history.sessions.height, history.summary([])["unthreaded"].item()) == (2, 2)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input": "5", "input_cache_read": "90", "output": 1, "output_reasoning": 2}, (5, 90, 0, 3, 0)),
        ({"input": 5, "input_cache_creation": 1, "input_cache_creation_1h": 90, "output": 1}, (5, 0, 91, 1, 90)),
        (
            {
                "input": 5,
                "cache_creation_input_tokens": 90,
                "cache_creation_ephemeral_1h_input_tokens": 80,
                "output": 1,
            },
            (5, 0, 90, 1, 80),
        ),
        ({"input": 95, "input_cached_tokens": 90, "output": 1, "total": 96}, (5, 90, 0, 1, 0)),
        ({"input": 95, "input_cached_tokens": 90, "output": 1, "total": 186}, (95, 90, 0, 1, 0)),
        ({"input": 95, "cache_write.input_tokens": 90, "output": 1, "total": 186}, (5, 0, 90, 1, None)),
        ({"prompt_tokens": 95, "prompt_cache_hit_tokens": 90, "completion_tokens": 1}, (5, 90, 0, 1, 0)),
        ({"prompt_tokens": 95, "completion_tokens": 1}, (None,) * 5),
    ],
)
def test_langfuses_free_form_keys(usage, expected):
    assert load([made.observation(usage)]).requests.select(*COUNTS, "cache_write_1h").row(0) == expected


def test_langfuses_table_exports_give_what_its_lines_give():
    records = made.observations()
    Path("a.csv").write_text(made.as_csv(records))
    pairs = [[{"key": key, "value": value} for key, value in row["usage_details"].items()] for row in records]
    pl.DataFrame(records).with_columns(usage_details=pl.Series(pairs)).write_parquet("a.parquet")
    for file in ("a.csv", "a.parquet"):
        assert cachelab.load(file).requests.drop("file", "line").equals(load(records).requests.drop("file", "line"))
