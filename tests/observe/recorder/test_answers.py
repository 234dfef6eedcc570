"""What is read of a response, and what is kept of it."""

import base64
import json
import random

import pytest

import cachelab
from cachelab.observe.recorder import answers, events
from cachelab.observe.recorder.endpoints import endpoint
from cachelab.observe.recorder.whitelist import kept
from tests.observe.recorder.calls import begin, body_of, chunks_of, send, written
from tests.programs import APIS

TOOL = {"name": "look", "input": {"at": "it"}}


def call_of(api, chunks, **options):
    with cachelab.record() as recording:
        send(api, chunks, **options)
    assert recording._recorder.missed == []
    (call,) = written(recording)
    return call


def usage_of(call):
    return call.response and (call.response.get("usage") or call.response["usageMetadata"])


def sse(*documents):
    return [f"data: {json.dumps(document)}\n\n".encode() for document in documents]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_stream_gives_what_a_whole_answer_does_however_it_is_cut(api, ending):
    whole = call_of(api, chunks_of(api, stream=False, reply=" Grüß dich, 世界. "))
    text = b": ping\n\n" + b"".join(chunks_of(api, stream=True, reply=" Grüß dich, 世界. "))
    text = text.replace(b"\n", ending)
    for size in (1, 7, len(text)):
        streamed = call_of(api, [text[start : start + size] for start in range(0, len(text), size)])
        assert (usage_of(streamed), streamed.ended) == (usage_of(whole), "whole")
        assert streamed.request.reply == whole.request.reply is not None
        assert streamed.response.keys() == whole.response.keys()
        assert streamed.request.response is not None


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("stream", [False, True])
def test_an_answer_without_text_is_marked_by_its_tool_call(api, stream):
    assert call_of(api, chunks_of(api, stream, TOOL)).request.reply is not None
    assert call_of(api, chunks_of(api, stream, "")).request.reply is None


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("how", "ended"), [("left", "left"), ("error", "error"), ("whole", "error")])
def test_a_stream_that_is_cut_short_has_no_count_that_was_not_final(api, how, ended):
    call = call_of(api, chunks_of(api, stream=True)[:1], how=how)
    assert call.ended == ended
    if api == "messages":
        assert usage_of(call).keys() == {"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"}
    else:
        assert call.response is None


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_is_closed_after_its_last_event_is_whole(api):
    assert call_of(api, chunks_of(api, stream=True), how="left").ended == "whole"


def test_a_stream_is_written_with_its_last_event():
    with cachelab.record() as recording:
        followed = begin("messages")
        followed.respond(200)
        for chunk in chunks_of("messages", stream=True):
            assert recording._recorder.calls == 0
            followed.feed(chunk)
        assert recording._recorder.calls == 1


def test_a_chat_stream_without_usage_is_whole_and_unknown():
    chunks = chunks_of("chat", stream=True)
    call = call_of("chat", [*chunks[:-2], chunks[-1]])
    assert (call.ended, call.response) == ("whole", None)


def test_running_counts_and_opening_zeros_are_not_taken_for_usage():
    running = {"choices": [{"delta": {"content": "Hi"}}], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}
    assert call_of("chat", sse(running), how="left").response is None
    zeros = {"type": "message_start", "message": {"usage": {"input_tokens": 0, "output_tokens": 0}}}
    assert call_of("messages", sse(zeros), how="left").response is None
    end = {"type": "message_delta", "usage": {"input_tokens": 9, "output_tokens": 2, "cache_read_input_tokens": None}}
    assert usage_of(call_of("messages", sse(zeros, end))) == {"input_tokens": 9, "output_tokens": 2}


@pytest.mark.parametrize("api", APIS)
def test_an_error_within_a_stream_fails_the_call(api):
    error = sse({"type": "error", "error": {"message": "Overloaded"}})
    assert call_of(api, [*chunks_of(api, stream=True)[:1], *error], how="left").ended == "error"


def test_geminis_stream_as_one_list_and_without_its_thoughts():
    documents = [json.loads(chunk[5:]) for chunk in chunks_of("gemini", stream=True)]
    documents[0]["candidates"][0]["content"]["parts"].insert(0, {"text": "Hm", "thought": True})
    call, whole = call_of("gemini", [json.dumps(documents).encode()]), call_of("gemini", None)
    assert (usage_of(call), call.request.reply) == (usage_of(whole), whole.request.reply)


def test_bedrocks_frames():
    def frame(payload):
        body = json.dumps(payload).encode()
        return (len(body) + 21).to_bytes(4) + (5).to_bytes(4) + b"sum." + b"heads" + body + b"sum."

    documents = [chunk.partition(b"data: ")[2] for chunk in chunks_of("messages", stream=True)]
    frames = [frame({"bytes": base64.b64encode(document).decode()}) for document in documents]
    call = call_of("messages", [bytes([byte]) for byte in b"".join(frames)])
    assert (usage_of(call), call.ended) == (usage_of(call_of("messages", None)), "whole")
    assert call_of("messages", [frames[0], frame({"message": "Throttled"})], how="left").ended == "error"


@pytest.mark.parametrize(("room", "is_read"), [(0, True), (-1, False)])
def test_a_response_past_the_limit_is_unknown(monkeypatch, room, is_read):
    (chunk,) = chunks_of("chat", stream=False)
    monkeypatch.setattr(events, "MAX_DOCUMENT", len(chunk) + room)
    call = call_of("chat", [chunk])
    assert (call.response is not None, call.ended) == (is_read, "whole")


