"""The frames that sum requests."""

import pandera.polars as pa
import polars as pl

from cachelab.model.schemas.columns import (
    FINITE,
    UNPRICED_REASONS,
    LeftOut,
    Tokens,
    Words,
    count,
    dollars,
    maybe,
    rate,
    sure,
)

POLICIES = (
    *("recorded", "retention_5m", "retention_1h", "keep_warm", "stable_prefix", "no_cache"),
    *("compact_100k", "compact_200k", "compact_400k"),
)
PARTS = ("side_calls", "output", "cold_starts", "misses", "context", "new_input", "other")
TOPICS = (
    *("cause", "trigger", "wait", "policy", "regression", "spend"),
    *("never_cached", "never_read", "retention_dropped", "shared_prefix"),
    *("context", "model", "idle", "break", "breakpoint"),
)
EFFECTS = ("free", "changes_work")
VERDICTS = ("better", "worse", "no clear change", "too few sessions")


class _Counted(pa.DataFrameModel):
    requests: int = sure("Billed requests.", ge=0)
    known_requests: int = sure("Those with cache accounting.", ge=0)
    coverage: float = rate("100 × known_requests / requests.")


class _Summed(Tokens, _Counted):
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
    net_savings: float = dollars("savings less the premium paid for writes. Null if any request's is unknown.", -FINITE)
    known_net_savings: float = dollars("A partial sum: net_savings where they are known.", -FINITE)
    compared: int = sure("Responses that have a baseline and cache accounting, and so could miss.", ge=0)
    miss_rate: float = rate("100 × misses / compared.")
    miss_share: float = rate("100 × miss_cost / cost. Null if either is unknown, or if any request is unthreaded.")
    unthreaded: int = sure("Requests whose file names no conversation, so that no miss can be found among them.", ge=0)
    limit_used: float = maybe("The highest used percentage of a subscription's window that the agent logged.")
    limit_minutes: int = count("The length of that window.")


class Summary(LeftOut, _Summed):
    """Requests summed by group, after one column per key. A request without tokens changes no sum or rate."""


class Unpriced(pa.DataFrameModel):
    """The requests whose cost is unknown, counted by model and reason, the most first."""

    provider: str = maybe("The provider, as the log names it.")
    model: str = maybe("The model, as the log names it.")
    variant: str = sure("How they were served.")
    reason: str = sure("What is missing for a cost.", isin=UNPRICED_REASONS)
    requests: int = sure("How many there are.", ge=1)


class Spend(pa.DataFrameModel):
    """The cost of each group in parts that add up to it, after one column per key. Unpriced requests are left out."""

    part: str = sure("What the money went to.", isin=PARTS)
    cost: float = dollars("Its dollars; a partial sum if `unpriced` is above 0. Only `other` can be negative.", -FINITE)
    share: float = rate("Its percentage of the group's priced requests.")
    title: str = sure("The part in words.")
    requests: int = sure("The group's priced requests.", ge=0)
    unpriced: int = sure("The group's requests that are left out for lack of a price.", ge=0)


