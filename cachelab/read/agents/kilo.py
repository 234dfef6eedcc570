"""Kilo, which keeps OpenCode's database under its own name."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cachelab.model.log import Log
from cachelab.model.settings import Place, Setting
from cachelab.read.agents import opencode
from cachelab.read.descriptor import Format, folder

if TYPE_CHECKING:
    from sqlite3 import Connection


def locations() -> list[Path]:
    """Return Kilo's databases: one per release channel, and the one that `KILO_DB` names."""
    data = folder("XDG_DATA_HOME", "~/.local/share") / "kilo"
    return [data / (os.environ.get("KILO_DB") or "kilo.db"), *sorted(data.glob("kilo-*.db"))]


def _is_kilo(connection: "Connection", tables: set[str]) -> bool:
    from cachelab.read.io.database import columns

    if not opencode.has_messages(connection, tables):
        return False
    if "kilo_board" in tables:
        return True
    query = "SELECT 1 FROM session WHERE version LIKE '7.%'"
    return "version" in columns(connection, "session") and connection.execute(query).fetchone() is not None


def read(connection: "Connection", tables: set[str]) -> list[Log]:
    """Read the database as OpenCode's."""
    from cachelab.read.agents.opencode.reader import read_database

    return read_database(connection, tables, "kilo")


DESCRIPTOR = replace(
    opencode.DESCRIPTOR,
    name="kilo",
    title="Kilo",
    locations=locations,
    documents=(),
    databases=(Format(_is_kilo, f"{__name__}:read"),),
    caches_compaction_from=None,
    ping_every=None,
    settings=(
        Setting(
            subject="history_edited",
            place=Place("~/.config/kilo/kilo.jsonc", "json", in_project="kilo.jsonc"),
            values={"compaction": {"prune": False}},
            since="7.0.33",
        ),
    ),
)
