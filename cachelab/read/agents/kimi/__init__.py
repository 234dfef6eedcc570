"""Kimi Code, and Kimi CLI, which it replaced."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

from cachelab.model.settings import Model, Place, Setting, Values
from cachelab.read.descriptor import Descriptor, Format, folder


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


def _is_of_code(record: dict[str, Any]) -> bool:
    if record.get("type") == "metadata":
        return "protocol_version" in record and "created_at" in record
    return record.get("type") in ("usage.record", "llm.request") and "time" in record


def _is_of_cli(record: dict[str, Any]) -> bool:
    message = record.get("message")
    is_event = "timestamp" in record and isinstance(message, dict) and {"type", "payload"} <= message.keys()
    return is_event or (record.get("type") == "metadata" and "protocol_version" in record)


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
    lines=(Format(_is_of_code, f"{__name__}.code:Reader"), Format(_is_of_cli, f"{__name__}.cli:Reader")),
    always=("start", "writes", "final_output"),
    sometimes=("side_calls", "prefix", "thinking", "edits"),
    settings=(Setting(subject="compact", place=_FILE, values=_input_limit, since="0.29.0"),),
)
