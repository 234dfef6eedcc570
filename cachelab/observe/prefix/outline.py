"""Reduce a request's body to its outline, in which a digest changes exactly when what the provider reads does."""

from cachelab.model.recording import Api, Outline, Setting
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.observe.prefix import settings
from cachelab.observe.prefix.apis import anthropic, gemini, openai
from cachelab.observe.prefix.content import Fields, as_fields, as_json
from cachelab.observe.prefix.reading import Digest, Reading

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
    anthropics = _has_anthropics_cache(api, body, model, reading)
    if anthropics:
        automatic = body.get("cache_control") is not None
    else:
        automatic = as_fields(body.get("prompt_cache_options")).get("mode") != "explicit"
    previous = body.get("previous_response_id") or as_fields(body.get("thread")).get("previous_message_id")
    found = Outline(
        api,
        tuple(reading.blocks),
        _settings(_rules(api, anthropics), body, model, reading.cites, digest),
        automatic,
        held=bool(previous or (api == "responses" and body.get("conversation"))),
        follows=digest(str(previous)) if previous else None,
        answer=_answer(reading, digest),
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


def _has_anthropics_cache(api: Api, body: Fields, model: str | None, reading: Reading) -> bool:
    """A model's name need not say Claude, as with Bedrock's profiles. Then the body tells."""
    if api == "gemini":
        return False
    if "claude" in str(model).lower():
        return True
    is_marked = body.get("cache_control") is not None or any(block.breakpoint for block in reading.blocks)
    return api == "messages" and (is_marked or "anthropic_version" in body)


def _rules(api: Api, anthropics: bool) -> tuple[settings.Rule, ...]:
    if anthropics:
        return settings.CLAUDE if api == "messages" else settings.CLAUDE_BY_GATEWAY
    return {"messages": (), "chat": settings.CHAT, "responses": settings.RESPONSES, "gemini": settings.GEMINI}[api]


def _settings(
    rules: tuple[settings.Rule, ...], body: Fields, model: str | None, cites: bool, digest: Digest
) -> tuple[Setting, ...]:
    found = [Setting("model", "tools", digest(str(model)))] if model else []
    found += (Setting(rule.name, rule.level, digest(as_json(value))) for rule, value in settings.chosen(rules, body))
    if cites:
        found.append(Setting("citations", "system", digest("true")))
    return tuple(found)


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
