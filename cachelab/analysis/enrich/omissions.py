"""What a cost leaves out: subagents, early output counts, side calls, one-hour writes and unpriced requests."""

from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import polars as pl

from cachelab.analysis.enrich.costs import unit_price
from cachelab.analysis.sums import partial, total
from cachelab.analysis.tree import pointers
from cachelab.model.profile import Profile
from cachelab.model.tables import Tables

_cost, _subagent = pl.col("cost"), pl.col("subagent")
_subagents_cost = pl.col("subagent_cost").filter(_subagent.is_not_null())
_missing = pl.col("missing_output")
_missing_cost = (_missing * pl.col("output_price")).filter(_missing.is_not_null())
_is_estimated = _missing.count() > 0
_LEFT_OUT = {
    "subagents": _subagent.drop_nulls().n_unique(),
    "unloaded_subagents": _subagent.filter(~pl.col("loaded")).n_unique(),
    "subagent_cost": total(_subagents_cost),
    "known_subagent_cost": partial(_subagents_cost),
    "early_outputs": pl.col("early_output").sum(),
    "estimated_outputs": _missing.count(),
    "estimated_missing_output": pl.when(_is_estimated).then(_missing.sum()),
    "estimated_missing_cost": pl.when(_is_estimated).then(total(_missing_cost)),
    "unlogged_side_calls": pl.col("unlogged_side_calls").any(),
    "unsplit_writes": pl.col("unsplit_write").sum(),
}
_AGENTS_OWN = {
    "agent_cost": pl.when(pl.col("agent_cost").count() > 0).then(pl.col("agent_cost").sum()),
    "logged_cost": pl.when(pl.col("logged_cost").count() > 0).then(pl.col("logged_cost").sum()),
    "agent_cost_sessions": pl.col("agent_cost").count(),
}


class Billed(NamedTuple):
    """Some sessions, and each of their requests once."""

    logs: pl.DataFrame
    requests: pl.DataFrame


def billed(priced: pl.DataFrame, copied: pl.Series, tables: Tables, models: pl.DataFrame) -> Billed:
    """Keep what the usage rows that are no copies say about their cost and its gaps."""
    hides_hours = tables.logs["agent"].is_in(_never(tables.agents, "one_hour_writes")).gather(priced["log"])
    offers_hours = (models["long_lifetime"] == timedelta(hours=1)).gather(priced["model_number"])
    requests = priced.select(
        *("log", "session_id", "time", "request_key", "cost", "early_output"),
        output_price=unit_price("output", "output_cost", "table_output"),
        unsplit_write=(pl.col("cache_write") > 0) & pl.lit(hides_hours & offers_hours),
        unlogged_side_calls=_unlogged_side_calls(tables).gather(priced["log"]),
    )
    return Billed(tables.logs, requests.with_row_index().filter(~copied))


def with_estimates(loaded: Billed, missing: pl.DataFrame) -> Billed:
    """Add the `missing_output` that some requests are estimated to have."""
    return loaded._replace(requests=loaded.requests.join(missing, "index", "left", maintain_order="left"))


def _never(agents: Mapping[str, Profile], record: str) -> list[str]:
    """Name the agents known not to log something. Of an agent without any records, nothing is known."""
    return [name for name, agent in agents.items() if agent.always and record not in agent.always + agent.sometimes]


def _unlogged_side_calls(tables: Tables) -> pl.Series:
    """Where an agent logs them only sometimes, a session shows it by having more summaries than calls for them."""
    sometimes = [name for name, agent in tables.agents.items() if "side_calls" in agent.sometimes]
    summaries, calls = (pl.col(name).is_in(pointers.EPOCH_BOUNDARIES) for name in ("type", "kind"))
    counted = tables.rows.entries.filter(summaries | calls).group_by("log").agg(short=summaries.sum() > calls.sum())
    short = tables.logs["log"].is_in(counted.filter("short")["log"].implode())
    agent = tables.logs["agent"]
    return agent.is_in(_never(tables.agents, "side_calls")) | (agent.is_in(sometimes) & short)


