"""Codex."""

from pathlib import Path
from typing import Any

from cachelab.model.settings import Place, Setting
from cachelab.read.descriptor import Descriptor, Format, folder

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted", "token_usage_record")


def locations() -> list[Path]:
    """Return where Codex keeps its logs."""
    home = folder("CODEX_HOME", "~/.codex")
    return [home / "sessions", home / "archived_sessions"]


def _is_line(record: dict[str, Any]) -> bool:
    return record.get("type") in _TYPES and "payload" in record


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
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    always=("final_output", "thinking", "edits", "version"),
    sometimes=("writes", "side_calls"),
    settings=_SETTINGS,
)
