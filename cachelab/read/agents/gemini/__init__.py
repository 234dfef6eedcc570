"""Gemini CLI."""

from pathlib import Path
from typing import Any

from cachelab.read.descriptor import Descriptor, Format, folder, opens_with

_is_document = opens_with(b'"sessionId"', b'"projectHash"', marker=rb'"type": ?"gemini"')


def locations() -> list[Path]:
    """Return the folder of each project's logs. In its sandbox on macOS, Gemini CLI writes under `.cache`."""
    home = folder("GEMINI_CLI_HOME", "~")
    return sorted((*home.glob(".gemini/tmp/*/chats"), *home.glob(".cache/.gemini/tmp/*/chats")))


def is_record(record: dict[str, Any]) -> bool:
    """Tell whether only Gemini CLI writes such a line, or such a document."""
    is_header = "sessionId" in record and "projectHash" in record
    return is_header or (record.get("type") == "gemini" and "id" in record)


DESCRIPTOR = Descriptor(
    name="gemini",
    title="Gemini CLI",
    caches_compaction_from=None,
    locations=locations,
    lines=(Format(is_record, f"{__name__}.reader:Reader"),),
    documents=(Format(_is_document, f"{__name__}.reader:read_document"),),
    always=("final_output", "edits"),
    sometimes=("start",),
)
