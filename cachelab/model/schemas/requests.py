"""The frames with one row for each request. A class's columns follow those of the bases to its right."""

from typing import get_args

import pandera.polars as pa
import polars as pl

from cachelab.model.schemas.columns import (
    FINITE,
    OfEntry,
    Served,
    Span,
    Time,
    Usage,
    Words,
    count,
    dollars,
    maybe,
    sure,
)
from cachelab.model.vocabulary import Change, Level, Varying, Wait


class _Request(Usage):
    agent: str = sure("The agent that wrote the log.")
    project: str = maybe("The session's working directory.")
    on_branch: bool = sure("Whether it is on its session's active branch.")
    turn: str = sure("`user` for the first request after a user message, else `tool`.", isin=("user", "tool"))
    cost: float = dollars("Cost of prompt, output and web searches.")
    version: str = maybe("The agent's version.")


class _Miss(_Request):
    missed_tokens: int = sure("The smaller of the two prompts, less cache_read.", gt=0)
    miss_cost: float = dollars("What the missed tokens cost more than as reads.")
    idle: Span = maybe("From the baseline's start to this request's start. It can be negative.")
    cause: str = sure("The first suspect.")
    basis: str = sure("What the cause stands on.", isin=("reported", "recorded", "inferred", "none"))
    suspects: Words = sure("Every cause that holds.")
    evidence: str = sure("A sentence with the figures.")
    baseline_entry_id: str = sure("The earlier request whose prefix it should have read.")


class _MaybeMiss(_Request):
    missed_tokens: int = maybe("The tokens that a miss paid for again. Null unless it is a miss.", gt=0)
    miss_cost: float = dollars("What the missed tokens cost more than as reads.")
    idle: Span = maybe("From the baseline's start to this request's start. It can be negative.")
    cause: str = maybe("Why it missed, as in `misses`.")


class _Detail(pa.DataFrameModel):
    eligible_tokens: int = count("The smaller of its prompt and its baseline's. Null if it cannot be a miss.")
    baseline_lifetime: Span = maybe("How long the baseline's prefix was to stay cached.")


class _Explained(pa.DataFrameModel):
    break_at: str = maybe("Where a miss's cache broke.", isin=("start", "tail", "head", "history"))
    break_entry_id: str = maybe("At `history`, the latest earlier request whose prefix was still read whole.")
    trigger: str = maybe("For an unexplained miss, the strongest of `history.triggers` that it follows.")
    events: Words = sure("What happened between its baseline and it.")
    waited_for: str = maybe(
        "What took most of the time before it. Null where the log does not show.", isin=get_args(Wait)
    )
    file: str = sure("The file that holds it.")
    line: int = sure("Its line there, or its position where the source has no lines.", ge=0)
    role: str = sure("Whose request it is.", isin=("main", "subagent"))
    label: str = maybe("The name that was given to its source.")
    day: pl.Date = maybe("Its date in the chosen time zone.")
    block: Time = maybe("The start of its agent's five-hour block, as inferred from the logs.")
    thinking: str = maybe("The thinking level or effort.")
    input_cost: float = dollars("Cost of the uncached input.")
    read_cost: float = dollars("Cost of the cache reads.")
    write_cost: float = dollars("Cost of the cache writes.")
    output_cost: float = dollars("Cost of the output.")
    net_savings: float = dollars("savings less the premium paid for writes.", -FINITE)
    limit_used: float = maybe("The used percentage of the subscription's shortest window, where the agent logs it.")
    limit_minutes: int = count("The length of that window.")
    awaited_tool: str = maybe("The tool whose call took most of the time before it.")
    flavour: str = maybe("The program that wrote the log in its agent's format, such as OpenClaw in Pi's.")
    started_by: str = maybe("What began its turn: `user`, `command`, `teammate` or `notification`.")
    activity: str = maybe(
        "The command or skill in force in that turn. A subagent has that of the turn that started it."
    )
    subagent_type: str = maybe("The type of its subagent.")
    git_branch: str = maybe("The branch that was checked out. A subagent has that of the turn that started it.")
    site: str = maybe("The file and line of your code that made a recorded call.")


class _Broken(pa.DataFrameModel):
    baseline_session_id: str = sure("The baseline's session. It is another where recorded calls only share a site.")
    part: str = maybe("What broke, where the miss has a row in `breaks`.")
    change: str = maybe("How it broke, as in `breaks`.", isin=get_args(Change))


class _Compared(pa.DataFrameModel):
    meant_chars: int = count("The characters that a recorded call was meant to reuse, and in which a break is sought.")


class _Grouped(pa.DataFrameModel):
    project_group: str = maybe("The folder or pattern that its project shares with others, or else the project.")


class Requests(_Grouped, _Compared, _Explained, Served, _Detail, _MaybeMiss):
    """Every billed request once, on any branch."""


class Misses(_Grouped, _Broken, _Explained, Served, _Detail, _Miss):
    """The requests that paid again for a prefix that an earlier request had sent."""


