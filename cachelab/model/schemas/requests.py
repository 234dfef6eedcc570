"""The frames with one row for each request. A class's columns follow those of the bases to its right."""

import pandera.polars as pa
import polars as pl

from cachelab.model.schemas.columns import Served, Span, Usage, Words, count, dollars, maybe, sure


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
    baseline_entry_id: str = sure("The nearest earlier response or warming request in the epoch with prompt tokens.")


class _MaybeMiss(_Request):
    missed_tokens: int = maybe("The tokens that a miss paid for again. Null unless it is a miss.", gt=0)
    miss_cost: float = dollars("What the missed tokens cost more than as reads.")
    idle: Span = maybe("From the baseline's start to this request's start. It can be negative.")
    cause: str = maybe("Why it missed, as in `misses`.")


class _Detail(pa.DataFrameModel):
    eligible_tokens: int = count("The smaller of its prompt and its baseline's. Null if it cannot be a miss.")
    baseline_lifetime: Span = maybe("How long the baseline's prefix was to stay cached.")


class Requests(Served, _Detail, _MaybeMiss):
    """Every billed request once, on any branch."""


class Misses(Served, _Detail, _Miss):
    """The requests that paid again for a prefix that an earlier request had sent."""


class Enriched(Requests):
    """Every usage row with all that takes the whole history to know. Aggregates are functions of its rows."""

    basis: str = maybe("As in `misses`.")
    suspects: Words = maybe("As in `misses`.")
    evidence: str = maybe("As in `misses`.")
    baseline_entry_id: str = maybe("As in `misses`.")
    day: pl.Date = maybe("Its date in the chosen time zone.")
    known: bool = sure("Whether it has cache accounting.")
    is_miss: bool = maybe("Null if it cannot be one.")
    marks_turns: bool = sure("As in `sessions`.")
    thinking: str = maybe("The thinking level or effort.")
    lifetime: Span = maybe("How long its prefix was to stay cached.")
    long_lifetime: Span = maybe("As in `models`.")
    idle_after: Span = maybe("The gap until the session's next request, or an hour after its last.")
    follows_baseline: bool = maybe("Whether its baseline is the request before it in the file.")
    first_read: int = count("What its session's first request read.")
    write_cost: float = dollars("Cost of the cache writes.")
    input_price: float = dollars("Per uncached token.")
    read_price: float = dollars("Per token read.")
    table_write: float = dollars("Per token written, by the price table.")
    one_hour_price: float = dollars("Per token written for an hour, by the price table.")
