"""How to ask for a history's requests again, so that a command which we print reads the same ones."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import Any

from cachelab.model import period
from cachelab.model.options import MAX_ANCESTRY, MISS_THRESHOLD, Options
from cachelab.model.vocabulary import PURPOSES

MAX_SOURCES = 20  # A longer command is of no use to a reader.
_SEVERAL = {"project": "--project", "model": "--model", "base_model": "--model", "label": "--label"}
_SEVERAL |= {name: f"--{name.replace('_', '-')}" for name in (*PURPOSES, "site")}
_SINGLE = {"agent": "--agent", "role": "--role", "session_id": "--session"}


@dataclass(frozen=True)
class Command:
    """The arguments that load and select. `sources` is None where no command line can do that."""

    sources: tuple[str, ...] | None = None
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, sources: tuple[str, ...] | None, options: Options, agent: str | None, prices: str | None) -> "Command":
        """Write a call of `load` as arguments that mean the same on any day."""
        scope = options.scope
        zone_name = "UTC" if scope.tz is UTC else getattr(scope.tz, "key", None)
        if (scope.tz and not zone_name) or any("," in name for name in options.keep):
            return cls()
        given = {
            "--agent": agent,
            "--since": period.written(scope.since, scope.tz),
            "--until": period.written(scope.until, scope.tz, end=True),
            "--tz": zone_name,
            "--prices": prices,
            "--miss-threshold": None if options.miss_threshold == MISS_THRESHOLD else str(options.miss_threshold),
            "--max-ancestry": None if options.max_ancestry == MAX_ANCESTRY else str(options.max_ancestry),
        }
        flags: dict[str, tuple[str, ...]] = {flag: (value,) for flag, value in given.items() if value}
        if options.keep:
            flags["--keep"] = options.keep
        return cls(sources, flags if options.cache else flags | {"--no-cache": ()})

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
