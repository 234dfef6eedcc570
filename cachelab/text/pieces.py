"""Words for what fills the context."""

import re

SOURCES = {
    "first_prompt": "First prompt",
    "summary": "Summaries",
    "user": "User messages",
    "reply": "Replies",
    "reasoning": "Reasoning",
    "tool_call": "Tool calls",
    "tool_result": "Tool results",
    "tool_schemas": "Tool definitions",
    "skill": "Skills",
    "injected": "Injected",
    "unlogged": "Not in the log",
}

# Forms with a single `_` or `-` are left alone, since nothing shows where the server's name ends.
_SERVED = re.compile(r"(mcp__)?(?!mcp__)(.+?)__(.+)")


def served(tool: str) -> tuple[str, str, str] | None:
    """Split the name of a server's tool into its prefix, its server and the rest.

    >>> served("mcp__my_db__run__query"), served("developer__shell"), served("github_search"), served("mcp__db")
    (('mcp__', 'my_db', 'run__query'), ('', 'developer', 'shell'), None, None)
    """
    match = _SERVED.fullmatch(tool)
    return (match[1] or "", match[2], match[3]) if match else None


def piece(source: str, name: str | None) -> str:
    """Name a piece.

    >>> piece("tool_result", "Read"), piece("user", None)
    ('Tool results: Read', 'User messages')
    """
    return f"{SOURCES[source]}: {name}" if name else SOURCES[source]
