"""The one definition of every public frame and column.

Null means unknown. Rates are percentages, money is US dollars at list prices, and times are UTC.
"""

import sys
from typing import Annotated, Any, get_args

import pandera.polars as pa
import polars as pl

from cachelab.labels import HIGH_FROM, MODERATE_FROM
from cachelab.read.log import Category, Kind, Status, Type

Time = Annotated[pl.Datetime, "us", "UTC"]
Span = Annotated[pl.Duration, "us"]
Words = Annotated[pl.List, pl.String]

BANDS = ("Low", "Moderate", "High", "Unavailable")
CAUSES = (
    *("model_changed", "expired", "tools_changed", "system_changed", "messages_changed", "thinking_changed"),
    *("history_edited", "overlap", "below_minimum", "unexplained"),
)
POLICIES = ("recorded", "retention_5m", "retention_1h", "keep_warm", "stable_prefix", "no_cache")
_PREFIX_STATUSES = ("baseline", "stable", "changed", "unknown", "skipped", "disabled")
_FINITE = sys.float_info.max  # An upper bound is what refuses NaN and infinity.


def band(rate: pl.Expr) -> pl.Expr:
    """Name the band of a raw hit rate."""
    low, moderate, high, unavailable = map(pl.lit, BANDS)
    known = pl.when(rate < MODERATE_FROM).then(low).when(rate < HIGH_FROM).then(moderate).otherwise(high)
    return pl.when(rate.is_null()).then(unavailable).otherwise(known)


def _sure(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, **checks)


def _maybe(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, nullable=True, **checks)


def _count(description: str) -> Any:
    return _maybe(description, ge=0)


def _rate(description: str) -> Any:
    return _maybe(description, ge=0, le=100)


def _dollars(description: str, least: float = 0) -> Any:
    return _maybe(description, ge=least, le=_FINITE)


class _OfSession(pa.DataFrameModel):
    session_id: str = _sure("The session.")


class _OfEntry(_OfSession):
    entry_id: str = _sure("The log entry; `L` and its line number where the log has no ids.")


class _Buckets(pa.DataFrameModel):
    input: int = _count("Prompt tokens neither read from the cache nor written to it.")
    cache_read: int = _count("Prompt tokens read from the cache.")
    cache_write: int = _count("Prompt tokens written to the cache.")


class _Reported(_Buckets):
    cache_write_1h: int = _count("The part of cache_write kept for an hour. Null where the log gives no split.")
    output: int = _count("Output tokens, reasoning included.")


class _Tokens(_Buckets):
    prompt_tokens: int = _count("input + cache_read + cache_write.")
    hit_rate: float = _rate("100 × cache_read / prompt_tokens. Null if any of it lacks cache accounting.")

    @pa.dataframe_check
    @classmethod
    def prompt_is_input_plus_read_plus_write(cls, data: pa.PolarsData) -> pl.LazyFrame:
        parts = pl.col("input") + pl.col("cache_read") + pl.col("cache_write")
        return data.lazyframe.select(pl.col("prompt_tokens") == parts)


