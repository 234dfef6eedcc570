"""The finding on what every request starts with: the system prompt, tools and instruction files."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import polars as pl

from cachelab.analysis.aggregate.growth import PLACE, growths
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding, sentences, summed
from cachelab.analysis.findings.shares import MIN_SESSIONS
from cachelab.text.wording import money, plural

_MAX_PROJECTS = 3
_OF_A_START = (*PLACE, "role", "family", "conversation", "time", "day", "version")


def first_prompt(case: Case) -> Iterator[Finding]:
    """Say what the first prompt costs. Without a conversation all of a prompt is a first one, which says nothing."""
    pieces = case.pieces.filter(source="first_prompt")
    pieces = pieces.with_columns(case.around.rows.select(_OF_A_START)[pieces["index"]]).filter("conversation")
    cost = summed(pieces, pl.col("cost"))
    if not case.is_large(cost) or pieces["family"].n_unique() < MIN_SESSIONS:
        return
    per_thousand = summed(pieces.filter(pl.col("tokens") > 0), 1000 * pl.col("cost") / pl.col("tokens"))
    starts = pieces.filter(role="main").drop_nulls("day").join(case.rows, "index", "semi")
    grown = growths(starts).head(_MAX_PROJECTS).to_dicts()
    sizes = pieces.group_by("role").agg(pl.col("tokens").median(), pl.len()).sort("role")
    nouns = {"main": "main conversation", "subagent": "subagent"}
    holds = "the system prompt, tools and instruction files"
    if case.rows["is_recorded"].any():
        nouns["main"], holds = "conversation", "the system prompt and tools"
    typical = " and ".join(f"{size:,.0f} tokens in {plural(n, nouns[role])}" for role, size, n in sizes.iter_rows())
    action = "Shorten instruction files, and turn off the MCP servers, plugins and skills that a project does not use."
    if case.agent.is_program:
        action = "Shorten the system prompt, and send only the tools that a call needs."
    yield Finding(
        topic="context",
        subject="first_prompt",
        title="The first prompt is sent with every request",
        sentence=sentences(
            f"the first prompt {case.costing(pieces)}. Each 1,000 tokens of it cost {money(per_thousand)}.",
            *(_grew(case, growth) for growth in grown),
        ),
        evidence=sentences(
            f"It is {holds}, and its median was {typical}.",
            *(_compared(growth) for growth in grown),
            case.around.costliest(pieces),
        ),
        action=sentences("Look at what was added then." if grown else None, action),
        dollars=cost,
        changes_work=True,
        day=grown[0]["day"] if grown else None,
        requests=case.where(pl.col("conversation") & (pl.col("kind") == "assistant")),
        of_misses=False,
    )


def _grew(case: Case, growth: dict[str, Any]) -> str:
    place = (f" in {growth['project']}" if growth["project"] else "") + case.under(growth["label"])
    day, last = growth["day"], growth["last_day"]
    when = f"On {day}" if day - last <= timedelta(1) else f"Between {last} and {day}"
    return f"{when} it grew from {growth['before']:,.0f} to {growth['after']:,.0f} tokens{place}."


def _compared(growth: dict[str, Any]) -> str:
    """Name an update at the step, without claiming it as the cause."""
    old, new = growth["last_version"], growth["version"]
    return sentences(
        f"The sizes around {growth['day']} are the medians of the {growth['earlier']} main conversations on "
        f"{growth['base_model'] or 'an unnamed model'} before the step and the {growth['later']} from it on.",
        f"At that step the agent's version went from {old} to {new}." if old and new and old != new else None,
    )
