"""The fields that we read of OpenCode's messages and parts. Content stays undecoded until it is measured."""

from typing import Any, NamedTuple

from msgspec import Raw, Struct, field

from cachelab.model.log import Count, Dollars, Millis


class Time(Struct, gc=False):
    created: Millis | None = None
    streamed: Millis | None = None
    completed: Millis | None = None
    start: Millis | None = None  # Of a tool, in version 1.
    end: Millis | None = None
    compacted: Millis | None = None  # When a tool's output was pruned.


class Timed(Struct, gc=False):
    time: Time | None = None


class State(Timed, gc=False):
    """A call of a tool, with its result."""

    status: Any = None
    input: Raw = Raw()
    error: Raw = Raw()
    metadata: Raw = Raw()
    output: Raw = Raw()  # Version 1.
    attachments: Raw = Raw()
    content: Raw = Raw()  # Version 2.


class Part(Struct, gc=False):
    type: str | None = None
    synthetic: bool | None = None
    tool: str | None = None
    mime: str | None = None
    state: State | None = None
    text: Raw = Raw()
    metadata: Raw = Raw()
    ignored: Any = None
    command: Any = None  # The name of the one that began a subtask.
    tokens: dict[str, Any] | None = None
    cost: Dollars | None = None


class Content(Timed, gc=False):
    """What a response holds, in version 2."""

    type: Any = None
    name: str | None = None  # Of a tool.
    state: State | None = None
    text: Raw = Raw()
    native: Raw = Raw()


class Model(Struct, gc=False):
    id: str | None = None
    provider: str | None = field(default=None, name="providerID")
    variant: str | None = None


class Details(Struct, rename="camel", gc=False):
    status_code: Count | None = None


class Error(Struct, gc=False):
    name: str | None = None
    type: str | None = None
    data: Details | None = None


class Message(Timed, gc=False):
    id: str | None = None
    tokens: dict[str, Any] | None = None
    cost: Dollars | None = None
    error: Error | None = None
    agent: str | None = None  # A profile, such as build or plan, with its own prompt and tools.
    finish: Any = None
    # Version 1.
    mode: Any = None  # The agent, in older ones.
    role: str | None = None
    model_id: str | None = field(default=None, name="modelID")
    provider: str | None = field(default=None, name="providerID")
    variant: str | None = None
    summary: bool | str | Timed | None = None  # True on a compaction; otherwise an object or text that we skip.
    # Version 2.
    type: str | None = None
    model: Model | None = None
    status: str | None = None
    content: list[Content] | str | None = None
    text: Raw = Raw()
    files: Raw = Raw()
    skills: Raw = Raw()
    name: Any = None  # Of a skill.
    command: Raw = Raw()  # Of a shell command that the user ran.
    output: Raw = Raw()
    metadata: Raw = Raw()


class Row(NamedTuple):
    """A message, and where it is: its line in an export or its rowid in the database."""

    line: int
    message: Message
    parts: list[Part]
    version: str | None
