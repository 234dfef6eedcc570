"""Qwen Code."""

from collections.abc import Sequence
from typing import Any

from cachelab.model.settings import Model, Place, Setting, Values
from cachelab.read.agents.qwen.folders import locations
from cachelab.read.descriptor import Descriptor, Format


def _is_line(record: dict[str, Any]) -> bool:
    message = record.get("message")
    has_parts = isinstance(message, dict) and "parts" in message
    is_own = record.get("subtype") in ("ui_telemetry", "slash_command", "chat_compression")
    return "uuid" in record and (has_parts or is_own or "systemPayload" in record)


def _threshold(models: Sequence[Model], size: int) -> Values | None:
    """The threshold is one share for all models, so they must have one window."""
    window, *others = {model.logged_window for model in models}
    if others or not window or size >= window:
        return None
    return {"context": {"autoCompactThreshold": round(size / window, 4)}}


_COMPACT = Setting(
    subject="compact",
    place=Place("~/.qwen/settings.json", "json", moved_by="QWEN_HOME", in_project=".qwen/settings.json"),
    values=_threshold,
    since="0.21.2",
    note="The threshold is a share of the model's window, so take it out before you use a model with a smaller one.",
)

DESCRIPTOR = Descriptor(
    name="qwen",
    title="Qwen Code",
    locations=locations,
    lines=(Format(_is_line, f"{__name__}.reader:Reader"),),
    always=("start", "final_output", "side_calls", "version"),
    settings=(_COMPACT,),
)
