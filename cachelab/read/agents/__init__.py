"""The agents that cachelab reads. Each module here has one `DESCRIPTOR`, and all the agent's quirks end in it."""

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
