"""The kinds of text that Claude Code sends in the user's name."""

import re

_STARTS = {
    "<teammate-message": "teammate_message",
    "Another Claude session sent a message": "teammate_message",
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
# By the `origin` of a line.
ORIGINS = {
    "task-notification": "task_notification",
    "peer": "teammate_message",
    "coordinator": "teammate_message",
    "channel": "channel_message",
}
_START = re.compile("|".join(map(re.escape, _STARTS)))
_IDLE = r'\s*\{\s*"type":\s*"idle_notification"'
_TEAMMATE = re.compile(rf'<teammate-message(?:\s+\w+="[^"]{{0,1000}}")*\s*>({_IDLE})?')
is_idle = re.compile(_IDLE).match


def kind_of(text: str) -> str | None:
    """Return a text's kind, if its start tells. Teammates' messages are a notice only if none says anything else.

    >>> kind_of('<teammate-message teammate_id="a">{"type":"idle_notification"}</teammate-message>')
    'idle_notice'
    """
    start = _START.match(text)
    if start is None:
        return None
    kind = _STARTS[start[0]]
    if kind == "teammate_message" and (notices := _TEAMMATE.findall(text)) and all(notices):
        return "idle_notice"
    return kind
