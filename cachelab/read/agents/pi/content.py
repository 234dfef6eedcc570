"""What Pi sends of each message. It keeps a result's `details`, and a response that failed, to itself."""

import re

import msgspec

from cachelab.model.log import Entry
from cachelab.read.agents.pi.lines import Block, Message
from cachelab.read.io import lenient
from cachelab.read.pieces import IMAGE_CHARS, add

_SKILL = re.compile(r'<skill name="([^"]*)"')
_decode_content = lenient.decoder(str | list[Block] | None)
_decode_text = lenient.decoder(str | None)


def blocks(content: msgspec.Raw) -> list[Block]:
    """Return a message's content, which may be a plain string."""
    value: str | list[Block] | None = _decode_content(content)
    return [Block("text", value)] if isinstance(value, str) else value or []


def size(content: list[Block]) -> int:
    """Count the characters of text and images."""
    return sum(IMAGE_CHARS if block.type == "image" else len(block.text or "") for block in content)


def add_prompt(entry: Entry, content: list[Block]) -> str | None:
    """Add a user's message, and return the name of the skill that `/skill:name` has put at its start."""
    chars, skill = size(content), None
    for text in (block.text or "" for block in content):
        if found := _SKILL.match(text):
            body, tag, _ = text.rpartition("</skill>")
            skill, length = found[1], len(body + tag) or len(text)
            add(entry, "skill", skill, length, entry.line)
            chars -= length
    if chars or skill is None:
        add(entry, "user", None, chars, entry.line)
    return skill


def add_response(entry: Entry, message: Message) -> None:
    """Add the model's output. Reasoning that is only encrypted has no characters, and is sent again all the same."""
    for block in blocks(message.content):
        if block.type == "toolCall":
            add(entry, "tool_call", block.name, len(block.arguments), entry.line)
        elif block.type == "thinking":
            add(entry, "reasoning", None, len(block.thinking or ""), entry.line)
        elif block.text:
            add(entry, "reply", None, len(block.text), entry.line)


def add_other(entry: Entry, message: Message) -> None:
    """Add a message that is neither the user's nor the model's."""
    if message.role == "toolResult":
        add(entry, "tool_result", message.tool_name, size(blocks(message.content)), entry.line)
    elif message.role in ("custom", "hookMessage"):
        add_custom(entry, message.custom_type, message.content)
    elif message.role == "bashExecution" and not message.exclude_from_context:
        chars = sum(len(_decode_text(text) or "") for text in (message.command, message.output))
        add(entry, "injected", "shell_command", chars, entry.line)


def add_custom(entry: Entry, kind: str | None, content: msgspec.Raw) -> None:
    """Add an extension's message."""
    add(entry, "injected", kind or "extension_message", size(blocks(content)), entry.line)


def add_change(entry: Entry, message: Message) -> None:
    """Add a system message in the middle of a conversation."""
    if chars := size(blocks(message.content)) + sum(len(text or "") for text in (message.sections or {}).values()):
        add(entry, "injected", "system_message", chars, entry.line)
    if message.tools_added:
        add(entry, "tool_schemas", None, len(msgspec.json.encode(message.tools_added)), entry.line)
