"""The evidence that all of one agent's findings draw on."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.findings.finding import Change, Finding, summed
from cachelab.analysis.findings.replays import Row
from cachelab.analysis.findings.surroundings import Surroundings, of_row
from cachelab.model.profile import Profile
from cachelab.model.settings import Model, Setting
from cachelab.text.wording import money, share

LARGE = 0.05  # Of the agent's bill, for a part of the context, a dear model or idle requests.
_USE = ("provider", "model", "thinking", "stated_window", "facts_source")
_OF_A_FINDING = ("index", "session_id", "is_miss")


class Offer(NamedTuple):
    """A setting, with the models and the rows on which it acts."""

    setting: Setting
    models: list[Model]
    reached: pl.Expr

    def change(self, policy: Policy, size: int = 0) -> Change | None:
        """Work out what to write. None means that no values make the agent follow the policy."""
        values = self.setting.values(self.models, size) if callable(self.setting.values) else self.setting.values
        return Change(self.setting, values, policy) if values else None


class Case:
    """One agent's selected rows, and what has been found in them so far."""

    def __init__(self, agent: Profile, rows: pl.DataFrame, around: Surroundings) -> None:
        self.agent, self.around = agent, around
        turn = pl.when("marks_turns").then("turn").otherwise(pl.lit("unknown"))
        self.rows = rows.with_columns(turn=turn, use=pl.col("index").first().over(_USE))
        self.misses = self.rows.filter("is_miss")
        self.bill = float(rows["cost"].sum())  # Of the priced requests.
        self.has_labels = rows["label"].n_unique() > 1
        self.found: list[Finding] = []
        self.replays: dict[tuple[str, int], Row] = {}  # By the policy, and the number of its offer.
        self._version: str | None = rows.select(pl.col("version").sort_by("time").last()).item()

    @cached_property
    def _models(self) -> dict[int, Model]:
        sizes = pl.col("prompt_tokens", "context_window").max().over("provider", "model")
        uses = self.rows.select("use", *_USE, sizes).unique("use").sort("use")
        return {
            use["use"]: Model(
                provider=use["provider"],
                name=use["model"],
                thinking=use["thinking"],
                largest_prompt=use["prompt_tokens"] or 0,
                stated_window=use["stated_window"],
                logged_window=use["context_window"],
                stated_lifetime=use["facts_source"] == "prices",
            )
            for use in uses.to_dicts()
        }

    @cached_property
    def pieces(self) -> pl.DataFrame:
        """The pieces that these rows pay for."""
        is_own = pl.all_horizontal(pl.col(name).eq_missing(self.rows[name][0]) for name in ("agent", "flavour"))
        return self.around.pieces.filter(of_row(self.around.rows.select(is_own).to_series()))

    def carrying(self, pieces: pl.Expr) -> pl.DataFrame:
        """Return the rows whose prompts hold some of these pieces."""
        new, carried = self.around.held(pl.when(pieces).then("tokens"))
        return self.where(new + carried > 0)

    def where(self, predicate: pl.Expr, *columns: str) -> pl.DataFrame:
        """Return some rows, with only these columns and those that a finding needs. All would take much memory."""
        return self.rows.select(*_OF_A_FINDING, *columns).filter(self.rows.select(predicate).to_series())

    def is_large(self, dollars: float | None) -> bool:
        return bool(dollars and self.bill and dollars >= LARGE * self.bill)

    def costing(self, priced: pl.DataFrame) -> str:
        """Say what some requests or pieces cost, and which part of the bill that is."""
        cost = summed(priced, pl.col("cost")) or 0
        is_partial = priced["unpriced"].sum() > 0 if "unpriced" in priced else priced["cost"].has_nulls()
        whole = "its priced requests" if self.rows["cost"].has_nulls() else "its bill"
        return f"cost {'at least ' if is_partial else ''}{money(cost)}, or {share(100 * cost / self.bill)} of {whole}"

    def offers(self, subject: str) -> Iterator[Offer]:
        """Yield what this agent's user can change about a policy or cause."""
        for setting in self.agent.settings:
            is_major = setting.major is None or self._version is None or self._version.startswith(f"{setting.major}.")
            if setting.subject == subject and is_major:
                models = {use: model for use, model in self._models.items() if setting.reaches(model)}
                reached = pl.col("use").is_in(list(models))
                if setting.role:
                    reached &= pl.col("role") == setting.role
                if self.rows.select(reached.any()).item():
                    yield Offer(setting, list(models.values()), reached)

    def change_for(self, subject: str, rows: pl.DataFrame, policy: Policy) -> Change | None:
        """Return the change that acts on all of some rows, if there is one."""
        for offer in self.offers(subject):
            if rows.height and rows.select(offer.reached.all()).item():
                return offer.change(policy)
        return None

    def about(self, *topics: str) -> list[Finding]:
        """Return what has been found on some topics."""
        return [finding for finding in self.found if finding.topic in topics]

    def under(self, label: str | None) -> str:
        """Name a label, where the rows have several."""
        if not self.has_labels:
            return ""
        return f" under the label {label}" if label else " without a label"
