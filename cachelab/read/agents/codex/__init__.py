"""Codex."""

import os
from pathlib import Path

from cachelab.model.profile import Setting
from cachelab.read.agents.codex.reader import Reader
from cachelab.read.descriptor import Descriptor


def locations() -> list[Path]:
    """Return where Codex keeps its logs."""
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [home / "sessions", home / "archived_sessions"]


_SETTINGS = (Setting("compact", "model_auto_compact_token_limit = $tokens", "~/.codex/config.toml"),)

DESCRIPTOR = Descriptor(
    name="codex",
    title="Codex",
    locations=locations,
    lines=(Reader,),
    always=("final_output", "thinking", "edits", "version"),
    sometimes=("writes", "side_calls"),
    settings=_SETTINGS,
)
