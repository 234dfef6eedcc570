"""How much of a message's content reaches the model."""

import re
from collections.abc import Iterator

import msgspec

from cachelab.model.vocabulary import Source
from cachelab.read import names
from cachelab.read.agents.claude.lines import Block, Part
from cachelab.read.agents.claude.markers import kind_of
from cachelab.read.io.decode import REFUSALS
from cachelab.read.pieces import IMAGE_CHARS, Sized

IMAGES = ("image", "document", "pdf")
# A signature is the whole reasoning, encrypted, of which the log shows a summary or nothing. Beyond its header, each
# character stands for this many of other output, by the final counts of real responses.
_SIGNATURE_HEADER, _PER_SIGNATURE_CHAR = 250, 0.6
_REMINDER_END = re.compile(r"</system-reminder>\s*")
_decode_result = msgspec.json.Decoder(str | list[Part] | None).decode


def of_prompt(blocks: list[Block], source: Source, name: str | None) -> Iterator[Sized]:
    """Size the texts and images of a user line. Those with no marker are of this source and name."""
    for block in blocks:
        if block.text:
            yield from _of_text(block.text, source, name)
        elif block.type in IMAGES:
            yield source, name, IMAGE_CHARS


def _of_text(text: str, source: Source, name: str | None) -> Iterator[Sized]:
    kind, marked = kind_of(text), len(text)
    if kind is None:
        marked = 0
    elif kind == "system_reminder":  # It can stand before the user's own words.
        marked = max((end.end() for end in _REMINDER_END.finditer(text)), default=marked)
    if marked:
        yield "injected", kind, marked
    if marked < len(text):
        yield source, name, len(text) - marked


def of_result(content: msgspec.Raw, tool: str | None) -> Iterator[Sized]:
    """Size a tool's result. Its references to tools are a piece of their own, since they load whole definitions."""
    try:
        parts = _decode_result(content) or ""
    except REFUSALS:
        yield "tool_result", tool, len(content)
        return
    if isinstance(parts, str):
        yield "tool_result", tool, len(parts)
        return
    references = sum(part.type == "tool_reference" for part in parts)
    if references < len(parts) or not parts:
        images = sum(part.type in IMAGES for part in parts)
        yield "tool_result", tool, sum(len(part.text or "") for part in parts) + images * IMAGE_CHARS
    if references:
        yield "tool_schemas", None, len(content)


def of_response(block: Block) -> Sized | None:
    """Size a block that the model wrote."""
    if block.type in ("tool_use", "server_tool_use", "mcp_tool_use"):
        return "tool_call", names.plain(block.name), len(block.input)
    if block.type in ("thinking", "redacted_thinking"):
        hidden = (len(block.signature) + len(block.data) - _SIGNATURE_HEADER) * _PER_SIGNATURE_CHAR
        return "reasoning", None, max(len(block.thinking), round(hidden))
    return ("reply", None, len(block.text)) if block.text else None
