"""Some of the enriched rows, and the aggregates of just those."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from cachelab.analysis import filters
from cachelab.analysis.accounting import is_response
from cachelab.analysis.aggregate import compare, further, keys, policies, profile, repricing, spend, summary
from cachelab.analysis.aggregate.active import Active
from cachelab.analysis.aggregate.leaves import leaves
from cachelab.analysis.aggregate.prompts import prompts
from cachelab.analysis.aggregate.records import trend
from cachelab.analysis.enrich import breaks, omissions, triggers
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.analysis.findings import Found, findings
from cachelab.analysis.findings.surroundings import Surroundings
from cachelab.analysis.names import Names
from cachelab.analysis.pseudonyms import Anonymous
from cachelab.errors import CachelabError
from cachelab.model import schemas
from cachelab.model.command import Command
from cachelab.model.options import Options
from cachelab.model.schemas import checked, from_rows, shaped
from cachelab.model.schemas.validation import Model
from cachelab.model.scope import Scope
from cachelab.model.tables import Tables
from cachelab.providers.prices import PriceTable

Aggregate = Callable[[pl.DataFrame, list[pl.Expr]], pl.DataFrame]
_LATE_KEYS = ("turn", "block")  # The last stage of enriching adds these, as it does the keys of misses.
_TELLING = ("id", "sentence", "evidence", "misses", "sessions")  # These tell which selection a finding is from.


@dataclass(frozen=True, eq=False)
class Selection:
    """The requests that a history or a session covers. Selecting changes no request's own figures.

    The public frames are validated here, each on first use, and nowhere else.
    """

    enrichment: Enrichment
    active: Active
    scope: Scope
    command: Command  # What selects the same again.
    log: int | None = None  # The session, where only one of its branches is selected.
    kept: pl.Series | None = None  # The numbers of the usage rows that passed the filters, if there are any.
    by_project: bool = False  # Whether a filter names the project.
    parent: "Selection | None" = None  # What it was narrowed from.
    _made: dict[tuple[Any, ...], pl.DataFrame] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, tables: Tables, prices: PriceTable, options: Options, command: Command) -> "Selection":
        """Select every request in the period that was asked for."""
        enrichment = Enrichment(tables, prices, options)
        return cls(enrichment, Active(enrichment), options.scope, command)

    def filter(self, predicates: Sequence[Any], equal: Mapping[str, Any], agents: Collection[str]) -> "Selection":
        """Keep the requests that pass. `agents` names all that cachelab reads."""
        equal = {name: filters.as_shown(value) for name, value in equal.items()}
        self.check_names(equal, agents)
        kept = self.rows["index"].filter(self.passing(predicates, equal))
        words = self.scope.filters + filters.described(predicates, equal)
        if not words:
            return self
        command = Command() if predicates else self.command.where(**equal)
        by_project = self.by_project or "project" in filters.columns(predicates, equal)
        scope = replace(self.scope, filters=words)
        return replace(self, kept=kept, scope=scope, command=command, by_project=by_project, parent=self)

    def check_names(self, equal: Mapping[str, Any], agents: Collection[str], *, strict: bool = False) -> None:
        """Refuse the mistyped names in some equalities, or if `strict` all that no loaded request has."""
        names, types = Names(self.enrichment, agents), {**self._filterable.schema, "session": pl.String}
        for column, values in equal.items():
            for value in filters.each_of(filters.as_shown(values)):
                if isinstance(value, str) and types.get(column) in (pl.String, pl.List(pl.String)):
                    names.check(column, value, strict=strict)

    def passing(self, predicates: Sequence[Any], equal: Mapping[str, Any]) -> pl.Series:
        """Tell which rows pass a filter on the columns of `requests`."""
        return filters.chosen(self._filterable, predicates, equal, self.scope.tz, self._hint)

    def _hint(self, unknown: object) -> str:
        tables = self.enrichment.tables
        return further.hint(unknown, tables.problems) if any(each.is_program for each in tables.agents.values()) else ""

    @cached_property
    def _filterable(self) -> pl.DataFrame:
        """`requests`, without the validation that only a frame for a user needs."""
        return shaped(schemas.Requests, self.rows).hstack(self._extras_of(self.rows))

    def anonymous(self) -> "Selection":
        """Select the same requests under pseudonyms."""
        enrichment = Anonymous(self.enrichment)
        scope = replace(self.scope, filters=("a filter holds",) if self.scope.filters else ())
        active = Active(enrichment, self.log, enrichment.names.given_to("Entry", self.active.leaf_id))
        return replace(self, enrichment=enrichment, active=active, scope=scope, command=Command(), parent=None)

    @property
    def is_anonymous(self) -> bool:
        return isinstance(self.enrichment, Anonymous)

    def of_sessions(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Under a filter, leave out the rows of the sessions that have no selected request."""
        if self.kept is None or self.log is not None:
            return frame
        selected = pl.col("session_id").is_in(self.rows["session_id"].unique().implode())
        return frame.filter(selected | pl.col("session_id").is_null())

    def choose(self, prefix: str | None) -> str:
        """Return the id that starts with `prefix`. With none, prefer the latest main session with a response."""
        ancestry = self.active.ancestry
        logs = self.of_sessions(ancestry.tables.logs)
        if logs.is_empty():
            raise CachelabError(f"No session has a request where {' and '.join(self.scope.filters)}.")
        if prefix is None:
            activity = ancestry.entries.group_by("log").agg(pl.col("time").max(), used=is_response.any())
            ranked = logs.join(activity, "log", how="left").sort("used", ~pl.col("subagent"), "time", "log")
            return str(ranked["session_id"][-1])
        ids, prefix = logs["session_id"], filters.as_shown(str(prefix))
        matches = ids.filter(ids == prefix if prefix in ids else ids.str.starts_with(prefix))
        if len(matches) != 1:
            found = f"{len(matches):,} ids, such as {', '.join(matches.head(3))}" if len(matches) else "no session id"
            where = self.command.line("stats", "--by", "session") or "history.sessions"
            raise CachelabError(f"{prefix!r} starts {found}. This lists them: {where}")
        return str(matches.item())

    def branch(self, session_id: str, leaf_id: str | None = None) -> "Selection":
        """Keep one session's branch: the active one, or the one that ends at a leaf."""
        log = self.enrichment.tables.logs.filter(session_id=session_id)["log"].item()
        return replace(self, active=Active(self.enrichment, log, leaf_id), log=log, parent=self)

    @cached_property
    def off_branch(self) -> "Selection":
        """The selected session's other requests, which are all of them if its branch is unavailable."""
        usage = self.enrichment.compared.filter(replace(self, log=None)._chosen & ~self._chosen)
        return replace(self, log=None, kept=usage.filter(log=self.log)["index"])

    @cached_property
    def _chosen(self) -> pl.Series:
        """Whether each usage row is selected."""
        usage, chosen = self.enrichment.ancestry.usage, ~self.enrichment.copies
        if self.scope.since is not None:
            chosen &= usage["time"] >= self.scope.since
        if self.scope.until is not None:
            chosen &= usage["time"] < self.scope.until
        if self.kept is not None:
            chosen &= self.enrichment.compared["index"].is_in(self.kept.implode())
        if self.log is not None:
            own = usage["log"] == self.log
            chosen &= own.clone().scatter(own.arg_true(), self.active.ancestry.placed["on_branch"])
        return chosen.fill_null(False)

    @cached_property
    def rows(self) -> pl.DataFrame:
        rows = self.enrichment.rows.filter(self._chosen)
        return rows if self.log is None else rows.with_columns(on_branch=True)

    def _once(self, key: tuple[Any, ...], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Do for a frame that takes arguments what `cached_property` does for the others."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def sessions(self, fuller: Tables | None) -> pl.DataFrame:
        whole = self.enrichment.left_out(fuller).sessions
        return self._once(
            ("sessions",), lambda: checked(schemas.Sessions, self.of_sessions(self.active.sessions(whole)))
        )

    @cached_property
    def entries(self) -> pl.DataFrame:
        return checked(schemas.Entries, self.of_sessions(self.active.entries))

    @cached_property
    def records(self) -> pl.DataFrame:
        records = self.active.records if self.log is not None else self.active.records_of(self.of_sessions)
        return checked(schemas.Records, records)

    @cached_property
    def prefix_changes(self) -> pl.DataFrame:
        return checked(schemas.PrefixChanges, self.of_sessions(self.active.prefix_changes))

    def trend(self, last: int | None) -> pl.DataFrame:
        return self._once(("trend", last), lambda: checked(schemas.Trend, trend(self.active.records, last)))

    @cached_property
    def requests(self) -> pl.DataFrame:
        return checked(schemas.Requests, self.rows).hstack(self._extras_of(self.rows))

    @cached_property
    def misses(self) -> pl.DataFrame:
        return checked(schemas.Misses, self._missed).hstack(self._extras_of(self._missed))

    @cached_property
    def breaks(self) -> pl.DataFrame:
        if not self.enrichment.has_comparisons:
            return checked(schemas.Breaks, from_rows(schemas.Breaks, []))
        return checked(schemas.Breaks, breaks.of_requests(self.enrichment.breaks, self.rows))

    @cached_property
    def _missed(self) -> pl.DataFrame:
        return self.rows.filter("is_miss")

    @cached_property
    def _compared(self) -> pl.DataFrame:
        return self.enrichment.compared.filter(self._chosen)

    def _extras_of(self, rows: pl.DataFrame) -> list[pl.Series]:
        own = self.enrichment.extras
        return [own[name].gather(rows["index"]).alias(public) for name, public in further.names(own).items()]

    @cached_property
    def leaves(self) -> pl.DataFrame:
        """The ends of the selected session's branches, with the requests of all of them."""
        ancestry, on_any_branch = self.active.ancestry, replace(self, log=None)._chosen
        usage = self.enrichment.priced.select("log", "cost", chosen=on_any_branch).filter(log=self.log)
        requests = usage.with_columns(ancestry.usage["row"]).filter("chosen")
        active = pl.col("entry_id").is_in(ancestry.branches.ends["leaf_id"].implode())
        ends = leaves(self.active.entries, ancestry.links["link"], requests)
        return checked(schemas.Leaves, ends.with_columns(active=active))

    @cached_property
    def problems(self) -> pl.DataFrame:
        problems = self.enrichment.problems
        if (keep := self.enrichment.options.keep) and not self.is_anonymous:
            problems = pl.concat([problems, further.problems(self.enrichment.extras, keep)], how="diagonal_relaxed")
        if self.log is not None:
            problems = problems.filter(session_id=self.active.ancestry.tables.logs["session_id"].item())
        return checked(schemas.Problems, self.of_sessions(problems))

    @cached_property
    def models(self) -> pl.DataFrame:
        models = self.enrichment.models
        if self.kept is not None:
            models = models.join(self.rows, ["provider", "model"], how="semi", nulls_equal=True, maintain_order="left")
        return checked(schemas.Models, models)

    @cached_property
    def unpriced(self) -> pl.DataFrame:
        return checked(schemas.Unpriced, omissions.unpriced(self.enrichment.priced.filter(self._chosen)))

    @cached_property
    def logs(self) -> pl.DataFrame:
        """The sessions with a selected request, or all of them where there is no period and no filter."""
        logs = self.active.ancestry.logs
        if not (self.scope.since or self.scope.until or self.scope.filters):
            return logs
        return logs.join(self.enrichment.priced.select("session_id").filter(self._chosen), "session_id", "semi")

    @cached_property
    def triggers(self) -> pl.DataFrame:
        return checked(schemas.Triggers, triggers.seen_in(self.rows, self.enrichment.triggers))

    def summary(self, by: list[Any], fuller: Tables | None) -> pl.DataFrame:
        def summed(rows: pl.DataFrame, by: list[pl.Expr]) -> pl.DataFrame:
            return self.enrichment.left_out(fuller).added_to(summary.summary(rows, by), rows, by)

        return self._grouped(schemas.Summary, summed, by)

    def spend(self, by: list[Any]) -> pl.DataFrame:
        return self._grouped(schemas.Spend, spend.spend, by, whole=True)

    def what_if(self, by: list[Any]) -> pl.DataFrame:
        return self._grouped(schemas.WhatIf, policies.what_if, by, whole=True)

    def reprice(self, model: str, by: list[Any]) -> pl.DataFrame:
        other = repricing.checked_model(model, self.enrichment)

        def summed(rows: pl.DataFrame, by: list[pl.Expr]) -> pl.DataFrame:
            return repricing.summed(rows.with_columns(other[rows["index"]]), by)

        return self._grouped(schemas.Repriced, summed, by, of=model)

    @cached_property
    def _pieces(self) -> pl.DataFrame:
        context = self.enrichment.context
        return profile.pieces(context, self._chosen.gather(context.steps["index"]))

    @cached_property
    def pieces(self) -> pl.DataFrame:
        return checked(schemas.Pieces, profile.placed(self._pieces, self.enrichment.ancestry))

    @cached_property
    def prompts(self) -> pl.DataFrame:
        found = prompts(self.active.records, self.enrichment.context, self.enrichment.ancestry, self.log)
        return checked(schemas.Prompts, found)

    def profile(self, by: list[Any]) -> pl.DataFrame:
        def make() -> pl.DataFrame:
            keyed = self._keyed(by, also=profile.OF_PIECES)
            names = keyed.names
            if of_requests := [key for key in keyed.keys if key.meta.output_name() not in profile.OF_PIECES]:
                groups = profile.by_requests(self.enrichment.context, keyed.rows.select("index", *of_requests), names)
            else:
                groups = profile.by_pieces(self._pieces, names)
            return keyed.as_named(checked(schemas.Profile, groups, *names), self._own)

        return self._once_by(schemas.Profile, "", by, make)

    def _grouped(
        self, model: Model, aggregate: Aggregate, by: list[Any], *, of: str = "", whole: bool = False
    ) -> pl.DataFrame:
        def make() -> pl.DataFrame:
            keyed = self._keyed(by, whole=whole)
            groups = summary.in_order(aggregate(keyed.rows, keyed.keys), keyed.names)
            return keyed.as_named(checked(model, groups, *keyed.names), self._own)

        return self._once_by(model, of, by, make)

    def _once_by(self, model: Model, of: str, by: list[Any], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Keep no sums by an expression, since two expressions can print alike."""
        return self._once((model, of, *by), make) if len(keys.names_in(by)) == len(by) else make()

    @property
    def _own(self) -> list[str]:
        """The names of a user's own columns."""
        return list(further.names(self.enrichment.extras).values())

    def _keyed(self, by: list[Any], *, also: Sequence[str] = (), whole: bool = False) -> keys.Keyed:
        """Key the rows. Unless `whole`, enrich no further than is needed, and by cause keep only the misses."""
        ready, names = summary.KEYS | {name: pl.col(name) for name in also}, keys.names_in(by)
        of_misses = not whole and any(name in summary.OF_MISSES for name in names)
        is_early = len(names) == len(by) and all(name in ready and name not in _LATE_KEYS for name in names)
        rows = self._compared if is_early and not (whole or of_misses) else self.rows

        def columns(key: Any) -> pl.DataFrame:
            used = key.meta.root_names() if isinstance(key, pl.Expr) else []
            return keys.evaluated(key, keys.with_derived(self._filterable, used, self.scope.tz), also, self._hint)

        keyed = keys.keyed(keys.with_derived(rows, {"hour"} & set(names), self.scope.tz), by, ready, columns)
        return keyed._replace(rows=keyed.rows.filter("is_miss")) if of_misses else keyed

    def compare(self, before: Any, after: Any) -> pl.DataFrame:
        sides = [self.passing([side], {}) for side in (before, after)]

        def make() -> pl.DataFrame:
            measures = compare.compare(*(self.rows.filter(side) for side in sides))
            return checked(schemas.Compare, from_rows(schemas.Compare, measures))

        return self._once(("compare", *(bytes(side.to_list()) for side in sides)), make)

    @cached_property
    def _found(self) -> Found:
        projects = self.rows["project"].unique()
        project = projects.item() if self.by_project and len(projects) == 1 else None
        around = Surroundings(self.enrichment, lambda: self._pieces)
        return findings(self.rows, around, self.enrichment.tables.agents, self.scope, self.command, project)

    @cached_property
    def findings(self) -> pl.DataFrame:
        return checked(schemas.Findings, self._found.findings)

    @cached_property
    def plan(self) -> pl.DataFrame:
        return checked(schemas.Plan, self._found.plan)

    def _widening(self) -> Iterator["Selection"]:
        """Yield this selection, those that it was narrowed from, and last all that was loaded."""
        selection = self
        yield selection
        while selection.parent:
            yield (selection := selection.parent)
        if selection.scope.since or selection.scope.until:
            yield selection._at_any_time

    @cached_property
    def _at_any_time(self) -> "Selection":
        return replace(self, scope=replace(self.scope, since=None, until=None))

    def _source_of(self, finding: Mapping[str, Any]) -> Found:
        """Look for the findings that have this very row, since an id can mean other requests in another selection."""
        for columns in ([name for name in _TELLING if name in finding], ["id"]):
            for selection in self._widening():
                if tuple(finding[name] for name in columns) in selection._found.findings.select(columns).rows():
                    return selection._found
        choices = ", ".join(self.findings["id"]) or "none"
        raise CachelabError(
            f"There is no finding {finding['id']!r}. The ids of this history's findings are: {choices}."
        )

    def behind(self, finding: Mapping[str, Any], *, misses: bool) -> pl.DataFrame:
        """Return the selected misses of a finding, or all the selected requests of it, the costliest first."""
        source = self._source_of(finding)
        wanted = pl.col("index").is_in((source.misses if misses else source.requests)[finding["id"]].implode())
        public, rows, cost = (self.misses, self._missed, "miss_cost") if misses else (self.requests, self.rows, "cost")
        found = rows.select("index", cost, "prompt_tokens").with_row_index("place").filter(wanted)
        return public[found.sort(cost, "prompt_tokens", descending=True, nulls_last=True, maintain_order=True)["place"]]
