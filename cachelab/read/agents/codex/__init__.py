"""Codex."""

from pathlib import Path
from typing import Any

from cachelab.model.settings import Cap, Place, Setting
from cachelab.read.descriptor import Descriptor, Format, folder

BYTES = 4  # In what Codex takes for a token.

# A larger cap would raise the limit of the models that Codex's catalog does not have.
_OUTPUT = Cap("tool output", "chars", 10_000, {"exec_command|write_stdin|shell|shell_command": 10_000, ".+": 12_000})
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
    "This goes above the first [table], in place of any earlier value. Below a table, Codex ignores it.",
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
    Setting(
        subject="cap",
        place=_FILE,
        values={"tool_output_token_limit": _OUTPUT.size // BYTES},
        cap=_OUTPUT,
        since="0.177.3",
        note=f"Codex counts {BYTES} characters as a token, and cuts the middle out of longer output.",
    ),
    Setting(
        subject="subagent_model",
        place=_FILE,
        values={"agents.default_subagent_model": "{model}"},
        reaches=lambda model: (model.name or "").startswith("gpt-"),
        since="0.177.3",
        types=(None, "default", "explorer", "worker"),
        note="If the file has an [agents] table, default_subagent_model goes there instead. A role of your own moves "
        "too, unless it names a model.",
    ),
)

DESCRIPTOR = Descriptor(
    name="codex",
    title="Codex",
    locations=locations,
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    always=("final_output", "thinking", "edits", "version"),
    sometimes=("writes", "side_calls"),
    forks_subagents=True,
    settings=_SETTINGS,
)
