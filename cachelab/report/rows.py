"""Rows of a history's public frames, in the order in which a page lists them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

if TYPE_CHECKING:
    from cachelab.history import History


class Group(NamedTuple):
    """The sums of a `project_group`, how many projects it has, and the sums of those that are shown."""

    total: dict[str, Any]
    size: int
    projects: list[dict[str, Any]]


def ranked(history: "History", key: str) -> pl.DataFrame:
    """Sum by a key, the costliest first."""
    summary = history.summary(key)
    return summary.sort("known_cost", "known_prompt_tokens", descending=True, nulls_last=True, maintain_order=True)


def by_group(history: "History", projects: pl.DataFrame, most: int) -> list[Group]:
    """Put the `ranked` projects under their groups, and keep the `most` costliest groups and projects of each."""
    groups = history.requests.select("project", "project_group").unique()
    placed = projects.join(groups, "project", nulls_equal=True, maintain_order="left")
    members = placed.partition_by("project_group", as_dict=True)
    totals = ranked(history, "project_group").head(most).to_dicts()
    found = ((total, members[total["project_group"],]) for total in totals)
    return [Group(total, own.height, own.head(most).to_dicts()) for total, own in found]


def spend(history: "History") -> list[dict[str, Any]]:
    """Return the parts of the bill that do not round to nothing, the largest first."""
    return history.spend().filter(pl.col("cost").abs() >= 5e-5).sort("cost", descending=True).to_dicts()
