"""OpenCode."""

import os
from pathlib import Path

from cachelab.model.profile import Setting
from cachelab.read.agents.opencode import reader
from cachelab.read.database import Database
from cachelab.read.descriptor import Descriptor, Document


def locations() -> list[Path]:
    """Return OpenCode's databases: one per release channel, and the one that `OPENCODE_DB` names."""
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"
    return [data / (os.environ.get("OPENCODE_DB") or "opencode.db"), *sorted(data.glob("opencode-*.db"))]


_FILE = "opencode.json"
_SETTINGS = (
    Setting(
        "retention_1h",
        '"providers": {"anthropic": {"settings": {"cache": {"ttl": "1h"}}}}',
        _FILE,
        note="Use your provider's id. OpenCode's log does not show this setting, and its own costs are too low under "
        "it.",
        major=2,
    ),
    Setting(
        "keep_warm",
        '"warming": true',
        _FILE,
        "main",
        "OpenCode does not log its pings, so later reports will leave their cost out.",
        major=2,
    ),
    Setting("history_edited", '"compaction": {"prune": false}', _FILE, note="That is the default.", major=1),
)

DESCRIPTOR = Descriptor(
    name="opencode",
    title="OpenCode",
    locations=locations,
    documents=(Document(reader.is_export, reader.read_export),),
    databases=(Database(reader.has_messages, reader.read_database),),
    always=("start", "cost", "writes", "final_output", "side_calls", "thinking", "failures", "version"),
    sometimes=("edits",),
    dates_prompt=True,
    settings=_SETTINGS,
)
