"""Pi."""

import os
from pathlib import Path

from cachelab.read.agents.pi.reader import Reader
from cachelab.read.descriptor import Descriptor


def home() -> Path:
    """Return Pi's own folder."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def locations() -> list[Path]:
    """Return where Pi, oh-my-pi and OpenClaw keep their logs."""
    own = Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or home() / "sessions").expanduser()
    return [own, *Path.home().glob(".omp/agent/sessions"), *Path.home().glob(".openclaw/agents/*/sessions")]


DESCRIPTOR = Descriptor(
    name="pi",
    title="Pi",
    locations=locations,
    lines=(Reader,),
    always=("start", "cost", "writes", "final_output", "thinking", "edits", "failures"),
    sometimes=("one_hour_writes", "prefix", "side_calls"),
)
