"""What is typical of a team's requests. No figure draws on another label's logs."""

from collections.abc import Callable

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.analysis.enrich.misses import has_prefix, is_material
from cachelab.analysis.tree.ancestors import Ancestors

TEAM = ("label", "agent")
MIN_SAMPLE = 10
MIN_COMPACTIONS, MIN_FOR_SHARE = 3, 10  # For the size that one leaves, and for the share that is fetched again.
AROUND = 20  # The requests on each side of a compaction whose growth is compared.
# The defaults.
EVEN = 0.5
SUMMARY_TOKENS = 4000
LEFT_ABOVE_FIRST = 20_000
FETCHED_AGAIN = 0.08

_FAULTS = ["breakpoint_misplaced", "overlap"]  # Beside breaks, the causes that lie in a recorded program.
_prompt = pl.col("prompt_tokens")


def typical(
    values: pl.Expr, enough: int, figure: Callable[[pl.Expr], pl.Expr] = pl.Expr.mean, by: tuple[str, ...] = ()
) -> pl.Expr:
    """Take a figure from the project where it has enough values, else from the agent's logs under that label."""
    where_enough = pl.when(values.count() >= enough).then(figure(values))
    return pl.coalesce(where_enough.over(*TEAM, "project", *by), where_enough.over(*TEAM, *by))


def with_cure_rates(rows: pl.DataFrame) -> pl.DataFrame:
    """Add how often requests hit when they were not idle too long, and how often an expired one kept its head.

    A recording shows which calls were at fault, so the others give its rate, and with no others every call hits.
    """
    own = ~pl.col("copied")
    at_fault = has_break | (pl.col("is_recorded") & pl.col("cause").is_in(_FAULTS).fill_null(False))
    default = pl.when("is_recorded").then(1.0).otherwise(EVEN)
    rows = rows.with_columns(
        hit=pl.when(own, ~pl.col("lapsed").fill_null(False), ~at_fault).then(~is_material),
        kept_head=pl.when(own, cause="expired").then(pl.col("cache_read") > 0),
    )
    hit, kept_head = pl.col("hit"), pl.col("kept_head")
    return rows.with_columns(
        cure_rate=pl.coalesce(typical(hit, MIN_SAMPLE, by=("turn",)), hit.mean().over(TEAM), default),
        head_rate=pl.coalesce(typical(kept_head, MIN_SAMPLE), kept_head.mean().over(TEAM), EVEN),
    )


def with_compactions(rows: pl.DataFrame, ancestors: Ancestors) -> pl.DataFrame:
    """Add what a compaction leaves, what its call sends and writes, and how much the agent fetches again."""
    real = _real_compactions(rows.with_columns(compacted=ancestors.after("compaction", before=has_prefix)))
    projects = pl.concat([real, rows.select(*TEAM, "project").unique()], how="diagonal")
    dropped = pl.col("compacted_from") - _prompt

    def per_dropped(tokens: pl.Expr) -> pl.Expr:
        return tokens.sum() / dropped.filter(tokens.is_not_null()).sum()

    measured = projects.select(
        *TEAM,
        "project",
        compacts_to=typical(_prompt, MIN_COMPACTIONS, pl.Expr.median),
        fetched_again=typical(pl.col("fetched"), MIN_FOR_SHARE, per_dropped).clip(0, 1).fill_null(FETCHED_AGAIN),
        summary_tokens=typical(pl.col("summary"), MIN_COMPACTIONS, pl.Expr.median).fill_null(SUMMARY_TOKENS),
        summary_reads=typical(pl.col("summarised"), MIN_COMPACTIONS, per_dropped).fill_null(1),
    ).unique([*TEAM, "project"])
    cached_from = pl.col("caches_compaction_from")
    major = pl.when(cached_from > 0).then(pl.col("version").cast(pl.String)).str.extract(r"^(\d{1,9})\.").cast(pl.Int64)
    first_prompt = _prompt.filter(is_response & has_prefix).first().over("log")
    return (
        rows.join(measured, [*TEAM, "project"], how="left", nulls_equal=True, maintain_order="left")
        .join(real.select("index", "compacted_from"), "index", how="left", maintain_order="left")
        .with_columns(
            pl.col("compacts_to").fill_null(first_prompt + LEFT_ABOVE_FIRST),
            compacts_uncached=cached_from.is_null() | (major < cached_from).fill_null(False),
        )
    )


def _real_compactions(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the first request after each compaction, with the growth around it and the compaction's own call."""
    epoch = ("log", "epoch")
    rows = rows.select("index", *epoch, *TEAM, "project", "kind", "copied", "compacted", _prompt, "output")
    rows = rows.filter(pl.col("compacted").any().over("log"))
    calls = rows.filter(_prompt > 0, kind="compaction").select(*epoch, summarised=_prompt, summary="output")
    before = (_prompt - _prompt.shift(AROUND)).over(epoch).shift().over("log")
    after = (_prompt.shift(-AROUND) - _prompt).over(epoch)
    return (
        rows.filter(is_response, _prompt > 0)
        .with_columns(compacted_from=_prompt.shift().over("log"), fetched=after - before)
        .filter("compacted", ~pl.col("copied"), ~(pl.col("compacted_from") <= _prompt).fill_null(False))
        .join(calls.unique(epoch, keep="first"), epoch, how="left")
    )
