"""One finding, and the words that all findings share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.sums import narrowed, partial, wide
from cachelab.model.settings import Setting, Values
from cachelab.text.wording import count, money

TURNS = {"user": "user turn", "tool": "tool-loop request"}
ROLES = {"main": "main conversations", "subagent": "subagents"}
NO_CURE = 0.0  # As `recoverable`: its action would save nothing.


class Change(NamedTuple):
    """A setting with its values, and the policy that it makes the agent follow."""

    setting: Setting
    values: Values | str
    policy: Policy


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One loss. Only its action goes beyond what the logs show."""

    topic: str
    subject: str
    detail: str | None = None  # What tells it from the agent's other findings on the subject.
    title: str
    sentence: str
    evidence: str
    action: str
    except_for: str | None = None  # A sentence on the labels for which the action would cost more.
    dollars: float | None
    recoverable: float | None = None
    asks: bool = True  # False where it has no lead, or leaves the cure to another finding.
    covered: float = 0.0  # The part of `dollars` that other findings say what to do about.
    changes_work: bool = False
    assumes: str | None = None
    change: Change | None = None
    role: str | None = None
    day: date | None = None
    where: Mapping[str, str] = field(default_factory=dict)  # The further filter under which to check it.
    requests: pl.DataFrame = field(repr=False)  # The rows that it is about.
    of_misses: bool = True  # Whether it is about the misses among those.


def stake(misses: pl.DataFrame) -> tuple[float | None, int | None]:
    """Return the cost of the priced misses, and the missed tokens of all."""
    dollars, tokens = narrowed(misses.select(partial(pl.col("miss_cost")), wide("missed_tokens").sum())).row(0)
    return dollars, tokens


def price(misses: pl.DataFrame) -> str:
    """Word what misses cost, with what that leaves out."""
    dollars, tokens = stake(misses)
    if dollars is None:
        return f"{count(tokens)} tokens, at an unknown price"
    return money(dollars) + not_counting(misses["miss_cost"].null_count())


def not_counting(unpriced: int) -> str:
    """Label a partial sum."""
    return f", not counting {unpriced:,} without a price" if unpriced else ""


def summed(rows: pl.DataFrame, dollars: pl.Expr) -> float | None:
    """Sum dollars over the rows for which they are known."""
    found: float | None = rows.select(partial(dollars)).item()
    return found


def saved(rows: pl.DataFrame, dollars: pl.Expr) -> float | None:
    """Sum a saving. One that comes out as a loss is none."""
    total = summed(rows, dollars)
    return None if total is None else max(total, NO_CURE)


def largest(misses: pl.DataFrame) -> str:
    """Give the evidence of the largest miss."""
    evidence: str = misses["evidence"][misses["missed_tokens"].arg_max() or 0]
    return evidence if misses.height == 1 else f"In the largest, {evidence[0].lower()}{evidence[1:]}"


def sentences(*parts: str | None) -> str:
    """Put sentences together, leaving out those that do not apply."""
    return " ".join(filter(None, parts))
