"""Follow the async calls of Google's SDK, which go through aiohttp wherever that is installed."""

from collections.abc import AsyncIterator, Awaitable, Mapping
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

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


def _begin(method: str, url: Any, options: dict[str, Any]) -> Exchange | None:
    """Only the SDK's calls are followed, since other code may need its response's reader to be aiohttp's own."""
    if not exchange.listening or str(method).upper() != "POST":
        return None
    with exchange.guarded():
        path, data, headers = unseen.path_of(url), options.get("data"), options.get("headers")
        is_googles = isinstance(headers, Mapping) and "x-goog-api-client" in headers and isinstance(data, str | bytes)
        if is_googles and path and (called := endpoint(urlsplit(str(url)).hostname or "", path)):
            return exchange.begin(called, data.encode(errors="replace") if isinstance(data, str) else options["data"])
        unseen.check("aiohttp", path, options.get("json") or data)
    return None


def _follow(response: Any, followed: Exchange) -> None:
    with exchange.guarded():
        followed.respond(response.status)
        if isinstance(body := getattr(response, "_body", None), bytes):  # A mock's response is read from the start.
            followed.feed(body)
            followed.end("whole")
        else:
            response.content = _Tee(response.content, followed)


def _of_sessions(original: Method, _module: ModuleType) -> Method:
    async def request(session: Any, method: str, str_or_url: Any, *arguments: Any, **options: Any) -> Any:
        if (followed := _begin(method, str_or_url, options)) is None:
            return await original(session, method, str_or_url, *arguments, **options)
        with followed:
            response = await original(session, method, str_or_url, *arguments, **options)
        _follow(response, followed)
        return response

    return request


PATCHES = (Patch("aiohttp.client", "ClientSession", "_request", _of_sessions, is_needed=True),)
