"""Tables and paragraphs, laid out for a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from cachelab.read.registry import profile
from cachelab.text.wording import moment, span

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

Row = dict[str, Any]
Columns = dict[str, Callable[[Row], str]]
_PARTIAL = "* A partial figure: it leaves out the requests for which it is unknown."
_UNWRAPPED = ("time", "block", "cause")
_WHEN_NULL = dict.fromkeys(("activity", "subagent_type"), "none logged") | {
    "trigger": "none",
    "label": "none",
    "name": "",
}


def _key(name: str, history: "History", row: Row) -> str:
    value = row[name]
    if isinstance(value, datetime):
        return moment(value, history.scope.tz)
    if isinstance(value, timedelta):
        return span(value)
    if value is None:
        return _WHEN_NULL.get(name, "unknown")
    return profile(value).title if name == "agent" else str(value)


def grouped(
    frame: "pl.DataFrame",
    first: str,
    words: Columns,
    figures: Columns,
    history: "History",
    after: Columns | None = None,
) -> None:
    """Print the keys, which stand before the column `first`, and then columns of words and of figures."""
    keys = frame.columns[: frame.get_column_index(first)]
    table(frame, {key: partial(_key, key, history) for key in keys} | words, figures, after)


def wrapped(text: str, first: str = "    ", later: str = "    ") -> str:
    """Break a paragraph into lines, and keep paths and flags whole."""
    width = min(shutil.get_terminal_size((100, 0)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )


def table(frame: "pl.DataFrame", words: Columns, figures: Columns, after: Columns | None = None) -> None:
    """Print columns of words, then columns of figures, and `after` them more words."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    after = after or {}
    left = (Column(name, overflow="fold", no_wrap=name in _UNWRAPPED) for name in words)
    middle = (Column(name, justify="right", no_wrap=True) for name in figures)
    right = (Column(name, overflow="fold") for name in after)
    drawn = Table(*left, *middle, *right, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    is_partial = False
    for row in frame.to_dicts():
        shown = [show(row) for show in figures.values()]
        drawn.add_row(*(show(row) for show in words.values()), *shown, *(show(row) for show in after.values()))
        is_partial |= any(figure.endswith("*") for figure in shown)
    if frame.height:
        Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(drawn, "")
    if is_partial:
        print(_PARTIAL)
