"""The fields of a request, outside its prompt, that the providers say their caches depend on."""

import re
from functools import lru_cache
from typing import NamedTuple, get_args

from cachelab.model.recording import Api
from cachelab.model.vocabulary import Level
from cachelab.observe.prefix.content import Fields, as_fields, as_json, read_fields
from cachelab.providers.names import base_model


class _Rule(NamedTuple):
    """A field by its path, the first level that a change of it loses, and the values that equal its absence."""

    name: str
    level: Level
    defaults: tuple[object, ...] = ()


_PLAIN_TEXT = ({"type": "text"},)
_KEY = _Rule("prompt_cache_key", "tools")
# Many servers speak Anthropic's or OpenAI's API. A name that shows no maker may be a deployment of their own models.
_OTHER_MAKERS = re.compile(r"deepseek|gemini|gemma|llama|qwen|m[ia]\w*stral|grok|kimi|glm|minimax|gpt-oss")
_OPENAI_EFFORTS = {
    r"gpt-5\.[124](-mini|-nano)?": "none",
    r"o[134](-mini)?|gpt-5(-mini|-nano|\.5|\.6(-\w+)?)?": "medium",
}


def settings_of(api: Api, body: Fields, model: str | None) -> list[tuple[str, Level, str]]:
    """Return the name, the level and the JSON of each setting that is not at its default.

    >>> settings_of("messages", {"speed": "standard", "output_config": {"effort": "low"}}, "claude-opus-5")
    [('model', 'tools', '"claude-opus-5"'), ('output_config.effort', 'messages', '"low"')]
    """
    found: list[tuple[str, Level, str]] = [("model", "tools", as_json(model))] if model else []
    for name, level, defaults in _rules(api, model or ""):
        outer, _, inner = name.partition(".")
        value = _effective(name, as_fields(body.get(outer)).get(inner) if inner else body.get(outer))
        if value is not None and value not in defaults:
            found.append((name, level, as_json(value)))
    return found


def is_claude(model: str | None) -> bool:
    """Tell a Claude model by its name, under any gateway's or cloud's spelling."""
    return "claude" in (model or "").lower()


@lru_cache(maxsize=64)
def _rules(api: Api, model: str) -> tuple[_Rule, ...]:
    name = base_model(model)
    if api == "gemini":
        return (_Rule("cachedContent", "tools"),)
    if is_claude(model):
        return _claude(name)
    if api == "messages":
        return () if _OTHER_MAKERS.search(name) or name.startswith("gpt-") else _claude(name)
    return (_KEY,) if _OTHER_MAKERS.search(name) else _openai(api, name)


def _claude(name: str) -> tuple[_Rule, ...]:
    thinking = "adaptive" if re.fullmatch(r"claude-[a-z]+-[5-9](-\d+)?", name) else "disabled"
    effort = "medium" if name in ("claude-opus-5-5", "claude-haiku-5-5") else "high"
    return (
        _Rule("speed", "system", ("standard",)),
        _Rule("output_config.format", "system"),
        _Rule("output_format", "system"),
        _Rule("thinking", "messages", ({"type": thinking},)),
        _Rule("output_config.effort", "messages", (effort,)),
        _Rule("tool_choice", "messages", ("auto", {"type": "auto"})),
        # Gateways turn these into those above.
        _Rule("response_format", "system", _PLAIN_TEXT),
        _Rule("text.format", "system", _PLAIN_TEXT),
        _Rule("reasoning_effort", "messages"),
        _Rule("reasoning.effort", "messages"),
    )


def _openai(api: Api, name: str) -> tuple[_Rule, ...]:
    efforts = tuple(effort for pattern, effort in _OPENAI_EFFORTS.items() if re.fullmatch(pattern, name))
    is_chat = api == "chat"
    return (
        _KEY,
        _Rule("service_tier", "tools", ("auto", "default")),
        _Rule("parallel_tool_calls", "tools", (True,)),
        _Rule("reasoning_effort" if is_chat else "reasoning.effort", "tools", efforts),
        _Rule("verbosity" if is_chat else "text.verbosity", "tools", ("medium",)),
        _Rule("response_format" if is_chat else "text.format", "system", _PLAIN_TEXT),
    )


# All that can be the `part` of a break. The outline adds `citations`.
NAMES = (
    "model",
    "citations",
    *dict.fromkeys(rule.name for api in get_args(Api) for rule in _rules(api, "")),
)


def _effective(name: str, value: object) -> object:
    """Give one form to the values that mean the same."""
    if type(value) is not dict:
        return "fast" if name == "service_tier" and value == "priority" else value
    fields = read_fields(value)
    if type(fields.get("json_schema")) is dict:
        fields["json_schema"] = read_fields(fields["json_schema"])
    # The first shapes only the response, and the second only says when a request is refused.
    return {part: each for part, each in fields.items() if part not in ("display", "block_binding")}