class Breaks(OfEntry):
    """The recorded calls that differ from their baseline inside what was meant to be reused, the earliest first."""

    time: Time = maybe("When the call ended.")
    site: str = maybe("The file and line of your code that made it.")
    part: str = sure("The first thing that differs, such as `system[0]`, `tools[2]`, `messages[4]` or a setting.")
    content_block: int = count("Which block of that message, from 0. Null unless the part is a message with several.")
    offset: int = count("The first character of that part or block that differs. Null unless one process saw both.")
    change: str = sure("How it differs.", isin=get_args(Change))
    varying: str = maybe("What the difference lies in, if it is one of these.", isin=get_args(Varying))
    name: str = maybe("The tool that the part defines, calls or answers.")
    tokens: int = count("The tokens that it lost: a miss's missed_tokens, or fewer. Null without usable usage.")
    cost: float = dollars("What those tokens cost more than as reads.")
    is_miss: bool = maybe("Whether it has a row in `misses`. Null without usable usage.")
    happened: str = sure("The break in a sentence.")
    cure: str = sure("What keeps the prefix whole.")
    cause: str = sure("The cause that it is of a miss.")
    level: str = sure("The first level of the cache that is lost.", isin=get_args(Level))
    estimated: bool = maybe("Whether `tokens` rests on a division of the baseline's tokens by its characters.")
    continues: bool = sure("Whether it goes on with its baseline's conversation. Else the two only share a site.")
    baseline_session_id: str = sure("The baseline's session.")
    baseline_entry_id: str = sure("The call that it was compared with.")
    model: str = maybe("The model, as it was asked for.")
    label: str = maybe("The name that was given to its source.")
    file: str = sure("The recording that holds it.")
    line: int = sure("Its line there.", ge=0)


class Enriched(Requests):
    """Every usage row with all that takes the whole history to know. Aggregates are functions of its rows."""

    index: pl.UInt32 = sure("Its number among the usage rows.")
    basis: str = maybe("As in `misses`.")
    suspects: Words = maybe("As in `misses`.")
    evidence: str = maybe("As in `misses`.")
    baseline_entry_id: str = maybe("As in `misses`.")
    baseline_session_id: str = maybe("As in `misses`.")
    part: str = maybe("As in `misses`.")
    change: str = maybe("As in `misses`.")
    is_recorded: bool = sure("Whether it is a call in a recording.")
    continues: bool = maybe("As in `breaks`. Null unless it is a recorded call with a baseline.")
    known: bool = sure("Whether it has cache accounting.")
    is_miss: bool = maybe("Null if it cannot be one.")
    is_cold: bool = sure("Whether it is a response with no baseline, in a conversation.")
    start: Time = maybe("When it was sent.")

    # Of its session and agent.
    family: str = sure("Its session, or a subagent's parent.")
    marks_turns: bool = sure("As in `sessions`.")
    conversation: bool = sure("Whether its file names a conversation.")
    tells_writes: bool = sure("Whether its agent logs cache writes.")
    compacts_uncached: bool = sure("Whether its agent has what it drops summarised in a new prompt.")
    ping_every: Span = maybe("As in its agent's profile.")
    ever_cached: bool = sure("Whether its session ever read or wrote this model's cache.")
    first_read: int = count("What its session's first request read.")

    # Of its model.
    lifetime: Span = maybe("How long its prefix was to stay cached.")
    long_lifetime: Span = maybe("As in `models`.")
    min_tokens: int = count("As in `models`.")
    facts_source: str = maybe("As in `models`.")
    stated_window: int = count("The model's context window, if `prices=` gives it.")
    context_window: int = count("The same, if the agent logs it.")
    best_effort: bool = sure("Whether the model caches in steps, with no exact lifetime.")
    input_price: float = dollars("Per uncached token.")
    read_price: float = dollars("Per token read.")
    paid_price: float = dollars("Per token sent as input or written.")
    output_price: float = dollars("Per output token.")
    table_write: float = dollars("Per token written, by the price table.")
    one_hour_price: float = dollars("Per token written for an hour, by the price table.")

    # Of its neighbours, which may not be selected.
    pause: Span = maybe("From the session's latest request, on any branch, to its start.")
    idle_after: Span = maybe("The gap until the session's next request, or an hour after its last.")
    idles_in_turn: bool = maybe("Whether that gap lies inside a turn.")
    pings: float = sure("The pings that a replay has added to that gap.", ge=0)
    follows_baseline: bool = maybe("Whether its baseline is the request before it in the file.")
    reusable: int = count("The smaller of its prompt and its baseline's.")
    peak: int = count("The largest prompt of its epoch so far.")
    earlier_peak: int = count("The same before it.")
    compacted_from: int = count("For the first request after a compaction, the prompt before that.")
    avoiding_costs: float = maybe("What avoiding its miss would have cost elsewhere.")

    # What is typical of its team.
    cure_rate: float = sure("How often requests on its kind of turn hit after a short pause.", ge=0, le=1)
    head_rate: float = sure("How often an expired miss still read something.", ge=0, le=1)
    summary_tokens: float = sure("The output of a compaction.", ge=0)
    summary_reads: float = sure("The prompt of a compaction's call, per token that it drops.", ge=0)
    fetched_again: float = sure("The share of what a compaction drops that comes back.", ge=0, le=1)
    compacts_to: float = maybe("The prompt that a compaction leaves.", ge=0)
