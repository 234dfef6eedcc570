"""Take the instructions and tools out of a payload that nobody has vouched for. Of the history, only roles are read."""

from itertools import count
from typing import Any, Literal, NamedTuple, get_args

from msgspec import structs

from cachelab.model.recording import Api, Outline, Request
from cachelab.model.vocabulary import Category
from cachelab.observe.prefix.content import INSTRUCTING_ROLES, Fields
from cachelab.observe.prefix.outline import outline
from cachelab.observe.prefix.plain import Budget, NotPlainError, OversizeError
from cachelab.text.cleaning import digest

Shape = Literal["openai-chat", "openai-responses", "anthropic"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
_APIS: dict[Shape, Api] = {"anthropic": "messages", "openai-chat": "chat", "openai-responses": "responses"}

Places = list[list[Any]]  # Each is the index of a message, or None for a field of the request, and the value there.


class Head(NamedTuple):
    """The categories that a payload has, as plain data. One that is over budget is None."""

    shape: Shape
    categories: dict[Category, Places | None]


def head_of(payload: object) -> Head | None:
    """Return a payload's categories, or None if its shape is not one of the three.

    Raises `NotPlainError`, or `OversizeError` if the messages are too many to look through.

    >>> head_of({"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]})
    Head(shape='anthropic', categories={'system': [[None, 'Be brief.']]})
    """
    budget = Budget()
    body = budget.fields(payload)
    shape = _shape(body)
    if shape is None:
        return None
    categories: dict[Category, Places | None] = {}
    for category, places in _gather(body, budget).items():
        try:
            budget.walk(places)
        except OversizeError:
            categories[category] = None
        else:
            categories[category] = _checked(category, places)
    # An Anthropic request need not have `system`, and then only its tools give it away.
    if shape == "openai-chat" and categories.get("tools") and any("input_schema" in t for t in body.get("tools") or ()):
        shape = "anthropic"
    return Head(shape, categories)


def request_of(head: Head) -> Request:
    """Outline the categories as a recording would, with one empty message in place of the history.

    Tools have digests for names.
    """
    body: Fields = {}
    messages: dict[int, Fields] = {}
    for category, places in head.categories.items():
        for position, value in places or ():
            if position is None:
                body[category] = value
            elif category == "tools":
                messages.setdefault(position, {"role": "system"})["tools"] = value
            else:
                messages[position] = {"role": category, "content": value}
    messages[next(position for position in count() if position not in messages)] = {"role": "user"}
    positions = sorted(messages)
    body["input" if head.shape == "openai-responses" else "messages"] = [messages[each] for each in positions]
    found, _ = outline(_APIS[head.shape], body, None, digest)
    blocks = tuple(
        structs.replace(
            block,
            index=positions[block.index] if block.level == "messages" else block.index,
            name=block.name and digest(block.name),
        )
        for block in found.blocks
    )
    return Request("", "", 0, Outline(found.api, blocks, automatic=True))


def _shape(body: Fields) -> Shape | None:
    if "input" in body or "instructions" in body:
        kind = type(body.get("input", ""))
        mixed = "messages" in body or "system" in body
        return "openai-responses" if (kind is list or kind is str) and not mixed else None
    if type(body.get("messages")) is not list:
        return None
    return "anthropic" if "system" in body else "openai-chat"


def _gather(body: Fields, budget: Budget) -> dict[Category, Places]:
    found: dict[Category, Places] = {category: [] for category in CATEGORIES}
    for category in CATEGORIES:
        if category != "developer" and body.get(category) is not None:
            found[category].append([None, body[category]])
    messages = body.get("messages", body.get("input"))
    for position, item in enumerate(messages if type(messages) is list else ()):
        message = budget.fields(item)
        role = message.get("role", "")  # Tool calls and results in `input` have none.
        if type(role) is not str:
            raise NotPlainError
        if role not in INSTRUCTING_ROLES:
            continue
        content = message.get("content")
        if "tools" in message:
            found["tools"].append([position, message["tools"]])
        # Pi sends tools, and each turn's thinking effort, in messages that say nothing.
        says_nothing = content is None or (type(content) is list and not content)
        if not (says_nothing and ("tools" in message or "output_config" in message)):
            found["system" if role == "system" else "developer"].append([position, content])
    return {category: places for category, places in found.items() if places}


def _checked(category: Category, places: Places) -> Places:
    """Make sure that each value is a list of tools, or else a string or a list of blocks."""
    for _, value in places:
        if type(value) is str and category != "tools":
            continue
        if type(value) is not list or any(type(each) is not dict for each in value):
            raise NotPlainError
        if category != "tools" and any(type(block.get("text", "")) is not str for block in value):
            raise NotPlainError
    return places
