"""The command that lists the breaks in recordings."""

from typing import TYPE_CHECKING

from cachelab.cli.options import PRINTING, Printing, Source
from cachelab.errors import CachelabError
from cachelab.model.recording import AGENT
from cachelab.report import covered, headline
from cachelab.text import break_list
from cachelab.text.wording import marked, plural

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

MAX_GROUPS = 10


def breaks(recording: Source, /, *more: Source, options: Printing = PRINTING) -> None:
    """List where the calls in recordings broke their prefix, with the line of your code and the cure.

    Parameters
    ----------
    recording
        A file that `cachelab record` or `cachelab.record()` wrote, or a folder of them.
    more
        Further recordings.
    """
    history = options.history((recording, *more))
    if not covered.loaded(history)["agent"].eq(AGENT).any():
        raise CachelabError("These logs hold no recorded call. Use `cachelab misses` for them, or `cachelab record`.")
    options.write(history.breaks, history, lambda _, history: print(_with_selection(history)))


def _with_selection(history: "History") -> str:
    if not (selected := headline.selection(history.scope)):
        return told(history)
    return f"{told(history) if history.requests.height else covered.nothing(history)}\n\nSelected: {selected}"


def told(history: "History") -> str:
    """Word the breaks of a history, or that it has none."""
    rows = history._selection.rows.filter("is_recorded")
    found = [break_list.Found(*row) for row in history.breaks.select(break_list.Found._fields).iter_rows()]
    if not found:
        return _none(rows)
    groups = break_list.grouped(found)
    parts = [f"{marked(break_list.headline(found, rows.height).removesuffix('.'), history.simulated)}."]
    parts += [break_list.paragraph(group, alone=len(groups) == 1) for group in groups[:MAX_GROUPS]]
    if rest := sum(map(len, groups[MAX_GROUPS:])):
        parts.append(f"This leaves out {plural(rest, 'break')} of other kinds; `cachelab breaks --csv` has them all.")
    return "\n\n".join(parts)


def _none(rows: "pl.DataFrame") -> str:
    failed = int((rows["status"] == "error").sum())
    answer = f"No breaks in {plural(rows.height, 'call')}{f', of which {failed:,} failed' if failed else ''}"
    if rows["meant_chars"].sum():
        return f"{answer}."
    return f"{answer}, but nothing was compared. {break_list.NOTHING_COMPARED}"
