"""Goose."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from cachelab.model.settings import Place, Setting
from cachelab.read.descriptor import Descriptor, Format, folder

if TYPE_CHECKING:
    from sqlite3 import Connection


def locations() -> list[Path]:
    """Return where the database is on each system."""
    if root := os.environ.get("GOOSE_PATH_ROOT"):
        folders = [Path(root).expanduser() / "data"]
    else:
        windows = folder("APPDATA", "~/AppData/Roaming") / "Block/goose"
        folders = [folder("XDG_DATA_HOME", "~/.local/share") / "goose", windows, windows / "data"]
    return [each / "sessions/sessions.db" for each in folders]


def _is_database(connection: "Connection", tables: set[str]) -> bool:
    from cachelab.read.io.database import columns

    return {"sessions", "usage_ledger"} <= tables or "accumulated_input_tokens" in columns(connection, "sessions")


DESCRIPTOR = Descriptor(
    name="goose",
    title="Goose",
    locations=locations,
    databases=(Format(_is_database, f"{__name__}.reader:read"),),
    always=("final_output", "side_calls"),
    sometimes=("start", "cost", "writes"),
    caches_compaction_from=None,
    settings=(
        Setting(
            subject="retention_1h",
            place=Place("~/.config/goose/config.yaml", "yaml"),
            values={"GOOSE_CACHE_TTL": "1h"},
            reaches=lambda model: model.provider == "anthropic",
            role="main",
            since="1.50.0",
            note="The setting acts on interactive sessions, and not on goose run.",
        ),
    ),
)
