"""Codex."""

import os
from pathlib import Path

from cachelab.model.settings import Place, Setting
from cachelab.read.agents.codex.reader import Reader
from cachelab.read.descriptor import Descriptor


def locations() -> list[Path]:
    """Return where Codex keeps its logs."""
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [home / "sessions", home / "archived_sessions"]


_FILE = Place(
    "~/.codex/config.toml",
    "toml",
    "The line goes above the first [table], in place of any earlier value. Below a table, Codex ignores it.",
    moved_by="CODEX_HOME",
    in_project=".codex/config.toml",
    project_note="Codex reads a project's file from 0.79.0, and only once you trust the project.",
)
_SETTINGS = (
    Setting(
        subject="compact",
        place=_FILE,
        values=lambda models, size: {"model_auto_compact_token_limit": size},
        since="0.36.0",
    ),
)

DESCRIPTOR = Descriptor(
    name="codex",
    title="Codex",
    locations=locations,
    lines=(Reader,),
    always=("final_output", "thinking", "edits", "version"),
    sometimes=("writes", "side_calls"),
    settings=_SETTINGS,
)
