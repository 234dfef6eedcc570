"""OpenCode."""

import os
from datetime import timedelta
from pathlib import Path

from cachelab.read.agents.opencode import reader
from cachelab.read.agents.opencode.settings import SETTINGS
from cachelab.read.descriptor import Descriptor, Document
from cachelab.read.io.database import Database


def locations() -> list[Path]:
    """Return OpenCode's databases: one per release channel, and the one that `OPENCODE_DB` names."""
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"
    return [data / (os.environ.get("OPENCODE_DB") or "opencode.db"), *sorted(data.glob("opencode-*.db"))]


DESCRIPTOR = Descriptor(
    name="opencode",
    title="OpenCode",
    locations=locations,
    documents=(Document(reader.is_export, reader.read_export),),
    databases=(Database(reader.has_messages, reader.read_database),),
    always=("start", "cost", "writes", "final_output", "side_calls", "thinking", "failures", "version"),
    sometimes=("edits",),
    dates_prompt=True,
    caches_compaction_from=2,
    ping_every=timedelta(minutes=4),
    settings=SETTINGS,
)
