"""What Claude Code sends for an `attachment` line. New versions log that, and for others it is estimated."""

import re
from typing import Any

from cachelab.read.agents.claude.markers import ORIGINS, is_idle, kind_of
from cachelab.read.agents.claude.sizes import IMAGES
from cachelab.read.pieces import IMAGE_CHARS, Sized

# Old versions have these in the system prompt or unlogged, so at a session's start they stay in `first_prompt`.
OF_THE_FIRST_PROMPT = frozenset(
    {"date", "environment", "instructions", "model", "remote_session_change", "session_context"}
)
_NOT_SENT = frozenset(
    {
        "already_read_file",
        "command_permissions",
        "context_efficiency",
        "current_session_memory",
        "dynamic_skill",
        "edited_image_file",
        "goal_status",
        "hook_cancelled",
        "hook_deferred_tool",
        "hook_error_during_execution",
        "hook_non_blocking_error",
        "hook_permission_decision",
        "hook_system_message",
        "max_turns_reached",
        "prompt_snapshot",
        "structured_output",
        "task_progress",
        "teammate_shutdown_batch",
    }
)
# The fields that are sent, where others repeat them or stay behind.
_FIELDS = {
    "agent_listing_delta": ("addedLines", "removedTypes"),
    "async_hook_response": ("response",),
    "deferred_tools_delta": ("addedLines", "removedNames"),
    "hook_additional_context": ("content",),
    "hook_success": ("content",),
    "mcp_instructions_delta": ("addedBlocks", "removedNames"),
    "queued_command": ("prompt",),
    "skill_listing": ("content",),
}
_NEVER_SENT_FIELDS = frozenset({"type", "displayPath", "rawContent", "description", "activeForm"})
# The characters of Claude Code's own wording, where that is much of what is sent.
_WORDING = {
    "deferred_tools_delta": 250,
    "edited_text_file": 300,
    "plan_mode_reentry": 950,
    "queued_command": 200,
    "task_reminder": 430,
    "todo_reminder": 400,
}
_WORDING_IN_FULL = {"auto_mode": 1150, "plan_mode": 4700}
_HOOKS_THAT_SPEAK = ("SessionStart", "UserPromptSubmit")
_KIND = re.compile(r"[a-z][a-z0-9_]{0,63}")


def sent(attachment: dict[str, Any], rendered: object, *, renders: bool) -> Sized | None:
    """Size an attachment. Unless its version `renders` what it sends, a new kind is taken to send all its text."""
    kind = attachment.get("type")
    if not isinstance(kind, str):
        return None
    chars = _chars(rendered) if rendered or renders else _estimate(kind, attachment)
    if not chars:
        return None
    if kind == "queued_command":
        queued = _queued_kind(attachment)
        return ("injected", queued, chars) if queued else ("user", None, chars)
    if kind == "teammate_mailbox":
        return "injected", "idle_notice" if _all_idle(attachment.get("messages")) else "teammate_message", chars
    return "injected", kind if _KIND.fullmatch(kind) else "other", chars


def _estimate(kind: str, attachment: dict[str, Any]) -> int:
    if kind in _NOT_SENT or (kind == "hook_success" and attachment.get("hookEvent") not in _HOOKS_THAT_SPEAK):
        return 0
    if kind in _FIELDS:
        return _chars([attachment.get(name) for name in _FIELDS[kind]]) + _WORDING.get(kind, 0)
    wording = _WORDING_IN_FULL if attachment.get("reminderType") == "full" else _WORDING
    return max(1, _chars(attachment) + wording.get(kind, 0))


def _queued_kind(attachment: dict[str, Any]) -> str | None:
    """Tell what came in during a turn, where that was no message of the user's."""
    prompt, origin = attachment.get("prompt"), attachment.get("origin")
    sender = origin.get("kind") if isinstance(origin, dict) else attachment.get("commandMode")
    return (kind_of(prompt) if isinstance(prompt, str) else None) or ORIGINS.get(str(sender))


def _all_idle(messages: object) -> bool:
    return isinstance(messages, list) and all(
        isinstance(each, dict) and is_idle(str(each.get("text"))) for each in messages
    )


def _chars(value: object) -> int:
    chars, left = 0, [value]
    while left:
        value = left.pop()
        if isinstance(value, str):
            chars += len(value)
        elif isinstance(value, list):
            left += value
        elif isinstance(value, dict) and value.get("type") in IMAGES:
            chars += IMAGE_CHARS
        elif isinstance(value, dict):
            left += (each for name, each in value.items() if name not in _NEVER_SENT_FIELDS)
    return chars
