"""What the analysis may know about an agent, so that it needs no agent's name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from cachelab.model.settings import Setting

# What a log can record.
Logged = Literal[
    "start",
    "cost",
    "writes",
    "one_hour_writes",
    "final_output",
    "side_calls",
    "prefix",
    "thinking",
    "edits",
    "miss_reason",
    "failures",
    "version",
]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The part of an agent's descriptor that is not about reading."""

    name: str  # The value of the column `agent`.
    title: str
    always: tuple[Logged, ...] = ()  # What its logs record.
    sometimes: tuple[Logged, ...] = ()  # What only some versions or providers record.
    dates_prompt: bool = False  # It puts today's date into its system prompt.
    appends_changes: bool = False  # It appends a change of tools or system prompt, where the model takes that.
    forks_subagents: bool = False  # A subagent starts with its parent's conversation, and reads that from the cache.
    is_program: bool = False  # Its user writes the requests, and has no session to compact or agent to update.
    # The major version from which its compaction reads the cache. Before that, or with None, it sends a new prompt.
    caches_compaction_from: int | None = 0
    ping_every: timedelta | None = None  # When it warms a cache, if not shortly before that expires.
    # It warms only where it expects to gain so many dollars, and takes these for the odds that an idle user returns.
    pings_for: tuple[float, float] | None = None
    settings: tuple[Setting, ...] = ()
    flavours: Mapping[str, "Profile"] = field(default_factory=dict)  # By `Log.flavour`.

    def of(self, flavour: str | None) -> "Profile":
        """Return the profile of the program that wrote a log. One that a later release named has no settings."""
        if flavour is None:
            return self
        return self.flavours.get(flavour) or replace(self, name=flavour, title=flavour, settings=())

    @property
    def tells_writes(self) -> bool:
        """Whether a count of no writes can be believed."""
        return "writes" in self.always + self.sometimes or not self.always
