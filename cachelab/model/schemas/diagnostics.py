"""The frames about what was looked up, what was wrong, and what a tracker saw."""

from typing import get_args

import pandera.polars as pa

from cachelab.model.schemas.columns import Span, Time, count, maybe, sure
from cachelab.model.vocabulary import Category, Code

_PREFIX_STATUSES = ("baseline", "stable", "changed", "unknown", "skipped", "disabled")


class Models(pa.DataFrameModel):
    """What was looked up for each model in the logs."""

    provider: str = maybe("The provider, as the log names it.")
    model: str = maybe("The model, as the log names it.")
    served_model: str = maybe("The model that answered, where the log names it.")
    priced_as: str = maybe("The price-table entry that matched. Matching is loose, so check it.")
    price_source: str = maybe("The price table.", isin=("prices", "genai-prices", "cachelab"))
    context_window: int = count("The largest prompt and output, in tokens.")
    lifetime: Span = maybe("How long an unused prefix stays cached. Null where none is promised.")
    long_lifetime: Span = maybe("The same under long retention, where that is offered.")
    min_tokens: int = count("The smallest prompt that is cached.")
    facts_source: str = maybe("Where the lifetimes and the minimum are from.")
    base_model: str = maybe("The model without a gateway's prefix or a date.")


class Problems(pa.DataFrameModel):
    """What was wrong in the sources, and what was done about it. It never quotes a log's text."""

    file: str = sure("The file.")
    line: int = count("The line. Null if it concerns the whole file.")
    problem: str = sure("What was wrong.")
    action: str = sure("What was done about it.")
    session_id: str = maybe("The session, if one was read from the file.")
    code: str = sure("The kind of problem. Unlike the sentence, it never changes.", isin=get_args(Code))


class Observations(pa.DataFrameModel):
    """What a `PrefixTracker` saw: one row per observation and category."""

    observation: int = sure("The observation's number, from 1.", ge=1)
    time: Time = sure("When it was made.")
    status: str = sure("The observation's status.", isin=_PREFIX_STATUSES)
    shape: str = maybe("The payload's shape.", isin=("openai-chat", "openai-responses", "anthropic"))
    category: str = maybe("The part of the prefix. Null if none was seen.", isin=get_args(Category))
    category_status: str = maybe("That part's status.", isin=_PREFIX_STATUSES)
    state: str = maybe("How that part was found.", isin=("present", "empty", "missing", "oversize"))
    length: int = count("Its length in characters.")
    count: int = count("Its messages, blocks or tools.")
