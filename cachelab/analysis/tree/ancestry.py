"""How entries hang together: links, epochs, the active branch, and each usage row's ancestors."""

from functools import cached_property

import polars as pl

from cachelab.analysis import accounting
from cachelab.analysis.tree import branches, pointers
from cachelab.analysis.tree.ancestors import Ancestors
from cachelab.model.tables import Tables


class Ancestry:
    """The sessions in `tables`, each seen from its last entry or from `leaf_id`."""

    def __init__(self, tables: Tables, max_ancestry: int, leaf_id: str | None = None) -> None:
        self.tables, self.entries = tables, tables.rows.entries
        self._max_ancestry, self._leaf_id = max_ancestry, leaf_id

    @cached_property
    def links(self) -> pl.DataFrame:
        return pointers.links(self.entries).rechunk()

    @cached_property
    def branches(self) -> branches.Branches:
        return branches.branches(self.entries, self.links, self._max_ancestry, self._leaf_id)

    @cached_property
    def position(self) -> pl.DataFrame:
        """Each entry's `epoch`, its `distance` from the leaf, and whether it is `on_branch`."""
        epoch, distance = pointers.epochs(self.entries, self.links["link"]), self.branches.distance
        return pl.DataFrame({"epoch": epoch, "distance": distance, "on_branch": distance.is_not_null()})

    @cached_property
    def usage(self) -> pl.DataFrame:
        """The usage rows. Every frame made from them keeps their order, so a row number means the same in each."""
        placed = self.entries.select("log", "entry_id", "kind", "time", "line", row=pointers.row).drop_nulls("kind")
        return accounting.with_counts(placed.hstack(self.tables.rows.usage.drop("recorded")))

    @cached_property
    def placed(self) -> pl.DataFrame:
        """The position of each usage row."""
        return self.position[self.usage["row"]]

    @cached_property
    def ancestors(self) -> Ancestors:
        return Ancestors(self.tables.rows, self.links["link"], self.usage)

    @cached_property
    def logs(self) -> pl.DataFrame:
        """One row per session, with its `role`, whether it `marks_turns`, and the `family` that it counts with."""
        with_users = self.entries.select(pl.col("log").filter(type="user").unique()).to_series()
        return self.tables.logs.with_columns(
            agent_title=pl.col("agent").replace({name: agent.title for name, agent in self.tables.agents.items()}),
            marks_turns=pl.col("log").is_in(with_users.implode()),
            role=pl.when("subagent").then(pl.lit("subagent")).otherwise(pl.lit("main")),
            family=pl.coalesce(pl.when("subagent").then("parent_session"), "session_id"),
        )

    def of_logs(self, frame: pl.DataFrame, *names: str) -> pl.DataFrame:
        """Add columns of each row's session."""
        return frame.with_columns(self.logs[name].gather(frame["log"]) for name in names)

    def with_files(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the `file` of each row's entry, which is its session's unless that has several."""
        frame, keys = self.of_logs(frame, "file"), ["log", "entry_id"]
        if self.tables.files.is_empty():
            return frame
        own = frame.select(keys).join(self.tables.files, keys, "left", maintain_order="left")
        return frame.with_columns(file=pl.coalesce(own["file"], "file"))
