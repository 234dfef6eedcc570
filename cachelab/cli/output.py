"""Frames as JSON or CSV. Names from logs stay text in both."""

import json
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History


def _plain(frame: "pl.DataFrame", history: "History") -> "pl.DataFrame":
    """Give times as ISO 8601 and spans in seconds."""
    import polars as pl

    if history._selection.logs["simulated"].any():
        print("These figures include simulated logs.", file=sys.stderr)
    return frame.with_columns(
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        pl.col(pl.Date).dt.to_string(),
        pl.col(pl.Duration).dt.total_milliseconds() / 1000,
    )


def print_json(frame: "pl.DataFrame", history: "History") -> None:
    print(json.dumps(_plain(frame, history).to_dicts()))


def print_csv(frame: "pl.DataFrame", history: "History") -> None:
    import polars as pl

    flat = _plain(frame, history).with_columns(pl.col(pl.List(pl.String)).list.join(" "))
    header = pl.DataFrame([flat.columns], orient="row")
    for part in (header, flat):
        inert = part.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@])", "'$1"))  # Or it would be a formula.
        sys.stdout.buffer.write(inert.write_csv(include_header=False).encode())
