"""The frames about what fills the context."""

from typing import get_args

import pandera.polars as pa

from cachelab.model.schemas.columns import OfEntry, Time, count, dollars, maybe, rate, sure
from cachelab.model.vocabulary import Source


class Pieces(OfEntry):
    """Each thing that entered a prompt, with what the selected requests paid to send it and to carry it."""

    time: Time = maybe("When its entry was recorded.")
    file: str = sure("The file that holds it.")
    line: int = sure("Its line there. What the log does not show stands at the request that first had it.", ge=0)
    source: str = sure("Its kind.", isin=get_args(Source))
    name: str = maybe("The tool, the skill, or the kind of injected text.")
    tokens: int = sure("Its size when it entered.", ge=0)
    requests: int = sure("The selected requests whose prompt held it.", ge=1)
    cost: float = dollars("What they paid for it; a partial sum if `unpriced` is above 0.")
    unpriced: int = sure("Those of them that have no price.", ge=0)
    chars: int = count("Its length in the log, in characters. Null for what the log does not show.")


class Profile(pa.DataFrameModel):
    """The pieces summed by group, after one column per key, the costliest first."""

    tokens: int = sure("The pieces' sizes, each counted once, for the first request that paid for it.", ge=0)
    cost: float = dollars("What the group's requests paid for them.")
    share: float = rate("Its percentage of all that is priced.")
    pieces: int = sure("The number of pieces, counted as `tokens` are.", ge=0)
    partial: bool = sure("Whether `cost` leaves out requests that have no price.")


class Prompts(OfEntry):
    """Each response of a branch, with its prompt's tokens by source. They add up to `prompt_tokens`."""

    time: Time = maybe("When its entry was recorded.")
    prompt_tokens: int = count("The size of its prompt.")
    growth: int = maybe("That size less the one before it in its epoch. An epoch's first prompt is all growth.")
    first_prompt: int = count("The system prompt, tools and instruction files.")
    summary: int = count("What a later epoch starts with, above the first prompt.")
    user: int = count("The user's messages.")
    reply: int = count("The model's replies.")
    reasoning: int = count("The model's reasoning.")
    tool_call: int = count("The arguments of calls to tools.")
    tool_result: int = count("The results of those calls.")
    tool_schemas: int = count("Definitions that a tool search loaded.")
    skill: int = count("The bodies of skills and commands.")
    injected: int = count("What the agent added.")
    unlogged: int = count("Growth that nothing in the log accounts for.")
    largest_source: str = maybe("The kind of its largest new piece; null if nothing is new.", isin=get_args(Source))
    largest_name: str = maybe("That piece's name.")
    largest_tokens: int = count("That piece's size.")
    largest_file: str = maybe("The file that holds that piece.")
    largest_line: int = count("Its line there.")