class Omissions:
    """What the cost of the `loaded` requests leaves out. `fuller` also has subagent logs that were not asked for."""

    def __init__(self, loaded: Billed, fuller: Billed | None) -> None:
        self._logs, self._requests = loaded
        self._subagents = _of_subagents(loaded, fuller)

    @cached_property
    def sessions(self) -> pl.DataFrame:
        """The cost of each whole session, on whichever branch, and what it leaves out."""
        own = _cost.filter(pl.col("index").is_not_null())
        parts = pl.concat([self._logs.select("session_id"), self._requests, self._subagents], how="diagonal")
        summed = parts.group_by("session_id", maintain_order=True).agg(
            requests=own.len(), cost=total(own), known_cost=partial(own), unpriced=own.null_count(), **_LEFT_OUT
        )
        has_total = pl.col("agent_cost").is_not_null()
        return summed.join(self._logs.select("session_id", "agent_cost"), "session_id").with_columns(
            logged_cost=pl.when(has_total).then(pl.col("known_cost") + pl.col("known_subagent_cost").fill_null(0)),
            agent_cost_sessions=has_total.cast(pl.Int64),
        )

    def added_to(self, groups: pl.DataFrame, rows: pl.DataFrame, keys: list[pl.Expr]) -> pl.DataFrame:
        """Add what is left out to the `groups` that sum `rows` by `keys`.

        A subagent counts with the request that came before it, and an agent's own total with its session's last.
        """
        keyed = rows.select("index", *keys)
        names = keyed.columns[1:]
        subagents = self._launched.join(keyed.select("index"), "index", maintain_order="left")
        if "session_id" not in names:  # Then one with a selected request is in the sums, and another counts once.
            selected = pl.col("loaded") & _subagent.is_in(rows["session_id"].unique().implode())
            subagents = subagents.filter(~selected, pl.col("depth") == pl.col("depth").min().over("subagent"))
        parts = pl.concat([self._requests, subagents, self._agents_own], how="diagonal").drop("session_id")
        parts, sums = parts.join(keyed, "index", maintain_order="left"), _LEFT_OUT | _AGENTS_OWN
        if not names:
            return groups.hstack(parts.select(**sums))
        return groups.join(parts.group_by(names).agg(**sums), names, "left", nulls_equal=True, maintain_order="left")

    @cached_property
    def _launched(self) -> pl.DataFrame:
        """The subagents' requests, each under the `index` of its session's last request before the subagent began."""
        parents = self._requests.select("index", "session_id", "time").join(self._subagents, "session_id", "semi")
        starts = self._subagents.group_by("session_id", "subagent").agg(pl.col("time").min()).sort("time")
        before = starts.drop_nulls().join_asof(
            parents.drop_nulls().sort("time", "index"), on="time", by="session_id", check_sortedness=False
        )
        firsts = parents.group_by("session_id").agg(first=pl.col("index").min())
        placed = self._subagents.join(before.drop("time"), ["session_id", "subagent"], "left", maintain_order="left")
        return placed.join(firsts, "session_id", maintain_order="left").with_columns(
            index=pl.coalesce("index", "first")
        )

    @cached_property
    def _agents_own(self) -> pl.DataFrame:
        last = self._requests.group_by("session_id").agg(pl.col("index").max())
        totals = self.sessions.select("session_id", "agent_cost", "logged_cost").drop_nulls("agent_cost")
        return totals.join(last, "session_id", maintain_order="left")


def _of_subagents(loaded: Billed, fuller: Billed | None) -> pl.DataFrame:
    """Return the requests of subagents, once for each loaded session that they descend from."""
    logs, requests = loaded.logs, loaded.requests.with_columns(loaded=True)
    if fuller:
        unasked = fuller.logs.join(logs, "file", "anti")
        more = fuller.requests.join(unasked, "log", "semi").join(requests, "request_key", "anti")
        logs = pl.concat([logs, unasked])
        requests = pl.concat([requests, more.with_columns(loaded=False)], how="diagonal")
    spent = requests.select("time", "loaded", subagent="session_id", subagent_cost=_cost)
    return spent.join(_lineage(logs).join(loaded.logs, "session_id", "semi"), "subagent", maintain_order="left")


def _lineage(logs: pl.DataFrame) -> pl.DataFrame:
    """Pair each subagent with its parent session, that one's parent and so on, at a `depth` from 1."""
    spawned = logs.filter("subagent").select(subagent="session_id", session_id="parent_session").drop_nulls().unique()
    parents = spawned.select(session_id="subagent", above="session_id")
    pairs = step = spawned.with_columns(depth=1)
    while step.height:  # One level of nesting at a time. A cycle ends once it yields no new pair.
        step = step.join(parents, "session_id").select("subagent", session_id="above", depth=pl.col("depth") + 1)
        step = step.join(pairs, ["subagent", "session_id"], "anti")
        pairs = pl.concat([pairs, step])
    return pairs.filter(_subagent != pl.col("session_id"))


def unpriced(requests: pl.DataFrame) -> pl.DataFrame:
    """Count the requests without a cost by model, variant and reason, the most first."""
    keys = requests.filter(_cost.is_null()).select("provider", "model", "variant", reason="unpriced_reason")
    counted = keys.cast(pl.String).group_by(pl.all()).len("requests")
    return counted.sort(keys.columns).sort("requests", descending=True, maintain_order=True)
