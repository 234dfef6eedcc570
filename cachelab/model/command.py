"""How to ask for a history's requests again, so that a command which we print reads the same ones."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

MISS_THRESHOLD, MAX_ANCESTRY = 1024, 1_000_000  # What holds where no argument says otherwise.
MAX_SOURCES = 20  # A longer command is of no use to a reader.
_SEVERAL = {"project": "--project", "model": "--model", "base_model": "--model", "label": "--label"}
_SINGLE = {"agent": "--agent", "role": "--role", "session_id": "--session"}


@dataclass(frozen=True)
class Command:
    """The arguments that load and select. `sources` is None where no command line can do that."""

    sources: tuple[str, ...] | None = None
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def where(self, **equal: Any) -> "Command":
        """Select further, by the equalities that `filter` takes."""
        flags = dict(self.flags)
        for name, value in equal.items():
            values = tuple(value) if isinstance(value, list | tuple | set | frozenset) else (value,)
            flag = _SEVERAL.get(name) or (_SINGLE.get(name) if len(values) == 1 else None)
            if flag is None or not values or not all(isinstance(each, str) for each in values):
                return Command()
            if flag in flags and len(values) > 1:  # Their common part would take a second flag.
                return Command()
            flags[flag] = values
        return replace(self, flags=flags)

    def without(self, *flags: str) -> "Command":
        return replace(self, flags={flag: values for flag, values in self.flags.items() if flag not in flags})

    def line(self, verb: str, *options: str) -> str | None:
        """Write the command, quoted for this system's shell."""
        if self.sources is None or len(self.sources) > MAX_SOURCES:
            return None
        flags = [word for flag, values in self.flags.items() for word in _words(flag, values)]
        words = ["cachelab", verb, *self.sources, *options, *flags]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _words(flag: str, values: Sequence[str]) -> list[str]:
    words = [] if values else [flag]
    for value in values:
        words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return words
