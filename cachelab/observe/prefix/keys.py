"""The keys under which an earlier request is kept, so that a later one finds it without a search."""

from collections.abc import Hashable, Iterator

from cachelab.model.recording import Request
from cachelab.observe.prefix.kinship import Seen


def exact(seen: Seen) -> Iterator[Hashable]:
    """Yield what a request is found by when another names it, or begins with its messages."""
    request = seen.request
    yield "id", request.id
    yield from of_answer(request)
    if seen.messages and not request.outline.held:
        yield from of_messages(seen, seen.whole)
        yield of_history(seen)


def loose(seen: Seen) -> Iterator[Hashable]:
    """Yield what an edited conversation can be found by: its first turn, its last two, and where it was sent from."""
    name = seen.request.conversation
    yield from (("turn", name, turn) for turn in seen.turns[:1] + seen.turns[-2:])
    yield "site", name, seen.request.site
    if name is not None:
        yield "named", name


def of_answer(request: Request) -> Iterator[Hashable]:
    if request.response is not None:
        yield "response", request.response
    if request.reply is not None:
        yield "reply", request.conversation, request.reply


def of_messages(seen: Seen, messages: int) -> list[Hashable]:
    """Name some messages with all of a request's setup, with its system prompt, and alone."""
    return [(kind, seen.request.conversation, messages) for kind in (seen.setup, seen.steady, "messages")]


def of_history(seen: Seen) -> Hashable:
    """Name all of a request but its last question."""
    return "history", seen.setup, seen.request.conversation, hash(tuple(seen.turns[:-1]))


def of_repeat(seen: Seen) -> Hashable:
    """Name the same messages to the same API. To ask several providers one question is no fault."""
    return "repeat", seen.request.outline.api, seen.whole


def of_prompt(seen: Seen) -> Hashable:
    """Name what makes a site's prompts differ."""
    tools = hash(frozenset(block.digest for block in seen.head if block.level == "tools"))
    return "prompt", seen.request.site, tools, seen.steady, seen.settings.get("model")
