"""Follow the async calls of Google's SDK, which go through aiohttp wherever that is installed."""

from collections.abc import AsyncIterator, Awaitable
from types import ModuleType
from typing import Any

from cachelab.observe.recorder import exchange, unseen
from cachelab.observe.recorder.endpoints import endpoint
from cachelab.observe.recorder.exchange import Exchange
from cachelab.observe.recorder.patches import Method, Patch


class _Tee:
    """Stands in for a response's reader, and shows the exchange what the program reads."""

    def __init__(self, reader: Any, followed: Exchange) -> None:
        self._reader, self._followed = reader, followed

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_reader"), name)
        if name in ("read", "readany", "readline", "readuntil", "readexactly"):
            return lambda *arguments, **options: self._read(found(*arguments, **options))
        if name in ("iter_any", "iter_chunked"):
            return lambda *arguments, **options: _Chunks(found(*arguments, **options), self)
        return found

    def __aiter__(self) -> AsyncIterator[bytes]:
        return _Chunks(aiter(self._reader), self)

    def __del__(self) -> None:
        self._followed.end("left")

    async def _read(self, reading: Awaitable[bytes]) -> bytes:
        try:
            chunk = await reading
        except StopAsyncIteration:
            self._followed.end("whole")
            raise
        except BaseException as error:
            self._followed.fail(error)
            raise
        self._followed.feed(chunk)
        if self._reader.at_eof():
            self._followed.end("whole")
        return chunk


class _Chunks(AsyncIterator[bytes]):
    def __init__(self, chunks: AsyncIterator[bytes], tee: _Tee) -> None:
        self._chunks, self._tee = chunks, tee

    async def __anext__(self) -> bytes:
        return await self._tee._read(anext(self._chunks))


def _begin(method: str, url: Any, data: Any) -> Exchange | None:
    if not exchange.listening or not isinstance(data, str | bytes):
        return None
    with exchange.guarded():
        host, path = unseen.parts(url)
        if str(method).upper() == "POST" and (called := endpoint(host, path)):
            return exchange.begin(called, data.encode(errors="replace") if isinstance(data, str) else data)
    return None


def _of_sessions(original: Method, _module: ModuleType) -> Method:
    async def request(session: Any, method: str, str_or_url: Any, *arguments: Any, **options: Any) -> Any:
        if (followed := _begin(method, str_or_url, options.get("data"))) is None:
            return await original(session, method, str_or_url, *arguments, **options)
        with followed.sending():
            response = await original(session, method, str_or_url, *arguments, **options)
        with exchange.guarded():
            followed.respond(response.status)
            response.content = _Tee(response.content, followed)
        return response

    return request


PATCHES = (
    Patch("aiohttp.client", "ClientSession", "_request", _of_sessions, "This version of aiohttp cannot be recorded."),
)
