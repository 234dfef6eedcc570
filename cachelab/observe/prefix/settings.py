"""The fields of a request, outside its prompt, that the providers say their caches depend on."""

from collections.abc import Iterator
from typing import NamedTuple

from cachelab.model.vocabulary import Level
from cachelab.observe.prefix.content import Fields, as_fields, read_fields


class Rule(NamedTuple):
    """A field by its path, the first level that a change of it loses, and the values that equal its absence."""

    name: str
    level: Level
    defaults: tuple[object, ...] = ()


CLAUDE = (
    Rule("speed", "system", ("standard",)),
    Rule("output_config.format", "system"),
    Rule("output_format", "system"),
    Rule("thinking", "messages", ({"type": "disabled"},)),
    Rule("output_config.effort", "messages", ("high",)),
    Rule("tool_choice", "messages", ("auto", {"type": "auto"})),
)
# What gateways turn into the fields above.
CLAUDE_BY_GATEWAY = (
    *CLAUDE,
    Rule("response_format", "system", ({"type": "text"},)),
    Rule("reasoning_effort", "messages"),
    Rule("reasoning.effort", "messages"),
)
_OPENAI = (
    Rule("prompt_cache_key", "tools"),
    Rule("service_tier", "tools", ("auto", "default")),
    Rule("parallel_tool_calls", "tools", (True,)),
)
CHAT = (
    *_OPENAI,
    Rule("reasoning_effort", "tools"),
    Rule("verbosity", "tools", ("medium",)),
    Rule("response_format", "system", ({"type": "text"},)),
)
RESPONSES = (
    *_OPENAI,
    Rule("reasoning.effort", "tools"),
    Rule("text.verbosity", "tools", ("medium",)),
    Rule("text.format", "system", ({"type": "text"},)),
)
GEMINI = (Rule("cachedContent", "tools"),)
# All that can be the `part` of a break. The outline adds the first two.
NAMES = tuple(
    dict.fromkeys(("model", "citations", *(rule.name for rule in (*CLAUDE_BY_GATEWAY, *CHAT, *RESPONSES, *GEMINI))))
)


def chosen(rules: tuple[Rule, ...], body: Fields) -> Iterator[tuple[Rule, object]]:
    """Give each rule whose field is not at its default, with the value.

    >>> body = {"speed": "standard", "output_config": {"effort": "low"}}
    >>> [(rule.name, value) for rule, value in chosen(CLAUDE, body)]
    [('output_config.effort', 'low')]
    """
    for rule in rules:
        outer, _, inner = rule.name.partition(".")
        value = as_fields(body.get(outer)).get(inner) if inner else body.get(outer)
        if type(value) is dict:
            value = read_fields(value | _without_effect(rule.name, value))
        if value == "priority":
            value = "fast"  # Two names of one tier.
        if value is not None and value not in rule.defaults:
            yield rule, value


def _without_effect(name: str, value: Fields) -> Fields:
    """Blank the parts of a setting that leave the prompt as it is."""
    if name == "thinking":
        return {"display": None, "block_binding": None}
    if name == "tool_choice":
        return {"disable_parallel_tool_use": value.get("disable_parallel_tool_use") or None}
    return {"json_schema": read_fields(value["json_schema"])} if type(value.get("json_schema")) is dict else {}
