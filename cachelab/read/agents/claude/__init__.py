"""Claude Code."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cachelab.model.settings import Cap, Model, Place, Setting, Values
from cachelab.read.descriptor import Descriptor, Format

BUFFER = 33_000  # It compacts this many tokens below `autoCompactWindow`.
DEFAULT_WINDOW = 400_000  # Of the models from 4.7 on.

_SEEN_IN = "2.1.358"  # The version in which a setting was seen to work, where no older one is known to have it.
_SHELL = Cap("shell output", "chars", 10_000, {"Bash": 2400})
_READS = Cap("file reads", "tokens", 5000, {"Read": 5000})
_MCP = Cap("the results of MCP tools", "tokens", 5000, {"mcp__.+": 500})

_FILE = Place("~/.claude/settings.json", "json", moved_by="CLAUDE_CONFIG_DIR", in_project=".claude/settings.json")
_FORCED = "FORCE_PROMPT_CACHING_5M in the environment overrides one-hour retention."
# A file can hold nothing but these.
_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "permission-mode", "ai-title", "custom-title")


def locations() -> list[Path]:
    """Return where Claude Code keeps its logs."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return [Path(home).expanduser() / "projects" for home in ([moved] if moved else ["~/.claude", "~/.config/claude"])]


def subagent_logs(sessions: list[Path]) -> Iterator[Path]:
    """List the files in each session's own folder, and those that old versions put beside the sessions."""
    for session in sessions:
        yield from (session.parent / session.name.partition(".jsonl")[0]).glob("subagents/**/agent-*.jsonl*")
    for parent in {session.parent for session in sessions}:
        yield from parent.glob("agent-*.jsonl*")


def _is_line(record: dict[str, Any]) -> bool:
    linked = "parentUuid" in record and "uuid" in record
    return linked or "leafUuid" in record or record.get("type") in _BOOKKEEPING


def _window(models: Sequence[Model], size: int) -> Values | None:
    """The key is for all models, so it must not raise the size at which one of them compacts by default."""
    has_default = any(not re.search(r"claude-3|-4(-[0-6])?(-\d{8})?(\[1m\])?$", model.name or "") for model in models)
    return None if has_default and size + BUFFER > DEFAULT_WINDOW else {"autoCompactWindow": size + BUFFER}


def _is_claude(model: Model) -> bool:
    return model.is_claude


_SETTINGS = (
    *(
        Setting(
            subject=subject, place=_FILE, values={key: ttl}, reaches=_is_claude, role=role, since="2.1.242", note=note
        )
        for role, key in (("main", "promptCacheTtl"), ("subagent", "subagentPromptCacheTtl"))
        for subject, ttl, note in (("retention_1h", "1h", _FORCED), ("retention_5m", "5m", ""))
    ),
    Setting(
        subject="compact",
        place=_FILE,
        values=_window,
        since="2.1.89",
        note=f"Claude Code compacts {BUFFER:,} tokens below autoCompactWindow.",
    ),
    Setting(
        subject="cap",
        place=_FILE,
        values={"bashOutputMaxChars": _SHELL.size},
        cap=_SHELL,
        since=_SEEN_IN,
        note="Longer shell output goes to a file, and the model gets its path and its start.",
    ),
    Setting(
        subject="cap",
        place=_FILE,
        values={"env": {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": str(_READS.size)}},
        cap=_READS,
        since=_SEEN_IN,
        note="A longer file is then read a page at a time.",
    ),
    Setting(
        subject="cap",
        place=_FILE,
        values={"env": {"MAX_MCP_OUTPUT_TOKENS": str(_MCP.size)}},
        cap=_MCP,
        since=_SEEN_IN,
        note="A longer MCP result goes to a file, and the model gets its path.",
    ),
    Setting(
        subject="subagent_model",
        place=_FILE,
        values={"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "{model}", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}},
        reaches=lambda model: (model.name or "").startswith("claude-"),  # Clouds and gateways have names of their own.
        since=_SEEN_IN,
        note="The variable with _FORCE moves every subagent. To move one of your own, set model in its definition.",
    ),
    Setting(subject="no_cache", place=_FILE, values={"env": {"DISABLE_PROMPT_CACHING": "1"}}, reaches=_is_claude),
    Setting(
        subject="version_changed",
        place=_FILE,
        values={"env": {"DISABLE_AUTOUPDATER": "1"}},
        note="Without the updater, you update by hand between tasks.",
    ),
    Setting(
        subject="never_cached",
        place=None,
        values="unset DISABLE_PROMPT_CACHING",
        reaches=_is_claude,
        note="Look for that variable under env in settings.json too, and for its forms that end in a model's name, "
        "such as _HAIKU.",
    ),
)


DESCRIPTOR = Descriptor(
    name="claude",
    title="Claude Code",
    locations=locations,
    subagent_logs=subagent_logs,
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    always=("writes", "edits", "version"),
    sometimes=("start", "one_hour_writes", "final_output", "prefix", "thinking", "miss_reason"),
    settings=_SETTINGS,
)
