"""What Codex's settings mean: the defaults that its log leaves out, and which changes are events."""

from typing import Any, NamedTuple

import msgspec

from cachelab.read.agents.codex.lines import Payload
from cachelab.text.cleaning import digest

# Each model's `default_reasoning_level` in the catalog that ships with Codex.
_LOW = (
    *("gpt-5.6-sol", "gpt-6-astra", "gpt-6.1-sol", "gpt-6.1-terra"),
    *("gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.3-astra"),
)
_MEDIUM = (
    *("gpt-5", "gpt-5-codex", "gpt-5.1", "gpt-5.1-codex", "gpt-5.1-codex-max", "gpt-5.1-codex-mini"),
    *("gpt-5.2", "gpt-5.2-codex", "gpt-5.3-codex", "gpt-5.4", "gpt-5.4-mini", "gpt-5.5"),
    *("gpt-5.6-terra", "gpt-5.6-luna", "gpt-6-sol", "gpt-6-luna", "codex-auto-review"),
)
_DEFAULT_EFFORT = dict.fromkeys(_LOW, "low") | dict.fromkeys(_MEDIUM, "medium")
_WATCHED = {
    "permissions_changed": ("approval_policy", "sandbox_policy", "permission_profile"),
    "instructions_changed": ("user_instructions", "developer_instructions", "personality"),
    "output_format_changed": ("summary", "final_output_json_schema"),
    "folder_changed": ("cwd",),
    "new_day": ("current_date",),
}


class Context(NamedTuple):
    """What is kept of a turn's settings."""

    model: str | None
    effort: str | None
    mode: str | None
    watched: dict[str, str]  # By event, a digest of the settings whose change it is. Some of them are text.


def of_turn(turn: Payload) -> Context:
    """Read a turn's context. Where it names no effort, that is its model's default, if we know it."""
    effort = turn.effort or _DEFAULT_EFFORT.get((turn.model or "").rpartition("/")[2])
    watched = {name: _digest([getattr(turn, field) for field in fields]) for name, fields in _WATCHED.items()}
    return Context(turn.model, effort, turn.collaboration_mode.mode if turn.collaboration_mode else None, watched)


def changes(before: Context, after: Context) -> list[str]:
    """Return the events between two turns."""
    return [name for name in _WATCHED if before.watched[name] != after.watched[name]]


def _digest(values: list[Any]) -> str:
    return digest(msgspec.json.encode(values, order="sorted").decode(errors="replace"))
