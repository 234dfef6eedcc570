"""Frames as text for people. Each ends with the headline of the history that it is from."""

import shutil
import sys
import textwrap
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from cachelab.read.registry import profile
from cachelab.report import headline
from cachelab.text.wording import count, measure, moment, money, rate, share

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

Row = dict[str, Any]
Columns = dict[str, Callable[[Row], str]]
_MAX_MISSES_SHOWN = 20
_PARTIAL = "* A partial figure: it leaves out the requests for which it is unknown."
_UNWRAPPED = ("time", "block", "cause")


def summary(frame: "pl.DataFrame", history: "History") -> None:
    """Print a summary. One by five-hour block also has what matters under a subscription."""
    columns: Columns = {
        "requests": lambda row: count(row["requests"]),
        "hit rate": lambda row: _figure(row, "hit_rate", rate),
        "prompt tokens": lambda row: _figure(row, "prompt_tokens", count),
        "cost": lambda row: _figure(row, "cost", money),
        "misses": lambda row: count(row["misses"] if headline.can_miss(row) else None),
        "miss cost": lambda row: _figure(row, "miss_cost", money) if headline.can_miss(row) else money(None),
    }
    if "version" in frame.columns:
        columns["miss rate"] = lambda row: rate(row["miss_rate"])
    if "block" in frame.columns:
        columns["to misses"] = lambda row: _partial(share(headline.miss_share(row)), row)
        if frame["limit_used"].count():
            columns["limit used"] = headline.limit
    _grouped(frame, "requests", {}, columns, history)
    print(closing(history))


def miss_summary(frame: "pl.DataFrame", history: "History") -> None:
    """Print the misses of a summary."""
    columns: Columns = {
        "misses": lambda row: count(row["misses"]),
        "missed tokens": lambda row: count(row["missed_tokens"]),
        "miss cost": lambda row: _figure(row, "miss_cost", money),
    }
    _grouped(frame, "requests", {}, columns, history)
    print(closing(history))


def misses(frame: "pl.DataFrame", history: "History") -> None:
    """Print the first misses."""
    words: Columns = {
        "time": lambda row: moment(row["time"], history.scope.tz),
        "session": lambda row: row["session_id"][:13],
        "cause": lambda row: row["cause"],
        "evidence": lambda row: f"{row['evidence']}\n{row['file']}:{row['line']}",
    }
    _table(frame.head(_MAX_MISSES_SHOWN), words, {"miss cost": lambda row: money(row["miss_cost"])})
    if (more := frame.height - _MAX_MISSES_SHOWN) > 0:
        print(f"{more:,} more are left out; --csv and --json have them all, and --by sums them.")
    print(closing(history))


def spend(frame: "pl.DataFrame", history: "History") -> None:
    """Print the parts of the cost that are not zero."""
    columns: Columns = {"cost": lambda row: _partial(money(row["cost"]), row), "share": lambda row: share(row["share"])}
    _grouped(frame.remove(cost=0), "part", {"part": lambda row: row["title"]}, columns, history)
    print(closing(history))


def what_if(frame: "pl.DataFrame", history: "History") -> None:
    """Print what each policy would have changed, and what that assumes."""
    columns: Columns = {
        "change": lambda row: _partial(_change(row["change"]), row) if row["offered"] else "not offered",
        "range": lambda row: f"{_change(row['change_low'])} to {_change(row['change_high'])}" if row["offered"] else "",
    }
    others = frame.remove(policy="recorded")
    _grouped(others, "policy", {"policy": lambda row: row["title"]}, columns, history)
    for title, assumes in others.remove(offered=0).select("title", "assumes").unique(maintain_order=True).iter_rows():
        print(wrapped(f"{title}: {assumes}", "", "  "))
    print()
    print(closing(history))


def compare(frame: "pl.DataFrame", history: "History") -> None:
    """Print each measure before and after, with its verdict."""
    figures: Columns = {
        "before": lambda row: measure(row["measure"], row["before"]),
        "after": lambda row: measure(row["measure"], row["after"]),
        "95% interval of the change": _interval,
        "sessions": lambda row: f"{row['sessions_before']:,} and {row['sessions_after']:,}",
    }
    _table(frame, {"measure": lambda row: row["title"], "verdict": lambda row: row["verdict"]}, figures)
    if notes := frame["note"].drop_nulls().to_list():
        print(wrapped(max(notes, key=len), "", ""))
    print(closing(history))


def _interval(row: Row) -> str:
    ends = row["change_low"], row["change_high"]
    if None in ends:
        return "unknown"
    if row["measure"].endswith("_rate"):
        return " to ".join(f"{end:+.2f}" for end in ends) + " points"
    return " to ".join(_change(end) if "cost" in row["measure"] else f"{end:+,.0f}" for end in ends)


def _change(dollars: float | None) -> str:
    return f"+{money(dollars)}" if dollars and dollars > 0 else money(dollars)


def _partial(text: str, row: Row) -> str:
    return f"{text}*" if row["unpriced"] and text != "unknown" else text


def _figure(row: Row, name: str, show: Callable[[Any], str]) -> str:
    known = row[f"known_{name}"]
    return f"{show(known)}*" if row[name] is None and known is not None else show(known)


def _key(name: str, history: "History", row: Row) -> str:
    value = row[name]
    if isinstance(value, datetime):
        return moment(value, history.scope.tz)
    if value is None:
        return "none" if name in ("trigger", "label") else "unknown"
    return profile(value).title if name == "agent" else str(value)


def _grouped(frame: "pl.DataFrame", first: str, words: Columns, figures: Columns, history: "History") -> None:
    """Print the keys, which stand before the column `first`, and then columns of words and of figures."""
    keys = frame.columns[: frame.get_column_index(first)]
    _table(frame, {key: partial(_key, key, history) for key in keys} | words, figures)


def closing(history: "History") -> str:
    """Word the headline with which a command ends."""
    return "\n  ".join([repr(history), *how_to_price(history)])


def how_to_price(history: "History") -> list[str]:
    """Name the flag for prices, if any are missing."""
    return ["To give prices, use --prices FILE."] if history.unpriced.height else []


def wrapped(text: str, first: str = "    ", later: str = "    ") -> str:
    """Break a paragraph into lines, and keep paths and flags whole."""
    width = min(shutil.get_terminal_size((100, 0)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )


def _table(frame: "pl.DataFrame", words: Columns, figures: Columns) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    left = (Column(name, overflow="fold", no_wrap=name in _UNWRAPPED) for name in words)
    table = Table(*left, *(Column(name, justify="right", no_wrap=True) for name in figures), box=box.SIMPLE_HEAD)
    table.show_edge = table.pad_edge = False
    is_partial = False
    for row in frame.to_dicts():
        shown = [show(row) for show in figures.values()]
        table.add_row(*(show(row) for show in words.values()), *shown)
        is_partial |= any(figure.endswith("*") for figure in shown)
    if frame.height:
        Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table, "")
    if is_partial:
        print(_PARTIAL)
