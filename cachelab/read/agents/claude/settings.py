"""What a user of Claude Code can change."""

import re
from collections.abc import Sequence

from cachelab.model.settings import Model, Place, Setting, Values

BUFFER = 33_000  # It compacts this many tokens below `autoCompactWindow`.
DEFAULT_WINDOW = 400_000  # Of the models from 4.7 on.

_FILE = Place("~/.claude/settings.json", "json", moved_by="CLAUDE_CONFIG_DIR", in_project=".claude/settings.json")
_FORCED = "FORCE_PROMPT_CACHING_5M in the environment overrides one-hour retention."


def _window(models: Sequence[Model], size: int) -> Values | None:
    """The key is for all models, so it must not raise the size at which one of them compacts by default."""
    has_default = any(not re.search(r"claude-3|-4(-[0-6])?(-\d{8})?(\[1m\])?$", model.name or "") for model in models)
    return None if has_default and size + BUFFER > DEFAULT_WINDOW else {"autoCompactWindow": size + BUFFER}


def _is_claude(model: Model) -> bool:
    return model.is_claude


SETTINGS = (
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