@pytest.mark.parametrize(("limit", "is_marked"), [(9, True), (8, False)])
def test_a_text_past_the_limit_has_no_mark(monkeypatch, limit, is_marked):
    monkeypatch.setattr(answers, "MAX_TEXT", limit)
    call = call_of("chat", chunks_of("chat", stream=True, reply="Good day."))
    assert (call.request.reply is not None, call.response is not None) == (is_marked, True)


def spoiled(value, chance):
    if chance.random() < 0.12:
        return chance.choice(
            [None, "my secret", 7, 1e400, -1, 10**30, [], {}, [["my secret"]], {"my secret": 1}, "\ud800"]
        )
    if isinstance(value, dict):
        odd = {"cache secret": 5, "secret": "secret", "(unread)": {"secret": 1}}
        return {name: spoiled(item, chance) for name, item in value.items()} | odd
    return [spoiled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("api", APIS)
def test_no_malformed_response_stops_the_recording_or_brings_text_into_it(api):
    chance = random.Random(1)
    whole = json.loads(chunks_of(api, stream=False, reply="a secret")[0])
    stream = [chunk.partition(b"data: ")[2] for chunk in chunks_of(api, stream=True, reply="a secret")]
    stream = [json.loads(each) for each in stream if b"DONE" not in each]
    with cachelab.record() as recording:
        for _ in range(100):
            send(api, [json.dumps(spoiled(whole, chance)).encode()], body_of(api, "a secret"))
            send(api, sse(*(spoiled(each, chance) for each in stream)))
            send(api, [chance.randbytes(50), b"\0" * 20, b"[" * 5000][chance.randrange(3) :])
        send(api, [b'{"error": {"message": "a secret"}, "usage": {"input_tokens": 1}, "id": "secret"}'], status=400)
    assert (len(written(recording)), recording._recorder.missed) == (301, [])
    assert "secret" not in recording.path.read_text()


def test_what_prices_a_response_is_kept():
    usage = {"input_tokens": 1, "speed": "fast", "cache_creation": {"ephemeral_1h_input_tokens": 2}, "cost": 0.5}
    usage |= {"iterations": [{"type": "compaction", "model": "claude-opus-5", "input_tokens": 3}]}
    body = {"id": "a", "model": "b", "service_tier": "flex", "usage": usage}
    body |= {"diagnostics": {"cache_miss_reason": {"type": "system_changed"}}, "prompt_cache_options": {"ttl": "12h"}}
    assert kept("messages", body | {"content": "Hi"}) == {"type": "message"} | body


def test_a_name_that_is_a_key_or_a_place_is_not_kept():
    body = {
        "id": "sk-ant-" + "a" * 30,
        "model": "/home/ann/tiny.gguf",
        "service_tier": "http://host",
        "usage": {"cost": 1},
    }
    assert kept("chat", body) == {"object": "chat.completion", "model": "tiny.gguf", "usage": {"cost": 1}}


@pytest.mark.parametrize(
    ("odd", "cache_read"),
    [
        ({"prompt_tokens_details": {"cached_tokens": "many"}}, None),
        ({"cache_hits": 40}, None),
        ({"cached_tokens": 40, "cache_hits": 40, "cache_miss": 60, "cached_audio": 3}, 40),
        ({"cached_tokens": 40, "cache_1h": 40}, None),
    ],
)
def test_counts_that_we_cannot_read_leave_the_same_doubt_as_in_a_saved_response(odd, cache_read):
    body = {"id": "a", "object": "chat.completion", "usage": {"prompt_tokens": 100, "completion_tokens": 1} | odd}
    for response in (body, kept("chat", body)):
        assert cachelab.load([response]).requests["cache_read"].to_list() == [cache_read]


@pytest.mark.parametrize(
    ("host", "path", "expected"),
    [
        ("api.anthropic.com", "/v1/messages", ("messages", "anthropic", None)),
        ("api.anthropic.com.example.org", "/gateway/v1/messages", ("messages", None, None)),
        ("eu.api.openai.com", "/v1/responses", ("responses", "openai", None)),
        ("a.openai.azure.com", "/openai/deployments/mine/chat/completions", ("chat", "azure", "mine")),
        ("aiplatform.eu.rep.googleapis.com", "/v1/endpoints/1:streamGenerateContent", ("gemini", "google", None)),
        ("api.anthropic.com", "/v1/messages/count_tokens", None),
        ("api.anthropic.com", "/v1/messages/batches", None),
        ("aiplatform.googleapis.com", "/v1/publishers/anthropic/models/count-tokens:rawPredict", None),
        ("api.openai.com", "/v1/threads/thread_1/messages", None),
        ("api.openai.com", "/v1/chat/completions/chatcmpl-1", None),
        ("api.openai.com", "/v1/responses/input_tokens", None),
        ("api.openai.com", "/v1/embeddings", None),
        ("generativelanguage.googleapis.com", "/v1beta/models/a:countTokens", None),
        ("generativelanguage.googleapis.com", "/v1beta/models/a:batchGenerateContent", None),
    ],
)
def test_endpoints(host, path, expected):
    assert endpoint(host, path) == expected
