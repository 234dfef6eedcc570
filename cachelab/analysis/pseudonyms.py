"""Analyse the same logs under pseudonyms, so that no sentence made from them can hold a private name.

Every column of text gets them unless it is listed here as our own words, so a new one is safe as it comes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from string import ascii_uppercase
from typing import Any

import polars as pl

from cachelab.analysis.enrich import costs, extras
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.analysis.public import RELEASE, is_public
from cachelab.analysis.versions import natural
from cachelab.model.log import MAX_ID, Log
from cachelab.model.profile import Profile
from cachelab.model.recording import AGENT
from cachelab.model.settings import Cap, Model, Setting, Values
from cachelab.model.tables import Rows, Tables
from cachelab.model.vocabulary import TOOL_SOURCES
from cachelab.text.pieces import served

_OUR_WORDS = {"agent", "flavour", "event", "category", "code", "price_source", "facts_source"}
_OUR_WORDS |= {"level", "change", "varying", "faults"}
# Only ever compared, so a hash will do, which is quicker.
_KEYS = {
    "request_key",
    "replay_key",
    "request_id",
    "prefix",
    "tap_prefix",
    "digest",
    "extras",
    "source",
    "base",
    "snapshot",
    "recorded",
}
_KINDS = {  # Any other column is a kind of its own.
    **dict.fromkeys(("session_id", "parent_session", "origin"), "Session"),
    **dict.fromkeys(("entry_id", "parent_id", "baseline_entry_id"), "Entry"),
    **dict.fromkeys(("model", "served_model", "served", "priced_as"), "Model"),
    **{"awaited_tool": "Tool", "reported_reason": "Reason", "activity": "Skill", "project_group": "Project"},
}
# A `name` is of the kind that the column beside it says: a piece's `source`, or a section's `category`.
_OF_PIECES: dict[str, str] = {**dict.fromkeys(TOOL_SOURCES, "Tool"), "skill": "Skill"}
_OF_SECTIONS = {"tools": "Tool"}


class Pseudonyms:
    """Names in the order in which they are first asked for, which for sessions is from the oldest."""

    def __init__(self) -> None:
        self._given: dict[str, dict[str, str]] = defaultdict(dict)

    def tables(self, tables: Tables) -> Tables:
        prefixes = tables.prefixes
        sections = self._by_kind(prefixes["name"], prefixes["category"], _OF_SECTIONS, "Section")
        comparisons = tables.comparisons
        tools = self._named("Tool", comparisons["name"])
        for name in tables.logs.filter(agent=AGENT)["session_id"]:
            self._given["Session"][name] = self._shown("Conversation", name)
        tables = replace(
            tables,
            problems=tables.problems.clear(),
            prefixes=prefixes.drop("name"),
            comparisons=comparisons.drop("name"),
        )
        frames: dict[str, Any] = {
            name: self.frame(value) for name, value in vars(tables).items() if isinstance(value, pl.DataFrame)
        }
        frames["prefixes"] = frames["prefixes"].with_columns(sections).select(prefixes.columns)
        frames["comparisons"] = frames["comparisons"].with_columns(tools).select(comparisons.columns)
        return replace(
            tables,
            **frames,
            rows=Rows(*map(self.frame, tables.rows)),
            headers=[
                Log(log.agent, name, flavour=log.flavour)
                for log, name in zip(tables.headers, frames["logs"]["session_id"], strict=True)
            ],
            agents={name: self._profile(agent) for name, agent in tables.agents.items()},
        )

    def frame(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Replace all text that is neither our own nor public."""
        return frame.with_columns(self._column(column) for column in frame.get_columns())

    def given_to(self, kind: str, name: str | None) -> str | None:
        """Return what stands for a name that has been seen."""
        return name and self._given[kind].get(name, name)

    def _column(self, column: pl.Series) -> pl.Series:
        if column.name == "pieces":
            return self._pieces(column)
        if column.dtype.is_nested() and column.name not in _OUR_WORDS:  # It could hold any text.
            return column.clear(len(column))
        if column.dtype not in (pl.String, pl.Categorical) or column.name in _OUR_WORDS:
            return column
        text = column.cast(pl.String)
        if column.name in _KEYS:
            return text.hash().cast(pl.String).zip_with(text.is_not_null(), text).cast(column.dtype)
        kind = _KINDS.get(column.name, column.name.replace("_", " ").capitalize())
        return self._named(kind, text).cast(column.dtype)

    def _pieces(self, column: pl.Series) -> pl.Series:
        """Keep the sizes, from which the profile is made again."""
        held = column.to_frame().with_row_index().explode("pieces", empty_as_null=False, keep_nulls=False)
        pieces = held["pieces"].struct.unnest()
        names = self._by_kind(pieces["name"], pieces["source"], _OF_PIECES, "Injection")
        held = held.with_columns(
            self.frame(pieces.drop("name")).with_columns(names)[pieces.columns].to_struct("pieces")
        )
        rows = column.to_frame().with_row_index().select("index")
        return rows.join(held.group_by("index").agg("pieces"), "index", "left", maintain_order="left")["pieces"]

    def _by_kind(self, names: pl.Series, beside: pl.Series, kinds: dict[str, str], otherwise: str) -> pl.Series:
        text, kind_of = names.cast(pl.String), beside.cast(pl.String).replace_strict(kinds, default=otherwise)
        shown = text.clear(len(text))
        for kind in kind_of.unique(maintain_order=True):
            shown = shown.fill_null(self._named(kind, text.set(kind_of != kind, None)))
        return shown.cast(names.dtype)

    def _named(self, kind: str, text: pl.Series) -> pl.Series:
        names = text.drop_nulls().unique(maintain_order=True)
        if kind == "Version":
            names = names.to_frame().sort(natural(pl.first())).to_series()
        return text.replace({name: self._shown(kind, name) for name in names})

    def _shown(self, kind: str, name: str) -> str:
        """Return a public name, or its pseudonym. A command keeps its slash, and a tool stays with its server."""
        given = self._given[kind]
        if kind == "Skill" and name.startswith("/"):
            return f"/{self._shown(kind, name.lstrip('/'))}"
        if name not in given and not is_public(kind, name):
            given[name] = _pseudonym(kind, name, len(given))
            if kind == "Tool" and (parts := served(name)):
                given[name] = f"{parts[0]}{self._shown('Server', parts[1])}__{given[name]}"
        return given.get(name, name)

    def _profile(self, agent: Profile) -> Profile:
        flavours = {name: self._profile(flavour) for name, flavour in agent.flavours.items()}
        return replace(agent, settings=tuple(map(self._setting, agent.settings)), flavours=flavours)

    def _setting(self, setting: Setting) -> Setting:
        """Let a setting go by the real names of models and tools, and write their pseudonyms."""

        def window(model: Model) -> int | None:
            return setting.window(self._real(model)) if setting.window else model.stated_window

        def values(models: Sequence[Model], size: int) -> Values | None:
            assert callable(setting.values)
            return setting.values([model._replace(stated_window=window(model)) for model in models], size)

        return replace(
            setting,
            reaches=lambda model: setting.reaches(self._real(model)),
            window=window if setting.window else None,
            values=values if callable(setting.values) else setting.values,
            cap=self._cap(setting.cap) if setting.cap else None,
        )

    def _cap(self, cap: Cap) -> Cap:
        def with_pseudonyms(tools: str) -> str:
            reached = (shown for real, shown in self._given["Tool"].items() if re.fullmatch(tools, real))
            return "|".join([tools, *reached])

        return cap._replace(leaves={with_pseudonyms(tools): left for tools, left in cap.leaves.items()})

    def _real(self, model: Model) -> Model:
        provider, name, thinking = (
            next((real for real, given in self._given[kind].items() if given == shown), shown)
            for kind, shown in (("Provider", model.provider), ("Model", model.name), ("Thinking", model.thinking))
        )
        return model._replace(provider=provider, name=name, thinking=thinking)