class _Banded(pa.DataFrameModel):
    band: str = _sure("Low under 50%, Moderate under 90%, High from 90%, or Unavailable.", isin=BANDS)

    @pa.dataframe_check
    @classmethod
    def band_agrees_with_rate(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return data.lazyframe.select(pl.col("band") == band(pl.col("hit_rate")))


class _Identity(_OfEntry):
    epoch: int = _sure("Compactions and branch summaries up to here; each starts a new prefix.", ge=0)
    kind: str = _sure("What was billed; `assistant` is a conversational response.", isin=get_args(Kind))
    status: str = _sure("How the request ended.", isin=get_args(Status))
    provider: str = _maybe("The provider, as the log names it.")
    model: str = _maybe("The model, as the log names it.")
    time: Time = _maybe("When the entry was recorded.")


class _Usage(_Banded, _Tokens, _Reported, _Identity):
    prompt_cost: float = _dollars("Cost of input, reads and writes.")
    cost_source: str = _sure("Where prompt_cost is from.", isin=("reported", "model-estimate", "mixed", "unavailable"))
    savings: float = _dollars("What the reads would have cost more as input.")


class Records(_Usage):
    """Usage rows of active branches, in branch order. A response is compared with the one before it in its epoch."""

    previous_entry_id: str = _maybe("The response compared with. Null where there is no comparison.")
    hit_rate_change: float = _maybe("Change in hit rate, in points.", ge=-100, le=100)
    hit_rate_loss: float = _rate("Fall in hit rate, in points; 0 if it rose.")
    prompt_change: int = _maybe("Change in prompt_tokens.")
    cache_read_change: int = _maybe("Change in cache_read.")
    eligible_tokens: int = _count("The smaller of the two prompts.")
    rebilled_tokens: int = _count("Eligible tokens that were not read from the cache.")
    miss_premium: float = _dollars("What the re-billed tokens cost more than as reads.")
    model_changed: bool = _maybe("Whether the provider or model differs.")
    start_gap: Span = _maybe("Time between the two requests' starts, at least 0.")


class Requests(_Usage):
    """Every billed request once, on any branch."""

    agent: str = _sure("The agent that wrote the log.")
    project: str = _maybe("The session's working directory.")
    on_branch: bool = _sure("Whether it is on its session's active branch.")
    turn: str = _sure("`user` for the first request after a user message, else `tool`.", isin=("user", "tool"))
    cost: float = _dollars("Cost of prompt and output.")
    version: str = _maybe("The agent's version.")


class Misses(Requests):
    """The requests that paid again for a prefix that an earlier request had sent."""

    missed_tokens: int = _sure("The smaller of the two prompts, less cache_read.", gt=0)
    miss_cost: float = _dollars("What the missed tokens cost more than as reads.")
    idle: Span = _maybe("From the baseline's start to this request's start. It can be negative.")
    cause: str = _sure("The first suspect.", isin=CAUSES)
    basis: str = _sure("What the cause stands on.", isin=("reported", "recorded", "inferred", "none"))
    suspects: Words = _sure("Every cause that holds.")
    evidence: str = _sure("A sentence with the figures.")
    baseline_entry_id: str = _sure("The nearest earlier response or warming request in the epoch with prompt tokens.")


class _Origin(_OfSession):
    agent: str = _sure("The agent that wrote the log.")
    project: str = _maybe("The working directory.")
    file: str = _sure("Where the session was read from.")
    parent_session: str = _maybe("The session that it was forked from, or is a subagent of.")
    subagent: bool = _sure("Whether another session started it.")
    simulated: bool = _sure("Whether the simulator wrote it.")
    started: Time = _maybe("When it began.")
    ended: Time = _maybe("The time of its latest entry.")
    model: str = _maybe("The model of the branch's last response.")
    leaf_id: str = _maybe("The entry that ends the branch.")
    complete: bool = _sure("Whether the branch is available and all its usage is readable.")
    unavailable: str = _maybe("Why the branch cannot be followed. The totals are then null.")
    records: int = _count("Usage rows on the branch.")
    known_records: int = _count("Those with cache accounting.")


class Sessions(_Tokens, _Origin):
    """One row per session, oldest first, with the totals of its active branch."""

    known_hit_rate: float = _rate("The hit rate over known_records alone.")
    prompt_cost: float = _dollars("Cost of input, reads and writes. Null if any record's is unknown.")
    known_prompt_cost: float = _dollars("A partial sum: prompt_cost over priced_records.")
    priced_records: int = _count("Records with a known prompt_cost.")
    cost_source: str = _maybe("Where known_prompt_cost is from.")
    savings: float = _dollars("What the reads would have cost more as input. Null if any record's is unknown.")
    known_savings: float = _dollars("A partial sum: savings over savings_records.")
    savings_records: int = _count("Records with known savings.")


class Entries(_OfEntry):
    """One row per log entry, in file order."""

    parent_id: str = _maybe("The entry before it in the tree. Null at a root.")
    line: int = _sure("Its line in the file, or its position where the source has no lines.", ge=0)
    type: str = _sure("What it is; `other` is bookkeeping.", isin=get_args(Type))
    kind: str = _maybe("What was billed. Null for an entry without usage.", isin=get_args(Kind))
    time: Time = _maybe("When it was recorded.")
    on_branch: bool = _sure("Whether it is on the active branch. Nothing is on an unavailable one.")
    epoch: int = _sure("Compactions and branch summaries up to here; each starts a new prefix.", ge=0)


class Leaves(_OfEntry):
    """The ends of a session's branches, each of which `session.at` accepts."""

    line: int = _sure("Its line in the file.", ge=0)
    time: Time = _maybe("When it was recorded.")
    active: bool = _sure("Whether it ends the active branch.")


class _Point(pa.DataFrameModel):
    position: int = _sure("Its place among the points, from 1.", ge=1)
    entry_id: str = _sure("The log entry.")
    hit_rate: float = _rate("100 × cache_read / prompt_tokens. Null without cache accounting.")


class Trend(_Banded, _Point):
    """A branch's conversational responses, oldest first."""

    label: str = _sure("The rate as shown, never rounded into another band.")
    epoch: int = _sure("Compactions and branch summaries up to here.", ge=0)
    new_epoch: bool = _sure("Whether the point before it is in another epoch.")


class PrefixChanges(_OfEntry):
    """What changed in the prefix before which response."""

    previous_entry_id: str = _sure("The earlier request that it is compared with.")
    time: Time = _maybe("When the response was recorded.")
    category: str = _sure("The part of the prefix.", isin=get_args(Category))
    section: str = _maybe("The section or tool. Null where only the whole category is known.")
    change: str = _sure("What happened to it.", isin=("added", "removed", "changed"))
    length_before: int = _count("Its characters before. Null if it was added.")
    length_after: int = _count("Its characters after. Null if it was removed.")
    source: str = _sure("`tap` for the request as sent, `log` for the agent's own record.", isin=("tap", "log"))


class _Counted(pa.DataFrameModel):
    requests: int = _sure("Billed requests.", ge=0)
    known_requests: int = _sure("Those with cache accounting.", ge=0)
    coverage: float = _rate("100 × known_requests / requests.")


class Summary(_Tokens, _Counted):
    """Requests summed by group, after one column per key. A request without tokens changes no sum or rate."""

    known_hit_rate: float = _rate("The hit rate over known_requests alone.")
    known_prompt_tokens: int = _count("A partial sum: prompt_tokens over the requests with readable counts.")
    output: int = _count("Output tokens, reasoning included.")
    cost: float = _dollars("List-price estimate for prompt and output. Null if any request is unpriced.")
    known_cost: float = _dollars("A partial sum: cost without the unpriced requests.")
    unpriced: int = _sure("Requests with no known cost.", ge=0)
    savings: float = _dollars("What the reads would have cost more as input. Null if any request's is unknown.")
    known_savings: float = _dollars("A partial sum: savings where they are known.")
    misses: int = _sure("Misses found. Only a request with cache accounting can be one.", ge=0)
    missed_tokens: int = _count("Tokens that the misses paid for again.")
    miss_cost: float = _dollars("What those cost more than as reads. Null if any miss is unpriced.")
    known_miss_cost: float = _dollars("A partial sum: miss_cost without the unpriced misses.")
    unpriced_misses: int = _sure("Misses with no known cost.", ge=0)


class WhatIf(pa.DataFrameModel):
    """The recorded prompts and gaps, priced under other cache policies. Sums leave out the unpriced requests."""

    policy: str = _sure("The policy.", isin=POLICIES, unique=True)
    cost_low: float = _dollars("The cost if the policy cures every miss that it could.")
    cost_high: float = _dollars("The cost if those misses had a second cause.")
    change_low: float = _dollars("cost_low less the recorded cost of the same requests.", -_FINITE)
    change_high: float = _dollars("cost_high less the recorded cost of the same requests.", -_FINITE)
    requests: int = _sure("Requests in these sums.", ge=0)
    unpriced: int = _sure("Requests left out for lack of a price.", ge=0)

    @pa.dataframe_check
    @classmethod
    def low_is_not_above_high(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return data.lazyframe.select(pl.col("cost_low") <= pl.col("cost_high"))


class Findings(pa.DataFrameModel):
    """What to look at first, ranked by dollars and then by tokens. Rows overlap, so do not sum them."""

    topic: str = _sure("What kind of finding it is.", isin=("cause", "pattern", "policy", "regression"))
    subject: str = _sure("The cause, pattern, policy, model or project that it is about.")
    sentence: str = _sure("What was found.")
    evidence: str = _sure("The figures behind it.")
    advice: str = _sure("What to try.")
    dollars: float = _dollars("The money at stake; a partial sum where the sentence says so.")
    tokens: int = _count("The missed tokens at stake.")
    day: pl.Date = _maybe("The day on which a regression began.")


class Models(pa.DataFrameModel):
    """What was looked up for each model in the logs."""

    provider: str = _maybe("The provider, as the log names it.")
    model: str = _maybe("The model, as the log names it.")
    served_model: str = _maybe("The model that answered, where the log names it.")
    priced_as: str = _maybe("The price-table entry that matched. Matching is loose, so check it.")
    price_source: str = _maybe("The price table.", isin=("prices", "genai-prices"))
    context_window: int = _count("The largest prompt and output, in tokens.")
    lifetime: Span = _maybe("How long an unused prefix stays cached. Null where none is promised.")
    long_lifetime: Span = _maybe("The same under long retention, where that is offered.")
    min_tokens: int = _count("The smallest prompt that is cached.")
    facts_source: str = _maybe("Where the lifetimes and the minimum are from.")


class Problems(pa.DataFrameModel):
    """What was wrong in the sources, and what was done about it. It never quotes a log's text."""

    file: str = _sure("The file.")
    line: int = _count("The line. Null if it concerns the whole file.")
    problem: str = _sure("What was wrong.")
    action: str = _sure("What was done about it.")
    session_id: str = _maybe("The session, if one was read from the file.")


class Observations(pa.DataFrameModel):
    """What a `PrefixTracker` saw: one row per observation and category."""

    observation: int = _sure("The observation's number, from 1.", ge=1)
    time: Time = _sure("When it was made.")
    status: str = _sure("The observation's status.", isin=_PREFIX_STATUSES)
    shape: str = _maybe("The payload's shape.", isin=("openai-chat", "openai-responses", "anthropic"))
    category: str = _maybe("The part of the prefix. Null if none was seen.", isin=get_args(Category))
    category_status: str = _maybe("That part's status.", isin=_PREFIX_STATUSES)
    state: str = _maybe("How that part was found.", isin=("present", "empty", "missing", "oversize"))
    length: int = _count("Its length in characters.")
    count: int = _count("Its messages, blocks or tools.")


def dtypes(model: type[pa.DataFrameModel]) -> dict[str, pl.DataType]:
    """Return the Polars type of each of a model's columns."""
    return {name: column.dtype.type for name, column in model.to_schema().columns.items()}


def checked(model: type[pa.DataFrameModel], frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Return `keys` and the model's columns in their public types. A failure here is our bug, not bad data."""
    columns = (pl.col(name).cast(dtype) for name, dtype in dtypes(model).items())
    return model.validate(frame.select(*keys, *columns))
