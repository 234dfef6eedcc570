"""Some of the enriched rows, and the aggregates of just those."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from cachelab.analysis import policies, summary
from cachelab.analysis.accounting import is_response
from cachelab.analysis.active import Active
from cachelab.analysis.enrich import Enrichment
from cachelab.analysis.findings import findings
from cachelab.analysis.leaves import leaves
from cachelab.errors import CachelabError
from cachelab.model import schemas
from cachelab.model.schemas import checked
from cachelab.model.scope import Scope


@dataclass(frozen=True, eq=False)
class Selection:
    """The requests that a history or a session covers. Selecting changes no request's own figures."""

    enrichment: Enrichment
    active: Active
    scope: Scope
    log: int | None = None  # The session, where only one of its branches is selected.

    @classmethod
    def of(cls, enrichment: Enrichment) -> "Selection":
        """Select every request in the period that was asked for."""
        options = enrichment.options
        return cls(enrichment, Active(enrichment), Scope(options.since, options.until, options.zone))

    def choose(self, prefix: str | None) -> str:
        """Return the id that starts with `prefix`. With none, prefer the latest main session with a response."""
        layout = self.active.layout
        logs = layout.tables.logs
        if prefix is None:
            activity = layout.entries.group_by("log").agg(pl.col("time").max(), used=is_response.any())
            ranked = logs.join(activity, "log", how="left").sort("used", ~pl.col("subagent"), "time", "log")
            return str(ranked["session_id"][-1])
        ids = logs["session_id"]
        matches = ids.filter(ids == prefix if str(prefix) in ids else ids.str.starts_with(str(prefix)))
        if len(matches) != 1:
            found = f"{len(matches):,} ids, such as {', '.join(matches.head(3))}" if len(matches) else "no session id"
            raise CachelabError(f"{prefix!r} starts {found}. See history.sessions, or `cachelab stats --by session`.")
        return str(matches.item())

    def branch(self, session_id: str, leaf_id: str | None = None) -> "Selection":
        """Keep one session's branch: the active one, or the one that ends at a leaf."""
        log = self.enrichment.tables.logs.filter(session_id=session_id)["log"].item()
        return replace(self, active=Active(self.enrichment, log, leaf_id), log=log)

    @cached_property
    def _chosen(self) -> pl.Series:
        """Whether each usage row is selected."""
        usage, chosen = self.enrichment.layout.usage, ~self.enrichment.copies
        if self.scope.since is not None:
            chosen &= usage["time"] >= self.scope.since
        if self.scope.until is not None:
            chosen &= usage["time"] < self.scope.until
        if self.log is not None:
            own = usage["log"] == self.log
            chosen &= own.clone().scatter(own.arg_true(), self.active.layout.placed["on_branch"])
        return chosen.fill_null(False)

    @cached_property
    def rows(self) -> pl.DataFrame:
        rows = self.enrichment.rows.filter(self._chosen)
        return rows if self.log is None else rows.with_columns(on_branch=True)

    @cached_property
    def requests(self) -> pl.DataFrame:
        return checked(schemas.Requests, self.rows)

    @cached_property
    def misses(self) -> pl.DataFrame:
        return checked(schemas.Misses, self.rows.filter("is_miss"))

    @cached_property
    def leaves(self) -> pl.DataFrame:
        """The ends of the selected session's branches, with the requests of all of them."""
        layout, on_any_branch = self.active.layout, replace(self, log=None)._chosen
        usage = self.enrichment.priced.select("log", "cost", chosen=on_any_branch).filter(log=self.log)
        requests = usage.with_columns(layout.usage["row"]).filter("chosen")
        entries = layout.of_logs(layout.entries.with_columns(*layout.position), "session_id")
        active = pl.col("entry_id").is_in(layout.branches.ends["leaf_id"].implode())
        return checked(schemas.Leaves, leaves(entries, layout.links["link"], requests).with_columns(active=active))

    @cached_property
    def problems(self) -> pl.DataFrame:
        problems = self.enrichment.problems
        if self.log is None:
            return problems
        return problems.filter(session_id=self.active.layout.tables.logs["session_id"].item())

    def summary(self, by: list[str]) -> pl.DataFrame:
        if unknown := [key for key in by if key not in list(summary.KEYS)]:
            raise CachelabError(f"Cannot summarise by {unknown[0]!r}. Choose from {', '.join(summary.KEYS)}.")
        by = list(dict.fromkeys(by))
        rows = self.rows if {"cause", "turn"} & set(by) else self.enrichment.compared.filter(self._chosen)
        groups = summary.summary(rows.filter("is_miss") if "cause" in by else rows, by)
        return checked(schemas.Summary, groups, *groups.columns[: len(by)])

    @cached_property
    def what_if(self) -> pl.DataFrame:
        return checked(schemas.WhatIf, policies.what_if(self.rows))

    @cached_property
    def findings(self) -> pl.DataFrame:
        rows = self.rows.with_columns(turn=pl.when("marks_turns").then("turn").otherwise(pl.lit("unknown")))
        return checked(schemas.Findings, findings(rows, self.misses, self.what_if))
