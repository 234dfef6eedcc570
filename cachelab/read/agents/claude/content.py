"""What of a message's content reaches the model, as pieces."""

import re
from collections.abc import Iterator

import msgspec

from cachelab.model.vocabulary import Source
from cachelab.read.agents.claude.lines import Block, Part
from cachelab.read.io.decode import REFUSALS
from cachelab.read.pieces import IMAGE_CHARS

Sized = tuple[Source, str | None, int]  # A piece without its line.

# The texts that Claude Code sends in the user's name, by how they start.
_KINDS = {
    "<teammate-message": "teammate_message",
    "<task-notification>": "task_notification",
    "<system-reminder>": "system_reminder",
    "<local-command-": "local_command",
    "<command-name>": "local_command",
    "<bash-stdout>": "shell_output",
    "<bash-stderr>": "shell_output",
    "<ide_opened_file>": "opened_file_in_ide",
    "<ide_selection>": "selected_lines_in_ide",
    "<user-prompt-submit-hook>": "hook_additional_context",
    "<session-start-hook>": "hook_additional_context",
    "Stop hook feedback:": "hook_feedback",
    "[Request interrupted by user": "interruption",
}
_KIND = re.compile("|".join(map(re.escape, _KINDS)))
_TEAMMATE = re.compile(r'<teammate-message[^<>]*>\s*(\{\s*"type":\s*"idle_notification")?')
_decode_result = msgspec.json.Decoder(str | list[Part] | None).decode


def kind_of(text: str) -> str | None:
    """Return the kind of a text that Claude Code added, if its start tells."""
    marker = _KIND.match(text)
    if marker is None:
        return None
    kind = _KINDS[marker[0]]
    if kind == "teammate_message" and (notices := _TEAMMATE.findall(text)) and all(notices):
        return "idle_notice"
    return kind


def of_prompt(content: str | list[Block], source: Source, name: str | None) -> Iterator[Sized]:
    """Size the texts and images of a user line. Those with no marker are of this source and name."""
    for block in [Block("text", text=content)] if isinstance(content, str) else content:
        if block.text:
            kind = kind_of(block.text) if source != "skill" else None
            yield ("injected", kind, len(block.text)) if kind else (source, name, len(block.text))
        elif block.type in ("image", "document"):
            yield source, name, IMAGE_CHARS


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
    if references < len(parts):
        images = sum(part.type in ("image", "document") for part in parts)
        yield "tool_result", tool, sum(len(part.text or "") for part in parts) + images * IMAGE_CHARS
    if references:
        yield "tool_schemas", None, references


def of_response(block: Block, tool: str | None) -> Sized | None:
    """Size a block of a response. Where the provider ran a `tool`, the response holds its result too."""
    if block.type in ("tool_use", "server_tool_use", "mcp_tool_use"):
        return "tool_call", block.name, len(block.input)
    if block.type in ("thinking", "redacted_thinking"):
        return "reasoning", None, max(len(block.thinking), (len(block.signature) + len(block.data)) * 3 // 4)
    if block.tool_use_id:
        return "tool_result", tool, len(block.content)
    return ("reply", None, len(block.text)) if block.text else None
