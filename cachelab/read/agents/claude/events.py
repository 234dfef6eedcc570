"""The events in Claude Code's lines, told by their structure and by the markers that it puts before a text."""

import re

import msgspec

from cachelab.model.vocabulary import Wait
from cachelab.read.agents.claude.lines import Block, Line, Typed
from cachelab.read.io.decode import REFUSALS

# These befall the process, so they count for its next request, whichever line that hangs from.
OF_THE_PROCESS = frozenset({"restart", "session_start_hook", "api_error", "usage_limit"})
# Claude Code can rebuild what these added to the conversation when the user next writes.
NEXT_TURN = {"skill": "turn_after_skill", "plan": "turn_after_plan", "prompt_command": "turn_after_command"}

_MARKERS = {
    "<command-name>/exit<": "restart",
    "<command-name>": "local_command",
    "<command-message>": "prompt_command",
    "<bash-input>": "shell_command",
    "Base directory for this skill:": "skill",
    "Implement the following plan:": "plan",
    "<teammate-message": "teammate_message",
    "<task-notification>": "background_result",
    "[Request interrupted by user": "interruption",
}
_MARKER = re.compile("|".join(map(re.escape, _MARKERS)))
_ORIGINS: dict[str | None, str] = {"task-notification": "background_result"}
_TOOLS: dict[str | None, str] = {
    "Skill": "skill",
    "ToolSearch": "tool_search",
    "Task": "subagent",
    "Agent": "subagent",
    "EnterPlanMode": "plan_mode",
    "ExitPlanMode": "plan_mode_exit",
}
_BLOCKS: dict[str | None, str] = {"image": "image", "document": "document", "server_tool_use": "server_tool"}
_ATTACHMENTS: dict[str | None, str] = {
    "deferred_tools_delta": "tool_list_update",
    "mcp_instructions_delta": "mcp_update",
    "agent_listing_delta": "tool_list_update",
    "skill_listing": "skill_list_update",
    "plan_mode": "plan_mode",
    "plan_mode_reentry": "plan_mode",
    "plan_mode_exit": "plan_mode_exit",
    "queued_command": "queued_message",
    "date_change": "new_day",
    "hook_additional_context": "hook_context",
    "hook_blocking_error": "hook_context",
}
_SUBTYPES: dict[str | None, str] = {"away_summary": "away_summary"}
_decode_blocks = msgspec.json.Decoder(list[Typed]).decode


def of_user(record: Line, blocks: list[Block]) -> list[str]:
    """Return the events in a user line, which can also be a tool's result or a text that Claude Code added."""
    names = []
    for block in blocks:
        if block.type == "tool_result":
            names += _of_result(block.content)
        elif block.text:
            names += _of_text(block.text)
        elif block.type in _BLOCKS:
            names.append(_BLOCKS[block.type])
    if record.origin and record.origin.kind in _ORIGINS:
        names.append(_ORIGINS[record.origin.kind])
    return names


def of_response(blocks: list[Block]) -> list[str]:
    """Return the events in what the model wrote. Its text is its own, and so never a marker."""
    names = []
    for block in blocks:
        if name := _TOOLS.get(block.name) if block.type == "tool_use" else _BLOCKS.get(block.type):
            names.append(name)
    return names


def of_other(record: Line) -> list[str]:
    """Return the events in a `system`, `attachment` or `progress` line."""
    if found := record.attachment:
        return _of_detail(found.get("type"), found.get("hookEvent"), found.get("hookName"))
    if record.data:
        return _of_detail(record.data.type, record.data.hook_event, record.data.hook_name)
    if record.subtype == "api_error":
        return of_failure(record)
    if record.subtype == "local_command" and isinstance(record.content, str):
        return _of_text(record.content)
    return [_SUBTYPES[record.subtype]] if record.subtype in _SUBTYPES else []


def _of_detail(kind: object, hook_event: object, hook_name: object) -> list[str]:
    if hook_event == "SessionStart":
        return ["session_start_hook", *(["restart"] if hook_name == "SessionStart:resume" else [])]
    return [_ATTACHMENTS[kind]] if isinstance(kind, str) and kind in _ATTACHMENTS else []


def awaited(names: list[str]) -> Wait:
    """Tell from a user message's events who had kept the agent waiting. An interruption ends a request that hung."""
    return "background" if "teammate_message" in names else "request" if "interruption" in names else "user"


def of_failure(record: Line) -> list[str]:
    """Return the events in a retry's line, or in the reply that Claude Code writes when it gives up."""
    status = record.error.get("status") if isinstance(record.error, dict) else None
    at_limit = status == 429 or record.error in ("rate_limit", "billing_error")
    return ["api_error", "usage_limit"] if at_limit else ["api_error"]


def _of_text(text: str) -> list[str]:
    marker = _MARKER.match(text)
    return [_MARKERS[marker[0]]] if marker else []


def _of_result(content: msgspec.Raw) -> list[str]:
    """Look into a tool's result only if it is a list of blocks. Most are one long text, which stays undecoded."""
    if not content or memoryview(content)[0] != ord("["):
        return []
    try:
        return [_BLOCKS[block.type] for block in _decode_blocks(content) if block.type in _BLOCKS]
    except REFUSALS:
        return []
