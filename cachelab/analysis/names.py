"""Refuse a mistyped name in a filter, which would otherwise select nothing and cost $0.00."""

import re
from collections.abc import Collection, Iterable
from typing import get_args

import polars as pl

from cachelab.analysis.aggregate import further
from cachelab.analysis.enrich.causes import CAUSES
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.errors import CachelabError
from cachelab.model import schemas
from cachelab.model.vocabulary import EVENTS, Starter
from cachelab.providers.names import base_model
from cachelab.text.cleaning import clean
from cachelab.text.near import near
from cachelab.text.slips import is_slip

_MAX_SHOWN = 8
_PATHS = ("project", "project_group", "file", "site")
_ENTRY_IDS = ("entry_id", "break_entry_id")  # Nobody types these, and there can be millions.
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SHORT_ID = 8


class Names:
    """The names in everything that was loaded, whatever the period and the filters."""

    def __init__(self, enrichment: Enrichment, agents: Collection[str]) -> None:
        self._enrichment, self._agents = enrichment, agents

    def check(self, column: str, name: str, *, strict: bool = False) -> None:
        """Refuse a word outside a fixed vocabulary, and an absent name that has a near one or, if `strict`, any."""
        column = "session_id" if column == "session" else column
        if words := self._vocabulary(column):
            if name not in words:
                hint = _did_you_mean([word for word in words if is_slip(name, word)] or near(name, words))
                raise CachelabError(f"{column} cannot be {clean(name)!r}. {hint}Choose from {', '.join(words)}.")
            return
        if column in _ENTRY_IDS:
            return
        loaded = self._loaded(column)
        if loaded.to_frame().select(is_named(column, name).any()).item():
            return
        known = loaded.drop_nulls().value_counts(name=" ").sort(" ", column, descending=[True, False])[column].to_list()
        alike = [each for each in known if _is_near(column, name, each)]
        if alike or strict:
            others = f"The most used are {', '.join(known[:_MAX_SHOWN])}." if known else "None has one."
            hint = _did_you_mean(alike or near(name, known)).strip() or others
            raise CachelabError(f"No request has the {column} {clean(name)!r}. {hint}")

    def _vocabulary(self, column: str) -> list[str]:
        """Return all that a column can hold, or nothing where logs choose the names."""
        if column == "agent":
            return list(dict.fromkeys([*self._agents, *self._enrichment.tables.agents]))
        if column == "started_by":
            return [] if column in self._enrichment.extras else list(get_args(Starter))
        if column in ("cause", "trigger", "events"):
            return list(CAUSES if column == "cause" else EVENTS)
        declared = schemas.Requests.to_schema().columns.get(column)
        checks = declared.checks if declared else []
        return [word for check in checks if check.name == "isin" for word in check.statistics["allowed_values"]]

    def _loaded(self, column: str) -> pl.Series:
        """Return a column's values, with those of sessions that have no request."""
        own, logs = self._enrichment.extras, self._enrichment.tables.logs
        for name, public in further.names(own).items():
            if public == column:
                return own[name].alias(column)
        frames = (self._enrichment.rows, logs)
        return pl.concat(frame[column].cast(pl.String) for frame in frames if column in frame)


def is_named(column: str, name: str) -> pl.Expr:
    """Compare a column with a name. That of a project can be the last part of its path."""
    if column != "project":
        return pl.col(column) == name
    path, wanted = pl.col(column).str.strip_chars_end("/\\"), name.rstrip("/\\")
    return (path == wanted) | (path.str.extract(r"([^/\\]*)$") == wanted)


def _is_near(column: str, typed: str, name: str) -> bool:
    """Tell whether what was typed is a slip for a name, or a short form of it."""
    if column in _PATHS and not typed.startswith(("/", "\\")):
        parts = re.split(r"[/\\]", name)
        return any(is_slip(typed, "/".join(parts[start:])) for start in range(len(parts)))
    if column in ("model", "base_model"):
        is_family = typed.isalpha() and typed.lower() in name.lower().split("-")
        return is_family or is_slip(typed, name) or is_slip(typed, base_model(name)) or base_model(typed) == name
    if column == "session_id" and _UUID.fullmatch(name):
        return len(typed) >= _SHORT_ID and name.startswith(typed.lower().strip())
    return is_slip(typed, name)


def _did_you_mean(names: Iterable[str]) -> str:
    shown = " or ".join(list(names)[:_MAX_SHOWN])
    return f"Did you mean {shown}? " if shown else ""
