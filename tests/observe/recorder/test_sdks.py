"""The real SDKs and HTTP libraries, against a mock provider."""

import asyncio
import contextlib
import gc
import gzip
import inspect
import json
import queue
import sys
import threading

import pytest

import cachelab
from cachelab.observe.recorder import exchange
from tests.observe.recorder.calls import PATHS, body_of, chunks_of, run, written
from tests.programs import APIS, KEY, MODELS, OUTPUT_TOKENS, Provider, ask

pytestmark = pytest.mark.external
URL = "http://provider.invalid/v1/chat/completions"
HELLO = {"max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture(params=["httpx2", "httpx"])
def httpx(request):
    return pytest.importorskip(request.param)


def answering(httpx, respond, kind="Client", **options):
    return getattr(httpx, kind)(transport=httpx.MockTransport(respond), **options)


def endings(recording):
    return [(call.status, call.ended, call.response is not None) for call in written(recording)]


async def ask_async(api, client, **options):
    answer = await ask(api, client, **options)
    return [event async for event in answer] if options.get("stream") else answer


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_client_that_exists_is_recorded_and_sends_the_same(api, asynchronous):
    provider = Provider("A secret reply.", "A secret reply.")
    client = provider.client(api, asynchronous)

    def talk(stream, *turns):
        options = {"system": "A secret prompt.", "turns": turns, "stream": stream}
        if asynchronous:
            return asyncio.run(ask_async(api, client, **options))
        return list(ask(api, client, **options))

    talk(False, "Hello")
    with cachelab.record() as recording:
        talk(False, "Hello")
        talk(True, "Hello", "A secret reply.", "More")
    assert provider.seen[0] == provider.seen[1]
    first, second = written(recording)
    assert first.request.reply == second.request.outline.answer is not None
    rows = recording.history.requests.select("model", "output", "session_id").unique().rows()
    assert (rows, recording._recorder.missed) == ([(MODELS[api], OUTPUT_TOKENS, first.request.id)], [])
    assert [word for word in ("secret", KEY, "api.", "/v1") if word in recording.path.read_text()] == []


def test_the_sdks_wrappers_and_retries():
    provider = Provider(529, 500)
    messages, responses = provider.anthropic().messages, provider.openai().responses
    options = HELLO | {"model": "claude-opus-5"}
    with cachelab.record() as recording:
        assert messages.with_raw_response.create(**options).parse().content[0].text == "Answer 3."
        with messages.with_streaming_response.create(**options) as response:
            assert response.json()["content"][0]["text"] == "Answer 4."
        with messages.stream(**options) as stream:
            assert stream.get_final_text() == "Answer 5."
        with responses.stream(model="gpt-5", input="Hello") as stream:
            assert stream.get_final_response().output_text == "Answer 6."
        with messages.stream(**options) as stream:
            next(iter(stream))
        messages.count_tokens(model="claude-opus-5", messages=HELLO["messages"])
    failed = [(529, "whole", False), (500, "whole", False)]
    assert endings(recording) == [*failed, *[(200, "whole", True)] * 4, (200, "left", True)]
    assert "Hello" not in recording.path.read_text()  # The errors quote the request.


def test_the_clients_of_the_clouds():
    anthropic, openai = pytest.importorskip("anthropic"), pytest.importorskip("openai")
    mock = {"http_client": Provider().http_client()}
    azure = openai.AzureOpenAI(azure_endpoint="https://a.openai.azure.com", api_key=KEY, api_version="1", **mock)
    vertex = anthropic.AnthropicVertex(region="us-east5", project_id="a", access_token=KEY, **mock)
    bedrock = anthropic.AnthropicBedrock(aws_region="us-east-1", api_key=KEY, **mock)
    profile = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-5"
    with cachelab.record() as recording:
        ask("chat", azure)
        vertex.messages.create(model="claude-opus-5", **HELLO)
        bedrock.messages.create(model=profile, **HELLO)
    assert [(call.provider, call.model) for call in written(recording)] == [
        ("azure", "gpt-5"),
        ("google", "claude-opus-5"),
        ("amazon-bedrock", "us.anthropic.claude-opus-5"),
    ]
    assert "123456789012" not in recording.path.read_text()


def test_a_thread_that_ran_before_the_block_is_recorded():
    client, go = Provider().openai(), queue.Queue()
    thread = threading.Thread(target=lambda: ask("chat", client, go.get()))
    thread.start()
    with cachelab.record() as recording:
        go.put("Be brief.")
        thread.join()
    assert endings(recording) == [(200, "whole", True)]


def test_a_library_that_is_imported_inside_the_block_is_recorded_even_under_an_alias():
    pytest.importorskip("httpx2")
    program = """
        from tests.observe.recorder.calls import Provider, body_of
        with Provider().serving() as url, cachelab.record() as recording:
            print({"httpx", "httpx2", "aiohttp"} & set(sys.modules))
            import httpx2
            httpx2.alias_httpx()
            import httpx._client
            httpx.post(f"{url}/chat/completions", json=body_of(), trust_env=False)
        print(recording, hasattr(httpx.Client._send_single_request, "__wrapped__"))
    """
    assert run(program) == (0, "set()\n<Recording of 1 call with 0 breaks> False\n", "")


def test_leaving_by_an_exception_restores_everything(httpx):
    def state():
        kinds = httpx.Client, httpx.AsyncClient, asyncio.BaseEventLoop
        return [dict(vars(kind)) for kind in kinds], list(sys.meta_path)

    before = state()
    with contextlib.suppress(KeyError), cachelab.record():
        assert state() != before
        assert inspect.iscoroutinefunction(httpx.AsyncClient._send_single_request)
        raise KeyError
    assert state() == before


@pytest.mark.parametrize("stream", [False, True])
def test_compressed_chunks_pass_unchanged_and_at_once(httpx, stream):
    packed, sent = gzip.compress(b"".join(chunks_of("chat", stream))), []

    def chunks():
        for start in range(0, len(packed), 10):
            sent.append(packed[start : start + 10])
            yield sent[-1]

    client = answering(httpx, lambda _: httpx.Response(200, headers={"content-encoding": "gzip"}, content=chunks()))
    with cachelab.record() as recording, client.stream("POST", URL, json=body_of()) as response:
        for count, chunk in enumerate(response.iter_raw(), 1):
            assert (chunk, count) == (sent[-1], len(sent))
    assert (b"".join(sent), endings(recording)) == (packed, [(200, "whole", True)])
    assert response.elapsed.total_seconds() > 0


def test_damaged_compression_is_the_programs_error_and_no_fault_of_ours(httpx):
    client = answering(
        httpx, lambda _: httpx.Response(200, headers={"content-encoding": "gzip"}, content=iter([b"no"]))
    )
    with cachelab.record() as recording, pytest.raises(httpx.DecodingError):
        client.post(URL, json=body_of())
    assert ([call.response for call in written(recording)], recording._recorder.missed) == ([None], [])


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_that_is_already_read(httpx, stream):
    content = gzip.compress(b"".join(chunks_of("chat", stream)))
    client = answering(httpx, lambda _: httpx.Response(200, headers={"content-encoding": "gzip"}, content=content))
    with cachelab.record() as recording:
        assert client.post(URL, json=body_of()).content == gzip.decompress(content)
    assert endings(recording) == [(200, "whole", True)]


@pytest.mark.parametrize(("target", "calls"), [("/v2/chat/completions", 1), ("/elsewhere", 0)])
def test_a_redirect_is_no_call_of_its_own(httpx, target, calls):
    class Transport(httpx.BaseTransport):
        def handle_request(self, request):
            if request.url.path == target:
                return httpx.Response(200, content=chunks_of("chat", stream=False)[0])
            return httpx.Response(307, headers={"location": target})

    with cachelab.record() as recording:
        httpx.Client(transport=Transport(), follow_redirects=True).post(URL, json=body_of())
    assert (endings(recording), len(recording._recorder.missed)) == ([(200, "whole", True)] * calls, 1 - calls)


def test_a_transport_that_passes_a_call_to_another_client_counts_it_once(httpx):
    inner = httpx.Client(transport=Provider().transport(httpx.__name__))
    with cachelab.record() as recording:
        answering(httpx, inner.send).post(URL, json=body_of())
    assert endings(recording) == [(200, "whole", True)]


def test_other_traffic_is_left_alone(httpx):
    client = answering(httpx, lambda _: httpx.Response(200, content=iter([b"{}"])))
    with cachelab.record() as recording:
        responses = [
            client.get(URL),
            client.post("http://survey.invalid/responses", json={"answers": []}),
            client.post("http://crm.invalid/v1/interactions", json={"note": 1}),
            client.post("http://mail.invalid/v1/messages", data={"to": "ann"}),
        ]
    assert {type(response.stream).__name__ for response in responses} == {"BoundSyncStream"}
    assert (recording._recorder.calls, recording._recorder.missed) == (0, [])


def test_a_stream_that_is_forgotten_or_outlives_the_block(httpx):
    client = httpx.Client(transport=Provider().transport(httpx.__name__))
    request = client.build_request("POST", URL, json=body_of(stream=True))
    with cachelab.record() as recording:
        client.send(request, stream=True)
        gc.collect()
        assert recording._recorder.calls == 1
        late = client.send(request, stream=True)
    assert late.read().endswith(b"[DONE]\n\n")
    assert (endings(recording), exchange._open) == ([(200, "left", False)] * 2, {})


@pytest.mark.parametrize(
    ("name", "at_once", "later"),
    [
        ("ConnectError", (0, "error"), (200, "error")),
        ("ReadTimeout", (None, "error"), (200, "error")),
        ("KeyboardInterrupt", (None, "left"), (200, "left")),
    ],
)
def test_an_error_reaches_the_program_as_it_is(httpx, name, at_once, later):
    error = getattr(httpx, name, KeyboardInterrupt)("a secret")

    def fail(_):
        raise error

    with cachelab.record() as recording:
        for respond in (fail, lambda _: httpx.Response(200, content=map(fail, [1]))):
            with pytest.raises(type(error)) as raised:
                answering(httpx, respond).post(URL, json=body_of())
            assert raised.value is error
    assert endings(recording) == [(*at_once, False), (*later, False)]


def test_cancelling_passes_through(httpx):
    async def main():
        waiting = asyncio.Event()

        async def wait(_=None):
            waiting.set()
            await asyncio.Event().wait()

        async def chunks():
            yield chunks_of("chat", stream=True)[0]
            await wait()

        for respond in (wait, lambda _: httpx.Response(200, content=chunks())):
            task = asyncio.create_task(answering(httpx, respond, "AsyncClient").post(URL, json=body_of()))
            await waiting.wait()
            waiting.clear()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task

    with cachelab.record() as recording:
        asyncio.run(main())
        assert endings(recording) == [(None, "left", False), (200, "left", False)]


def test_a_fault_before_the_request_does_not_keep_it_back(httpx, monkeypatch):
    monkeypatch.setattr(exchange, "outline", None)
    with cachelab.record() as recording:
        response = httpx.Client(transport=Provider().transport(httpx.__name__)).post(URL, json=body_of())
    assert response.json()["choices"][0]["message"]["content"] == "Answer 1."
    assert "TypeError" in recording._recorder.missed[0]


@pytest.mark.filterwarnings("ignore:Inheritance class")  # Of the SDK.
def test_googles_async_calls_through_aiohttp():
    pytest.importorskip("aiohttp")
    genai, provider = pytest.importorskip("google.genai"), Provider()

    async def main(url):
        client = genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url})
        await ask_async("gemini", client.aio)
        with cachelab.record() as recording:
            assert (await ask_async("gemini", client.aio)).text == "Answer 2."
            assert [chunk.text for chunk in await ask_async("gemini", client.aio, stream=True)] == ["Answer", " 3."]
            provider.replies.append(400)
            with pytest.raises(genai.errors.ClientError):
                await ask_async("gemini", client.aio)
        assert client._api_client._use_aiohttp()
        await client.aio.aclose()
        return recording

    with provider.serving() as url:
        recording = asyncio.run(main(url))
    assert provider.seen[0] == provider.seen[1]
    assert (endings(recording), recording._recorder.missed) == (
        [(200, "whole", True)] * 2 + [(400, "whole", False)],
        [],
    )


