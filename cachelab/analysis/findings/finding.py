"""One finding, and the words that all findings share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate.policies import Policy
from cachelab.analysis.sums import narrowed, partial, wide
from cachelab.model.settings import Setting, Values
from cachelab.text.wording import count, money, plural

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
    details: tuple[str | None, ...] = ()  # What tells it from the agent's other findings on the subject.
    title: str
    apart: tuple[str | None, ...] = ()  # Words that tell it from the agent's others of that title, the best first.
    sentence: str  # It goes on from "In Codex," or the like.
    within: str = ""  # What stands before that comma, such as " since 2026-03-01".
    evidence: str
    action: str
    except_for: str | None = None  # A sentence on the labels for which the action would cost more.
    dollars: float | None
    tokens: int | None = None  # Where those at stake are not just its misses'.
    recoverable: float | None = None
    asks: bool = True  # False where it has no lead, or leaves the cure to another finding.
    covered: float = 0.0  # The part of `dollars` that other findings say what to do about.
    changes_work: bool = False
    assumes: str | None = None
    change: Change | None = None
    role: str | None = None
    day: date | None = None
    where: Mapping[str, str | None] = field(default_factory=dict)  # The further filter under which to check it.
    requests: pl.DataFrame = field(repr=False)  # The rows that it is about.
    of_misses: bool = True  # Whether it is about the misses among those.


def outside(rows: pl.DataFrame, findings: Iterable[Finding], on: str = "index") -> pl.DataFrame:
    """Leave out the rows that some findings are about."""
    for finding in findings:
        rows = rows.join(finding.requests, on, how="anti", maintain_order="left")
    return rows


def cost_of(misses: pl.DataFrame) -> float | None:
    """Sum the cost of the priced misses."""
    return summed(misses, pl.col("miss_cost"))


def tokens_of(misses: pl.DataFrame) -> int | None:
    """Sum the missed tokens."""
    tokens: int | None = narrowed(misses.select(wide("missed_tokens").sum())).item()
    return tokens


def price(misses: pl.DataFrame) -> str:
    """Word what misses cost, with what that leaves out."""
    if (dollars := cost_of(misses)) is None:
        return f"{count(tokens_of(misses))} tokens, at an unknown price"
    return money(dollars) + not_counting(misses["miss_cost"].null_count())


def counted(misses: pl.DataFrame, did: str) -> str:
    """Say how many misses did something, and what they cost."""
    return f"{plural(misses.height, 'miss')} {did}, costing {price(misses)}."


def calls_from(number: int, site: str | None) -> str:
    """Count the recorded calls of one site."""
    return plural(number, "call") + (f" from {site}" if site else "")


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
    evidence: str = misses.select(pl.col("evidence").get(pl.col("missed_tokens").arg_max())).item()
    return evidence if misses.height == 1 else f"In the largest, {in_passing(evidence)}"


def in_passing(text: str) -> str:
    """Take the capital off a title or sentence, and leave the names in it as they are."""
    return text[0].lower() + text[1:]


def sentences(*parts: str | None) -> str:
    """Put sentences together, leaving out those that do not apply."""
    return " ".join(filter(None, parts))
