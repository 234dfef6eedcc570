"""Any frame as a table of words: figures in their units, and each row's sentences beneath it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from cachelab.model import schemas
from cachelab.model.schemas.validation import Model
from cachelab.text import measures, wording
from cachelab.text.cleaning import printable

_MAIN_COLUMNS: dict[Model, tuple[str, ...]] = {
    schemas.Misses: ("miss_cost", "cause", "basis", "missed_tokens", "model", "time", "evidence", "file", "line"),
    schemas.Breaks: ("site", "part", "change", "tokens", "estimated", "cost", "happened", "cure"),
    schemas.WhatIf: ("title", "change", "change_low", "change_high", "unpriced", "assumes"),
    schemas.Compare: (
        *("title", "verdict", "before", "after", "change_low", "change_high"),
        *("sessions_before", "sessions_after", "note"),
    ),
    schemas.Problems: ("problem", "action", "file", "line"),
}
_SENTENCES = (
    *("sentence", "evidence", "happened", "advice", "action", "cure", "instruction", "setting", "snippet"),
    *("setting_note", "assumes", "note", "check"),
)
_CAVEATS = ("cure", "assumes", "note")
_RATES = ("rate", "share", "coverage", "limit_used")  # How the names of such columns end.
_DOLLARS = (
    *("cost", "cost_low", "cost_high", "saving", "savings", "premium", "difference"),
    *("dollars", "recoverable", "per_30_days", "free", "changes_work"),
)
_CHANGES = ("change", "change_low", "change_high")
_OURS = {name for model in vars(schemas).values() if isinstance(model, type) for name in schemas.dtypes(model)}


@dataclass(frozen=True)
class Line:
    """One row of a table."""

    cells: list[str]
    sentences: list[str]


@dataclass(frozen=True)
class Table:
    """The columns' `names`, of which `figures` hold numbers, the rows, and what holds for all of them."""

    names: list[str]
    figures: list[str]
    rows: list[Line]
    notes: list[str]


def has_all(frame: pl.DataFrame, model: Model) -> bool:
    """Tell whether a frame has all the columns of a public one."""
    return set(schemas.dtypes(model)) <= set(frame.columns)


def tabled(frame: pl.DataFrame) -> Table:
    """Word a frame. A caveat that every row has is said once."""
    chosen = _chosen(frame)
    said = [name for name in chosen if name in _SENTENCES and frame.schema[name] == pl.String]
    place = ["file", "line"] if {"file", "line"} <= set(chosen) else []
    names = [name for name in chosen if name not in said + place]
    shared = [name for name in said if name in _CAVEATS and frame[name].n_unique() == 1]
    rows = []
    for row in frame.to_dicts():
        sentences = [row[name] for name in said if name not in shared]
        if place and row["file"]:
            sentences.append(f"{row['file']}, line {row['line']}" if row["line"] else str(row["file"]))
        cells = [printable(_cell(name, row, frame.schema[name])) for name in names]
        rows.append(Line(cells, _printable(sentences)))
    figures = [printable(name) for name in names if frame.schema[name].is_numeric()]
    return Table([*map(printable, names)], figures, rows, _printable([frame[name][0] for name in shared]))


def _chosen(frame: pl.DataFrame) -> list[str]:
    """Keep a public frame's keys, what a user added to it, and its main columns. Of any other, keep all."""
    for model, main in _MAIN_COLUMNS.items():
        if has_all(frame, model):
            own = schemas.dtypes(model)
            return [name for name in frame.columns if name not in own] + [
                name for name in main if name != "unpriced" or frame[name].sum()
            ]
    return frame.columns


def _printable(sentences: list[str | None]) -> list[str]:
    return ["\n".join(map(printable, sentence.splitlines())) for sentence in sentences if sentence]


def _cell(name: str, row: Mapping[str, Any], dtype: pl.DataType) -> str:
    value = row[name]
    if name in _CHANGES and row.get("offered") == 0 and row.get("policy") != "recorded":
        return "does not apply" if name == "change" else ""
    if value is None:
        return "unknown" if dtype.is_numeric() or dtype.is_temporal() else "–"
    if isinstance(value, float):
        return _figure(name, value, row)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return wording.count(value)
    if isinstance(value, datetime) and value.tzinfo:
        return wording.moment(value, value.tzinfo)
    if isinstance(value, timedelta):
        return wording.span(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _figure(name: str, value: float, row: Mapping[str, Any]) -> str:
    """Only a column of ours has a unit. That of a change depends on its frame."""
    is_compared = str(row.get("measure")).endswith(("_rate", "_per_request"))
    if name in _CHANGES and is_compared and row["measure"].endswith("_rate"):
        return f"{value:+.2f} points"
    if name in _CHANGES and is_compared:
        return measures.change(row, value)
    if name in ("before", "after") and is_compared:
        return measures.side(row, name)
    if name in _CHANGES and {"policy", "assumes", "offered"} & row.keys():
        return ("+" if value > 0 else "") + wording.money(value)
    if name in _OURS and name.endswith(_RATES):
        return wording.rate(value)
    if name in _OURS and name.endswith(_DOLLARS):
        return wording.money(value)
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
