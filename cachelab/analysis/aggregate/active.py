"""The frames about sessions and their active branches."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.aggregate import records
from cachelab.analysis.enrich import prefixes
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestry import Ancestry
from cachelab.model import schemas


class Active:
    """The active branch of every session, or one branch of the session numbered `log`."""

    def __init__(self, enrichment: Enrichment, log: int | None = None, leaf_id: str | None = None) -> None:
        self._enrichment, self._log, self.leaf_id = enrichment, log, leaf_id
        self.ancestry = enrichment.ancestry
        if log is not None and (leaf_id is not None or len(enrichment.tables.headers) > 1):
            self.ancestry = Ancestry(enrichment.tables.only(log), enrichment.options.max_ancestry, leaf_id)

    @property
    def _usage(self) -> pl.DataFrame:
        priced = self._enrichment.priced.with_columns(copied=self._enrichment.copies)
        if self._log is not None:
            priced = priced.filter(log=self._log).with_columns(self.ancestry.usage["log"])
        return priced.with_columns(*self.ancestry.placed)

    @cached_property
    def records(self) -> pl.DataFrame:
        return self.records_of(lambda usage: usage)

    def records_of(self, keep: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Make the records of only the sessions whose rows a function keeps."""
        entries = self.ancestry.entries.select("log", boundary="type").with_columns(*self.ancestry.position)
        boundaries = entries.filter("on_branch", pl.col("boundary").is_in(pointers.EPOCH_BOUNDARIES))
        return records.compared(records.on_branches(keep(self._usage))).join(
            boundaries.select("log", "epoch", "boundary"), ["log", "epoch"], "left", maintain_order="left"
        )

    def sessions(self, whole: pl.DataFrame) -> pl.DataFrame:
        """Total each branch, beside the figures of its `whole` session."""
        ancestry = self.ancestry
        times = ancestry.entries.group_by("log").agg(first=pl.col("time").min(), ended=pl.col("time").max())
        logs = ancestry.logs.join(times, "log", how="left").join(ancestry.branches.ends, "log", how="left").sort("log")
        logs = logs.with_columns(started=pl.coalesce("started", "first"))
        logs = logs.drop("agent_cost").join(whole, "session_id", maintain_order="left")
        return records.totals(records.on_branches(self._usage.select(records.FOR_TOTALS)), logs)

    @property
    def entries(self) -> pl.DataFrame:
        ancestry = self.ancestry
        return ancestry.of_logs(ancestry.entries.with_columns(*ancestry.position), "session_id")

    @cached_property
    def prefix_changes(self) -> pl.DataFrame:
        ancestry = self.ancestry
        if ancestry.tables.prefixes.is_empty():
            return pl.DataFrame(schema=schemas.dtypes(schemas.PrefixChanges))
        described = pl.col("prefix").is_not_null() | pl.col("tap_prefix").is_not_null()
        rows = ancestry.usage.with_columns(
            *ancestry.placed, earlier=ancestry.ancestors.nearest(is_response & described, [])
        )
        rows = rows.with_columns(*prefixes.pair("earlier"), previous_entry_id=pl.col("entry_id").gather("earlier"))
        rows = rows.filter(is_response, "on_branch").sort("log", "distance", descending=[False, True])
        changes = prefixes.changes(rows, ancestry.tables.prefixes)
        return ancestry.of_logs(changes, "session_id")
