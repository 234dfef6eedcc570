"""Pi."""

import os
from dataclasses import replace
from pathlib import Path

from cachelab.read.agents.pi import flavours
from cachelab.read.agents.pi.reader import Reader
from cachelab.read.agents.pi.settings import SETTINGS
from cachelab.read.descriptor import Descriptor


def home() -> Path:
    """Return Pi's own folder."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def locations() -> list[Path]:
    """Return where Pi, oh-my-pi and OpenClaw keep their logs."""
    own = Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or home() / "sessions").expanduser()
    return [own, *Path.home().glob(".omp/agent/sessions"), *Path.home().glob(".openclaw/agents/*/sessions")]


_PI = Descriptor(
    name="pi",
    title="Pi",
    locations=locations,
    lines=(Reader,),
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
        "oh-my-pi": replace(_PI, name="oh-my-pi", title="oh-my-pi", settings=flavours.OH_MY_PI),
        "openclaw": replace(_PI, name="openclaw-jsonl", title="OpenClaw", settings=flavours.OPENCLAW),
    },
)
