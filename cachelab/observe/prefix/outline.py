"""Reduce a request's body to its outline, in which a digest changes exactly when what the provider reads does."""

from cachelab.model.recording import Api, Outline, Setting
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.observe.prefix.apis import anthropic, gemini, openai
from cachelab.observe.prefix.content import Fields, as_fields
from cachelab.observe.prefix.reading import Digest, Reading
from cachelab.observe.prefix.settings import is_claude, settings_of

_READERS = {
    "messages": anthropic.read,
    "chat": openai.read_chat,
    "responses": openai.read_responses,
    "gemini": gemini.read,
}


def outline(api: Api, body: Fields, model: str | None, digest: Digest) -> tuple[Outline, list[str]]:
    """Return the outline of a body as it went over the wire, and the text of each of its blocks.

    A block that is not text gives its JSON, and an image or a file gives nothing. `digest` must take half an emoji.

    >>> body = {"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]}
    >>> found, texts = outline("messages", body, "claude-opus-5", str.upper)
    >>> [(block.level, block.source, block.chars) for block in found.blocks], texts
    ([('system', 'first_prompt', 9), ('messages', 'user', 2)], ['Be brief.', 'Hi'])
    """
    body = gemini.camel(body) if api == "gemini" else as_fields(body)
    reading = Reading(digest)
    _READERS[api](body, reading)
    settings = settings_of(api, body, model)
    if reading.cites and api == "messages":
        settings.append(("citations", "system", "true"))
    if _needs_breakpoints(api, body, model, reading):
        automatic = body.get("cache_control") is not None
    else:
        automatic = as_fields(body.get("prompt_cache_options")).get("mode") != "explicit"
    previous = body.get("previous_response_id") or as_fields(body.get("thread")).get("previous_message_id")
    found = Outline(
        api,
        tuple(reading.blocks),
        tuple(Setting(name, level, digest(value)) for name, level, value in settings),
        automatic,
        held=bool(previous or (api == "responses" and body.get("conversation"))),
        follows=digest(str(previous)) if previous else None,
        answer=_answer(reading, digest),
        leading=reading.leading,
    )
    return found, reading.texts


def mark(text: str, call_id: str | None, digest: Digest) -> str | None:
    """Mark a turn of the model by its text, or without text by its first tool call's id (for Gemini, its name).

    White space does not count, because programs join and trim the parts of an answer in their own ways.

    >>> mark(" Hello,\\n you. ", "call_1", str), mark("", "call_1", str), mark("", None, str)
    ('text Hello,you.', 'call call_1', None)
    """
    if said := "".join(text.split()):
        return digest(f"text {said}")
    return digest(f"call {call_id}") if call_id else None


def _needs_breakpoints(api: Api, body: Fields, model: str | None, reading: Reading) -> bool:
    """Tell Anthropic's way of caching. A model's name need not say Claude, as with Bedrock's profiles."""
    if api != "messages":
        return api != "gemini" and is_claude(model)
    return is_claude(model) or "anthropic_version" in body or any(block.breakpoint for block in reading.blocks)


def _answer(reading: Reading, digest: Digest) -> str | None:
    blocks = reading.blocks
    end = len(blocks)
    while end and blocks[end - 1].source not in OWN_SOURCES:
        end -= 1
    start = end
    while start and blocks[start - 1].source in OWN_SOURCES:
        start -= 1
    turn = range(start, end)
    text = "".join(reading.texts[place] for place in turn if place in reading.said)
    return mark(text, next((reading.calls[place] for place in turn if place in reading.calls), None), digest)
