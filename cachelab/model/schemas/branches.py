"""The frames about sessions, their entries and their active branches."""

from typing import Any, get_args

import pandera.polars as pa

from cachelab.model.schemas.columns import (
    FINITE,
    Banded,
    LeftOut,
    OfEntry,
    OfSession,
    Served,
    Span,
    Time,
    Tokens,
    Usage,
    count,
    dollars,
    maybe,
    rate,
    sure,
)
from cachelab.model.vocabulary import Category, Kind, Type


def _boundary() -> Any:
    return maybe("What began its epoch. Null in the first.", isin=("compaction", "branch_summary"))


class _Compared(Usage):
    previous_entry_id: str = maybe("The response compared with. Null where there is no comparison.")
    hit_rate_change: float = maybe("Change in hit rate, in points.", ge=-100, le=100)
    hit_rate_loss: float = rate("Fall in hit rate, in points; 0 if it rose.")
    prompt_change: int = maybe("Change in prompt_tokens.")
    cache_read_change: int = maybe("Change in cache_read.")
    eligible_tokens: int = count("The smaller of the two prompts.")
    rebilled_tokens: int = count("Eligible tokens that were not read from the cache.")
    miss_premium: float = dollars("What the re-billed tokens cost more than as reads.")
    model_changed: bool = maybe("Whether the provider or model differs.")
    start_gap: Span = maybe("Time between the two requests' starts, at least 0.")
    boundary: str = _boundary()


class Records(Served, _Compared):
    """Usage rows of active branches, in branch order. A response is compared with the one before it in its epoch."""

    copied: bool = sure("Whether it was copied from another loaded session, where its cost and any miss count.")


class _Origin(OfSession):
    agent: str = sure("The agent that wrote the log.")
    project: str = maybe("The working directory.")
    file: str = sure("Where the session was read from.")
    parent_session: str = maybe("The session that it was forked from, or is a subagent of.")
    subagent: bool = sure("Whether another session started it.")
    simulated: bool = sure("Whether the simulator wrote it.")
    started: Time = maybe("When it began.")
    ended: Time = maybe("The time of its latest entry.")
    model: str = maybe("The model of the branch's last response.")
    leaf_id: str = maybe("The entry that ends the branch.")
    complete: bool = sure("Whether the branch is available and all its usage is readable.")
    unavailable: str = maybe("Why the branch cannot be followed. The totals are then null.")
    records: int = count("Usage rows on the branch.")
    known_records: int = count("Those with cache accounting.")


class _Branch(Tokens, _Origin):
    known_hit_rate: float = rate("The hit rate over known_records alone.")
    prompt_cost: float = dollars("Cost of input, reads and writes. Null if any record's is unknown.")
    known_prompt_cost: float = dollars("A partial sum: prompt_cost over priced_records.")
    priced_records: int = count("Records with a known prompt_cost.")
    cost_source: str = maybe("Where known_prompt_cost is from.")
    savings: float = dollars("What the reads would have cost more as input. Null if any record's is unknown.")
    known_savings: float = dollars("A partial sum: savings over savings_records.")
    savings_records: int = count("Records with known savings.")
    marks_turns: bool = sure("Whether its log shows user messages. Without them, every `turn` is `tool`.")
    net_savings: float = dollars("savings less the premium paid for writes. Null if any record's is unknown.", -FINITE)
    known_net_savings: float = dollars("A partial sum: net_savings where they are known.", -FINITE)
    label: str = maybe("The name that was given to its source.")


class _Whole(_Branch):
    agent_title: str = sure("The agent's name for people.")
    requests: int = sure("Billed requests of the whole session, on any branch and whatever is selected.", ge=0)
    cost: float = dollars("What they cost, with output. Null if any is unpriced.")
    known_cost: float = dollars("A partial sum: cost without the unpriced requests.")
    unpriced: int = sure("Requests with no known cost.", ge=0)


class Sessions(LeftOut, _Whole):
    """One row per session, oldest first: the totals of its active branch, its whole cost, and what that leaves out."""

    incomplete: str = maybe("Why a branch that is available is not complete.")


class Entries(OfEntry):
    """One row per log entry, in file order."""

    parent_id: str = maybe("The entry before it in the tree. Null at a root.")
    line: int = sure("Its line in the file, or its position where the source has no lines.", ge=0)
    type: str = sure("What it is; `other` is bookkeeping.", isin=get_args(Type))
    kind: str = maybe("What was billed. Null for an entry without usage.", isin=get_args(Kind))
    time: Time = maybe("When it was recorded.")
    on_branch: bool = sure("Whether it is on the active branch. Nothing is on an unavailable one.")
    epoch: int = sure("Compactions and branch summaries up to here; each starts a new prefix.", ge=0)


class Leaves(OfEntry):
    """The ends of a session's branches, each of which `session.at` accepts."""

    line: int = sure("Its line in the file.", ge=0)
    time: Time = maybe("When it was recorded.")
    active: bool = sure("Whether it ends the active branch.")
    requests: int = sure("Its billed requests. A shared one counts once, for the active branch if it can.", ge=0)
    cost: float = dollars("Their cost; the leaves add up to the whole session. Null if any request's is unknown.")
    known_cost: float = dollars("A partial sum: cost over the priced requests.")
    unpriced: int = sure("Requests with no known cost.", ge=0)


class _Point(pa.DataFrameModel):
    position: int = sure("Its place among the points, from 1.", ge=1)
    entry_id: str = sure("The log entry.")
    hit_rate: float = rate("100 × cache_read / prompt_tokens. Null without cache accounting.")


class Trend(Banded, _Point):
    """A branch's conversational responses, oldest first."""

    label: str = sure("The rate as shown, never rounded into another band.")
    epoch: int = sure("Compactions and branch summaries up to here.", ge=0)
    new_epoch: bool = sure("Whether the point before it is in another epoch.")
    boundary: str = _boundary()
    response: int = sure("Its number among all responses of the branch, from 1, as pages and charts give it.", ge=1)


class PrefixChanges(OfEntry):
    """What changed in the prefix before which response."""

    previous_entry_id: str = sure("The earlier request that it is compared with.")
    time: Time = maybe("When the response was recorded.")
    category: str = sure("The part of the prefix.", isin=get_args(Category))
    section: str = maybe("The section or tool. Null where only the whole category is known.")
    change: str = sure("What happened to it.", isin=("added", "removed", "changed"))
    length_before: int = count("Its characters before. Null if it was added.")
    length_after: int = count("Its characters after. Null if it was removed.")
    source: str = sure("`tap` for the request as sent, `log` for the agent's own record.", isin=("tap", "log"))
