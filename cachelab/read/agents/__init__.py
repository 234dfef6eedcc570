"""The agents that cachelab reads. Each has one `DESCRIPTOR`, and all its quirks end in its module or folder."""

from importlib import import_module

from cachelab.read.descriptor import Descriptor

# A file belongs to the first that recognises it.
_MODULES = (
    "pi",
    "qwen",  # Its lines have the fields by which Claude Code's are told.
    "claude",
    "codex",
    "kilo",  # Its database has OpenCode's tables.
    "opencode",
    "openclaw",
    "copilot",
    "gemini",
    "kimi",
    "goose",
    "cline",
)
AGENTS: dict[str, Descriptor] = {name: import_module(f"{__name__}.{name}").DESCRIPTOR for name in _MODULES}
