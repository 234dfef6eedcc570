"""Where Qwen Code keeps its logs."""

# pathlib raises where os.path answers, as for an unknown user.
# ruff: noqa: PTH111
import json
import os
import re
import sys
from pathlib import Path

from cachelab.read.descriptor import folder

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_OF_THE_SYSTEM = {"darwin": "/Library/Application Support/QwenCode", "win32": "C:/ProgramData/qwen-code"}


def locations() -> list[Path]:
    """Return the folders of each project's sessions and subagents."""
    patterns = ("projects/*/chats", "projects/*/subagents")
    return sorted({found for root in _roots() for pattern in patterns for found in root.glob(pattern)})


def _roots() -> list[Path]:
    """The variable wins over the setting. The setting leaves the earlier logs where they were."""
    home = folder("QWEN_HOME", "~/.qwen")
    if os.environ.get("QWEN_RUNTIME_DIR"):
        return [folder("QWEN_RUNTIME_DIR", home)]
    system = Path(_OF_THE_SYSTEM.get(sys.platform, "/etc/qwen-code"), "settings.json")
    files = home / "settings.json", Path(".qwen/settings.json"), folder("QWEN_CODE_SYSTEM_SETTINGS_PATH", system)
    return [home, *filter(None, map(_moved_to, files))]


def _moved_to(settings: Path) -> Path | None:
    """Return `advanced.runtimeOutputDir`. A relative one starts at the working folder, as it does for Qwen Code."""
    try:
        text = settings.read_text("utf-8-sig", "replace") if settings.is_file() else ""
        named = json.loads(_STRING_OR_COMMENT.sub(r"\1", text))["advanced"]["runtimeOutputDir"]
        path = os.path.expanduser(os.path.expandvars(named))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return Path(path) if path and os.path.isdir(path) else None  # noqa: PTH112
