"""Gemini's `generateContent`, on Google AI and on Vertex."""

import base64
import re

from cachelab.observe.prefix.content import Fields, as_fields, as_list, read_fields, tool_name
from cachelab.observe.prefix.reading import Reading

_UNDERSCORE = re.compile(r"_([a-z])")
# Google takes these in place of a thought's signature. Frameworks put one on the calls of the current turn only.
_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
_NO_SIGNATURE = (*_PLACEHOLDERS, *(base64.urlsafe_b64encode(each.encode()).decode() for each in _PLACEHOLDERS))


def read(body: Fields, reading: Reading) -> None:
    """Add the blocks of a request. The tools are numbered through, whichever entry of `tools` declares them."""
    tools: list[Fields] = []
    for entry in map(camel, as_list(body.get("tools"))):
        tools += map(camel, as_list(entry.pop("functionDeclarations", None)))
        tools += ({"type": kind, "options": options} for kind, options in read_fields(entry).items())
    for index, tool in enumerate(tools):
        reading.tool(index, tool)
    reading.at("system", 0, "system")
    for part in _parts(body.get("systemInstruction")):
        reading.block("first_prompt", part)
    for index, content in enumerate(as_list(body.get("contents"))):
        role = str(as_fields(content).get("role") or "user")
        reading.at("messages", index, role)
        for part in _parts(content):
            _part(part, role in ("model", "assistant"), reading)


def camel(value: object) -> Fields:
    """Copy an object with its names in camel case. The API takes both, and Google's SDK sends a mix.

    >>> camel({"inline_data": {}, "fileData": {}})
    {'inlineData': {}, 'fileData': {}}
    """
    return {
        _UNDERSCORE.sub(lambda found: found[1].upper(), name) if "_" in name else name: field
        for name, field in as_fields(value).items()
        if field is not None
    }


def _parts(content: object) -> list[Fields]:
    parts = as_list(content.get("parts") if type(content) is dict else content)
    return [camel(part) if type(part) is dict else {"text": part} for part in parts]


def _part(part: Fields, is_own: bool, reading: Reading) -> None:
    if part.get("thoughtSignature") in _NO_SIGNATURE:
        del part["thoughtSignature"]
    if is_own and "functionCall" in part:
        call = camel(part.pop("functionCall"))
        reading.call(part | call | {"args": call.get("args") or None}, call.get("name"), call.get("name"))
    elif "functionResponse" in part:
        result = camel(part.pop("functionResponse"))
        fields = part | result | {"parts": _parts(result) or None}
        reading.block("tool_call" if is_own else "tool_result", fields, tool_name(result.get("name")))
    elif not is_own:
        reading.block("user", part)
    elif part.keys() & {"executableCode", "codeExecutionResult", "toolCall", "toolResponse"}:
        reading.block("tool_call", part)
    else:
        reading.block("reasoning" if part.get("thought") else "reply", part)
