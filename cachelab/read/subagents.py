"""Find the logs of subagents that were not asked for, though their session's log was."""

import os
import re
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from cachelab.read.agents import AGENTS

if TYPE_CHECKING:
    import polars as pl


def with_missing(logs: "pl.DataFrame", asked: Container[str], places: list[str]) -> list[str]:
    """Return such files together with the files of their agent's sessions, or nothing if none is missing."""
    files: set[str] = set()
    # All that is beside a log was searched if the log lies below the top of a searched folder.
    folders = [re.escape(os.path.realpath(place)) for place in places]
    is_deep = re.compile(rf"({'|'.join(folders)})([/\\][^/\\]+){{2}}" if folders else "(?!)").match
    for agent in AGENTS.values():
        if agent.subagent_logs is None:
            continue
        mains = logs.filter(agent=agent.name, subagent=False)["file"].unique()
        local = [Path(file) for file in mains if "://" not in file and not is_deep(file) and Path(file).is_file()]
        found = {
            str(path.resolve()) for path in agent.subagent_logs(local) if str(path) not in asked and path.is_file()
        }
        if missing := {file for file in found if file not in asked}:
            files |= missing | set(map(str, local))
    return sorted(files)
