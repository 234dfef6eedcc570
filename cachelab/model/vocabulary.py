"""The fixed names that readers use. Archives store them, so a name is added but never changed or dropped."""

from typing import Literal

Type = Literal["user", "assistant", "tool_result", "compaction", "branch_summary", "usage", "history_edit", "other"]
Kind = Literal["assistant", "cache_warm", "usage", "compaction", "branch_summary", "tool"]
Status = Literal["recorded", "error", "cancelled"]
ReportedCause = Literal["system_changed", "tools_changed", "model_changed", "messages_changed"]
Category = Literal["system", "developer", "instructions", "tools"]

# Each event, with words that fit after "requests that follow".
EVENTS = {
    "restart": "a restart of the agent",
    "skill": "a skill being loaded",
    "turn_after_skill": "the first user message after a skill",
    "turn_after_plan": "the first user message after a plan",
    "prompt_command": "a slash command that sends a prompt",
    "session_start_hook": "a session-start hook",
    "teammate_message": "a teammate's message",
    "interruption": "an interruption",
    "synthetic_reply": "a reply that the agent wrote itself",
    "tool_search": "a tool search",
    "image": "an image",
}

# The kinds of problem. The docs say what each means.
Code = Literal[
    "unreadable_file",
    "empty_file",
    "foreign_file",
    "over_limit",
    "newer_format",
    "unreadable_line",
    "unreadable_value",
    "unreadable_usage",
    "unknown_entry",
    "no_usage",
    "missing_header",
    "extra_header",
    "missing_id",
    "duplicate_id",
    "long_id",
    "missing_parent",
    "joined_link",
    "cycle",
    "fork_without_parent",
    "session_id_clash",
    "damaged_archive",
    "damaged_tap",
    "unspecified",
]
