"""What the analysis may know about an agent, so that it needs no agent's name."""

from dataclasses import dataclass
from typing import NamedTuple

# What a log can record, in the words of the docs' table.
RECORDS = {
    "start": "Request start",
    "cost": "Cost",
    "writes": "Cache writes",
    "one_hour_writes": "One-hour writes",
    "final_output": "Final output counts",
    "side_calls": "Usage of compaction calls",
    "prefix": "System prompt and tools",
    "thinking": "Thinking level",
    "edits": "History edits",
    "miss_reason": "The provider's miss reason",
    "failures": "Failed requests",
    "version": "Agent version",
}


class Setting(NamedTuple):
    """Something that a user of one agent can change."""

    subject: str  # The policy or cause that it acts on. In "compact", the text holds `$tokens` or `$reserve`.
    text: str  # To paste.
    file: str  # Where it goes; empty for a command to run.
    role: str | None = None  # "main" or "subagent", if it is not for both.
    note: str = ""  # What else its user should know, in full sentences.
    major: int | None = None  # The one major version of the agent that has it, if not all do.


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The part of an agent's descriptor that is not about reading."""

    name: str  # The value of the column `agent`.
    title: str
    always: tuple[str, ...] = ()  # The keys of `RECORDS` that its logs record.
    sometimes: tuple[str, ...] = ()  # Those that only some versions or providers record.
    dates_prompt: bool = False  # It puts today's date into its system prompt.
    appends_changes: bool = False  # It appends a change of tools or system prompt, where the model takes that.
    settings: tuple[Setting, ...] = ()

    @property
    def tells_writes(self) -> bool:
        """Whether a count of no writes can be believed."""
        return "writes" in self.always + self.sometimes or not self.always
