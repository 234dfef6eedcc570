"""A finding for each skill, listing or other text of the agent's own that costs much."""

import re
from collections.abc import Iterator

import polars as pl

from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Finding
from cachelab.analysis.findings.replays import MIN_REQUESTS
from cachelab.text.wording import plural

_SKILL = "Shorten it, and move what is seldom needed into files that it names, which are read only on demand."
# By the words in a kind of injected text. The first that is found holds.
_ACTIONS = {
    "hook": "Have the hook print less, or run it on fewer events.",
    "skill": "Remove the skills and plugins that you do not use, and shorten the descriptions of the others.",
    "agent_listing": "Remove the subagent types that you do not use, and shorten the descriptions of the others.",
    "mcp|tools": "Turn off the MCP servers that this project does not use.",
    "memory|instructions|agents_md": "Shorten the instruction files that it holds.",
    "teammate|notification": "Ask teammates and background tasks for shorter reports.",
}
_OTHERWISE = "Open that line to see what it holds, and whether an extension or a habit of yours adds it."


def additions(case: Case) -> Iterator[Finding]:
    """Yield one for each skill and each kind of injected text."""
    pieces = case.pieces.filter(pl.col("source").is_in(["skill", "injected"])).drop_nulls("name")
    for source, name, cost in pieces.group_by("source", "name", maintain_order=True).agg(pl.col("cost").sum()).rows():
        if not case.is_large(cost):
            continue
        own = pieces.filter(source=source, name=name)
        requests = case.carrying((pl.col("source") == source) & (pl.col("name") == name))
        if requests.height < MIN_REQUESTS:
            continue
        is_skill = source == "skill"
        what = f"the skill {name}" if is_skill else f"the injected text {name}"
        action = _SKILL if is_skill else next((a for words, a in _ACTIONS.items() if re.search(words, name)), None)
        yield Finding(
            topic="context",
            subject=name,
            details=(source,),
            title=f"{what[0].upper()}{what[1:]} costs much",
            sentence=f"{what} {case.costing(own)}.",
            evidence=f"It entered a prompt {plural(own.height, 'time')}, with a median of "
            f"{own.select(pl.col('tokens').median()).item():,.0f} tokens, and later requests sent it again. "
            f"{case.around.costliest(own)}",
            action=action or _OTHERWISE,
            dollars=cost,
            changes_work=True,
            requests=requests,
            of_misses=False,
        )