class WhatIf(pa.DataFrameModel):
    """The requests priced under other policies, after one column per key. Sums leave out the unpriced ones."""

    policy: str = sure("The policy.", isin=POLICIES)
    cost_low: float = dollars("The cost if the policy cures every miss that it could.")
    cost_high: float = dollars("The cost if those misses had a second cause.")
    change_low: float = dollars("cost_low less the recorded cost of the same requests.", -FINITE)
    change_high: float = dollars("cost_high less the recorded cost of the same requests.", -FINITE)
    requests: int = sure("Requests in these sums.", ge=0)
    unpriced: int = sure("Requests left out for lack of a price.", ge=0)
    change: float = dollars("The best estimate, between change_low and change_high. A saving is negative.", -FINITE)
    offered: int = sure("Requests to which the policy can apply. The others stay as recorded.", ge=0)
    title: str = sure("The policy in words.")
    assumes: str = sure("What the estimate assumes.")
    compactions: int = sure("How many more compactions the policy means.", ge=0)

    @pa.dataframe_check
    @classmethod
    def low_is_not_above_high(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return data.lazyframe.select(pl.col("cost_low") <= pl.col("cost_high"))


class Repriced(pa.DataFrameModel):
    """The same tokens at another model's prices, after one column per key."""

    requests: int = sure("Billed requests.", ge=0)
    cost: float = dollars("Their cost as recorded. Null if any request's is unknown.")
    repriced_cost: float = dollars("The cost of their tokens at the other prices. Null if any request's is unknown.")
    difference: float = dollars("repriced_cost less cost. A saving is negative.", -FINITE)
    known_cost: float = dollars("A partial sum: cost without the unpriced requests.")
    known_repriced_cost: float = dollars("A partial sum: repriced_cost where it is known.")
    known_difference: float = dollars("A partial sum: difference over the requests with both costs.", -FINITE)
    unpriced: int = sure("Requests that lack one of the two costs.", ge=0)
    too_long: int = count("Requests whose prompt would not fit the other model. Null if its window is unknown.")
    priced_as: str = maybe("The entry whose prices were used.")
    assumes: str = sure("What the figures do not tell.")


class Findings(pa.DataFrameModel):
    """What to change first, ranked by `recoverable`. Findings can share misses, so their savings do not add up."""

    topic: str = sure("What kind of finding it is.", isin=TOPICS)
    subject: str = sure(
        "The cause, event, wait, policy, model, project, tool, skill, subagent type or site that it is about."
    )
    sentence: str = sure("What was found.")
    evidence: str = sure("The figures behind it.")
    advice: str = sure("What to do, with the setting, its worth and the command that checks it.")
    dollars: float = dollars("The money at stake; a partial sum where the sentence says so.")
    tokens: int = count("The missed tokens at stake.")
    day: pl.Date = maybe("The day on which a regression, a drop in retention or a larger first prompt began.")
    id: str = sure("Its name, which stays the same as the logs grow. `history.misses_of` takes it.", unique=True)
    agent: str = sure("The agent that it is about.")
    role: str = maybe("Whether it is about main conversations or subagents. Null for both.", isin=("main", "subagent"))
    title: str = sure("A few words for a heading. No two findings of a history have the same.")
    recoverable: float = maybe("What the advice would have saved. 0 if nothing on the user's side can help.", ge=0)
    per_30_days: float = maybe("recoverable, scaled from the period. Null under 14 days or 5 active ones.", ge=0)
    action: str = sure("The first part of the advice, without setting, worth and command.")
    setting: str = maybe("The text to paste, or the command to run. cachelab itself changes no setting.")
    setting_file: str = maybe("Where the setting goes. Null for a command.")
    setting_note: str = maybe("What else to know about the setting.")
    assumes: str = maybe("What the estimate assumes.")
    check: str = sure("The command that shows afterwards whether a change helped, or else the call in Python.")
    misses: int = sure("The misses behind it.", ge=0)
    sessions: int = sure("The sessions that it is about.", ge=0)
    effect: str = sure("`free` if the model sees the same prompt. Else the saving is a ceiling.", isin=EFFECTS)
    listed: bool = sure("Whether lists show it: it asks for something, and is at least 1% of its agent's bill.")
    agent_title: str = sure("The name of the program that it is about.")
    instruction: str = maybe("What to do with the setting.")
    least_version: str = maybe("The least version of the agent that has the setting.")


class Plan(pa.DataFrameModel):
    """The listed findings' settings, merged for each agent and file. The savings of all rows add up."""

    agent: str = sure("The agent.")
    file: str = sure("Where the snippet goes. Under a filter for one project, that project's own file if it has one.")
    snippet: str = sure("The text to merge into it.")
    saving: float = maybe("What its settings would have saved, replayed together: free + changes_work.")
    free: float = maybe("The part from the settings under which the model sees the same prompts.")
    changes_work: float = maybe("What the other settings add to that. It is a ceiling.")
    per_30_days: float = maybe("saving, scaled as in `findings`.")
    findings: Words = sure("The ids of the findings behind it, the free ones first.")
    agent_title: str = sure("The name of the program that reads the file.")
    instruction: str = sure("What to do with the snippet.")
    least_version: str = maybe("The least version of the agent that has all its settings.")
    note: str = maybe("What else to know before pasting it.")
    check: str = sure("As in `findings`.")
    unpriced: int = sure("The agent's requests that the savings leave out for lack of a price.", ge=0)


class Triggers(pa.DataFrameModel):
    """Events that misses without a cause follow far more often than chance. Rates are of all of a label's logs."""

    agent: str = sure("The agent.")
    project: str = maybe("The one project in which it holds. Null if it holds for the agent as a whole.")
    trigger: str = sure("The event.")
    description: str = sure("The event in words.")
    requests: int = sure("Requests after the event, leaving aside misses with a cause.", ge=0)
    misses: int = sure("Those that missed.", ge=0)
    rate: float = rate("100 × misses / requests.")
    base_rate: float = maybe("The same for the other requests, at the same mix of turns.", ge=0, le=100)
    chance: float = sure("How often chance would give as many misses, from 0 to 1.", ge=0, le=1)
    versions: Words = sure("The agent's versions in which those misses were seen.")
    miss_cost: float = dollars("The cost of the selected misses whose strongest trigger it is.")
    label: str = maybe("The label under which it was learned.")


class Compare(pa.DataFrameModel):
    """Two sets of requests side by side. The interval is over sessions, each with its subagents."""

    measure: str = sure("What is compared. Rates are percentages.")
    before: float = maybe("Its value in the first set.")
    after: float = maybe("Its value in the second.")
    change: float = maybe("after less before.")
    change_low: float = maybe("The low end of a 95% interval. Null with too few sessions.")
    change_high: float = maybe("Its high end.")
    verdict: str = sure("`better` and `worse` need an interval that excludes 0.", isin=VERDICTS)
    title: str = sure("The measure in words.")
    sessions_before: int = sure("Sessions in the first set for which the measure is known.", ge=0)
    sessions_after: int = sure("The same for the second.", ge=0)
    requests_before: int = sure("Requests in the first set for which the measure is known.", ge=0)
    requests_after: int = sure("The same for the second.", ge=0)
    mix_changed: bool = sure("Whether the mix of models or agents changed too.")
    note: str = maybe("What else changed, and what was left out.")
