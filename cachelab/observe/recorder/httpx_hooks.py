"""Follow the calls that go through httpx2 or httpx.

The wrapped method sends one attempt, after authentication and the client's own hooks, to whichever transport it has.
"""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from functools import cache
from types import ModuleType
from typing import Any

from cachelab.observe.recorder import exchange, unseen
from cachelab.observe.recorder.endpoints import endpoint
from cachelab.observe.recorder.exchange import Decode, Exchange
from cachelab.observe.recorder.patches import Method, Patch


class _Tee:
    """Stands in for a response's stream, and shows each chunk to the exchange on its way."""

    def __init__(self, stream: Any, followed: Exchange) -> None:
        self._stream, self._followed = stream, followed

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)

    def __del__(self) -> None:
        self._followed.end("left")


class _SyncTee(_Tee):
    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self._stream:
                self._followed.feed(chunk)
                yield chunk
        except BaseException as error:
            self._followed.fail(error)
            raise
        self._followed.end("whole")

    def close(self) -> None:
        self._followed.end("left")
        self._stream.close()


class _AsyncTee(_Tee):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self._stream)
        try:
            async for chunk in chunks:
                self._followed.feed(chunk)
                yield chunk
        except BaseException as error:
            self._followed.fail(error)
            raise
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()
        self._followed.end("whole")

    async def aclose(self) -> None:
        self._followed.end("left")
        await self._stream.aclose()


@cache
def _tee(methods: type, base: type) -> type:
    """Each library checks that a stream is of its own class."""
    return type("RecordedStream", (methods, base), {})


def _begin(request: Any) -> Exchange | None:
    if not exchange.listening:
        return None
    with exchange.guarded():
        if request.method != "POST":
            return None
        # After a redirect, a request has only its stream. This kind can be read again.
        content = b"".join(request.stream) if type(request.stream).__name__ == "ByteStream" else None
        if not (called := endpoint(request.url.host, request.url.path)):
            unseen.check("httpx", request.url.path, content)
        elif content is None or "content-encoding" in request.headers:
            exchange.miss("Calls whose request was streamed or compressed were not recorded.")
        else:
            return exchange.begin(called, content)
    return None


def _follow(response: Any, followed: Exchange, tee: type, module: ModuleType) -> None:
    with exchange.guarded():
        library = sys.modules[module.__name__.partition(".")[0]]
        if response.has_redirect_location:
            followed.drop()
            if not endpoint("", unseen.path_of(response.headers["location"])):
                exchange.miss("Calls that were redirected to an unknown path were not recorded.")
        elif response.is_closed or hasattr(response, "_content"):  # A mock's response is read from the start.
            followed.respond(response.status_code)
            followed.feed(getattr(response, "_content", b""))
            followed.end("whole")
        else:
            followed.respond(response.status_code, _decoder(response, library))
            base = library.SyncByteStream if tee is _SyncTee else library.AsyncByteStream
            response.stream = _tee(tee, base)(response.stream, followed)


def _decoder(response: Any, library: ModuleType) -> Decode | None:
    """Return a second decoder of the library's own, so that we can read whatever compression the program can."""
    if not (encoding := response.headers.get("content-encoding")):
        return None
    twin = library.Response(200, headers={"content-encoding": encoding}, stream=response.stream)

    def decode(chunk: bytes) -> Iterable[bytes]:
        try:
            decoded = twin._get_content_decoder().decode(chunk) if chunk else b""
            yield from [decoded] if isinstance(decoded, bytes) else decoded
        except library.DecodingError:  # The program is about to get the same error.
            return

    return decode


def _of_sync(original: Method, module: ModuleType) -> Method:
    def send(client: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if (followed := _begin(request)) is None:
            return original(client, request, *arguments, **options)
        with followed:
            response = original(client, request, *arguments, **options)
        _follow(response, followed, _SyncTee, module)
        return response

    return send


def _of_async(original: Method, module: ModuleType) -> Method:
    async def send(client: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if (followed := _begin(request)) is None:
            return await original(client, request, *arguments, **options)
        with followed:
            response = await original(client, request, *arguments, **options)
        _follow(response, followed, _AsyncTee, module)
        return response

    return send


PATCHES = tuple(
    Patch(f"{library}._client", owner, "_send_single_request", wrap, is_needed=True)
    for library in ("httpx2", "httpx")
    for owner, wrap in (("Client", _of_sync), ("AsyncClient", _of_async))
)
