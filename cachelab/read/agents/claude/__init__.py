"""Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from cachelab.model.profile import Setting
from cachelab.read.agents.claude.reader import Reader
from cachelab.read.descriptor import Descriptor


def locations() -> list[Path]:
    """Return where Claude Code keeps its logs."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return [Path(home).expanduser() / "projects" for home in ([moved] if moved else ["~/.claude", "~/.config/claude"])]


def subagent_logs(sessions: list[Path]) -> Iterator[Path]:
    """List the files in each session's own folder, and those that old versions put beside the sessions."""
    for session in sessions:
        yield from (session.parent / session.name.partition(".jsonl")[0]).glob("subagents/**/agent-*.jsonl*")
    for folder in {session.parent for session in sessions}:
        yield from folder.glob("agent-*.jsonl*")


_FILE = "~/.claude/settings.json"
_OVERRIDDEN = "It needs a recent version, and FORCE_PROMPT_CACHING_5M or {} in the environment overrides it."
_MAIN, _SUBAGENT = map(_OVERRIDDEN.format, ("CLAUDE_CODE_PROMPT_CACHE_TTL", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"))
_SETTINGS = (
    Setting("retention_1h", '"promptCacheTtl": "1h"', _FILE, "main", _MAIN),
    Setting("retention_5m", '"promptCacheTtl": "5m"', _FILE, "main", _MAIN),
    Setting("retention_1h", '"subagentPromptCacheTtl": "1h"', _FILE, "subagent", _SUBAGENT),
    Setting("retention_5m", '"subagentPromptCacheTtl": "5m"', _FILE, "subagent", _SUBAGENT),
    Setting(
        "compact",
        '"autoCompactWindow": $tokens',
        _FILE,
        note="CLAUDE_CODE_AUTO_COMPACT_WINDOW in the environment overrides it.",
    ),
    Setting(
        "version_changed",
        '"env": {"DISABLE_AUTOUPDATER": "1"}',
        _FILE,
        note="You then update by hand, between tasks.",
    ),
    Setting(
        "never_cached",
        "unset DISABLE_PROMPT_CACHING",
        "",
        note=f"Look for that variable under env in {_FILE} too, and for its forms that end in a model's name, such as "
        "_HAIKU.",
    ),
)

DESCRIPTOR = Descriptor(
    name="claude",
    title="Claude Code",
    locations=locations,
    subagent_logs=subagent_logs,
    lines=(Reader,),
    always=("writes", "edits", "version"),
    sometimes=("start", "one_hour_writes", "final_output", "prefix", "thinking", "miss_reason"),
    settings=_SETTINGS,
)
