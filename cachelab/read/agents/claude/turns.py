"""What began a turn, and which command or skill is in force in it."""

import re
from dataclasses import dataclass, replace

from cachelab.model.vocabulary import Starter
from cachelab.read.agents.claude.content import kind_of

_NAME = r"\w[\w:.-]{0,99}"
_IS_NAME = re.compile(rf"/?({_NAME})")
_COMMAND = re.compile(
    rf"(?P<prompt><command-message>[^<]*</command-message>\s*)?<command-name>(?P<slash>/?)(?P<name>{_NAME})"
    r"(?: \(MCP\))?</command-name>"
)
_STARTERS: dict[str | None, Starter] = {
    "teammate_message": "teammate",
    "idle_notice": "teammate",
    "task_notification": "notification",
    "local_command": "command",
}


@dataclass(slots=True, frozen=True)
class Turn:
    """The state of a turn at one of its lines."""

    started_by: Starter | None = None
    activity: str | None = None
    due: str | None = None  # The command or skill whose body is the next text that Claude Code adds.

    def after(self, text: str) -> "Turn":
        """Return the turn after a message in the user's name."""
        kind, command = kind_of(text), _COMMAND.match(text)
        if kind == "interruption":
            return replace(self, due=None)
        if command is None:
            return Turn(_STARTERS.get(kind, "user"))
        if not command["slash"] and command["name"] == self.due:  # Old versions announce a skill that the model chose.
            return self
        name = f"/{command['name']}"
        return Turn("command", name if command["prompt"] else None, name)

    def with_skill(self, name: str | None) -> "Turn":
        """Return the turn in which this skill has come into force. One that the user called keeps its slash."""
        return self if name is None or self.activity in (name, f"/{name}") else replace(self, activity=name)


def skill_name(value: object) -> str | None:
    """Return a skill's bare name. The model can write any text in its place."""
    name = _IS_NAME.fullmatch(value) if isinstance(value, str) else None
    return name[1] if name else None


def branch_name(value: str | None) -> str | None:
    """Return a branch's name. Git allows no space in one, and outside a repository the field is empty."""
    return value if value and " " not in value else None
