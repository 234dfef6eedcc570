"""Work out all that takes the whole history to know: ancestry, copies, prices, baselines and causes."""

from functools import cached_property

import polars as pl

from cachelab.analysis import accounting
from cachelab.analysis.context import carrying, output, sizes, steps
from cachelab.analysis.enrich import (
    avoiding,
    breaks,
    comparisons,
    costs,
    estimates,
    events,
    explain,
    extras,
    folders,
    lifetimes,
    misses,
    neighbours,
    omissions,
    periods,
    purposes,
    reach,
    repricing,
    triggers,
    waits,
)
from cachelab.analysis.tree import branches
from cachelab.analysis.tree.ancestry import Ancestry
from cachelab.merge.copies import originals
from cachelab.model import schemas
from cachelab.model.options import Options
from cachelab.model.recording import AGENT
from cachelab.model.schemas import shaped
from cachelab.model.schemas.requests import Enriched
from cachelab.model.tables import Tables, completed, filled
from cachelab.providers.prices import PriceTable


class Enrichment:
    """The usage rows of everything loaded. Each stage is made on first use, and the last is `rows`."""

    def __init__(self, tables: Tables, prices: PriceTable, options: Options) -> None:
        self.tables, self.prices, self.options = tables, prices, options
        self.ancestry = Ancestry(tables, options.max_ancestry)
        self._left_out: omissions.Omissions | None = None

    @cached_property
    def originals(self) -> pl.Series:
        """The session in which each usage row counts, if that is not its own."""
        return originals(self.ancestry.usage, self.tables.logs)

    @property
    def copies(self) -> pl.Series:
        return self.originals.is_not_null()

    @cached_property
    def extras(self) -> pl.DataFrame:
        """The further columns of users' own rows, with one row for each usage row."""
        return extras.of_rows(self.ancestry.usage["extras"], self.options.keep)

    @cached_property
    def _looked_up(self) -> costs.LookedUp:
        return costs.look_up(self.ancestry.usage, self.prices, self._archived_prices)

    @property
    def _archived_prices(self) -> list[bytes]:
        return [log.prices for log in self.tables.headers]

    def repriced(self, model: str) -> pl.DataFrame:
        """Price each usage row's tokens as if they had gone to another model."""
        return repricing.repriced(self.ancestry.usage, model, self.prices, self._archived_prices)

    @cached_property
    def priced(self) -> pl.DataFrame:
        """With costs, which is all that a branch's records need."""
        priced = costs.with_costs(costs.with_table(self.ancestry.usage, self._looked_up))
        priced = self.ancestry.of_logs(
            priced, "session_id", "agent", "project", "label", "role", "conversation", "subagent_type"
        )
        priced = purposes.inherited(priced, self.ancestry)
        given = (column.cast(pl.String) for column in self.extras if column.name in extras.OURS)
        priced = priced.with_columns(pl.coalesce(column, pl.col(column.name).cast(pl.String)) for column in given)
        return priced.with_columns(self._project_groups(priced))

    def _project_groups(self, rows: pl.DataFrame) -> pl.Series:
        return folders.groups(rows)

    @property
    def _billed(self) -> omissions.Billed:
        return omissions.billed(self.priced, self.copies, self.tables, self._looked_up.models)

    def left_out(self, fuller: Tables | None) -> omissions.Omissions:
        """Tell what the costs leave out. `fuller` has the subagents that were not asked for too, and never changes."""
        if self._left_out is None:
            loaded = omissions.with_estimates(self._billed, self._missing_output)
            self._left_out = omissions.Omissions(loaded, self._of(fuller)._billed if fuller else None)
        return self._left_out

    @property
    def _missing_output(self) -> pl.DataFrame:
        is_early = self.priced["early_output"].any()
        return output.missing(*self._entering, self.ancestry.entries) if is_early else output.NONE_MISSING

    def _of(self, tables: Tables) -> "Enrichment":
        return Enrichment(tables, self.prices, self.options)

    @cached_property
    def _rated(self) -> pl.DataFrame:
        rows = accounting.with_rates(self.priced, accounting.stated_zero).with_row_index()
        day, is_recorded = periods.days(rows["time"], self.options.scope.tz), self.tables.logs["agent"] == AGENT
        return rows.with_columns(day=day, copied=self.copies, is_recorded=is_recorded.gather(rows["log"]))

    @property
    def has_comparisons(self) -> bool:
        return not self.tables.comparisons.is_empty()

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """Each recorded call that has a baseline, with its sizes in characters and in tokens."""
        return comparisons.sized(self._rated, self.tables.comparisons, self._looked_up.models)

    @cached_property
    def compared(self) -> pl.DataFrame:
        """With baselines and misses, which is all that most sums need."""
        rows = comparisons.with_comparisons(self._rated, self.comparisons if self.has_comparisons else None)
        return misses.with_baselines(rows, self.ancestry.ancestors, self.options.miss_threshold)

    @cached_property
    def breaks(self) -> pl.DataFrame:
        """What broke in each recorded call that has a break, by its `index`."""
        return breaks.described(self.comparisons, self.compared)

    @cached_property
    def _entering(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The steps, and the tokens of the logged pieces that enter with them."""
        found = steps.steps(self.compared, self.ancestry, self.originals)
        return found, sizes.of_logged(found, steps.logged(found, self.ancestry))

    @cached_property
    def context(self) -> carrying.Context:
        """What enters each response's prompt, and what it keeps of the one before."""
        found, sized = self._entering
        return carrying.context(found, sizes.entering(found, sized))

    @property
    def rows(self) -> pl.DataFrame:
        """With causes, triggers, and all that a replay needs."""
        return self._explained[0]

    @property
    def triggers(self) -> pl.DataFrame:
        """What the whole history shows misses to follow."""
        return self._explained[1]

    @cached_property
    def _explained(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        ancestry, ancestors, options = self.ancestry, self.ancestry.ancestors, self.options
        rows = ancestry.with_files(ancestry.of_logs(self.compared, "marks_turns", "family", "flavour"))
        rows = rows.with_columns(
            *ancestry.placed, *self._habits[rows["log"]], turn=misses.turns(ancestors), block=periods.blocks(rows)
        )
        rows = lifetimes.with_facts(rows, self._looked_up.models)
        rows = reach.with_reach(rows, options.miss_threshold)
        rows = events.with_events(rows, events.preceding(self.tables.events, ancestry.entries, ancestors))
        rows = lifetimes.with_expiry(lifetimes.with_lifetimes(rows, ancestors))
        rows = rows.with_columns(waited_for=waits.waited_for(ancestry.entries, ancestors))
        broken = self.breaks if self.has_comparisons else explain.NO_BREAKS
        rows = explain.with_causes(rows, ancestors, self.tables.prefixes, broken, options.scope.tz)
        learned = triggers.learn(rows)
        rows = neighbours.with_gaps(triggers.with_triggers(rows, learned))
        rows = estimates.with_compactions(estimates.with_cure_rates(rows), ancestors)
        rows = shaped(Enriched, avoiding.with_avoiding_costs(rows))
        return completed(filled(rows), rows.schema), learned

    @property
    def _habits(self) -> pl.DataFrame:
        """What the profile of each session's agent says."""
        habits = dict.fromkeys(("dates_prompt", "appends_changes", "tells_writes"), pl.Boolean)
        profiles = [self.tables.agents[log.agent].of(log.flavour) for log in self.tables.headers]
        schema = habits | {"ping_every": pl.Duration, "caches_compaction_from": pl.Int64}
        return pl.DataFrame({name: [getattr(profile, name) for profile in profiles] for name in schema}, schema)

    @cached_property
    def models(self) -> pl.DataFrame:
        return shaped(schemas.Models, self._looked_up.models.drop_nulls("model")).unique(maintain_order=True)

    @cached_property
    def problems(self) -> pl.DataFrame:
        ancestry = self.ancestry
        links = ancestry.of_logs(branches.link_problems(ancestry.entries, ancestry.links), "file")
        unused = costs.unused_prices(ancestry.usage, self.prices)
        found = ancestry.of_logs(pl.concat([self.tables.problems, links, unused], how="diagonal"), "session_id")
        return shaped(schemas.Problems, found.sort("file", "line", "problem", "session_id"))
