"""Pi."""

import os
from pathlib import Path

from cachelab.model.profile import Setting
from cachelab.read.agents.pi.reader import Reader
from cachelab.read.descriptor import Descriptor


def home() -> Path:
    """Return Pi's own folder."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def locations() -> list[Path]:
    """Return where Pi, oh-my-pi and OpenClaw keep their logs."""
    own = Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or home() / "sessions").expanduser()
    return [own, *Path.home().glob(".omp/agent/sessions"), *Path.home().glob(".openclaw/agents/*/sessions")]


_FILE = "~/.pi/agent/settings.json"
_SETTINGS = (
    Setting("retention_1h", "export PI_CACHE_RETENTION=long", "your shell's profile"),
    Setting("retention_5m", "unset PI_CACHE_RETENTION", "", note="Take it out of your shell's profile too."),
    Setting(
        "keep_warm",
        '"cacheWarming": "idle"',
        _FILE,
        note="That is the default from Pi 1.5.1. Pi pings only where it expects to save 5 cents, so it skips small "
        "prompts.",
    ),
    Setting(
        "compact",
        '"compaction": {"reserveTokens": $reserve}',
        _FILE,
        note="Pi compacts above the model's window less this reserve, so work it out anew for a model with another "
        "window.",
    ),
    Setting(
        "unexplained",
        "cachelab tap install",
        "",
        note="The tap records when Pi's tools or system prompt change, so later misses can be traced to that.",
    ),
)

DESCRIPTOR = Descriptor(
    name="pi",
    title="Pi",
    locations=locations,
    lines=(Reader,),
    always=("start", "cost", "writes", "final_output", "thinking", "edits", "failures"),
    sometimes=("one_hour_writes", "prefix", "side_calls"),
    appends_changes=True,
    settings=_SETTINGS,
)
