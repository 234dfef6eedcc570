"""OpenClaw. Its JSON Lines logs are read as Pi's."""

import os
from pathlib import Path

from cachelab.read.agents.pi.settings import OPENCLAW
from cachelab.read.descriptor import Descriptor, Format, folder


def locations() -> list[Path]:
    """Return each agent's database, and the folder of its older, deleted and cold logs."""
    profile = os.environ.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    state = folder("OPENCLAW_STATE_DIR", folder("OPENCLAW_HOME", "~") / name)
    return [*sorted(state.glob("agents/*/agent/openclaw-agent.sqlite")), *sorted(state.glob("agents/*/sessions"))]


DESCRIPTOR = Descriptor(
    name="openclaw",
    title="OpenClaw",
    locations=locations,
    databases=(Format(lambda _, tables: "transcript_events" in tables, f"{__name__}.reader:read"),),
    always=("start", "writes", "final_output", "thinking", "edits", "failures"),
    sometimes=("cost", "one_hour_writes", "version"),
    caches_compaction_from=None,
    settings=OPENCLAW,
)
