"""What a user can change in an agent, and where."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Values: TypeAlias = dict[str, Any]


class Model(NamedTuple):
    """A model as some requests used it."""

    provider: str | None
    name: str | None
    thinking: str | None
    largest_prompt: int
    stated_window: int | None  # The context window that `prices=` gives.
    logged_window: int | None  # The one that the agent logged.
    stated_lifetime: bool  # Whether `prices=` gives its cache's lifetime.

    @property
    def is_claude(self) -> bool:
        return "claude" in (self.name or "").lower()


@dataclass(frozen=True)
class Place:
    """Where settings go: a file, the shell's profile, or a program's own requests."""

    path: str
    syntax: Literal["json", "yaml", "toml", "shell", "code"]
    note: str = ""
    moved_by: str | None = None  # The environment variable that names another folder for the file.
    in_project: str | None = None  # The project's own file, if that takes the same settings.
    project_note: str = ""

    def name(self, project: str | None) -> str:
        """Name the file for one project, or with None for all."""
        if project and self.in_project:
            return f"{project.rstrip('/')}/{self.in_project}"
        if self.moved_by and os.environ.get(self.moved_by):
            return f"${self.moved_by}/{self.path.rpartition('/')[2]}"
        return self.path

    def notes(self, project: str | None) -> str:
        """Say what to know about that file."""
        return f"{self.note} {self.project_note if project else ''}".strip()


class Cap(NamedTuple):
    """A limit on the size of some tools' results."""

    what: str  # It fits after "a cap on".
    unit: Literal["chars", "tokens"]
    size: int
    # By a pattern for tools' whole names, what the model gets in place of a larger result. The first match holds.
    leaves: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Something that makes one agent follow a policy, or that cures a cause.

    Attributes:
        subject: The policy or cause, "compact" or "cap". "subagent_model" gives all subagents a model and "type_model"
            one type; their values are `filled` with {model}, {provider} and {type}.
        place: Where it goes. With None, `values` is a command to run.
        values: What to write. A function gets the models to write it for, and the size to compact at.
        reaches: Whether it acts on a model. Only the requests that it reaches are priced.
        window: The agent's own context window for a model, if the values depend on that.
        cap: What a "cap" does.
        types: The subagent types whose model it is sure to set, if not all.
        role: "main" or "subagent", if it is not for both.
        since: The least version that has it.
        major: The one major version that has it, if not all do.
        note: What else its user must know, in full sentences.
    """

    subject: str
    place: Place | None
    values: Values | str | Callable[[Sequence[Model], int], Values | None]
    reaches: Callable[[Model], bool] = lambda model: True
    window: Callable[[Model], int | None] | None = None
    cap: Cap | None = None
    types: tuple[str | None, ...] | None = None
    role: str | None = None
    since: str | None = None
    major: int | None = None
    note: str = ""


def filled(values: Values, names: Mapping[str, str]) -> Values:
    """Put names into the keys and texts of a setting.

    >>> filled({"agent": {"{type}": {"model": "acme/{model}"}}}, {"type": "review", "model": "small"})
    {'agent': {'review': {'model': 'acme/small'}}}
    """
    return {
        key.format_map(names): filled(value, names) if isinstance(value, dict) else value.format_map(names)
        for key, value in values.items()
    }
