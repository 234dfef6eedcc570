"""The order in which frames derive from each other. Each is made on first use, and public ones are checked."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property

import polars as pl

from cachelab import schemas
from cachelab.analysis import accounting, branches, causes, costs, misses, policies, prefixes, records, summary, tree
from cachelab.analysis.copies import copies
from cachelab.analysis.findings import findings
from cachelab.errors import CachelabError
from cachelab.providers.prices import PriceTable
from cachelab.schemas import checked
from cachelab.tables import Tables


@dataclass(frozen=True)
class Options:
    """What `load` was asked for."""

    table: PriceTable
    since: datetime | None = None
    until: datetime | None = None
    zone: tzinfo | None = None  # None is the system's.
    max_ancestry: int = 1_000_000
    miss_threshold: int = 1024


class Analysis:
    """The frames of a history, or of one session's branch after `narrow`."""

    def __init__(
        self, tables: Tables, options: Options, whole: "tuple[Analysis, int] | None" = None, leaf_id: str | None = None
    ) -> None:
        self.tables, self.options, self._whole, self._leaf_id = tables, options, whole, leaf_id
        self._entries = tables.rows.entries
        self.since, self.until, self.tz = options.since, options.until, str(options.zone or "local time")
        self.simulated = tables.logs["simulated"].any()

    def choose(self, prefix: str | None) -> str:
        """Return the id that starts with `prefix`. With none, prefer the latest main session with a response."""
        ids = self.tables.logs["session_id"]
        if prefix is None:
            activity = self._entries.group_by("log").agg(pl.col("time").max(), used=accounting.is_response.any())
            ranked = self.tables.logs.join(activity, "log", how="left").sort("used", ~pl.col("subagent"), "time", "log")
            return str(ranked["session_id"][-1])
        matches = ids.filter(ids == prefix if str(prefix) in ids else ids.str.starts_with(str(prefix)))
        if len(matches) != 1:
            found = f"{len(matches):,} ids, such as {', '.join(matches.head(3))}" if len(matches) else "no session id"
            raise CachelabError(f"{prefix!r} starts {found}. See history.sessions, or `cachelab stats --by session`.")
        return str(matches.item())

    def narrow(self, session_id: str, leaf_id: str | None = None) -> "Analysis":
        """Keep one session. Its requests, misses and findings are those of the branch that ends at the leaf."""
        log = self.tables.logs.filter(session_id=session_id)["log"].item()
        return Analysis(self.tables.only(log), self.options, self._whole or (self, log), leaf_id)

    # Per entry.

    @cached_property
    def _links(self) -> pl.DataFrame:
        return tree.links(self._entries).rechunk()

    @cached_property
    def _branches(self) -> branches.Branches:
        return branches.branches(self._entries, self._links, self.options.max_ancestry, self._leaf_id)

    @cached_property
    def _position(self) -> pl.DataFrame:
        epoch, distance = tree.epochs(self._entries, self._links["link"]), self._branches.distance
        return pl.DataFrame({"epoch": epoch, "distance": distance, "on_branch": distance.is_not_null()})

    # Per usage row. These frames all keep one order, so a row number means the same in each.

    @cached_property
    def _usage(self) -> pl.DataFrame:
        placed = self._entries.select("log", "entry_id", "kind", "time", row=tree.row).drop_nulls("kind")
        return accounting.with_counts(placed.hstack(self.tables.rows.usage))

    @cached_property
    def _ancestors(self) -> misses.Ancestors:
        return misses.Ancestors(self.tables.rows, self._links["link"], self._usage)

    @cached_property
    def _looked_up(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return costs.look_up(self._usage, self.options.table)

    @cached_property
    def _priced(self) -> pl.DataFrame:
        priced = costs.with_costs(costs.with_table(self._usage, *self._looked_up))
        return self._of_logs(priced, "session_id", "agent", "project")

    @cached_property
    def _placed(self) -> pl.DataFrame:
        return self._position[self._usage["row"]]

    @cached_property
    def _copies(self) -> pl.Series:
        if self._whole is None:
            return copies(self._usage, self.tables.logs)
        whole, log = self._whole
        return whole._copies.filter(whole._usage["log"] == log)

    @cached_property
    def _compared(self) -> pl.DataFrame:
        """Every usage row, compared with its baseline, and whether it is `selected` as a request."""
        selected = ~pl.lit(self._copies)
        if self.since is not None:
            selected &= pl.col("time") >= self.since
        if self.until is not None:
            selected &= pl.col("time") < self.until
        if self._whole is not None:
            selected &= pl.lit(self._placed["on_branch"])
        rows = accounting.with_rates(self._priced).with_columns(selected=selected.fill_null(False))
        return misses.with_baselines(rows, self._ancestors, self.options.miss_threshold)

    @cached_property
    def _described(self) -> pl.DataFrame:
        """The same, with all that a cause can stand on."""
        return misses.with_lifetimes(self._compared, self._ancestors, self._looked_up[0]).with_columns(
            *self._placed,
            turn=misses.turns(self._ancestors),
            edited=self._ancestors.after("history_edit", before=misses.has_prefix),
        )

    @cached_property
    def _misses(self) -> pl.DataFrame:
        return causes.explained(self._described.with_row_index(), self.tables.prefixes)

    @cached_property
    def _explained(self) -> pl.DataFrame:
        """The same, with each miss's cause."""
        nothing = pl.repeat(None, self._usage.height, dtype=pl.String, eager=True)
        return self._described.with_columns(cause=nothing.scatter(self._misses["index"], self._misses["cause"]))

    @cached_property
    def _days(self) -> pl.Series:
        return summary.days(self._usage["time"], self.options.zone).alias("day")

    @cached_property
    def _records(self) -> pl.DataFrame:
        return records.records(self._priced.with_columns(*self._placed))

    def _of_logs(self, frame: pl.DataFrame, *names: str) -> pl.DataFrame:
        return frame.with_columns(self.tables.logs[name].gather(frame["log"]) for name in names)

    # What users get.

    @cached_property
    def sessions(self) -> pl.DataFrame:
        times = self._entries.group_by("log").agg(first=pl.col("time").min(), ended=pl.col("time").max())
        logs = self.tables.logs.join(times, "log", how="left").join(self._branches.ends, "log", how="left").sort("log")
        logs = logs.with_columns(started=pl.coalesce("started", "first"))
        return checked(schemas.Sessions, records.totals(self._records, logs))

    @cached_property
    def entries(self) -> pl.DataFrame:
        entries = self._entries.select("log", "entry_id", "parent_id", "line", "type", "kind", "time")
        entries = entries.with_columns(*self._position)
        return checked(schemas.Entries, self._of_logs(entries, "session_id"))

    @cached_property
    def leaves(self) -> pl.DataFrame:
        parents = self.entries.select("session_id", entry_id="parent_id")
        leaves = self.entries.join(parents, ["session_id", "entry_id"], how="anti", maintain_order="left")
        return checked(
            schemas.Leaves, leaves.with_columns(active=pl.col("entry_id").is_in(self.sessions["leaf_id"].implode()))
        )

    @cached_property
    def records(self) -> pl.DataFrame:
        return checked(schemas.Records, self._records)

    def trend(self, last: int | None) -> pl.DataFrame:
        return records.trend(self.records, last)

    @cached_property
    def requests(self) -> pl.DataFrame:
        return checked(schemas.Requests, self._described.filter("selected"))

    @cached_property
    def misses(self) -> pl.DataFrame:
        return checked(schemas.Misses, self._misses.filter("selected"))

    @cached_property
    def prefix_changes(self) -> pl.DataFrame:
        described = pl.col("prefix").is_not_null() | pl.col("tap_prefix").is_not_null()
        rows = self._usage.with_columns(
            *self._placed, earlier=self._ancestors.nearest(accounting.is_response & described, [])
        )
        rows = rows.with_columns(*prefixes.pair("earlier"), previous_entry_id=pl.col("entry_id").gather("earlier"))
        rows = rows.filter(accounting.is_response, "on_branch").sort("log", "distance", descending=[False, True])
        return checked(schemas.PrefixChanges, self._of_logs(prefixes.changes(rows, self.tables.prefixes), "session_id"))

    @cached_property
    def reuse(self) -> pl.DataFrame:
        """The share of the reusable prefix that each compared request read, beside its idle time."""
        rows = self._described.with_columns(lifetime=misses.of_baseline("lifetime"))
        reused = (100 * pl.col("cache_read") / pl.col("eligible_tokens")).clip(0, 100)
        compared = rows.filter("selected", pl.col("eligible_tokens").is_not_null())
        return compared.select(
            pl.col("model").cast(pl.String), "idle", "lifetime", "eligible_tokens", "is_miss", reused=reused
        )

    @cached_property
    def tells_turns(self) -> bool:
        """Whether the log of every miss has user messages. In one that has none, `turn` says nothing."""
        return bool(self._misses["log"].is_in(self._with_users.implode()).all())

    @cached_property
    def _with_users(self) -> pl.Series:
        return self._entries.select(pl.col("log").filter(type="user").unique()).to_series()

    def summary(self, by: list[str]) -> pl.DataFrame:
        if unknown := [key for key in by if key not in list(summary.KEYS)]:
            raise CachelabError(f"Cannot summarise by {unknown[0]!r}. Choose from {', '.join(summary.KEYS)}.")
        by = list(dict.fromkeys(by))
        rows = self._explained if {"cause", "turn"} & set(by) else self._compared
        if summary.PERIODS.keys() & by:
            rows = rows.with_columns(self._days)
        groups = summary.summary(rows.filter(pl.col("selected") & ("cause" not in by or pl.col("is_miss"))), by)
        return checked(schemas.Summary, groups, *groups.columns[: len(by)])

    def what_if(self) -> pl.DataFrame:
        return self._what_if

    @cached_property
    def _what_if(self) -> pl.DataFrame:
        return checked(schemas.WhatIf, policies.what_if(self._explained))

    @cached_property
    def findings(self) -> pl.DataFrame:
        turn = pl.when(pl.col("log").is_in(self._with_users.implode())).then("turn").otherwise(pl.lit("unknown"))
        requests = self._explained.with_columns(self._days, turn=turn).filter("selected")
        return checked(schemas.Findings, findings(requests, self._misses.filter("selected"), self._what_if))

    @cached_property
    def models(self) -> pl.DataFrame:
        return checked(schemas.Models, self._looked_up[0].drop_nulls("model"))

    @cached_property
    def problems(self) -> pl.DataFrame:
        links = self._of_logs(branches.link_problems(self._entries, self._links), "file")
        found = self._of_logs(pl.concat([self.tables.problems, links], how="diagonal"), "session_id")
        return checked(schemas.Problems, found.sort("file", "line", "problem", "session_id"))
