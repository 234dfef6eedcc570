"""What Pi sends of each message. It keeps a result's `details`, and a response that failed, to itself."""

import re

import msgspec

from cachelab.model.log import Entry
from cachelab.model.vocabulary import Starter
from cachelab.read import names
from cachelab.read.agents.pi.lines import Block, Line, Message
from cachelab.read.content import listed, parsed
from cachelab.read.io import lenient
from cachelab.read.pieces import IMAGE_CHARS, add

Turn = tuple[Starter, str | None]  # What began it, and the skill that is in force.

_SKILL = re.compile(r'<skill name="([^"]*)"')
# OpenClaw says who wrote a message that it sends in the user's name.
_SENDERS: dict[str, tuple[Starter, str]] = {
    "inter_session": ("teammate", "teammate_message"),
    "internal_system": ("notification", "system_event"),
}
_decode_content = lenient.decoder(str | list[Block] | None)


def blocks(content: msgspec.Raw) -> list[Block]:
    """Return a message's content, which may be a plain string."""
    value: str | list[Block] | None = _decode_content(content)
    return [Block("text", value)] if isinstance(value, str) else value or []


def size(content: list[Block]) -> int:
    """Count the characters of text and images."""
    chars = 0
    for block in content:
        chars += IMAGE_CHARS if block.type == "image" else len(block.text or "")
    return chars


def skill_in(block: Block) -> str | None:
    """Return the name of the skill that `/skill:name` has put at the start of a text."""
    return found[1] if (found := _SKILL.match(block.text or "")) else None


def add_prompt(entry: Entry, message: Message, content: list[Block]) -> Turn:
    """Add a message in the user's name, and return the turn that it begins."""
    chars = size(content)
    turn: Turn = "user", None
    match message.provenance:
        case {"kind": str(kind)} if kind in _SENDERS:
            starter, name = _SENDERS[kind]
            add(entry, "injected", name, chars, entry.line)
            return starter, None
    for block in content:
        if block.text and (skill := skill_in(block)) is not None:
            body, tag, _ = block.text.rpartition("</skill>")
            turn, length = ("command", names.title(skill)), len(body + tag) or len(block.text)
            add(entry, "skill", turn[1], length, entry.line)
            chars -= length
    if chars > 0:
        add(entry, "user", None, chars, entry.line)
    return turn


def add_response(entry: Entry, message: Message) -> None:
    """Add the model's output. A signature holds the whole of reasoning whose text is a summary, or is left out."""
    for block in blocks(message.content):
        if block.type == "toolCall":
            add(entry, "tool_call", names.plain(block.name), len(block.arguments), entry.line)
        elif block.type in ("thinking", "redactedThinking"):
            encrypted = (len(block.thinking_signature) + len(block.data)) * 3 // 4
            add(entry, "reasoning", None, max(len(block.thinking or ""), encrypted), entry.line)
        elif block.text:
            add(entry, "reply", None, len(block.text), entry.line)


def add_result(entry: Entry, message: Message) -> None:
    """Add a tool's result. Some versions name in it the tools that it loaded."""
    add(entry, "tool_result", names.plain(message.tool_name), size(blocks(message.content)), entry.line)
    if message.added_tool_names:
        add(entry, "tool_schemas", None, len(listed(message.added_tool_names)), entry.line)


def add_custom(entry: Entry, message: Message | Line) -> Turn:
    """Add an extension's message, and return the turn that it may begin. oh-my-pi loads skills in this way."""
    chars = size(blocks(message.content))
    if message.custom_type == "skill-prompt":
        details = parsed(message.details)
        skill = names.title(details.get("name")) if isinstance(details, dict) else None
        add(entry, "skill", skill, chars, entry.line)
        return "command" if message.attribution == "user" else "notification", skill
    add(entry, "injected", names.plain(message.custom_type) or "extension_message", chars, entry.line)
    return "user" if message.attribution == "user" else "notification", None


def add_other(entry: Entry, message: Message) -> None:
    """Add a command that the user ran, or a message that only oh-my-pi has."""
    if message.role in ("bashExecution", "pythonExecution") and not message.exclude_from_context:
        chars = sum(size(blocks(text)) for text in (message.command, message.code, message.output))
        add(entry, "injected", "shell_output", chars, entry.line)
    elif message.role == "developer":
        add(entry, "injected", "system_message", size(blocks(message.content)), entry.line)
    elif message.role == "fileMention":
        files = [file for file in listed(parsed(message.files)) if isinstance(file, dict)]
        chars = sum(IMAGE_CHARS if file.get("image") else len(str(file.get("content") or "")) for file in files)
        add(entry, "injected", "attached_file", chars, entry.line)


def add_change(entry: Entry, message: Message) -> None:
    """Add a system message in the middle of a conversation."""
    if chars := size(blocks(message.content)) + sum(len(text or "") for text in (message.sections or {}).values()):
        add(entry, "injected", "system_message", chars, entry.line)
    if message.tools_added:
        add(entry, "tool_schemas", None, len(msgspec.json.encode(message.tools_added)), entry.line)
