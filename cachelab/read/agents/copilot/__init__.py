"""GitHub Copilot CLI, which keeps a log of each session and one store of all their requests."""

from pathlib import Path

from cachelab.read.agents.copilot import store
from cachelab.read.agents.copilot.reader import Reader
from cachelab.read.descriptor import Descriptor, folder
from cachelab.read.io.database import Database


def locations() -> list[Path]:
    """Return the logs and the store. A session's folder also holds files that the agent made for the user."""
    home = folder("COPILOT_HOME", "~/.copilot")
    logs = (*home.glob("session-state/*/events.jsonl"), *home.glob("session-state/*.jsonl"))
    return [home / "session-store.db", *sorted(logs)]


DESCRIPTOR = Descriptor(
    name="copilot",
    title="GitHub Copilot CLI",
    locations=locations,
    lines=(Reader,),
    databases=(Database(store.recognises, store.read),),
    always=("start", "writes", "final_output", "side_calls"),
    sometimes=("thinking", "version"),
)
