"""The path from a finding to its sessions, and from those to requests with their lines in the logs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from cachelab.analysis.sums import partial
from cachelab.report.view import Row

if TYPE_CHECKING:
    from cachelab.history import History

COSTLIEST = 5
MAX_SESSIONS = 10  # Of a finding that is not about misses.
_KEY = ("session_id", "entry_id")
_OF_A_REQUEST = ("entry_id", "time", "model", "prompt_tokens", "cost", "file", "line")
_OF_A_MISS = (*_OF_A_REQUEST, "cause", "evidence", "miss_cost", "missed_tokens")


class Trail(NamedTuple):
    """The misses or requests behind a finding. Each of `sessions` holds the `rows` of it that there is room for."""

    finding: Row | None
    of_misses: bool
    sessions: list[Row]
    all_sessions: int
    costliest: Sequence[Row] = ()
    left_out: int = 0  # Misses.

    @property
    def is_listed(self) -> bool:
        return bool(self.finding and self.finding["listed"])

    @property
    def is_of_context(self) -> bool:
        """Whether it is about what was sent and what for, and not about the cache."""
        if self.finding is None:
            return False
        is_compaction = self.finding["topic"] == "policy" and self.finding["subject"].startswith("compact_")
        return is_compaction or self.finding["topic"] in ("context", "model", "idle", "spend")


def trails(history: "History", room: int) -> list[Trail]:
    """Return a trail for each finding, then one for the misses in none. The `room` costliest misses are listed."""
    misses = by_cost(history.misses)
    listed = misses.head(room).select(_KEY)
    others, found = misses, []
    for finding in history.findings.to_dicts():
        if finding["misses"]:
            own = history.misses_of(finding)
            others = others.join(own, _KEY, "anti", maintain_order="left")
            found.append(_of_misses(finding, own, listed))
        else:
            found.append(_of_requests(finding, history.requests_of(finding)))
    return [*found, _of_misses(None, others, listed)] if others.height else found


def by_cost(misses: pl.DataFrame) -> pl.DataFrame:
    """Put the costliest misses first, and the largest among the unpriced."""
    return misses.sort("miss_cost", "missed_tokens", descending=True, nulls_last=True, maintain_order=True)


def _of_misses(finding: Row | None, misses: pl.DataFrame, listed: pl.DataFrame) -> Trail:
    costliest = misses.head(COSTLIEST)
    shown = pl.concat([costliest, misses.slice(COSTLIEST).join(listed, _KEY, "semi", maintain_order="left")])
    rows = shown.group_by("session_id").agg(rows=pl.struct(_OF_A_MISS))
    sessions = _sessions(misses, "miss_cost")
    kept = sessions.join(rows, "session_id", maintain_order="left").to_dicts()
    return Trail(
        finding=finding,
        of_misses=True,
        sessions=kept,
        all_sessions=sessions.height,
        costliest=costliest.to_dicts(),
        left_out=misses.height - shown.height,
    )


def _of_requests(finding: Row, requests: pl.DataFrame) -> Trail:
    rows = requests.group_by("session_id").agg(rows=pl.struct(_OF_A_REQUEST).head(1))
    sessions = _sessions(requests, "cost")
    kept = sessions.head(MAX_SESSIONS).join(rows, "session_id", maintain_order="left").to_dicts()
    return Trail(finding=finding, of_misses=False, sessions=kept, all_sessions=sessions.height)


def _sessions(rows: pl.DataFrame, dollars: str) -> pl.DataFrame:
    groups = rows.group_by("session_id", maintain_order=True).agg(
        pl.col("project", "label").first(),
        pl.col("time").min(),
        count=pl.len(),
        dollars=partial(pl.col(dollars)),
        unpriced=pl.col(dollars).null_count(),
    )
    return groups.sort("dollars", descending=True, nulls_last=True, maintain_order=True)
