"""The kinds of column, and the columns that frames share."""

import sys
from typing import Annotated, Any, get_args

import pandera.polars as pa
import polars as pl

from cachelab.model.vocabulary import Kind, Status
from cachelab.text.wording import HIGH_FROM, MODERATE_FROM

Time = Annotated[pl.Datetime, "us", "UTC"]
Span = Annotated[pl.Duration, "us"]
Words = Annotated[pl.List, pl.String]

BANDS = ("Low", "Moderate", "High", "Unavailable")
UNPRICED_REASONS = ("model", "variant", "rate", "searches", "counts")
FINITE = sys.float_info.max  # An upper bound is what refuses NaN and infinity.


def band(rate: pl.Expr) -> pl.Expr:
    """Name the band of a raw hit rate."""
    low, moderate, high, unavailable = map(pl.lit, BANDS)
    known = pl.when(rate < MODERATE_FROM).then(low).when(rate < HIGH_FROM).then(moderate).otherwise(high)
    return pl.when(rate.is_null()).then(unavailable).otherwise(known)


def sure(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, **checks)


def maybe(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, nullable=True, **checks)


def count(description: str) -> Any:
    return maybe(description, ge=0)


def rate(description: str) -> Any:
    return maybe(description, in_range={"min_value": 0, "max_value": 100})


def dollars(description: str, least: float = 0) -> Any:
    return maybe(description, in_range={"min_value": least, "max_value": FINITE})


class OfSession(pa.DataFrameModel):
    session_id: str = sure("The session.")


class OfEntry(OfSession):
    entry_id: str = sure("The log entry; `L` and its line number where the log has no ids.")


class Buckets(pa.DataFrameModel):
    input: int = count("Prompt tokens neither read from the cache nor written to it.")
    cache_read: int = count("Prompt tokens read from the cache.")
    cache_write: int = count("Prompt tokens written to the cache.")


class Reported(Buckets):
    cache_write_1h: int = count("The part of cache_write kept for an hour. Null where the log gives no split.")
    output: int = count("Output tokens, reasoning included.")


class Tokens(Buckets):
    prompt_tokens: int = count("input + cache_read + cache_write.")
    hit_rate: float = rate("100 × cache_read / prompt_tokens. Null if any of it lacks cache accounting.")

    @pa.dataframe_check
    @classmethod
    def prompt_is_input_plus_read_plus_write(cls, data: pa.PolarsData) -> pl.LazyFrame:
        parts = pl.col("input") + pl.col("cache_read") + pl.col("cache_write")
        return data.lazyframe.select(pl.col("prompt_tokens") == parts)


class Banded(pa.DataFrameModel):
    band: str = sure("Low under 50%, Moderate under 90%, High from 90%, or Unavailable.", isin=BANDS)

    @pa.dataframe_check
    @classmethod
    def band_agrees_with_rate(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return data.lazyframe.select(pl.col("band") == band(pl.col("hit_rate")))


class _Identity(OfEntry):
    epoch: int = sure("Compactions and branch summaries up to here; each starts a new prefix.", ge=0)
    kind: str = sure("What was billed; `assistant` is a conversational response.", isin=get_args(Kind))
    status: str = sure("How the request ended.", isin=get_args(Status))
    provider: str = maybe("The provider, as the log names it.")
    model: str = maybe("The model, as the log names it.")
    time: Time = maybe("When the entry was recorded.")


class Usage(Banded, Tokens, Reported, _Identity):
    prompt_cost: float = dollars("Cost of input, reads and writes.")
    cost_source: str = sure("Where prompt_cost is from.", isin=("reported", "model-estimate", "mixed", "unavailable"))
    savings: float = dollars("What the reads would have cost more as input.")


class Served(pa.DataFrameModel):
    variant: str = sure("How it was served: `standard`, or such as `fast`, `priority`, `batch` and `fast+us`.")
    base_model: str = maybe("The model without a gateway's prefix or a date, so that its names can be grouped.")
    web_searches: int = count("Searches that the provider ran for it. Null where the log shows none.")
    search_cost: float = dollars("Cost of those searches.")
    early_output: bool = maybe("Whether its output was counted before the response ended, and so may be too low.")
    unpriced_reason: str = maybe("What is missing for a whole cost. Null if it has one.", isin=UNPRICED_REASONS)


class LeftOut(pa.DataFrameModel):
    subagents: int = sure("Its sessions' subagents whose requests are not in `cost`.", ge=0)
    unloaded_subagents: int = sure("Those whose logs lie beside a loaded one, but were not asked for.", ge=0)
    subagent_cost: float = dollars("What `subagents` cost. Null if any of their requests is unpriced.")
    known_subagent_cost: float = dollars("A partial sum: subagent_cost without the unpriced requests.")
    early_outputs: int = sure("Requests whose output was counted before they ended, and so may be too low.", ge=0)
    unlogged_side_calls: bool = sure("Whether the agent leaves the usage of calls such as compactions out of its log.")
    unsplit_writes: int = sure("Requests whose writes cost more than shown if they were kept for an hour.", ge=0)
    agent_cost: float = dollars("The agent's own total, with subagents and side calls, for agent_cost_sessions alone.")
    logged_cost: float = dollars("The priced requests of the same sessions and their subagents, to compare it with.")
    agent_cost_sessions: int = sure("Sessions that log such a total. Each counts where its last request does.", ge=0)
    estimated_outputs: int = sure("Those of early_outputs whose content is logged, and so gives an estimate.", ge=0)
    estimated_missing_output: int = count("An estimate of the output tokens that they lack. It is in no other sum.")
    estimated_missing_cost: float = dollars("What those tokens cost. It is never part of `cost`.")
