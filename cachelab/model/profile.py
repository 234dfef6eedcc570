"""What the analysis may know about an agent, so that it needs no agent's name."""

from dataclasses import dataclass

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


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The part of an agent's descriptor that is not about reading."""

    name: str  # The value of the column `agent`.
    title: str
    always: tuple[str, ...] = ()  # The keys of `RECORDS` that its logs record.
    sometimes: tuple[str, ...] = ()  # Those that only some versions or providers record.
