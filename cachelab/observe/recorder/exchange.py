"""One call on its way, and the recorders that are listening. Nothing here raises into the program."""

import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec

from cachelab.model.recording import FORMAT, Call, Request, is_answered
from cachelab.observe.prefix.outline import mark, outline
from cachelab.observe.recorder import sites, whitelist
from cachelab.observe.recorder.answers import ANSWERS
from cachelab.observe.recorder.endpoints import Endpoint, model_name
from cachelab.observe.recorder.events import Events, parsed
from cachelab.observe.recorder.recorder import Recorder, lock
from cachelab.text.cleaning import clean

Ending = Literal["whole", "left", "error"]
Decode = Callable[[bytes], Iterable[bytes]]
Arguments = ParamSpec("Arguments")

# The errors of httpx and aiohttp after which nothing can have been billed.
_NEVER_SENT = {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "ClientConnectorError"}

listening: list[Recorder] = []  # One for each block that is open, so a recorder can be here twice.
conversation: ContextVar[str | None] = ContextVar("cachelab_conversation", default=None)
_sending: ContextVar[bytes | None] = ContextVar("cachelab_sending", default=None)
_open: dict["Exchange", None] = {}
_last_order = 0


def miss(reason: str) -> None:
    """Tell all who listen that a call has passed them by."""
    for recorder in list(listening):
        recorder.miss(reason)


def is_sending() -> bool:
    """Tell whether this thread or task is waiting for the headers of a call that we follow."""
    return _sending.get() is not None


@contextmanager
def guarded() -> Iterator[None]:
    """Let a fault of ours stop the recordings, and not the program."""
    try:
        yield
    except Exception as error:
        for recorder in list(listening):
            recorder.stop(error)


def _while_open(
    method: Callable[Concatenate["Exchange", Arguments], None],
) -> Callable[Concatenate["Exchange", Arguments], None]:
    @wraps(method)
    def safe(self: "Exchange", /, *arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            if self.requests:
                method(self, *arguments, **options)
        except Exception as error:
            for recorder in list(self.requests):
                recorder.stop(error)
            self.drop()

    return safe


def begin(endpoint: Endpoint, content: bytes) -> "Exchange | None":
    """Start to follow a request, unless it is no call or a transport is only passing on one that we follow."""
    recorders = [recorder for recorder in dict.fromkeys(listening) if not recorder.is_stopped]
    if not recorders or content == _sending.get() or not endpoint.takes(body := parsed(content)):
        return None
    return Exchange(endpoint, content, body, recorders)


def leave(recorder: Recorder) -> None:
    """Write the calls that are still under way as far as they have come."""
    for exchange in list(_open):
        exchange.end_for([recorder], "left")


class Exchange:
    """A request and its answer. Each recorder gets it under the same id, so that it counts once in a load of all."""

    def __init__(self, endpoint: Endpoint, content: bytes, body: dict[str, Any], recorders: list[Recorder]) -> None:
        self._endpoint, self._model, self._start = endpoint, endpoint.model_of(body), time.time_ns() // 10**6
        self._content: bytes | None = content
        self._outer: bytes | None = None
        self._status: int | None = None
        self._events, self._answer = Events(), ANSWERS[endpoint.api]()
        self._decode: Decode = lambda chunk: [chunk]
        self._texts: dict[Recorder, list[str]] = {}
        self.requests: dict[Recorder, Request] = {}
        name, place, named = secrets.token_hex(12), sites.place(), conversation.get() or _conversation_of(body)
        for recorder in recorders:
            outlined, self._texts[recorder] = outline(endpoint.api, body, self._model, recorder.digest)
            site = sites.site(place, recorder.folder, recorder.digest) if place else None
            self.requests[recorder] = Request(name, recorder.key, time.time_ns(), outlined, site, named)
        _open[self] = None

    def __enter__(self) -> None:
        """Enclose the wait for the response's headers."""
        self._outer = _sending.get()
        _sending.set(self._content)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        _sending.set(self._outer)
        self._content = self._outer = None
        if error is not None:
            if any(kind.__name__ in _NEVER_SENT for kind in type(error).__mro__):
                self._status = 0
            self.fail(error)

    @_while_open
    def respond(self, status: int, decode: Decode | None = None) -> None:
        """Note that the headers have come."""
        global _last_order
        self._status, self._decode = status, decode or self._decode
        texts, self._texts = self._texts, {}
        with lock:
            order = _last_order = max(time.time_ns(), _last_order + 1)
            for recorder, request in list(self.requests.items()):
                request.order = order
                if self._is_served():
                    recorder.see(request, texts[recorder])

    @_while_open
    def feed(self, chunk: bytes) -> None:
        """Read a piece of the body. A program can send its next request before it closes a stream that is over."""
        if self._is_served():
            for decoded in self._decode(chunk):
                for document in self._events.feed(decoded):
                    self._answer.add(document, is_stream=True)
            if self._answer.is_over:
                self.end("whole")

    def fail(self, error: BaseException) -> None:
        """Cancellation, an interrupt and the closing of a generator are the program's own doing."""
        self.end("error" if isinstance(error, Exception) else "left")

    @_while_open
    def end(self, how: Ending) -> None:
        if how == "whole" or not self._events.is_stream:
            for document in self._events.end():
                self._answer.add(document, self._events.is_stream)
        self.end_for(list(self.requests), how)

    @_while_open
    def end_for(self, recorders: list[Recorder], how: Ending) -> None:
        with lock:
            for recorder in recorders:
                if request := self.requests.get(recorder):
                    call = self._call(request, recorder.digest, how)
                    if self.requests.pop(recorder, None):  # Else the garbage collector has just ended it.
                        recorder.write(call)
            if not self.requests:
                self.drop()

    def drop(self) -> None:
        """Forget the call, and free what was held of it."""
        _open.pop(self, None)
        self.requests = {}
        self._events, self._answer, self._texts = Events(), ANSWERS[self._endpoint.api](), {}

    def _is_served(self) -> bool:
        return is_answered(self._status or 0)

    def _call(self, request: Request, digest: Callable[[str], str], how: Ending) -> Call:
        answer = self._answer
        is_read = self._is_served() and not self._events.is_too_large
        if is_read and (text := answer.text()) is not None:
            request.reply = mark(text.strip(), answer.call_id, digest)
        if isinstance(name := answer.body.get("id") or answer.body.get("responseId"), str):
            request.response = digest(name)
        response = whitelist.kept(self._endpoint.api, answer.body)
        if answer.has_failed or (how == "whole" and is_read and not answer.is_finished):
            how = "error"
        elif how == "left" and answer.is_finished and response:
            how = "whole"
        return Call(
            format=FORMAT,
            request=request,
            start=self._start,
            end=max(self._start, time.time_ns() // 10**6),
            status=self._status,
            provider=self._endpoint.provider,
            model=model_name(self._model) if self._model else None,
            response=response,
            ended=how,
            simulated=answer.body.get("simulated") is True,
        )


def _conversation_of(body: dict[str, Any]) -> str | None:
    match body.get("conversation"):
        case str(name) | {"id": str(name)} if name:
            return clean(name)
    return None


def _leave_to_parent() -> None:
    for exchange in list(_open):
        exchange.drop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