def _pseudonym(kind: str, name: str, number: int) -> str:
    """Keep what the analysis goes by: that an id is too long, and the release that a version starts with."""
    if kind == "Version" and (release := re.match(rf"{RELEASE}(?![.\d])", name)) and "." in release[0]:
        return f"{release[0]} (build {_letters(number)})"
    return f"{kind} {_letters(number)}".ljust(len(name) if len(name) > MAX_ID and kind == "Entry" else 0)


def _letters(number: int) -> str:
    """Count as a spreadsheet's columns do.

    >>> _letters(0), _letters(25), _letters(26)
    ('A', 'Z', 'AA')
    """
    before, last = divmod(number, 26)
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]


class Anonymous(Enrichment):
    """The rows of `real` in the same order, with the same copies, prices and facts."""

    def __init__(self, real: Enrichment, names: Pseudonyms | None = None) -> None:
        self._real, self.names = real, names or Pseudonyms()
        super().__init__(self.names.tables(real.tables), real.prices, real.options)

    def _of(self, tables: Tables) -> Enrichment:
        return Anonymous(self._real._of(tables), self.names)

    def repriced(self, model: str) -> pl.DataFrame:
        return self.names.frame(self._real.repriced(model))

    def _project_groups(self, rows: pl.DataFrame) -> pl.Series:
        """Pseudonyms are no paths, so the groups are those of the real names."""
        return self.names.frame(self._real.priced.select("project_group")).to_series()

    @cached_property
    def originals(self) -> pl.Series:
        return self._real.originals

    @cached_property
    def extras(self) -> pl.DataFrame:
        """No page shows a user's further columns, so only those that fill ours are kept."""
        return self.names.frame(self._real.extras.select(name for name in extras.OURS if name in self._real.extras))

    @cached_property
    def _looked_up(self) -> costs.LookedUp:
        real = self._real._looked_up
        bases = real.models["base_model"]
        shown = pl.Series([base is None or is_public("Model", base) for base in bases], dtype=pl.Boolean)
        models = self.names.frame(real.models.drop("base_model")).with_columns(bases)
        # A private one goes by the pseudonym of the first model that has it.
        base_model = pl.when(shown).then("base_model").otherwise(pl.col("model").first().over("base_model"))
        models = models.with_columns(base_model=base_model)
        offers = self.names.frame(real.offers.drop("base_model"))
        offers = offers.with_columns(models["base_model"].gather(offers["model_number"]).cast(pl.Categorical))
        return real._replace(models=models, offers=offers)

    @cached_property
    def problems(self) -> pl.DataFrame:
        """The readers wrote their sentences with the real names, so only each problem's kind is kept."""
        real = self._real.problems
        kinds = self.names.frame(real.drop("problem", "action")).with_columns(
            problem=pl.col("code").str.replace_all("_", " ").str.to_titlecase(),
            action=pl.lit("The details are left out"),
        )
        return kinds.select(real.columns)
