"""Kimi Code, and Kimi CLI, which it replaced."""

from collections.abc import Iterator
from pathlib import Path

from cachelab.read.agents.kimi import cli, code
from cachelab.read.descriptor import Descriptor, folder


def locations() -> list[Path]:
    """Return the logs of both. A session's folder holds other JSON Lines files too."""
    logs = [*folder("KIMI_CODE_HOME", "~/.kimi-code").glob("sessions/*/*/agents/*/wire.jsonl")]
    for pattern in ("sessions/*/*/wire.jsonl", "sessions/*/*/subagents/*/wire.jsonl"):
        logs += folder("KIMI_SHARE_DIR", "~/.kimi").glob(pattern)
    return sorted(logs)


def subagent_logs(sessions: list[Path]) -> Iterator[Path]:
    """List the logs of Kimi Code's other agents. Kimi CLI repeats its subagents' requests in their parent's log."""
    for session in sessions:
        if session.parent.parent.name == "agents":
            yield from session.parent.parent.glob("*/wire.jsonl")


DESCRIPTOR = Descriptor(
    name="kimi",
    title="Kimi",
    locations=locations,
    subagent_logs=subagent_logs,
    lines=(code.Reader, cli.Reader),
    always=("start", "writes", "final_output"),
    sometimes=("side_calls", "prefix", "thinking", "edits"),
)
