"""A record's counts add up to its own total and leave no cache count unread, or they are unknown."""

import json
from pathlib import Path

import pytest

import cachelab
from tests.read import program_samples as made
from tests.read import samples
from tests.read.usage.test_programs import counts, load

ROW, UNKNOWN = (10, 600, 0, 50), (None,) * 4
GEN = "gen_ai.usage."


def chat(usage, id="a", **more):
    return made.chat(ROW, id, usage=usage, **more)


def with_usage(body, more, key="usage"):
    return body | {key: body[key] | more}


def with_litellms(more):
    return made.payload(ROW, "a", "s", 0, metadata={"usage_object": made.chat_usage(ROW) | more})


# Each makes a record of `ROW`, with more keys in its usage, and says what the format calls its total.
FORMATS = {
    "anthropic": (lambda more: with_usage(made.anthropic(ROW, "a"), more), "total_tokens"),
    "chat": (lambda more: with_usage(made.chat(ROW, "a"), more), "total_tokens"),
    "response": (lambda more: with_usage(made.response(ROW, "a"), more), "total_tokens"),
    "bedrock": (lambda more: with_usage(made.bedrock(ROW, "a"), more), "totalTokens"),
    "gemini": (lambda more: with_usage(made.gemini(ROW, "a"), more, "usageMetadata"), "totalTokenCount"),
    "litellm": (with_litellms, "total_tokens"),
    "langfuse": (lambda more: made.observation({"input": 10, "input_cache_read": 600, "output": 50} | more), "total"),
    "otel": (lambda more: made.span("a", made.gen_ai(ROW) | {GEN + k: v for k, v in more.items()}), "total_tokens"),
}
each_format = pytest.mark.parametrize(("make", "total"), FORMATS.values(), ids=FORMATS)


def outcome(*records):
    history = load(records)
    return counts(history), history.problems["code", "line"].rows()


@each_format
def test_a_total_that_differs_makes_the_counts_unknown(make, total):
    assert outcome(make({total: 660})) == outcome(make({total: 0})) == ([ROW], [])
    assert outcome(make({total: 661})) == outcome(make({total: 659})) == ([UNKNOWN], [("wrong_total", 1)])


@each_format
def test_a_cache_count_under_a_new_name_makes_the_counts_unknown(make, total):
    assert outcome(make({"prefixCacheHits": 1})) == ([UNKNOWN], [("unread_count", 1)])
    harmless = {"prefixCacheHits": 0, "also_cached": 600, "uncached_tokens": 10, "cached_audio_tokens": 5}
    assert outcome(make(harmless)) == ([ROW], [])


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"cache": {"hits": 7}}, UNKNOWN),
        ({"parts": [{"cached": "7"}]}, UNKNOWN),
        ({"cache_ttl_24h_tokens": 600}, UNKNOWN),
        ({"cached_audio_tokens": 601}, UNKNOWN),
        ({"cached_audio_tokens": 600}, ROW),
        ({"prompt_cache_miss_tokens": 11}, UNKNOWN),
        ({"num_cached_tokens": 599}, UNKNOWN),
        ({"num_cached_tokens": -1}, UNKNOWN),
        ({"cache_ttl": 300, "cacheCost": 2, "cache_hit": True, "cached_share": 0.5, "cache_type": "ephemeral"}, ROW),
    ],
)
def test_what_is_a_cache_count(more, expected):
    found, problems = outcome(chat(made.chat_usage(ROW) | more))
    assert (found, bool(problems)) == ([expected], expected == UNKNOWN)


def test_a_name_that_is_not_plain_stays_out_of_the_problem():
    problem = load([chat(made.chat_usage(ROW) | {f"cache {samples.TEXT}": 1})]).problems["problem"].item()
    assert samples.TEXT not in problem


def test_a_billed_cost_outlives_counts_that_are_in_doubt():
    history = load([chat(made.chat_usage(ROW) | {"total_tokens": 1, "cost": 0.25}, "gen-1")])
    assert (counts(history), history.requests["cost"].item()) == ([UNKNOWN], 0.25)


