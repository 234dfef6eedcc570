"""What the findings that replay a policy have in common."""

from typing import Any

import polars as pl

from cachelab.analysis.aggregate import policies
from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.findings.finding import in_passing, not_counting
from cachelab.text.wording import listed, money, plural

MIN_REQUESTS = 20
MIN_SAVING, MIN_SHARE = 0.01, 0.01  # In dollars, and of the recorded cost.

Row = dict[str, Any]


def replayed(rows: pl.DataFrame, policy: Policy) -> Row:
    """Return the row of `what_if` for one policy."""
    return policies.what_if(rows, [], {policy.title: policy}).row(0, named=True)


def is_worthwhile(result: Row) -> bool:
    """Tell whether the best estimate is a saving worth a change."""
    if result["change"] is None or result["requests"] < MIN_REQUESTS:
        return False
    return bool(-result["change"] >= max(MIN_SHARE * result["recorded"], MIN_SAVING))


def replay(result: Row) -> str:
    """Word a row of `what_if`."""
    if result["change"] is None:
        return "No price is known with which to replay these requests."
    low, high = money(result["cost_low"]), money(result["cost_high"])
    costs = low if low == high else f"{low} to {high}"
    return (
        f"Replayed, {plural(result['requests'], 'request')} cost {costs} against {money(result['recorded'])} as "
        f"recorded{not_counting(result['unpriced'])}."
    )


def elsewhere(rows: pl.DataFrame, policy: Policy) -> str | None:
    """Name the labels for which a policy that pays as a whole would have cost more."""
    if rows["label"].n_unique() < 2:
        return None
    results = policies.what_if(rows, [pl.col("label")], {policy.title: policy})
    losing = results.filter(pl.col("change") >= MIN_SAVING).sort("label")
    if losing.is_empty():
        return None
    return (
        f"Leave out {in_passing(policy.title)} for {listed(losing['label'].fill_null('the logs without a label'))}, "
        f"where it would have cost {money(float(losing['change'].sum()))} more."
    )
