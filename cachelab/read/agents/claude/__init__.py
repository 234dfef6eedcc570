"""Claude Code."""

import os
from pathlib import Path

from cachelab.read.agents.claude.reader import Reader
from cachelab.read.descriptor import Descriptor


def locations() -> list[Path]:
    """Return where Claude Code keeps its logs."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return [Path(home).expanduser() / "projects" for home in ([moved] if moved else ["~/.claude", "~/.config/claude"])]


DESCRIPTOR = Descriptor(
    name="claude",
    title="Claude Code",
    locations=locations,
    lines=(Reader,),
    always=("writes", "edits", "version"),
    sometimes=("start", "one_hour_writes", "final_output", "prefix", "thinking", "miss_reason"),
)
