"""Notice the calls to a model that we cannot record, so that a recording does not seem whole when it is not."""

import re
from contextlib import suppress
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from cachelab.observe.recorder import exchange
from cachelab.observe.recorder.endpoints import endpoint
from cachelab.observe.recorder.events import parsed
from cachelab.observe.recorder.patches import Method, Patch

# Each has a path, and a field that tells its body from that of another service.
_OTHER_APIS = {
    "Google's Interactions API": (re.compile(r"/v1\w*/(projects/.+/)?interactions$"), "input"),
    "Bedrock's Converse API": (re.compile(r"/model/.+/converse(-stream)?$"), "messages"),
    "OpenAI's compaction endpoint": (re.compile(r"/responses/compact$"), "model"),
    "the old Completions API": (re.compile(r"(?<!/chat)/completions$"), "prompt"),
}
_SOCKETS = re.compile(r"/v1/(responses|realtime)$|/openai/realtime$|BidiGenerateContent|/v1\w*/.*interactions")


def path_of(url: object) -> str:
    """Return the path of a URL. A wrong one is for the library to refuse."""
    with suppress(ValueError):
        return urlsplit(str(url)).path
    return ""


def check(library: str, path: str, body: Any) -> None:
    """Look at a POST that is not recorded."""
    if exchange.is_sending():  # The library is the transport of a call that is.
        return
    if (called := endpoint("", path)) and called.takes(_document(body)):
        exchange.miss(f"Calls that went through {library} were not recorded.")
    for name, (pattern, field) in _OTHER_APIS.items():
        if pattern.search(path) and isinstance(document := _document(body), dict) and field in document:
            exchange.miss(f"Calls to {name} were not recorded.")


def _document(body: Any) -> Any:
    return parsed(body) if isinstance(body, str | bytes) else body


def _of_urllib3(original: Method, _module: ModuleType) -> Method:
    def urlopen(pool: Any, method: str, url: str, *arguments: Any, **options: Any) -> Any:
        if method == "POST":
            with exchange.guarded():
                check("requests, boto3 or urllib3", path_of(url), arguments[0] if arguments else options.get("body"))
        return original(pool, method, url, *arguments, **options)

    return urlopen


def _of_websockets(original: Method, _module: ModuleType) -> Method:
    def connect(*arguments: Any, **options: Any) -> Any:
        handshake = original(*arguments, **options)
        with exchange.guarded():
            if _SOCKETS.search(path_of(getattr(handshake, "path", ""))):
                exchange.miss("Calls over a WebSocket were not recorded.")
        return handshake

    return connect


PATCHES = (
    Patch("urllib3.connectionpool", "HTTPConnectionPool", "urlopen", _of_urllib3),
    Patch("websockets.client", "ClientProtocol", "connect", _of_websockets),
)