@pytest.mark.parametrize(
    ("more", "model", "expected"),
    [
        ({"num_cached_tokens": 60}, "mistral-medium", (40, 60, 0, 5)),
        ({"cached_tokens": 60}, "kimi-k2", (40, 60, 0, 5)),
        ({"cached_tokens": 60, "total_tokens": 165}, "a", (100, 60, 0, 5)),
        ({"cached_tokens": 160, "total_tokens": 105}, "a", UNKNOWN),
        ({"completion_tokens_details": {"reasoning_tokens": 3}, "total_tokens": 108}, "grok-4", (100, 0, 0, 8)),
        ({"completion_tokens_details": {"reasoning_tokens": 3}, "total_tokens": 105}, "gpt-5", (100, 0, 0, 5)),
        ({"total_tokens": 125}, "gemini-2.5-flash", (100, 0, 0, 25)),
        ({"total_tokens": 125}, "gpt-5", UNKNOWN),
        ({"total_tokens": 104}, "gemini-2.5-flash", UNKNOWN),
    ],
)
def test_others_ways_with_openais_shape(more, model, expected):
    assert counts(load([chat({"prompt_tokens": 100, "completion_tokens": 5} | more, model=model)])) == [expected]


def test_xais_own_bill_is_taken():
    assert load([chat(made.chat_usage(ROW) | {"cost_in_usd_ticks": 5 * 10**9})]).requests["cost"].item() == 0.5


def test_a_total_of_input_and_output_alone_does_not_move_anthropics_reads():
    assert outcome(with_usage(made.anthropic((700, 600, 0, 5), "a"), {"total_tokens": 705})) == ([(700, 600, 0, 5)], [])


def old_litellm(row, second):
    input, read, write, output = row
    usage = {"prompt_tokens": input + read, "prompt_tokens_details": {"cached_tokens": read}}
    usage |= {"total_tokens": input + read + output, "cache_creation_input_tokens": write}
    return made.payload(row, f"c{second}", "s", second, prompt_tokens=input + read, metadata={"usage_object": usage})


def test_litellm_left_writes_out_of_the_prompt_until_the_last_record_that_shows_it():
    rows = [(900, 0, 500, 1), (499, 500, 500, 1), (500, 1000, 500, 1)]
    records = [old_litellm(row, 10 * number) for number, row in enumerate(rows)]
    assert outcome(*records) == ([*rows[:2], (0, 1000, 500, 1)], [])


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input": 5, "input_ephemeral_5m_input_tokens": 20, "input_ephemeral_1h_input_tokens": 70}, (5, 0, 90, 1, 70)),
        ({"input": 95, "prompt_details.cache_read": 90, "total": 96}, (5, 90, 0, 1, 0)),
        (
            {"input": 95, "prompt_details.cache_read": 90, "completion_details.reasoning": 1, "total": 187},
            (5, 90, 0, 1, 0),
        ),
        ({"input": 95, "cache_read.input_tokens": 50, "cache_creation.input_tokens": 40}, (5, 50, 40, 1, None)),
        ({"input": 45, "input_cache_read": 50, "input_cache_creation": 40, "total": 96}, (5, 50, 40, 1, None)),
        ({"input": 5, "cache_read_input_tokens": 90, "total": 6}, (5, 90, 0, 1, 0)),
        ({"input": 5, "output_reasoning": 1, "total": 6}, (5, 0, 0, 1, 0)),
        ({"input": 5, "input_prefix_hits": 90, "total": 96}, (None,) * 5),
        (
            {
                "input": 0,
                "input_modality_TEXT": 5,
                "cached_content_token_count": 90,
                "cached_modality_TEXT": 90,
                "total": 96,
            },
            (5, 90, 0, 1, 0),
        ),
    ],
)
def test_the_keys_that_reach_langfuse(usage, expected):
    requests = load([made.observation({"output": 1} | usage)]).requests
    assert requests["input", "cache_read", "cache_write", "output", "cache_write_1h"].row(0) == expected


