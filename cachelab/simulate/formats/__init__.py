"""Put a simulated conversation into its agent's log format, marked as simulated."""

from typing import Any

import msgspec

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.formats import claude, codex, opencode, pi

_LINES = {"claude": claude.lines, "codex": codex.lines, "opencode": opencode.lines, "pi": pi.lines}


def lines(conversation: Conversation) -> list[dict[str, Any]]:
    """Return the JSON objects of a conversation's log."""
    return [msgspec.to_builtins(line) for line in _LINES[conversation.program.name](conversation)]


def file_name(conversation: Conversation) -> str:
    """Name a conversation's log."""
    stem = f"agent-{conversation.id}" if conversation.parent else conversation.id
    return f"{stem}.json" if conversation.program.name == "opencode" else f"{stem}.jsonl"
