"""What is kept of a response. Every key in the result is one of ours, and every value a number or a short name."""

import re
from functools import cache
from typing import Any

from cachelab.model.recording import Api
from cachelab.observe.recorder.endpoints import model_name
from cachelab.read.wire import reconcile
from cachelab.read.wire.gemini import WireGeminiUsage
from cachelab.read.wire.providers import Usage
from cachelab.text.cleaning import clean

MAX_ITEMS = 100  # Of a list, and of the counts that we have no name for.
_UNREADABLE = "?"  # Stands for a count that is no number. Left out, it could be taken for 0.

_SHAPES: dict[Api, dict[str, str]] = {
    "messages": {"type": "message"},
    "chat": {"object": "chat.completion"},
    "responses": {"object": "response"},
    "gemini": {},
}
_BESIDE_USAGE = frozenset(
    {
        *("id", "model", "service_tier", "responseId", "modelVersion"),
        *("diagnostics.cache_miss_reason.type", "prompt_cache_diagnostics.reason", "prompt_cache_options.ttl"),
    }
)
_MODELS = {"model", "modelVersion"}
_IDS = {"id", "responseId"}
_WORDS = {"type", "reason", "ttl", "speed", "service_tier", "inference_geo", "serviceTier", "trafficType"}
_NAME = re.compile(r"[\w.:/@+=~\[\]-]{1,128}", re.ASCII)
_ID = re.compile(r"[\w=+-]{1,128}", re.ASCII)
_WORD = re.compile(r"[\w-]{1,40}", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,16}(\.[0-9]{1,16})?")
# A cache count that we do not read can put the others in doubt. It is kept under a name that means the same.
_STAND_INS = {"uncached": "uncached", "long_lived": "cache_1h", "part": "cache_text", "whole": "cache"}


def kept(api: Api, body: dict[str, Any]) -> dict[str, Any] | None:
    """Return a response's usage and what else prices it, or None if it has no usage.

    >>> kept("chat", {"id": "a", "choices": ["Hi"], "usage": {"prompt_tokens": 9, "cache of Ann": 4, "note": "Hi"}})
    {'object': 'chat.completion', 'id': 'a', 'usage': {'prompt_tokens': 9, 'other_0_cache': 4}}
    """
    field = "usageMetadata" if api == "gemini" else "usage"
    if not isinstance(given := body.get(field), dict) or not given:
        return None
    known = reconcile.names(WireGeminiUsage if api == "gemini" else Usage)
    usage = _object(given, known, "")
    for number, (name, count) in enumerate(list(reconcile.unread(given, known).items())[:MAX_ITEMS]):
        usage[f"other_{number}_{_STAND_INS[reconcile.meaning(name)]}"] = count
    beside = {name: value for name, value in _object(body, _BESIDE_USAGE, "").items() if value != _UNREADABLE}
    return {**_SHAPES[api], **beside, field: usage}


def _object(given: dict[str, Any], known: frozenset[str], path: str) -> dict[str, Any]:
    values = {name: _value(given[name], known, path, name) for name in _keys(known, path) if name in given}
    return {name: value for name, value in values.items() if value is not None}


@cache
def _keys(known: frozenset[str], path: str) -> list[str]:
    """Return the keys under a path. Those in brackets are the reader's own notes."""
    keys = {name.removeprefix(path).partition(".")[0] for name in known if name.startswith(path)}
    return sorted(key for key in keys if not key.startswith("("))


def _value(value: Any, known: frozenset[str], path: str, name: str) -> Any:
    if value is None:
        return None
    if name in _MODELS | _IDS | _WORDS:
        return _name(model_name(value) if name in _MODELS and isinstance(value, str) else value, name)
    if path + name in known:
        return value if _is_number(value) else _UNREADABLE
    if isinstance(value, list):
        return [_object(item, known, f"{path}{name}.") for item in value[:MAX_ITEMS] if isinstance(item, dict)]
    return _object(value, known, f"{path}{name}.") if isinstance(value, dict) else _UNREADABLE


def _name(value: Any, field: str) -> str | None:
    pattern = _WORD if field in _WORDS else _ID if field in _IDS else _NAME
    return value if isinstance(value, str) and pattern.fullmatch(value) and clean(value) == value else None


def _is_number(value: Any) -> bool:
    return (
        bool(_NUMBER.fullmatch(value))
        if isinstance(value, str)
        else isinstance(value, int | float) and abs(value) < 2**63
    )
