"""Cline, which rewrites one document for each session and subagent."""

from collections.abc import Iterator
from pathlib import Path

from cachelab.read.descriptor import Descriptor, Format, folder, opens_with

_is_document = opens_with(b'"sessionId"', b'"agent"', marker=b'"modelInfo"')


def locations() -> list[Path]:
    """Return the documents that hold messages."""
    data = folder("CLINE_DATA_DIR", folder("CLINE_DIR", "~/.cline") / "data")
    return sorted(folder("CLINE_SESSION_DATA_DIR", data / "sessions").glob("*/*.messages.json"))


def subagent_logs(sessions: list[Path]) -> Iterator[Path]:
    """List the other documents in each session's own folder."""
    for session in sessions:
        if session.name == f"{session.parent.name}.messages.json":
            yield from session.parent.glob("*.messages.json")


DESCRIPTOR = Descriptor(
    name="cline",
    title="Cline",
    locations=locations,
    subagent_logs=subagent_logs,
    documents=(Format(_is_document, f"{__name__}.reader:read_document"),),
    always=("writes", "final_output", "version"),
    sometimes=("start", "cost"),
)
