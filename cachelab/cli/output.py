"""Frames as JSON, CSV or a table for people. Labels from logs stay text in each."""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from cachelab.errors import CachelabError
from cachelab.text.labels import count, money, rate

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

Writer: TypeAlias = "Callable[[pl.DataFrame, History], None]"
_MAX_MISSES_SHOWN = 20
_PARTIAL = "* A partial figure: it leaves out the requests for which it is unknown."


def writer(as_json: bool, as_csv: bool, table: Writer) -> Writer:
    """Choose the format."""
    if as_json and as_csv:
        raise CachelabError("Choose --json or --csv, not both.")
    return _json if as_json else _csv if as_csv else table


def _plain(frame: "pl.DataFrame", history: "History") -> "pl.DataFrame":
    """Give times as ISO 8601 and spans in seconds."""
    import polars as pl

    if history.simulated:
        print("These figures include simulated logs.", file=sys.stderr)
    return frame.with_columns(
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        pl.col(pl.Date).dt.to_string(),
        pl.col(pl.Duration).dt.total_milliseconds() / 1000,
    )


def _json(frame: "pl.DataFrame", history: "History") -> None:
    print(json.dumps(_plain(frame, history).to_dicts()))


def _csv(frame: "pl.DataFrame", history: "History") -> None:
    import polars as pl

    flat = _plain(frame, history).with_columns(pl.col(pl.List(pl.String)).list.join(" "))
    inert = flat.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@])", "'$1"))  # Or it would be a formula.
    sys.stdout.buffer.write(inert.write_csv().encode())


def summary_table(frame: "pl.DataFrame", history: "History") -> None:
    """Print a summary, and the headline of the whole."""
    columns = {
        "requests": lambda row: count(row["requests"]),
        "hit rate": lambda row: _figure(row, "hit_rate", rate),
        "prompt tokens": lambda row: _figure(row, "prompt_tokens", count),
        "cost": lambda row: _figure(row, "cost", money),
        "misses": lambda row: count(row["misses"] if row["known_requests"] else None),
        "miss cost": lambda row: _figure(row, "miss_cost", money) if row["known_requests"] else money(None),
    }
    _grouped(frame, columns, history)


def miss_summary_table(frame: "pl.DataFrame", history: "History") -> None:
    """Print the misses of a summary."""
    columns = {
        "misses": lambda row: count(row["misses"]),
        "missed tokens": lambda row: count(row["missed_tokens"]),
        "miss cost": lambda row: _figure(row, "miss_cost", money),
    }
    _grouped(frame, columns, history)


def miss_table(frame: "pl.DataFrame", history: "History") -> None:
    """Print the first misses."""
    shown = frame.head(_MAX_MISSES_SHOWN).select("time", "session_id", "cause", "evidence", "miss_cost")
    rows = [
        [f"{time:%Y-%m-%d %H:%M}" if time else "unknown", session[:13], cause, evidence, money(cost)]
        for time, session, cause, evidence, cost in shown.iter_rows()
    ]
    _table(["time (UTC)", "session", "cause", "evidence"], ["miss cost"], rows)
    if frame.height > len(rows):
        print(f"{frame.height - len(rows):,} more are left out; --csv and --json have them all, and --by sums them.")
    print(repr(history))


def _figure(row: dict[str, Any], name: str, show: Callable[[Any], str]) -> str:
    known = row[f"known_{name}"]
    return f"{show(known)}*" if row[name] is None and known is not None else show(known)


def _grouped(frame: "pl.DataFrame", columns: dict[str, Any], history: "History") -> None:
    keys = frame.columns[: frame.get_column_index("requests")]
    rows = [
        ["unknown" if row[key] is None else str(row[key]) for key in keys] + [show(row) for show in columns.values()]
        for row in frame.iter_rows(named=True)
    ]
    _table(keys, list(columns), rows)
    if any(cell.endswith("*") for row in rows for cell in row[len(keys) :]):
        print(_PARTIAL)
    print(repr(history))


def _table(labels: list[str], figures: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    left = (Column(name, overflow="fold", no_wrap=name in ("time (UTC)", "cause")) for name in labels)
    table = Table(*left, *(Column(name, justify="right", no_wrap=True) for name in figures), box=box.SIMPLE_HEAD)
    table.show_edge = table.pad_edge = False
    for row in rows:
        table.add_row(*row)
    if rows:
        Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table, "")
