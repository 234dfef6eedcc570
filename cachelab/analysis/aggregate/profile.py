"""What the selected requests paid for each piece of their prompts."""

import polars as pl

from cachelab.analysis.context.carrying import MEASURES, Context, Runs
from cachelab.analysis.sums import percent
from cachelab.analysis.tree.ancestry import Ancestry
from cachelab.model.tables import repeated

OF_PIECES = ("source", "name")

_OF_A_PIECE = ("step", "row", "line", *OF_PIECES, "chars", "tokens")
_cost = pl.when((pl.col("cost") > 0) | (pl.col("unpriced") == 0)).then("cost")
_counts = pl.col("tokens", "requests", "unpriced").round().cast(pl.Int64)


def pieces(context: Context, chosen: pl.Series) -> pl.DataFrame:
    """Return each piece that a chosen step carries. One that enters on several branches or epochs is there once."""
    found = Runs(context, chosen).whole().with_columns(_identity(context))
    found = found.select("identity", *_OF_A_PIECE, *MEASURES, again=repeated(found, pl.col("identity")))
    again = found.filter("again").group_by("identity")
    merged = again.agg(pl.col(_OF_A_PIECE).sort_by("step").first(), pl.col(MEASURES).sum())
    carried = pl.concat([found.remove("again").drop("again"), merged], rechunk=True).filter(pl.col("requests") > 0)
    place = pl.col("step").cast(pl.UInt64) * 2**32 + pl.col("row").cast(pl.UInt64)  # One key sorts faster than two.
    return carried.sort(place, "line", "identity", nulls_last=True).with_columns(_counts, cost=_cost)


def _identity(context: Context) -> pl.Series:
    """Number the pieces. A conversation's first prompt is the same one in every epoch."""
    steps = context.steps.select("log", "conversation")[context.pieces["step"]]
    is_first = (pl.col("source") == "first_prompt") & pl.col("conversation")
    own = pl.int_range(pl.len(), dtype=pl.Int64)
    number = pl.coalesce(
        pl.when(is_first).then(-1 - pl.col("log").cast(pl.Int64)), 2 * pl.col("piece").cast(pl.Int64), 2 * own + 1
    )
    return context.pieces.with_columns(steps).select(identity=number).to_series()


def placed(found: pl.DataFrame, ancestry: Ancestry) -> pl.DataFrame:
    """Say where each of the result of `pieces` stands."""
    entries = ancestry.entries.select("log", "entry_id", "time", entry_line="line")[found["row"]]
    found = found.with_columns(entries).with_columns(pl.col("line").fill_null(pl.col("entry_line")))
    return ancestry.with_files(ancestry.of_logs(found, "session_id"))


def by_pieces(found: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Sum the result of `pieces` by their own columns."""
    return _summed(found.with_columns(pieces=1, unpriced=pl.col("unpriced") > 0), names)


def by_requests(context: Context, keys: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Sum by `keys`, which has the `index` of each chosen request too. A piece's tokens go to the first that pays."""
    own, grouping = [name for name in names if name in OF_PIECES], keys.drop("index").columns
    keys = keys.with_columns(chosen=True)
    steps = context.steps.select("step", "index").join(keys, "index", "left", maintain_order="left")
    found = pieces(context, steps["chosen"].is_not_null())
    group = pl.struct(*grouping, "chosen")
    runs = Runs(context, steps["chosen"].is_not_null(), steps.select(group.ne_missing(group.shift())).to_series())
    groups = steps.select(grouping).filter(runs.steps["starts"])
    paid = pl.concat([each.select("run", *own, *MEASURES) for each in (runs.within(), runs.inherited(own))])
    paid = paid.filter(pl.col("requests") > 0)
    payer = steps.select(pl.when("chosen").then("step").backward_fill().forward_fill()).to_series()
    parts = [
        paid.select(*own, "cost", "unpriced").hstack(groups[paid["run"]]),
        found.select(*own, "tokens", pieces=1).hstack(steps.select(grouping)[payer.gather(found["step"])]),
    ]
    return _summed(pl.concat(parts, how="diagonal"), names)


def _summed(parts: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    sums = pl.col("tokens", "cost", "pieces", "unpriced").sum()
    groups = parts.group_by(names).agg(sums) if names else parts.select(sums)
    groups = groups.cast({name: pl.String for name in names if name in OF_PIECES})
    groups = groups.with_columns(cost=_cost, share=percent(_cost, pl.col("cost").sum()), partial=pl.col("unpriced") > 0)
    return groups.sort("cost", "tokens", *names, descending=[True, True, *(False for _ in names)], nulls_last=True)
