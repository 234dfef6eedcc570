"""Kimi Code, and Kimi CLI, which it replaced."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

from cachelab.model.settings import Model, Place, Setting, Values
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


def _input_limit(models: Sequence[Model], size: int) -> Values | None:
    """Kimi Code compacts at 85% of the limit, or 50,000 tokens below it. Its log does not name the model's table."""
    is_one = len({model.name for model in models}) == 1
    return {"max_input_size": max(size + 50_000, ceil(size / 0.85))} if is_one else None


_FILE = Place(
    "~/.kimi-code/config.toml",
    "toml",
    "The line goes into the [models] table that your model has already.",
    "KIMI_CODE_HOME",
)

DESCRIPTOR = Descriptor(
    name="kimi",
    title="Kimi",
    locations=locations,
    subagent_logs=subagent_logs,
    lines=(code.Reader, cli.Reader),
    always=("start", "writes", "final_output"),
    sometimes=("side_calls", "prefix", "thinking", "edits"),
    settings=(Setting(subject="compact", place=_FILE, values=_input_limit, since="0.29.0"),),
)
