"""Turn what the user named (nothing, a file, a folder, a glob, a URL or a list) into files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from cachelab.errors import CachelabError, NoLogsError
from cachelab.read.agents import AGENTS
from cachelab.read.io.finding import files_in, without_credentials
from cachelab.read.registry import DESCRIPTORS
from cachelab.text.cleaning import printable

Source: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


def find(source: Source, agent: str | None = None) -> list[str]:
    """Return each file once, in sorted order."""
    return list(search(source, agent))


def search(source: Source, agent: str | None = None) -> dict[str, bool]:
    """Map each file to whether it was meant as a log, so that its being none is a problem."""
    found: dict[str, bool] = {}
    for place in places(source, agent):
        for file, meant in files_in(place, must_exist=source is not None):
            found[file] = meant or found.get(file, False)
    return dict(sorted(found.items()))


def check_agent(agent: str | None) -> None:
    """Refuse a name that the column `agent` cannot hold."""
    if agent is not None and agent not in list(DESCRIPTORS):
        raise CachelabError(f"Unknown agent {agent!r}. Choose from {', '.join(DESCRIPTORS)}.")


def places(source: Source, agent: str | None = None) -> list[str]:
    """Return where to look: what was named, or else the agents' own folders."""
    check_agent(agent)
    if source is None:
        return [str(path) for each in AGENTS.values() if agent in (None, each.name) for path in each.locations()]
    named: list[Any] = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str | Mapping) else [source]
    )
    if not named or not all(isinstance(place, str | os.PathLike) and os.fspath(place) for place in named):
        raise CachelabError(
            f"Cannot load this {type(source).__name__}. Give a file, folder, glob or URL, a list of them, "
            "a frame of usage rows, or a list of responses."
        )
    return [os.fspath(place) for place in named]


def nothing_in(looked: Iterable[str], why: str = "") -> NoLogsError:
    """Word the error for sources without a log."""
    where = ", ".join(printable(without_credentials(place)) for place in looked)
    return NoLogsError(f"No agent logs in {where}.{why}", "To try cachelab without logs, call cachelab.demo().")
