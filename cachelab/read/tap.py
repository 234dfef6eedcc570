"""The tap's files: where they are, and the evidence that they add to a Pi log."""

from pathlib import Path

from platformdirs import user_data_path

from cachelab.read.log import Log


def folder() -> Path:
    """Return the folder of the tap's files."""
    return user_data_path("cachelab") / "tap"


def annotate(log: Log) -> None:
    """Set `tap_prefix` on the responses that the tap saw."""
