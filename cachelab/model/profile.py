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

    subject: str  # The policy or cause that it acts on. In "compact", the text has the placeholder `$tokens`.
    text: str  # To paste.
    file: str  # Where it goes.
    role: str | None = None  # "main" or "subagent", if it is not for both.
    note: str = ""  # What else its user should know, in full sentences.


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The part of an agent's descriptor that is not about reading."""

    name: str  # The value of the column `agent`.
    title: str
    always: tuple[str, ...] = ()  # The keys of `RECORDS` that its logs record.
    sometimes: tuple[str, ...] = ()  # Those that only some versions or providers record.
    dates_prompt: bool = False  # It puts today's date into its system prompt.
    settings: tuple[Setting, ...] = ()
