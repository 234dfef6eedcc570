"""Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from cachelab.read.agents.claude.reader import Reader
from cachelab.read.agents.claude.settings import SETTINGS
from cachelab.read.descriptor import Descriptor


def locations() -> list[Path]:
    """Return where Claude Code keeps its logs."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return [Path(home).expanduser() / "projects" for home in ([moved] if moved else ["~/.claude", "~/.config/claude"])]


def subagent_logs(sessions: list[Path]) -> Iterator[Path]:
    """List the files in each session's own folder, and those that old versions put beside the sessions."""
    for session in sessions:
        yield from (session.parent / session.name.partition(".jsonl")[0]).glob("subagents/**/agent-*.jsonl*")
    for folder in {session.parent for session in sessions}:
        yield from folder.glob("agent-*.jsonl*")


DESCRIPTOR = Descriptor(
    name="claude",
    title="Claude Code",
    locations=locations,
    subagent_logs=subagent_logs,
    lines=(Reader,),
    always=("writes", "edits", "version"),
    sometimes=("start", "one_hour_writes", "final_output", "prefix", "thinking", "miss_reason"),
    settings=SETTINGS,
)
