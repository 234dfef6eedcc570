"""The fixed names that readers use. Archives store them, so a name is added but never changed or dropped."""

from typing import Literal

Type = Literal["user", "assistant", "tool_result", "compaction", "branch_summary", "usage", "history_edit", "other"]
Kind = Literal["assistant", "cache_warm", "usage", "compaction", "branch_summary", "tool"]
Status = Literal["recorded", "error", "cancelled"]
ReportedCause = Literal["system_changed", "tools_changed", "model_changed", "messages_changed"]
Category = Literal["system", "developer", "instructions", "tools"]
Level = Literal["tools", "system", "messages"]  # In the order in which a provider caches them.
Change = Literal["text_changed", "reordered", "added", "removed", "setting_changed", "breakpoint_removed"]
Varying = Literal["time", "date", "id"]
Source = Literal[
    "first_prompt",
    "summary",
    "user",
    "reply",
    "reasoning",
    "tool_call",
    "tool_result",
    "tool_schemas",
    "skill",
    "injected",
    "unlogged",
]
OWN_SOURCES: tuple[Source, ...] = ("reply", "reasoning", "tool_call")  # What a model's output consists of.
TOOL_SOURCES: tuple[Source, ...] = ("tool_call", "tool_result", "tool_schemas")  # Those that a tool names.
Starter = Literal["user", "command", "teammate", "notification"]
PURPOSES = ("started_by", "activity", "subagent_type", "git_branch")  # The columns that say what a request was for.
Wait = Literal["user", "tool", "background", "subagent", "request", "limit"]

# The agents' own tools whose time is spent by somebody else, by their names in the logs.
TOOLS_THAT_WAIT: dict[str, Wait] = {
    **dict.fromkeys(("AskUserQuestion", "ExitPlanMode", "EnterPlanMode", "request_user_input"), "user"),
    **dict.fromkeys(("request_user_input_async", "exit_plan_mode"), "user"),
    **dict.fromkeys(("question", "questionnaire", "plan_enter", "plan_exit", "ask", "ask_user"), "user"),
    **dict.fromkeys(("Task", "Agent", "task", "subagent", "wait_agent", "agents_wait"), "subagent"),
    **dict.fromkeys(("TaskOutput", "AgentOutputTool"), "background"),
}
# Those that only ask whether something has ended.
TOOLS_THAT_POLL = ("TaskOutput", "AgentOutputTool", "BashOutput", "wait", "wait_agent", "agents_wait", "write_stdin")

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
    "document": "a PDF or another document",
    "plan": "a plan being handed over",
    "plan_mode": "plan mode being entered or recalled",
    "plan_mode_exit": "the end of plan mode",
    "turn_after_command": "the first user message after a slash command that sends a prompt",
    "local_command": "a slash command that sends no prompt",
    "shell_command": "a shell command that the user ran",
    "queued_message": "a message sent while the agent was working",
    "subagent": "a call to a subagent",
    "background_result": "the result of a background task",
    "server_tool": "a web search or another tool that the provider runs",
    "tool_list_update": "an update to the list of deferred tools or subagents",
    "skill_list_update": "an update to the list of skills",
    "mcp_update": "an update to the instructions of MCP servers",
    "hook_context": "text that a hook added",
    "extension_message": "a message that an extension added",
    "api_error": "a failed request",
    "usage_limit": "a request that met a usage limit",
    "away_summary": "a recap written while the user was away",
    "new_day": "a change of date",
    "permissions_changed": "a change of permissions or sandbox",
    "instructions_changed": "a change of instructions or personality",
    "output_format_changed": "a change of output format or reasoning summaries",
    "folder_changed": "a change of working folder",
    "tier_changed": "a change of service tier",
    "agent_switched": "a switch to another of the agent's profiles",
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
    "wrong_total",
    "unread_count",
    "unknown_entry",
    "no_usage",
    "only_totals",
    "unrecorded_calls",
    "unused_column",
    "missing_header",
    "extra_header",
    "missing_id",
    "duplicate_id",
    "long_id",
    "missing_parent",
    "joined_link",
    "cycle",
    "fork_without_parent",
    "subagent_without_log",
    "session_id_clash",
    "two_labels",
    "replaced_rows",
    "damaged_archive",
    "damaged_tap",
    "unused_price",
    "unspecified",
]
# The problems for which a log can have gaps, and those for which a request's counts can be unknown.
LOSSES: tuple[Code, ...] = (
    "subagent_without_log",
    "unreadable_line",
    "unreadable_file",
    "over_limit",
    "unknown_entry",
    "no_usage",
    "unrecorded_calls",
    "newer_format",
    "duplicate_id",
)
DOUBTS: tuple[Code, ...] = ("unreadable_usage", "wrong_total", "unread_count")
