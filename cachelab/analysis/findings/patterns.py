"""What unexplained misses have in common. A pattern is no cause, so it only adds to a finding's evidence."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from cachelab.analysis.findings.finding import TURNS
from cachelab.text.wording import plural

MIN_MISSES = 5
_LOOK_AT = {
    "user": "Something may rebuild the prompt between turns: check restarts, resumes and hooks that run on each turn.",
    "tool": "Check for hooks that rewrite tool results, and for a gateway that spreads requests over servers.",
}


class Pattern(NamedTuple):
    evidence: str
    advice: str


def patterns(unexplained: pl.DataFrame, rows: pl.DataFrame, them: str) -> Iterator[Pattern]:
    """Describe some of an agent's unexplained misses, called `them`, against all of its `rows`."""
    if unexplained.height < MIN_MISSES:
        return
    compared = rows.select("turn", "is_miss").drop_nulls()
    turns = {turn: compared.filter(turn=turn) for turn in TURNS}
    rates = " and ".join(f"{t['is_miss'].sum():,} of {plural(t.height, TURNS[turn])}" for turn, t in turns.items())
    for turn, other in (("user", "tool"), ("tool", "user")):
        here = unexplained.filter(turn=turn).height
        expected = here * turns[other].height / max(turns[turn].height, 1)  # On the other turns, at this rate.
        if expected >= MIN_MISSES and unexplained.height - here <= min(expected / 4, here):
            evidence = f"{here:,} of {them} fell on {TURNS[turn]}s; counting every cause, {rates} missed."
            yield Pattern(evidence, _LOOK_AT[turn])

    cold = unexplained.filter(cache_read=0).height
    if cold > unexplained.height / 2:
        advice = "The prompt's very start changed, or the provider dropped the cache: check the tools and routing."
        yield Pattern(f"{cold:,} of {them} read nothing from the cache.", advice)
    size = unexplained.filter(pl.col("cache_read") > 0).select(pl.col("cache_read").mode().min()).item()
    if size and (stuck := unexplained.filter(cache_read=size).height) >= max(3, unexplained.height / 3):
        advice = f"Only the prompt's start is reused: look for text that changes about {size:,} tokens into it."
        yield Pattern(f"{stuck:,} of {them} read exactly {size:,} tokens.", advice)