def test_calls_that_pass_us_by_are_told_once_each(capsys):
    aiohttp, urllib3, httpx2 = map(pytest.importorskip, ("aiohttp", "urllib3", "httpx2"))
    websockets = pytest.importorskip("websockets.sync.client")

    async def post(url):
        async with aiohttp.ClientSession() as session, session.post(url, json=body_of()) as response:
            await response.read()

    def connect(url):
        with pytest.raises(Exception, match="HTTP"), websockets.connect(url.replace("http", "ws"), proxy=None):
            pass

    client = answering(httpx2, lambda _: httpx2.Response(200))
    with Provider().serving() as url, urllib3.PoolManager() as pool, cachelab.record() as recording:
        pool.request("POST", f"{url}/orders", json={})
        connect(f"{url}/prices")
        assert recording._recorder.missed == []
        for _ in range(2):
            pool.request("POST", url + PATHS["chat"], json=body_of())
            asyncio.run(post(url + PATHS["chat"]))
            connect(f"{url}/v1/responses")
            client.post("http://provider.invalid/v1beta/interactions", json={"input": "Hello"})
            client.post(URL, content=iter([json.dumps(body_of()).encode()]))
    assert capsys.readouterr().err.splitlines() == [
        "cachelab: Calls that went through requests, boto3 or urllib3 were not recorded.",
        "cachelab: Calls that went through aiohttp were not recorded.",
        "cachelab: Calls over a WebSocket were not recorded.",
        "cachelab: Calls to Google's Interactions API were not recorded.",
        "cachelab: Calls whose request was streamed or compressed were not recorded.",
    ]
