"""Compare the state in force at each miss and at its baseline, and name the causes that hold."""

from datetime import tzinfo

import polars as pl

from cachelab.analysis import breaks, periods, phrases, prefixes, tree
from cachelab.analysis.accounting import is_response
from cachelab.analysis.ancestors import Ancestors
from cachelab.analysis.causes import CAUSES
from cachelab.analysis.misses import has_prefix, of_baseline

_SETTINGS = ("provider", "served", "base", "thinking", "mode", "version")
_SIZES = ("entry_id", "prompt_tokens", "input", "output", "min_tokens", "start", "turn_reasoning")
_LOOK_AHEAD = 3


def with_causes(rows: pl.DataFrame, ancestors: Ancestors, sections: pl.DataFrame, zone: tzinfo | None) -> pl.DataFrame:
    """Give each miss its `suspects`, `cause`, `basis` and `evidence`."""
    misses = prefixes.with_changed_parts(_state(rows, ancestors).filter("is_miss"), sections)
    misses = misses.cast({pl.Categorical: pl.String}).with_columns(
        start_day=periods.days(misses["start"], zone), baseline_day=periods.days(misses["baseline_start"], zone)
    )
    reported = pl.col("reported_cause").cast(pl.String)
    holding = (pl.when(cause.holds).then(pl.lit(name)) for name, cause in CAUSES.items())
    suspects = pl.concat_list(reported, *holding).list.drop_nulls().list.unique(maintain_order=True)
    misses = misses.with_columns(
        suspects=pl.when(suspects.list.len() > 0).then(suspects).otherwise(pl.lit(["unexplained"]))
    ).with_columns(cause=pl.col("suspects").list.first())
    bases = {name: cause.basis for name, cause in CAUSES.items()}
    basis = pl.when(reported.is_null()).then(pl.col("cause").replace(bases)).otherwise(pl.lit("reported"))
    explained = misses.select("index", "baseline_entry_id", "suspects", "cause", basis=basis, evidence=_evidence())
    return rows.join(explained, "index", how="left", maintain_order="left")


def _state(rows: pl.DataFrame, ancestors: Ancestors) -> pl.DataFrame:
    """Put beside each row what a cause can stand on. A warming request repeats the settings of the last response."""
    sent = pl.when(has_prefix).then("index")
    following = sent.backward_fill().shift(-1)
    later = [following]
    while len(later) < _LOOK_AHEAD:
        later.append(following.gather(later[-1]))
    # A later read says something about this request only while the conversation goes on from it without shrinking.
    size, goes_on, later_reads = pl.col("prompt_tokens"), pl.lit(True), []
    for number, row in enumerate(later):
        same_epoch = (pl.col("log") == pl.col("log").gather(row)) & (pl.col("epoch") == pl.col("epoch").gather(row))
        goes_on &= same_epoch & (pl.col("prompt_tokens").gather(row) >= size)
        size = pl.col("prompt_tokens").gather(row)
        later_reads.append(pl.when(goes_on).then(pl.col("cache_read").gather(row)).alias(f"later_read_{number}"))
    turn = ((pl.col("turn") == "user") | pl.col("baseline").is_null()).cum_sum()
    rows = rows.with_columns(
        *later_reads,
        stated=pl.lit(ancestors.nearest(has_prefix & is_response, tree.EPOCH_BOUNDARIES)).fill_null(pl.col("baseline")),
        edited=ancestors.after("history_edit", before=has_prefix),
        rewound=~pl.when(has_prefix).then("baseline").is_first_distinct(),
        turn_reasoning=pl.col("reasoning").fill_null(0).cum_sum().over(turn),
    )
    return rows.with_columns(
        *(pl.col(name).gather("stated").alias(f"baseline_{name}") for name in _SETTINGS),
        *(of_baseline(name).alias(f"baseline_{name}") for name in _SIZES),
        *prefixes.pair("stated"),
    )


def _evidence() -> pl.Expr:
    why = pl.coalesce(
        pl.format("The provider reported {}", pl.col("reported_cause").cast(pl.String)),
        *(pl.when(cause=pl.lit(name)).then(cause.evidence) for name, cause in CAUSES.items()),
    )
    titles = {name: cause.title.lower() for name, cause in CAUSES.items()}
    others = pl.col("suspects").list.slice(1).list.eval(pl.element().replace(titles))
    return phrases.joined(
        pl.format(
            "{}; {} of {} reusable tokens were paid for again.",
            why,
            phrases.count("missed_tokens"),
            phrases.count("eligible_tokens"),
        ),
        pl.format(" {}.", breaks.evidence),
        pl.when(others.list.len() > 0).then(pl.format(" Also suspected: {}.", others.list.join(", "))),
        pl.format(" The provider gave the reason {}.", "reported_reason"),
    )
