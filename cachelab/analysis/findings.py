"""Put what matters most into sentences. Each states what the logs show; only its advice goes beyond them."""

from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis import advice
from cachelab.analysis.causes import CAUSES
from cachelab.analysis.regression import MIN_DAYS, regressions
from cachelab.analysis.sums import narrowed, partial, wide
from cachelab.model.schemas import Findings, dtypes
from cachelab.text.labels import count, money, plural

MIN_PATTERN_MISSES = 5
MIN_POLICY_REQUESTS = 20
MAX_REGRESSIONS = 3
_TURNS = {"user": "user turn", "tool": "tool-loop request"}
_SETTINGS = {"version": "the agent's version", "model": "the model", "thinking": "the thinking level"}


class Finding(NamedTuple):
    topic: str
    subject: str
    sentence: str
    evidence: str
    advice: str
    dollars: float | None
    tokens: int | None
    day: date | None = None


def findings(requests: pl.DataFrame, misses: pl.DataFrame, policies: pl.DataFrame) -> pl.DataFrame:
    """Rank the findings by dollars, and those without a price by tokens."""
    compared = requests.select(
        *("is_miss", "cause", "turn", "day", "project", "cache_read", "missed_tokens", "miss_cost", *_SETTINGS)
    ).drop_nulls("is_miss")
    found = [*_causes(misses), *_patterns(compared), *_policies(policies, misses), *_regressions(compared)]
    frame = pl.DataFrame(found, dtypes(Findings), orient="row")
    return frame.sort("dollars", "tokens", descending=True, nulls_last=True, maintain_order=True)


def _stake(misses: pl.DataFrame) -> tuple[float | None, int | None]:
    dollars, tokens = narrowed(misses.select(partial(pl.col("miss_cost")), wide("missed_tokens").sum())).row(0)
    return dollars, tokens


def _price(misses: pl.DataFrame) -> str:
    dollars, tokens = _stake(misses)
    if dollars is None:
        return f"{count(tokens)} tokens, at an unknown price"
    unpriced = misses["miss_cost"].null_count()
    return f"{money(dollars)}, not counting {unpriced:,} without a price" if unpriced else money(dollars)


def _causes(misses: pl.DataFrame) -> Iterator[Finding]:
    for (cause,), group in misses.sort("cause", maintain_order=True).group_by("cause", maintain_order=True):
        happened, suggestion = CAUSES[cause].happened, CAUSES[cause].cure
        largest = group["evidence"][group["missed_tokens"].arg_max() or 0]
        sentence = f"{plural(group.height, 'miss')} {happened}, costing {_price(group)}."
        evidence = f"The largest: {largest}" if group.height > 1 else largest
        yield Finding("cause", cause, sentence, evidence, suggestion, *_stake(group))


def _patterns(compared: pl.DataFrame) -> Iterator[Finding]:
    unexplained = compared.filter(cause="unexplained")
    if unexplained.height < MIN_PATTERN_MISSES:
        return

    def pattern(name: str, group: pl.DataFrame, what: str, evidence: str) -> Finding:
        sentence = f"{group.height:,} of {unexplained.height:,} unexplained misses {what}, costing {_price(group)}."
        return Finding("pattern", name, sentence, evidence, advice.PATTERNS[name], *_stake(group))

    turns = {turn: compared.filter(turn=turn) for turn in _TURNS}
    rates = " and ".join(f"{t['is_miss'].sum():,} of {plural(t.height, _TURNS[turn])}" for turn, t in turns.items())
    for turn, other in (("user", "tool"), ("tool", "user")):
        group = unexplained.filter(turn=turn)
        expected = group.height * turns[other].height / max(turns[turn].height, 1)  # On the other turns, at this rate.
        if expected >= MIN_PATTERN_MISSES and 4 * (unexplained.height - group.height) <= min(
            expected, 4 * group.height
        ):
            yield pattern(turn, group, f"fell on {_TURNS[turn]}s", f"Counting every cause, {rates} missed.")

    cold = unexplained.filter(cache_read=0)
    if 2 * cold.height > unexplained.height:
        yield pattern(
            "nothing_read", cold, "read nothing from the cache", "Not even the prompt's first block was reused."
        )
    if size := unexplained.filter(pl.col("cache_read") > 0).select(pl.col("cache_read").mode().min()).item():
        stuck = unexplained.filter(cache_read=size)
        if stuck.height >= max(3, unexplained.height / 3):
            least, most = stuck.select(least=pl.min("missed_tokens"), most=pl.max("missed_tokens")).row(0)
            evidence = f"The read stayed at that size while {least:,} to {most:,} tokens after it were paid for again."
            yield pattern("stuck_reads", stuck, f"read exactly {size:,} tokens", evidence)


