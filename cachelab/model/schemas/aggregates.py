"""The frames that sum requests."""

import pandera.polars as pa
import polars as pl

from cachelab.model.schemas.columns import FINITE, Tokens, count, dollars, maybe, rate, sure

POLICIES = ("recorded", "retention_5m", "retention_1h", "keep_warm", "stable_prefix", "no_cache")


class _Counted(pa.DataFrameModel):
    requests: int = sure("Billed requests.", ge=0)
    known_requests: int = sure("Those with cache accounting.", ge=0)
    coverage: float = rate("100 × known_requests / requests.")


class Summary(Tokens, _Counted):
    """Requests summed by group, after one column per key. A request without tokens changes no sum or rate."""

    known_hit_rate: float = rate("The hit rate over known_requests alone.")
    known_prompt_tokens: int = count("A partial sum: prompt_tokens over the requests with readable counts.")
    output: int = count("Output tokens, reasoning included.")
    cost: float = dollars("List-price estimate for prompt and output. Null if any request is unpriced.")
    known_cost: float = dollars("A partial sum: cost without the unpriced requests.")
    unpriced: int = sure("Requests with no known cost.", ge=0)
    savings: float = dollars("What the reads would have cost more as input. Null if any request's is unknown.")
    known_savings: float = dollars("A partial sum: savings where they are known.")
    misses: int = sure("Misses found. Only a request with cache accounting can be one.", ge=0)
    missed_tokens: int = count("Tokens that the misses paid for again.")
    miss_cost: float = dollars("What those cost more than as reads. Null if any miss is unpriced.")
    known_miss_cost: float = dollars("A partial sum: miss_cost without the unpriced misses.")
    unpriced_misses: int = sure("Misses with no known cost.", ge=0)


class WhatIf(pa.DataFrameModel):
    """The recorded prompts and gaps, priced under other cache policies. Sums leave out the unpriced requests."""

    policy: str = sure("The policy.", isin=POLICIES, unique=True)
    cost_low: float = dollars("The cost if the policy cures every miss that it could.")
    cost_high: float = dollars("The cost if those misses had a second cause.")
    change_low: float = dollars("cost_low less the recorded cost of the same requests.", -FINITE)
    change_high: float = dollars("cost_high less the recorded cost of the same requests.", -FINITE)
    requests: int = sure("Requests in these sums.", ge=0)
    unpriced: int = sure("Requests left out for lack of a price.", ge=0)

    @pa.dataframe_check
    @classmethod
    def low_is_not_above_high(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return data.lazyframe.select(pl.col("cost_low") <= pl.col("cost_high"))


class Findings(pa.DataFrameModel):
    """What to look at first, ranked by dollars and then by tokens. Rows overlap, so do not sum them."""

    topic: str = sure("What kind of finding it is.", isin=("cause", "pattern", "policy", "regression"))
    subject: str = sure("The cause, pattern, policy, model or project that it is about.")
    sentence: str = sure("What was found.")
    evidence: str = sure("The figures behind it.")
    advice: str = sure("What to try.")
    dollars: float = dollars("The money at stake; a partial sum where the sentence says so.")
    tokens: int = count("The missed tokens at stake.")
    day: pl.Date = maybe("The day on which a regression began.")
