"""What began a turn, and which command or skill is in force in it."""

import re

from msgspec import Struct
from msgspec.structs import replace

from cachelab.model.vocabulary import Starter

_COMMAND = re.compile(
    r"(?P<prompt><command-message>[^<]*</command-message>\s*)?"
    r"<command-name>(?P<slash>/?)(?P<name>\w[\w:.-]{0,99})(?: \(MCP\))?</command-name>"
)
_NOTICES: dict[str | None, Starter] = {
    "teammate_message": "teammate",
    "idle_notice": "teammate",
    "task_notification": "notification",
    "channel_message": "notification",
}


class Turn(Struct, frozen=True, gc=False):
    """The state of a turn at one of its lines."""

    started_by: Starter | None = None
    activity: str | None = None
    due: str | None = None  # The command or skill whose body is the next text that Claude Code adds.
    running: bool = False  # Another request will follow, whatever comes in before it.

    def after(self, text: str, kind: str | None, *, added: bool) -> "Turn":
        """Return the turn after a message in the user's name, which Claude Code may have `added` by itself."""
        if kind in _NOTICES:
            joins = self.running and (added or _NOTICES[kind] == "notification")
            return self if joins else Turn(_NOTICES[kind], running=True)
        if added:
            return self
        if kind == "interruption":
            return Turn(self.started_by, self.activity)
        command = _COMMAND.match(text)
        if command is None:
            return Turn("command") if kind == "local_command" else Turn("user", running=kind != "shell_output")
        if not command["slash"] and command["name"] == self.due:  # Old versions announce a skill that the model chose.
            return self
        name = f"/{command['name']}"
        return Turn("command", name, name, running=True) if command["prompt"] else Turn("command", due=name)

    def with_skill(self, name: str | None) -> "Turn":
        """Return the turn in which this skill has come into force. One that the user called keeps its slash."""
        return self if name is None or self.activity in (name, f"/{name}") else replace(self, activity=name)
