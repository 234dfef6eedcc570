"""Kilo, which keeps OpenCode's database under its own name."""

import os
import sqlite3
from dataclasses import replace
from pathlib import Path

import msgspec

from cachelab.model.log import Log
from cachelab.model.settings import Place, Setting
from cachelab.read.agents import opencode
from cachelab.read.agents.opencode import reader
from cachelab.read.descriptor import folder
from cachelab.read.io.database import Database, columns


def locations() -> list[Path]:
    """Return Kilo's databases: one per release channel, and the one that `KILO_DB` names."""
    data = folder("XDG_DATA_HOME", "~/.local/share") / "kilo"
    return [data / (os.environ.get("KILO_DB") or "kilo.db"), *sorted(data.glob("kilo-*.db"))]


def _is_kilo(database: sqlite3.Connection, tables: set[str]) -> bool:
    if "kilo_board" in tables:
        return True
    query = "SELECT 1 FROM session WHERE version LIKE '7.%'"
    return "version" in columns(database, "session") and database.execute(query).fetchone() is not None


def _read(database: sqlite3.Connection, tables: set[str]) -> list[Log]:
    return [msgspec.structs.replace(log, agent="kilo") for log in reader.read_database(database, tables)]


DESCRIPTOR = replace(
    opencode.DESCRIPTOR,
    name="kilo",
    title="Kilo",
    locations=locations,
    documents=(),
    databases=(Database(reader.has_messages, _read, _is_kilo),),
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
