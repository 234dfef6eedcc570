"""Simulated agents that talk to a simulated prefix cache, and write real log formats."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from cachelab.simulate import formats, histories
from cachelab.simulate.agent import START, Agent
from cachelab.simulate.cache import Cache
from cachelab.simulate.client import anthropic_client
from cachelab.simulate.histories import simulate

__all__ = ["START", "Agent", "Cache", "anthropic_client", "simulate", "write"]


def write(folder: str | os.PathLike[str], seed: int = 0, agents: Iterable[Agent] | None = None) -> list[Path]:
    """Write the logs behind `cachelab.demo(seed)` into a folder, and return their paths, the latest session's last.

    Args:
        folder: Where the logs go, one file for each session. It is made if it is missing.
        seed: The same seed gives the same logs.
        agents: Sessions to write instead of the demo's.

    >>> import cachelab
    >>> sessions = cachelab.load(write("simulated-logs")).sessions
    >>> sorted(set(sessions["agent"])), sessions["simulated"].all()
    (['claude', 'codex', 'pi'], True)
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for agent in histories.demo(seed) if agents is None else agents:
        path = Path(folder, formats.file_name(agent.conversation))
        path.write_bytes(msgspec.json.Encoder().encode_lines(agent.lines))
        paths.append(path)
    return paths
