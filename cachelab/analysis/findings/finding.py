"""One finding, and the evidence that all of one agent's findings draw on."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from cachelab.analysis import policies
from cachelab.analysis.misses import is_material
from cachelab.analysis.sums import narrowed, partial, wide
from cachelab.model.profile import Profile, Setting
from cachelab.text.labels import count, money, plural

TURNS = {"user": "user turn", "tool": "tool-loop request"}
ROLES = {"main": "main conversations", "subagent": "subagents"}
NO_CURE = 0.0  # As `recoverable`: nothing on the user's side can help.


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One loss. Only its advice goes beyond what the logs show."""

    topic: str
    subject: str
    detail: str | None = None  # What tells it from the agent's other findings on the subject.
    title: str
    sentence: str
    evidence: str
    advice: str
    dollars: float | None
    recoverable: float | None = None
    assumes: str | None = None
    setting: Setting | None = None
    role: str | None = None
    day: date | None = None
    requests: pl.DataFrame = field(repr=False)  # The rows that it is about.
    claims_misses: bool = True  # Whether the misses among those are this finding's, and so no other's.


class Case:
    """One agent's selected rows. A miss is `open` until a finding claims it, so that one loss is one finding."""

    def __init__(self, agent: Profile, rows: pl.DataFrame, triggers: pl.DataFrame) -> None:
        self.agent, self.triggers = agent, triggers
        turn = pl.when("marks_turns").then("turn").otherwise(pl.lit("unknown"))
        self.rows = rows.with_columns(turn=turn, open=is_material.fill_null(False))
        self.found: list[Finding] = []

    def add(self, finding: Finding) -> None:
        self.found.append(finding)
        if finding.claims_misses:
            claimed = pl.col("index").is_in(finding.requests["index"].implode())
            self.rows = self.rows.with_columns(open=pl.col("open") & ~claimed)

    @cached_property
    def bill(self) -> float:
        """The cost of the priced requests."""
        return float(self.rows["cost"].sum())

    @cached_property
    def replayed(self) -> pl.DataFrame:
        """`what_if` by role, without the compactions, which are set for all roles at once."""
        names = [name for name in policies.POLICIES if name not in policies.COMPACT_AT]
        return policies.what_if(self.rows, [pl.col("role")], names)

    @cached_property
    def version(self) -> str | None:
        """The version of its latest request."""
        latest: str | None = self.rows.select(pl.col("version").sort_by("time").last()).item()
        return latest

    def setting(self, subject: str, role: str | None = None) -> Setting | None:
        """Return what this agent's user can change about a policy or cause, if anything."""
        for setting in self.agent.settings:
            fits_version = setting.major is None or self.version is None or self.version.startswith(f"{setting.major}.")
            if setting.subject == subject and setting.role in (None, role) and fits_version:
                return setting
        return None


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


def misses_in(case: Case, misses: pl.DataFrame) -> str:
    """Begin a sentence about misses."""
    return f"In {case.agent.title}, {plural(misses.height, 'miss')}"


def sentences(*parts: str | None) -> str:
    """Put sentences together, leaving out those that do not apply."""
    return " ".join(filter(None, parts))