def _policies(policies: pl.DataFrame, misses: pl.DataFrame) -> Iterator[Finding]:
    known = policies.filter(pl.col("policy").is_in(list(advice.POLICIES)), pl.col("requests") >= MIN_POLICY_REQUESTS)
    for row in known.drop_nulls().iter_rows(named=True):
        name, if_cheaper, if_dearer = advice.POLICIES[row["policy"]]
        low, high = row["change_low"], row["change_high"]
        recorded = row["cost_high"] - high
        evidence = f"Replayed, {row['requests']:,} requests cost {_range(row['cost_low'], row['cost_high'])}"
        evidence += f" against {money(recorded)} as recorded"
        evidence += f", not counting {row['unpriced']:,} without a price." if row["unpriced"] else "."
        noticeable = max(0.01, recorded / 100)
        if high <= -noticeable:
            sentence = f"{name} would have saved {_range(-high, -low)}."
            yield Finding("policy", row["policy"], sentence, evidence, if_cheaper, -high, None)
        elif low >= noticeable and if_dearer and misses.height:
            sentence = f"{name} would have cost {_range(low, high)} more."
            yield Finding("policy", row["policy"], sentence, evidence, if_dearer, low, None)


def _range(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys((money(low), money(high))))


def _regressions(compared: pl.DataFrame) -> Iterator[Finding]:
    told = compared.clear()  # A model and a project often show the same misses.
    for row in regressions(compared).head(MAX_REGRESSIONS).iter_rows(named=True):
        series = compared.with_row_index().filter(pl.col(row["scope"]) == row["subject"], turn=row["turn"])
        misses = series.filter("is_miss", pl.col("day") >= row["day"])
        if told.height and 2 * misses["index"].is_in(told["index"].implode()).sum() > min(misses.height, told.height):
            continue
        told = pl.concat([told, misses], how="diagonal")
        yield _regression(row, series, misses)


def _regression(row: dict[str, Any], series: pl.DataFrame, misses: pl.DataFrame) -> Finding:
    excess = 1 - row["before"] / row["after"]
    dollars, tokens = _stake(misses)
    sentence = (
        f"Since {row['day']}, {row['after']:.0%} of {_TURNS.get(row['turn'], 'request')}s miss for the {row['scope']} "
        f"{row['subject']}, up from {row['before']:.0%}."
    )
    days, day = series["day"].drop_nulls().unique().sort(), pl.col("day")
    near = series.filter(day.is_in(days.slice(row["days0"] - MIN_DAYS, 2 * MIN_DAYS).implode()))
    before, after = (
        near.filter(side).select(pl.col(*_SETTINGS).cast(pl.String).drop_nulls().mode().min()).row(0, named=True)
        for side in (day < row["day"], day >= row["day"])
    )
    changed = [
        f"{words} went from {before[name]} to {after[name]}"
        for name, words in _SETTINGS.items()
        if before[name] and after[name] and before[name] != after[name]
    ]
    cause = str(misses["cause"].mode().min())
    evidence = (
        f"{row['k0']:,.0f} of {row['n0']:,.0f} missed before that day, and {row['k1']:,.0f} of {row['n1']:,.0f} since, "
        f"costing {_price(misses)}; their commonest cause is {cause}. Around then "
        f"{' and '.join(changed) or 'the logs show no change of agent version, model or thinking level'}."
    )
    stake = dollars and dollars * excess, tokens and round(tokens * excess)
    return Finding("regression", row["subject"], sentence, evidence, advice.REGRESSION, *stake, row["day"])
