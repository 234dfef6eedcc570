"""Analyse the same logs under pseudonyms, so that no sentence made from them can hold a private name."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from string import ascii_uppercase

import polars as pl

from cachelab.analysis.enrich import costs
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.model.tables import Rows, Tables
from cachelab.model.vocabulary import TOOLS_THAT_WAIT

_PATH = r"^([/\\~.]|[A-Za-z]:)|\\|/.*/.*/|(?i)\.(gguf|bin|safetensors)$|^arn:"  # A vendor/model is no path.
_SESSIONS = ("session_id", "parent_session", "origin")


class Pseudonyms:
    """Names in the order in which they are first asked for, which for sessions is from the oldest."""

    def __init__(self) -> None:
        self._given: dict[str, dict[str, str]] = {}

    def of(self, kind: str, names: pl.Series, only: str = "", keep: Collection[str] = ()) -> pl.Series:
        """Replace the names, or those that match the pattern `only`, apart from those to `keep`."""
        given, text = self._given.setdefault(kind, {}), names.cast(pl.String)
        for name in text.filter(text.str.contains(only)).unique(maintain_order=True):
            if name not in keep:
                given.setdefault(name, f"{kind} {_letters(len(given))}")
        return text.replace(given).cast(names.dtype)

    def models(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Replace the names of models and providers that are paths, as a local model's can be."""
        return frame.with_columns(self.of("Model", frame[name], _PATH) for name in costs.MODEL_KEY)

    def tables(self, tables: Tables) -> Tables:
        logs = tables.logs.with_columns(
            *(self.of("Session", tables.logs[name]) for name in _SESSIONS),
            *(self.of(name.title(), tables.logs[name]) for name in ("project", "file", "label")),
        )
        prefixes = tables.prefixes.with_columns(self.of("Section", tables.prefixes["name"], r"[/\\]"))
        usage = self.models(tables.rows.usage)
        usage = usage.with_columns(self.of("Tool", usage["awaited_tool"], keep=TOOLS_THAT_WAIT))
        rows = Rows(tables.rows.entries, usage)
        return replace(tables, logs=logs, rows=rows, prefixes=prefixes)


def _letters(number: int) -> str:
    """Count as a spreadsheet's columns do.

    >>> _letters(0), _letters(25), _letters(26)
    ('A', 'Z', 'AA')
    """
    before, last = divmod(number, 26)
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]


class Anonymous(Enrichment):
    """The rows of `real` in the same order and at the same prices."""

    def __init__(self, real: Enrichment) -> None:
        self._real, self._names = real, Pseudonyms()
        super().__init__(self._names.tables(real.tables), real.prices, real.options)

    def _of(self, tables: Tables) -> Enrichment:
        return super()._of(self._names.tables(tables))

    @cached_property
    def extras(self) -> pl.DataFrame:
        real = self._real.extras
        return self._names.of("Project", real["project"]).to_frame() if "project" in real else pl.DataFrame()

    @cached_property
    def _looked_up(self) -> costs.LookedUp:
        real = self._real._looked_up
        models = self._names.models(real.models)
        base_model = pl.when(models["model"] != real.models["model"]).then(models["model"]).otherwise("base_model")
        models = models.with_columns(base_model=base_model)
        offers = real.offers.with_columns(models["base_model"].gather(real.offers["model_number"]))
        return real._replace(models=models, offers=offers.cast(real.offers.schema))

    @cached_property
    def problems(self) -> pl.DataFrame:
        """The readers wrote their sentences with the real names, so only each problem's kind is kept."""
        real = self._real.problems
        return real.with_columns(
            self._names.of("Session", real["session_id"]),
            self._names.of("File", real["file"]),
            problem=pl.col("code").str.replace_all("_", " ").str.to_titlecase(),
            action=pl.lit("The details are left out"),
        )
