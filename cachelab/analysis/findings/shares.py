"""Parts of the bill that are no fault, but large enough to look at."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from cachelab.analysis.aggregate.spend import PARTS
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, not_counting, outside, summed
from cachelab.text.wording import money, plural

LARGE = 0.2  # Of the agent's bill.
MIN_SESSIONS = 5  # Each with its subagents.
_spending = partial(Finding, topic="spend", changes_work=True, of_misses=False)


def subagents(case: Case) -> Iterator[Finding]:
    """Say what subagents cost."""
    rows = case.rows.filter(role="subagent")
    cost = summed(rows, pl.col("cost"))
    if not cost or cost < LARGE * case.bill or rows["family"].n_unique() < MIN_SESSIONS:
        return
    yield _spending(
        subject="subagents",
        role="subagent",
        title="Subagents are a large part of the bill",
        sentence=f"subagents {_share(case, rows, cost)}",
        evidence=f"{plural(rows['session_id'].n_unique(), 'subagent')} made {plural(rows.height, 'request')}, and "
        f"their cold starts cost {money(summed(rows, PARTS['cold_starts']))}.",
        action="Give subagents a cheaper model where that will do, and fewer, larger tasks, since each starts cold.",
        asks=not any(finding.role == "subagent" and finding.recoverable for finding in case.about("model")),
        dollars=cost,
        requests=rows,
    )


def cold_starts(case: Case) -> Iterator[Finding]:
    """Say what first requests cost, if that is large even without those that other findings cover."""
    rows = case.rows.filter("is_cold", pl.col("prompt_tokens") > 0)
    uncovered = outside(rows, case.about("shared_prefix", "never_read", "spend")).filter("ever_cached")
    part = pl.when(pl.col("cost").is_not_null()).then(PARTS["cold_starts"])
    cost = summed(rows, part)
    if not cost or (summed(uncovered, part) or 0) < LARGE * case.bill or uncovered["family"].n_unique() < MIN_SESSIONS:
        return
    size, compacted = rows.select(pl.col("prompt_tokens").median(), (pl.col("epoch") > 0).sum()).row(0)
    yield _spending(
        subject="cold_starts",
        title="Cold starts are a large part of the bill",
        sentence=f"{plural(rows.height, 'cold start')} {_share(case, rows, cost)}",
        evidence=f"A cold start is the first request of a session, or the first after a compaction, as {compacted:,} "
        f"of these were. The typical one sent {size:,.0f} tokens.",
        action="Trim what every conversation starts with, such as instructions, tools and MCP servers.",
        asks=not any(finding.subject == "first_prompt" for finding in case.about("context")),
        dollars=cost,
        requests=rows,
    )


def _share(case: Case, rows: pl.DataFrame, cost: float) -> str:
    unpriced = not_counting(rows["cost"].null_count())
    return f"cost {money(cost)}{unpriced}, which is {cost / case.bill:.0%} of its priced requests."
