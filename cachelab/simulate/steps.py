"""What a simulated conversation leaves behind, before it is put into any agent's format."""

from datetime import datetime
from typing import Literal, NamedTuple

from cachelab.model.vocabulary import Source

Kind = Literal[
    "user",
    "response",
    "result",
    "cancelled",
    "ping",
    "compaction",
    "edit",
    "rewind",
    "restart",
    "model",
    "tools",
    "system",
]


class Setup(NamedTuple):
    """The settings in force, of which a log shows some."""

    model: str
    version: str
    git_branch: str = "main"
    thinking: str = "medium"
    special_mode: bool = False  # Fast mode in Claude Code, and plan mode in Codex.
    added_tools: int = 0
    system_edits: int = 0
    restarts: int = 0
    rebuilds: int = 0


class Call(NamedTuple):
    """One billed request, whether or not the agent logs it."""

    start: datetime
    model: str
    input: int
    read: int
    write: int
    output: int
    one_hour: bool = False

    @property
    def reasoning(self) -> int:
        """The part of the output that is reasoning."""
        return self.output // 2


class Part(NamedTuple):
    """Something that a step adds to the prompt, with its true size. The profile should find it as a piece."""

    source: Source
    name: str | None
    tokens: int
    subject: str | None = None  # The skill, tool or type of subagent that a call asks for.
    call_id: str | None = None  # A call and its result share it.


class Step(NamedTuple):
    """One step of a conversation."""

    kind: Kind
    id: str
    parent: str | None
    time: datetime
    setup: Setup
    call: Call | None = None
    event: str | None = None  # What is special about a user message or a tool call, by its name in the vocabulary.
    parts: tuple[Part, ...] = ()
    subagent: str | None = None  # The id of the session whose answer a result is.

    @property
    def calls_tool(self) -> bool:
        """Whether it is a response that asks for a tool."""
        return any(part.source == "tool_call" for part in self.parts)


def millis(time: datetime) -> int:
    """Convert to epoch milliseconds."""
    return round(time.timestamp() * 1000)
