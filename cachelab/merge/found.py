"""A session on its way through merging, and the files that it came from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from cachelab.model.log import Log, Problem
from cachelab.read.io.batch import Batch

FILES = {"place": pl.Int64, "entry_id": pl.String, "file": pl.String}


class Found(NamedTuple):
    """A session without its entries, which are at `place` in a batch."""

    file: str
    log: Log
    place: int
    problem_files: Mapping[Problem, Sequence[str]] = {}  # Where it was made of several files.


class Sessions(NamedTuple):
    """Sessions, a batch with their rows, and the `FILES` of the entries that are not from their session's."""

    found: list[Found]
    batch: Batch
    files: pl.DataFrame


def two_labels(label: str | None, other: str) -> Problem:
    """Report a label that a session does not count under."""
    return Problem(None, f"The session is also under the label {other}", f"Counted it under {label}", code="two_labels")
