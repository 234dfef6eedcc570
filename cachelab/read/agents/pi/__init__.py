"""Pi."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cachelab.read.agents.pi.settings import OH_MY_PI, OPENCLAW, SETTINGS
from cachelab.read.descriptor import Descriptor, Format, folder


def home() -> Path:
    """Return Pi's own folder."""
    return folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def locations() -> list[Path]:
    """Return where Pi, oh-my-pi and OpenClaw keep their logs."""
    own = folder("PI_CODING_AGENT_SESSION_DIR", home() / "sessions")
    return [own, *Path.home().glob(".omp/agent/sessions"), *Path.home().glob(".openclaw/agents/*/sessions")]


def _is_line(record: dict[str, Any]) -> bool:
    if record.get("type") == "session":
        return "id" in record and ("cwd" in record or "timestamp" in record or "version" in record)
    return record.get("type") == "message" and isinstance(record.get("message"), dict)


_PI = Descriptor(
    name="pi",
    title="Pi",
    locations=locations,
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    always=("start", "cost", "writes", "final_output", "thinking", "edits", "failures"),
    sometimes=("one_hour_writes", "prefix", "side_calls"),
    appends_changes=True,
    caches_compaction_from=None,
    pings_for=(0.05, 0.15),
    settings=SETTINGS,
)
DESCRIPTOR = replace(
    _PI,
    flavours={
        "oh-my-pi": replace(_PI, name="oh-my-pi", title="oh-my-pi", settings=OH_MY_PI),
        "openclaw": replace(_PI, name="openclaw-jsonl", title="OpenClaw", settings=OPENCLAW),
    },
)
