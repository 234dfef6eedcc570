"""GitHub Copilot CLI, which keeps a log of each session and one store of all their requests."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachelab.read.descriptor import Descriptor, Format, folder

if TYPE_CHECKING:
    from sqlite3 import Connection


def locations() -> list[Path]:
    """Return the logs and the store. A session's folder also holds files that the agent made for the user."""
    home = folder("COPILOT_HOME", "~/.copilot")
    logs = (*home.glob("session-state/*/events.jsonl"), *home.glob("session-state/*.jsonl"))
    return [home / "session-store.db", *sorted(logs)]


def _is_line(record: dict[str, Any]) -> bool:
    types = ("session.start", "session.usage_record", "assistant.turn_start")
    return record.get("type") in types and isinstance(record.get("data"), dict) and "id" in record


def _is_store(_: "Connection", tables: set[str]) -> bool:
    """One from before it held requests has none to give."""
    return "assistant_usage_events" in tables or {"sessions", "turns", "checkpoints"} <= tables


DESCRIPTOR = Descriptor(
    name="copilot",
    title="GitHub Copilot CLI",
    locations=locations,
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    databases=(Format(_is_store, f"{__name__}.store:read"),),
    always=("start", "writes", "final_output", "side_calls"),
    sometimes=("thinking", "version"),
)
