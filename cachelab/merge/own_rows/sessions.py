"""Make sessions of merged rows: one for each session id and label."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.merge.own_rows import copies
from cachelab.model.log import Log, Problem
from cachelab.model.tables import Rows
from cachelab.read.io.batch import typed
from cachelab.read.usage.row_sessions import linked


class Session(NamedTuple):
    """A session without its entries. Its parts are the logs that went into it, by their positions."""

    log: Log
    size: int
    parts: list[int]
    problems: list[tuple[int, Problem]]  # Those of `log`, each with its part.


class Merged(NamedTuple):
    """Sessions, and their entries end to end."""

    sessions: list[Session]
    rows: Rows
    places: pl.DataFrame  # Each entry's `session`, `entry_id`, and the `part` that it was taken from.
    corrected: dict[int, int]  # How many rows of a part were corrected or deleted.


def of(rows: pl.DataFrame, logs: Sequence[Log]) -> Merged:
    """Make the sessions."""
    corrected = dict(rows.filter("corrected")["log"].value_counts().iter_rows())
    outdated = dict(rows.filter("outdated").group_by("log").agg("line").iter_rows())
    if corrected:  # A corrected row goes to the session of its successor, and a deleted one to none.
        current = rows.filter(~pl.col("outdated")).select("mark", "key").unique("mark")
        rows = rows.drop("key").join(current, "mark", maintain_order="left")
    rows = _with_sessions(rows)
    parts = rows.group_by("session").agg(pl.col("log").unique().sort(), pl.col("label").first()).sort("session")
    entries = _chained(copies.united(rows))
    about = entries.group_by("session", maintain_order=True).agg(
        pl.len(),
        pl.col("project").first(ignore_nulls=True),
        pl.col("time").min().dt.epoch("ms"),
        pl.col("log").unique(),
    )
    sessions = []
    for (_, own, label), (_, size, project, started, giving) in zip(parts.iter_rows(), about.iter_rows(), strict=True):
        problems = [
            (part, problem)
            for part in own
            if part in giving or logs[part].revision is None
            for problem in _still_true(logs[part], outdated.get(part, []))
        ]
        log = replace(_header([logs[part] for part in own]), label=label, project=project, started=started)
        sessions.append(
            Session(replace(log, problems=list(dict.fromkeys(p for _, p in problems))), size, own, problems)
        )
    return Merged(
        sessions,
        typed(entries.with_columns(pl.col(pl.Categorical).cast(pl.String))),
        entries.select("session", "entry_id", part="log"),
        corrected,
    )


def _still_true(log: Log, outdated: list[int]) -> list[Problem]:
    lines = set(outdated) if log.problems else set()
    return [problem for problem in log.problems if problem.line not in lines]


def _header(logs: list[Log]) -> Log:
    """Rows in no conversation keep the name under which they were archived, or else take the earliest."""
    named = first = min(logs, key=snapshots.rank)
    if not first.conversation:
        named = min(logs, key=lambda log: (log.conversation, log.revision is None, log.started or 0, log.session_id))
    return replace(
        first,
        session_id=named.session_id,
        prices=snapshots.layered([log.prices for log in logs]),
        spans={path: span for log in logs if log.revision is None for path, span in log.spans.items()},
        replaces=sorted({name for log in logs for name in log.replaces}),
    )


def _with_sessions(rows: pl.DataFrame) -> pl.DataFrame:
    """Number the sessions. Logs that name no conversation are one session if they share a row."""
    unnamed = rows.filter(pl.col("key").is_null())
    links = unnamed.select("label", "log", first=pl.col("log").min().over("mark")).unique()
    leaders: dict[tuple[str | None, int], int] = {}

    def leader(label: str | None, log: int) -> int:
        while (label, log) in leaders:
            log = leaders[label, log]
        return log

    for label, *pair in links.iter_rows():
        low, high = sorted(leader(label, log) for log in pair)
        if low != high:
            leaders[label, high] = low
    groups = links.select("label", "log").unique()
    groups = groups.with_columns(group=pl.Series([leader(*each) for each in groups.iter_rows()], dtype=pl.UInt32))
    rows = rows.join(groups, ["label", "log"], how="left", nulls_equal=True, maintain_order="left")
    group = pl.when(pl.col("key").is_null()).then("group")
    session = pl.col("index").min().over("key", "label", group).rank("dense") - 1
    return rows.with_columns(session=session)


def _chained(rows: pl.DataFrame) -> pl.DataFrame:
    """Name and link the rows as their reader does. Lines of different files may have one number."""
    rows = rows.with_columns(nth=pl.int_range(1, pl.len() + 1).over("session", "line"))
    number = (
        pl.when(pl.col("nth") == 1).then(pl.col("line").cast(pl.String)).otherwise(pl.format("{}~{}", "line", "nth"))
    )
    return linked(rows, "session", number, "log")