@pytest.mark.parametrize("tier", ["priority", "flex"])
@pytest.mark.parametrize(("input", "output"), [(0, 0), (100, 9)])
def test_langchains_tier_keys_give_the_counts_and_the_tier(tier, input, output):
    usage = {f"input_{tier}": 40, f"input_{tier}_cache_read": 60, f"input_{tier}_cache_creation": 30}
    usage |= {f"output_{tier}": 4, f"output_{tier}_reasoning": 5, "input": input, "output": output, "total": 109}
    history = load([made.observation(usage, provided_model_name="gpt-5.4")])
    assert (counts(history), history.requests["variant"].item()) == ([(10, 60, 30, 9)], tier)


def test_an_observation_of_an_unknown_type_with_usage_is_a_problem():
    kinds = ("generation", "AGENT", "COMPLETION")
    observations = [made.observation({"input": 5, "output": 1}, kind, type=kind) for kind in kinds]
    assert outcome(*observations) == ([(5, 0, 0, 1)], [("unknown_entry", 3)])


def test_geminis_thoughts_are_found_in_langfuses_total():
    usage = {"input": 100, "output": 5, "total": 125}
    assert counts(load([made.observation(usage, provided_model_name="gemini-2.5-pro")])) == [(100, 0, 0, 25)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [lambda trace: {"trace": trace}, dict], ids=["download", "api"])
def test_a_trace_with_its_observations_is_read(wrap, indent):
    observations = [each | {"session_id": None} for each in made.observations()]
    trace = wrap({"id": "t", "sessionId": "talk", "input": samples.TEXT}) | {"observations": observations}
    Path("trace.json").write_text(json.dumps(trace, indent=indent))
    history = cachelab.load(".")
    assert (counts(history), set(history.requests["session_id"])) == (made.ROWS, {"talk"})


def vercel(input, metadata=None, **usage):
    values = {f"{GEN}input_tokens": input, f"{GEN}output_tokens": 5} | {f"ai.usage.{k}": v for k, v in usage.items()}
    return made.span("a", values | ({"ai.response.providerMetadata": json.dumps(metadata)} if metadata else {}))


RAW = {"input_tokens": 100, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 1}
DETAILS = {f"inputTokenDetails.{k}Tokens": v for k, v in {"noCache": 100, "cacheRead": 60, "cacheWrite": 30}.items()}


@pytest.mark.parametrize(
    "span",
    [
        vercel(100, {"anthropic": {"cacheCreationInputTokens": 30, "cacheReadInputTokens": 60}}),
        vercel(100, {"anthropic": {"usage": RAW}}, cachedInputTokens=60, totalTokens=105),
        vercel(100, {"bedrock": {"usage": {"cacheWriteInputTokens": 30}}}, cachedInputTokens=60, totalTokens=105),
        vercel(190, {"anthropic": {"usage": RAW}}),
        vercel(190, cachedInputTokens=60, totalTokens=195, **DETAILS),
        vercel(190, {"bedrock": {"usage": {"cacheWriteInputTokens": 30}}}, **DETAILS),
    ],
)
def test_each_version_of_vercels_sdk_gives_the_same_counts(span):
    assert outcome(span) == ([(100, 60, 30, 5)], [])


def test_another_providers_metadata_is_checked_too():
    assert outcome(vercel(100, {"acme": {"cachedTokens": 60}})) == ([UNKNOWN], [("unread_count", 1)])
    assert counts(load([vercel(100, {"google": {"usageMetadata": {"cachedContentTokenCount": 60}}})])) == [
        (40, 60, 0, 5)
    ]


@pytest.mark.parametrize(("total", "input"), [(101, 10), (191, 100)])
def test_a_total_shows_what_the_input_of_a_span_of_bedrock_includes(total, input):
    values = made.gen_ai((10, 60, 30, 1)) | {"gen_ai.provider.name": "aws.bedrock", f"{GEN}total_tokens": total}
    assert outcome(made.span("a", values)) == ([(input, 60, 30, 1)], [])


def test_claude_codes_event_is_checked_too():
    assert outcome(made.claude_event(ROW, "s", 1, cache_creation_24h_tokens=5)) == ([UNKNOWN], [("unread_count", 1)])
