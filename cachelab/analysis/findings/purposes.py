"""Name the command, skill or subagent type that accounts for a finding's misses."""

from dataclasses import replace

import polars as pl

from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, sentences
from cachelab.analysis.findings.surroundings import of_row

MIN_MISSES = 3
MOST = 0.5  # Of the finding's misses. More than this must be its own.
TIMES = 2  # As many as it would have at its share of the requests on such turns.
# What a command or skill can set for its own turn, so that the request after it misses too.
_SET_BY_IT = {"model_changed": "a model", "thinking_changed": "an effort"}


def with_purpose(case: Case, finding: Finding) -> Finding:
    """Add what most of the misses were for, if it has far more than its share of them."""
    misses, setting = finding.requests, _SET_BY_IT.get(finding.subject)
    if misses.height < MIN_MISSES:
        return finding
    activity = pl.col("activity")
    before = of_row(case.around.rows["activity"].gather(case.around.before)) if setting else activity
    if found := _most(case, misses, activity, before):
        name, count = found
        where = "in or straight after" if setting else "in"
        action = f"Look at {name} first. {finding.action}"
        if setting:
            action = f"If {name} names {setting} in its definition, take that out, or run it in a session of its own."
        return _named(finding, f"{count:,} came {where} {name}", action)
    kind = pl.col("subagent_type")
    if found := _most(case, misses, kind, kind):
        name, count = found
        return _named(
            finding, f"{count:,} came in subagents of the type {name}", f"Look at {name} first. {finding.action}"
        )
    return finding


def _most(case: Case, misses: pl.DataFrame, own: pl.Expr, before: pl.Expr) -> tuple[str, int] | None:
    names = misses.select(name=pl.concat_list(own, before).list.unique()).explode("name", empty_as_null=False)
    counts = names.drop_nulls().group_by("name").len().sort("len", "name")
    if counts.is_empty():
        return None
    name, count = counts.row(-1)
    if count < MIN_MISSES or count <= MOST * misses.height:
        return None
    is_its = own.eq_missing(name) | before.eq_missing(name)
    shares = case.rows.lazy().drop_nulls("is_miss").group_by("turn").agg(share=is_its.mean()).collect()
    return (name, count) if count >= TIMES * misses.join(shares, "turn")["share"].sum() else None


def _named(finding: Finding, came: str, action: str) -> Finding:
    """Where nothing can be done, the action stays as it is."""
    is_open = finding.asks and finding.recoverable != 0
    return replace(
        finding, sentence=sentences(finding.sentence, f"In all, {came}."), action=action if is_open else finding.action
    )
