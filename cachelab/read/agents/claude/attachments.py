"""What Claude Code sends for an `attachment` line."""

import re
from typing import Any

from cachelab.read.agents.claude.content import Sized, kind_of
from cachelab.read.pieces import IMAGE_CHARS

_NOT_SENT = frozenset(
    {
        "already_read_file",
        "command_permissions",
        "edited_image_file",
        "goal_status",
        "hook_cancelled",
        "hook_error_during_execution",
        "hook_non_blocking_error",
        "hook_permission_decision",
        "hook_system_message",
        "structured_output",
    }
)
# The fields that are sent, where others repeat them or stay behind.
_FIELDS = {
    "agent_listing_delta": ("addedLines", "removedTypes"),
    "deferred_tools_delta": ("addedLines", "removedNames"),
    "hook_additional_context": ("content",),
    "hook_success": ("content",),
    "mcp_instructions_delta": ("addedBlocks", "removedNames"),
    "queued_command": ("prompt",),
    "skill_listing": ("content",),
}
_HOOKS_THAT_SPEAK = ("SessionStart", "UserPromptSubmit", "UserPromptExpansion")
_KIND = re.compile(r"[a-z][a-z0-9_]{0,63}")


def sent(attachment: dict[str, Any]) -> Sized | None:
    """Size an attachment. A kind that we do not know is taken to send all of its text."""
    kind = attachment.get("type")
    if not isinstance(kind, str) or kind in _NOT_SENT:
        return None
    fields = _FIELDS.get(kind) or attachment.keys() - {"type"}
    chars = _chars([attachment.get(name) for name in fields])
    if kind == "hook_success" and not (chars and attachment.get("hookEvent") in _HOOKS_THAT_SPEAK):
        return None
    if kind == "queued_command":
        prompt = attachment.get("prompt")
        marked = kind_of(prompt) if isinstance(prompt, str) else None
        return ("injected", marked, chars) if marked else ("user", None, chars)
    return "injected", kind if _KIND.fullmatch(kind) else "other", chars


def _chars(values: list[Any]) -> int:
    chars = 0
    while values:
        value = values.pop()
        if isinstance(value, str):
            chars += len(value)
        elif isinstance(value, list):
            values += value
        elif isinstance(value, dict) and value.get("type") in ("image", "pdf", "document"):
            chars += IMAGE_CHARS
        elif isinstance(value, dict):
            values += value.values()
    return chars
