"""Compare the state in force at each miss and at its baseline, and name the causes that hold."""

from collections.abc import Iterator
from datetime import tzinfo

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich import periods, phrases, prefixes, reach
from cachelab.analysis.enrich.causes import CAUSES, Cause
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.analysis.enrich.misses import has_prefix, of_baseline
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestors import Ancestors

NO_BREAKS = pl.DataFrame(schema={"index": pl.UInt32, "happened": pl.String, "cause": pl.String})

_SETTINGS = ("provider", "served", "base", "snapshot", "thinking", "mode", "version")
_IDS = ("session_id", "entry_id")
_SIZES = ("time", "prompt_tokens", "input", "output", "min_tokens", "start", "turn_reasoning")
_LOOK_AHEAD = 3


def with_causes(
    rows: pl.DataFrame, ancestors: Ancestors, sections: pl.DataFrame, breaks: pl.DataFrame, zone: tzinfo | None
) -> pl.DataFrame:
    """Give each miss its `suspects`, `cause`, `basis` and `evidence`, and each row its baseline's ids."""
    misses = prefixes.with_changed_parts(_state(rows, ancestors).filter("is_miss"), sections)
    misses = misses.join(breaks.select("index", "happened", broke="cause"), "index", "left", maintain_order="left")
    misses = misses.cast({pl.Categorical: pl.String}).with_columns(
        start_day=periods.days(misses["start"], zone), baseline_day=periods.days(misses["baseline_start"], zone)
    )
    reported = pl.col("reported_cause").cast(pl.String)
    holding = (pl.when(_holds(cause)).then(pl.lit(name)) for name, cause in CAUSES.items())
    suspects = pl.concat_list("broke", reported, *holding).list.drop_nulls().list.unique(maintain_order=True)
    misses = misses.with_columns(
        suspects=pl.when(suspects.list.len() > 0).then(suspects).otherwise(pl.lit(["unexplained"]))
    ).with_columns(cause=pl.col("suspects").list.first())
    bases = {name: cause.basis for name, cause in CAUSES.items()}
    basis = (
        pl.when(has_break)
        .then(pl.lit("recorded"))
        .when(reported.is_null())
        .then(pl.col("cause").replace(bases))
        .otherwise(pl.lit("reported"))
    )
    explained = misses.select(
        "index", "suspects", "cause", basis=basis, evidence=_evidence(set(misses["cause"].unique()))
    )
    baselines = rows.select(pl.when(pl.col("is_miss") | has_break).then("baseline")).to_series()
    rows = rows.with_columns(rows[name].gather(baselines).alias(f"baseline_{name}") for name in _IDS)
    return rows.join(explained, "index", how="left", maintain_order="left")


def _holds(cause: Cause) -> pl.Expr:
    """A recording shows all that changed in a request, so its break alone speaks for the prompt."""
    return cause.holds & ~pl.col("is_recorded") if cause.of_prompt else cause.holds


def _state(rows: pl.DataFrame, ancestors: Ancestors) -> pl.DataFrame:
    """Put beside each row what a cause can stand on. A warming request repeats the settings of the last response."""
    new_turn = (pl.col("turn") == "user") | pl.col("baseline").is_null()
    reasoning = pl.col("reasoning").fill_null(0)
    last_response = ancestors.nearest(has_prefix & is_response, pointers.EPOCH_BOUNDARIES)
    rows = rows.with_columns(
        *_later_reads(rows),
        stated=pl.coalesce(pl.when(~pl.col("is_recorded")).then(last_response), "baseline"),
        edited=ancestors.after("history_edit", before=has_prefix),
        rewound=~pl.when(has_prefix).then("baseline").is_first_distinct(),
        turn_reasoning=reasoning.cum_sum() - pl.when(new_turn).then(reasoning.cum_sum() - reasoning).forward_fill(),
    )
    return rows.with_columns(
        *(pl.col(name).gather("stated").alias(f"baseline_{name}") for name in _SETTINGS),
        *(of_baseline(name).alias(f"baseline_{name}") for name in _SIZES),
        *prefixes.pair("stated"),
    )


def _later_reads(rows: pl.DataFrame) -> Iterator[pl.Series]:
    """Yield what each of the next requests read, while the conversation goes on from a row without shrinking."""
    own = rows.select("log", "epoch", "prompt_tokens", "cache_read")
    following = rows.select(pl.when(has_prefix).then("index").backward_fill().shift(-1)).to_series()
    row, before, goes_on = following, own, pl.repeat(True, rows.height, eager=True)
    for number in range(_LOOK_AHEAD):
        later = own[row]
        goes_on &= (later["log"] == own["log"]) & (later["epoch"] == own["epoch"])
        goes_on &= later["prompt_tokens"] >= before["prompt_tokens"]
        yield later.select(pl.when(goes_on).then("cache_read").alias(f"later_read_{number}")).to_series()
        row, before = following.gather(row), later


def _evidence(causes: set[str]) -> pl.Expr:
    """Word only the causes that occur, since each takes time to plan."""
    at_site = pl.format("At {}, ", "site").fill_null("In the request, ")
    why = pl.coalesce(
        at_site + pl.col("happened").str.strip_suffix(".").str.replace("^The ", "the "),
        pl.format("The provider reported {}", pl.col("reported_cause").cast(pl.String)),
        *(pl.when(cause=pl.lit(name)).then(cause.evidence) for name, cause in CAUSES.items() if name in causes),
    )
    titles = {name: cause.title.lower() for name, cause in CAUSES.items()}
    others = pl.col("suspects").list.slice(1).list.eval(pl.element().replace(titles))
    return phrases.joined(
        pl.format(
            "{}; {}{} of {} reusable tokens were paid for again.",
            why,
            pl.when(pl.col("least_tokens") < pl.col("eligible_tokens")).then(pl.lit("about ")).otherwise(pl.lit("")),
            phrases.count("missed_tokens"),
            phrases.count("eligible_tokens"),
        ),
        pl.format(" {}.", reach.evidence),
        pl.when("is_recorded", ~has_break).then(pl.lit(" What it was meant to reuse was unchanged.")),
        pl.when(others.list.len() > 0).then(pl.format(" Also suspected: {}.", others.list.join(", "))),
        pl.format(" The provider gave the reason {}.", "reported_reason"),
    )
