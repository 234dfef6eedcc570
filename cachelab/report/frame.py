"""A frame for people to read, in a cell or as plain text."""

import textwrap
from dataclasses import dataclass
from typing import Any

import polars as pl
from IPython.display import display

from cachelab.errors import CachelabError
from cachelab.model import schemas
from cachelab.report import render
from cachelab.report.frame_table import Table, has_all, tabled
from cachelab.text import advice
from cachelab.text.wording import plural

Row = dict[str, Any]
_WRAPPER = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)


def show(frame: pl.DataFrame, *, limit: int | None = 20) -> None:
    """Display a frame for reading, with whole sentences, dollars and rates. Outside a notebook, print it.

    Findings and the plan become lists, and any other frame a table. Of `misses`, `breaks`, `what_if`, `compare`
    and `problems`, it has the main columns, unless you `select` others.

    Args:
        frame: Any Polars frame, such as `history.findings.filter("listed")`.
        limit: The most rows to show, or None for all. It says how many are left out.

    >>> show(pl.DataFrame({"project": ["shop", "docs"], "cost": [1234.5, None], "hit_rate": [93.4, 0.0]}))
    project       cost  hit_rate
    shop     $1,234.50     93.4%
    docs       unknown        0%
    """
    if not isinstance(frame, pl.DataFrame):
        raise CachelabError(f"show takes a Polars DataFrame, such as history.findings, not {type(frame).__name__}.")
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise CachelabError(f"limit= takes a number of rows from 1, or None for all, not {limit!r}.")
    display(Shown(frame[:limit], frame.height))  # type: ignore[no-untyped-call]


@dataclass(frozen=True, repr=False)
class Shown:
    """The first rows of a frame that has `height` in all."""

    frame: pl.DataFrame
    height: int

    @property
    def kind(self) -> str:
        if has_all(self.frame, schemas.Findings):
            return "finding"
        return "setting" if has_all(self.frame, schemas.Plan) else "row"

    @property
    def left_out(self) -> str:
        if not self.height:
            return f"No {self.kind}s."
        rest = self.height - self.frame.height
        return f"Left out: {plural(rest, f'more {self.kind}')}. limit=None shows all." if rest else ""

    def _repr_html_(self) -> str:
        return render.cell("frame.html", shown=self, tabled=tabled, plan_notes=_plan_notes)

    def __repr__(self) -> str:
        rows = self.frame.to_dicts()
        if not rows:
            blocks = []
        elif self.kind == "finding":
            blocks = [*map(_finding, rows), _wrapped(advice.caveat(rows) or "")]
        elif self.kind == "setting":
            blocks = [*map(_setting, rows)]
        else:
            blocks = [_table(tabled(self.frame))]
        return "\n\n".join(filter(None, [*blocks, self.left_out]))


def _plan_notes(row: Row) -> list[str]:
    needs = row["least_version"] and f"It needs {row['agent_title']} {row['least_version']} or later."
    return [note for note in (needs, row["note"]) if note]


def _setting(row: Row) -> str:
    lines = [_wrapped(f"{row['agent_title']}. {row['instruction']}:"), textwrap.indent(row["snippet"], "    ")]
    return "\n".join([*lines, *map(_wrapped, [advice.of_plan(row), *_plan_notes(row)])])


def _finding(row: Row) -> str:
    action = " ".join(filter(None, [row["action"], advice.unsaid_saving(row)]))
    lines = [_wrapped(row["sentence"]), _wrapped(row["evidence"], "  "), _wrapped(action, "  ")]
    if row["setting"]:
        lines += [_wrapped(f"{row['instruction']}:", "  "), textwrap.indent(row["setting"], "      ")]
    return "\n".join(filter(None, [*lines, _wrapped(row["setting_note"] or "", "  ")]))


def _table(table: Table) -> str:
    grid = [table.names, *(row.cells for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    pads = [str.rjust if name in table.figures else str.ljust for name in table.names]

    def line(cells: list[str]) -> str:
        return "  ".join(pad(cell, width) for pad, cell, width in zip(pads, cells, widths, strict=True)).rstrip()

    lines = [line(table.names)]
    for row in table.rows:
        lines += [line(row.cells), *(_wrapped(sentence, "    ") for sentence in row.sentences)]
    return "\n".join(filter(None, [*lines, *map(_wrapped, table.notes)]))


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.indent("\n".join(map(_WRAPPER.fill, text.splitlines())), indent)
