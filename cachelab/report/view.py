"""What the Cache view shows of one branch."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from cachelab.analysis.aggregate.records import numbered, trend
from cachelab.charts import looks
from cachelab.model.recording import AGENT
from cachelab.text.shortening import shortened

MAX_ROWS = 200
Row = dict[str, Any]


@dataclass(frozen=True)
class View:
    """A row of `sessions`, and the latest events of its branch. An event is a record and what befell it."""

    session: Row
    uncounted: dict[str, int]  # Records outside the hit rate, by reason.
    rows: list[Row]
    earlier: int  # How many of the rows are misses from before the latest.
    points: list[Row]
    numbers: str  # Which responses the points are.
    responses: int
    short_ids: dict[str, str]  # Of the rows.
    misses: list[Row]  # The events of the costliest.
    copied: bool  # Whether any record is another session's.
    absence: str | None
    extremes: dict[str, Row]

    @property
    def is_recorded(self) -> bool:
        """Whether it is a program's conversation, which has neither epochs nor a branch that a user would know of."""
        return bool(self.session["agent"] == AGENT)


def view(
    session: Row,
    records: pl.DataFrame,
    misses: pl.DataFrame,
    prefix_changes: pl.DataFrame,
    breaks: pl.DataFrame,
    most: int = MAX_ROWS,
    *,
    with_misses: bool = False,
) -> View:
    """Gather the view from frames that hold this session, and maybe others. It lists the `most` latest rows.

    `with_misses` adds the rows of the `most` costliest misses, however early they are.
    """
    records, misses, changes, breaks = (
        frame.filter(session_id=session["session_id"]) for frame in (records, misses, prefix_changes, breaks)
    )
    model = pl.struct("provider", "model")
    responses = numbered(records)
    extras = (
        responses.select(
            "entry_id",
            "response",
            switched=(model != model.shift()) & (pl.col("response") > 1),
            begins_epoch=pl.col("epoch") != pl.col("epoch").shift(fill_value=0),
        ),
        misses.filter("on_branch").select("entry_id", miss=pl.struct(pl.exclude("entry_id"))),
        breaks.select("entry_id", broken=pl.struct(pl.exclude("entry_id"))),
        changes.group_by("entry_id").agg(changes=pl.struct(pl.exclude("entry_id"))),
    )
    events = records
    for extra in extras:
        events = events.join(extra, "entry_id", "left", maintain_order="left")

    points = trend(records, looks.SLOTS)
    missed = pl.col("miss")
    loss = missed.struct["miss_cost"], missed.struct["missed_tokens"]
    costliest = events.filter(missed.is_not_null()).sort(*loss, descending=True, nulls_last=True).head(most)
    rows = events.tail(most)
    if with_misses:
        rows = events.join(pl.concat([rows, costliest]), "entry_id", "semi", maintain_order="left")
    prompt = pl.col("prompt_tokens")
    reasons = {
        "unknown token counts": prompt.is_null().sum(),
        "no prompt tokens": (prompt == 0).sum(),
        "no cache accounting": ((prompt > 0) & pl.col("hit_rate").is_null()).sum(),
    }
    return View(
        session=session,
        uncounted={reason: n for reason, n in records.select(**reasons).row(0, named=True).items() if n},
        rows=rows.to_dicts(),
        earlier=max(rows.height - most, 0),
        points=points.drop("response").join(events, "entry_id", maintain_order="left").to_dicts(),
        numbers=looks.numbers(points),
        responses=responses.height,
        short_ids=shortened(rows["entry_id"]),
        misses=costliest.to_dicts(),
        copied=records["copied"].any(),
        absence=looks.absence(points),
        extremes=looks.extremes(points),
    )
