"""Reduce a request body to digests and lengths of its instructions and tools."""

import json
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from cachelab.model.vocabulary import Category
from cachelab.observe.prefix.plain import Budget, NotPlainError, OversizeError
from cachelab.observe.prefix.tags import tagged_blocks
from cachelab.text.cleaning import digest

Shape = Literal["openai-chat", "openai-responses", "anthropic"]
CATEGORIES: tuple[Category, ...] = get_args(Category)

_BILLING_HEADER = "x-anthropic-billing-header:"


class Part(NamedTuple):
    """The fingerprint of a category, a tool or a tagged block."""

    digest: str
    length: int
    items: int = 1  # Text blocks or tools.
    named: tuple[tuple[str, "Part"], ...] = ()  # The tools or tagged blocks in it.


class Prefix(NamedTuple):
    """The categories that a payload has. One that is over budget is None."""

    shape: Shape
    parts: dict[Category, Part | None]


def read_prefix(payload: object) -> Prefix | None:
    """Fingerprint a payload, or return None if its shape is not one of the three.

    Raises `NotPlainError`, or `OversizeError` if the messages are too many to look through.

    >>> prefix = read_prefix({"system": "Be brief.", "messages": []})
    >>> prefix.shape, prefix.parts["system"].length
    ('anthropic', 9)
    """
    budget = Budget()
    body = budget.fields(payload)
    shape = _shape(body)
    if shape is None:
        return None
    parts: dict[Category, Part | None] = {}
    for category, places in _gather(body, budget).items():
        try:
            budget.walk(places)
            parts[category] = _tools(places) if category == "tools" else _text(places)
        except OversizeError:
            parts[category] = None
    # An Anthropic request need not have `system`, and then only its tools give it away.
    if shape == "openai-chat" and parts.get("tools") and any("input_schema" in t for t in body.get("tools") or ()):
        shape = "anthropic"
    return Prefix(shape, parts)


def _shape(body: dict[str, Any]) -> Shape | None:
    if "input" in body or "instructions" in body:
        kind = type(body.get("input", ""))
        mixed = "messages" in body or "system" in body
        return "openai-responses" if (kind is list or kind is str) and not mixed else None
    if type(body.get("messages")) is not list:
        return None
    return "anthropic" if "system" in body else "openai-chat"


def _gather(body: dict[str, Any], budget: Budget) -> dict[Category, list[list[Any]]]:
    """Return each category's values with their positions. Of the history, only roles are read."""
    found: dict[Category, list[list[Any]]] = {category: [] for category in CATEGORIES}
    for category in CATEGORIES:
        if category != "developer" and body.get(category) is not None:
            found[category].append([None, body[category]])
    messages = body.get("messages", body.get("input"))
    for position, item in enumerate(messages if type(messages) is list else ()):
        message = budget.fields(item)
        role = message.get("role", "")  # Tool calls and results in `input` have none.
        if type(role) is not str:
            raise NotPlainError
        if role != "system" and role != "developer":
            continue
        content = message.get("content")
        if "tools" in message:
            found["tools"].append([position, message["tools"]])
        # Pi sends tools, and each turn's thinking effort, in messages that say nothing.
        says_nothing = content is None or (type(content) is list and not content)
        if not (says_nothing and ("tools" in message or "output_config" in message)):
            found["system" if role == "system" else "developer"].append([position, content])
    return {category: places for category, places in found.items() if places}


def _text(places: list[list[Any]]) -> Part:
    chunks, texts = [], []
    for position, content in places:
        if type(content) is str:
            chunks += [f"string at {position}", content]
            texts.append(content)
            continue
        blocks = _blocks(content)
        if position is None and blocks and str(blocks[0].get("text")).startswith(_BILLING_HEADER):
            del blocks[0]
        chunks.append(f"{len(blocks)} blocks at {position}")
        for block in blocks:
            text = block.pop("text", "")
            if type(text) is not str:
                raise NotPlainError
            chunks += [_json(sorted(block.items(), key=str)), text]
            texts.append(text)
    tagged = tuple((name, Part(digest(block), len(block))) for name, block in tagged_blocks("\n".join(texts)).items())
    return Part(_digest(chunks), sum(map(len, texts)), len(texts), tagged)


def _tools(places: list[list[Any]]) -> Part:
    chunks, named = [], []
    for position, tools in places:
        chunks.append(f"tools at {position}")
        for tool in _blocks(tools):
            text = _json(tool)
            part = Part(digest(text), len(text))
            described = tool["function"] if type(tool.get("function")) is dict else tool
            named.append((str(described.get("name") or tool.get("type") or "unnamed"), part))
            chunks.append(part.digest)
    return Part(_digest(chunks), sum(part.length for _, part in named), len(named), tuple(named))


def _blocks(value: object) -> list[dict[str, Any]]:
    """Copy a list of objects without their cache breakpoints, which move about and are not part of the prompt."""
    if type(value) is not list or any(type(block) is not dict for block in value):
        raise NotPlainError
    return [{name: field for name, field in block.items() if name != "cache_control"} for block in value]


def _json(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except (UnicodeEncodeError, TypeError):  # Half an emoji or a null key, which only the slower encoder takes.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _digest(chunks: list[str]) -> str:
    """Mix in each chunk's length, so that moving a boundary changes the digest."""
    return digest("".join(f"{len(chunk)}:{chunk}" for chunk in chunks))
