"""The finding on compacting sooner: one size for an agent, and only one that leaves it room to work."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.aggregate.policies import COMPACT_AT, POLICIES, Policy
from cachelab.analysis.aggregate.spend import PARTS
from cachelab.analysis.enrich.estimates import MIN_COMPACTIONS
from cachelab.analysis.findings.case import Case, Offer
from cachelab.analysis.findings.finding import Change, Finding, sentences, summed
from cachelab.analysis.findings.replays import Row, elsewhere, is_worthwhile, replay, replayed
from cachelab.text.wording import listed, money, plural

ROOM = 40_000  # Tokens between the size and what nine in ten compactions leave.
NEAR = 0.1  # A prompt within this share of a size counts as having reached it.
WELL_UNDER = 0.7  # Of a window.

_REACHING = ("use", "role", "provider", "model")  # The columns that tell whether a setting reaches a row.
_prompt, _before = pl.col("prompt_tokens"), pl.col("compacted_from")


class _Size(NamedTuple):
    name: str
    tokens: int
    policy: Policy
    result: Row
    change: Change | None
    reached: pl.Expr


def compaction(case: Case) -> Iterator[Finding]:
    """Advise the largest size that gets half of the best saving, since each compaction costs the agent knowledge."""
    offer = next(case.offers("compact"), None)
    sizes = list(_sizes(case, offer)) if offer else []
    if any(size.change for size in sizes):
        sizes = [size for size in sizes if size.change]
    if sizes:
        best = min(size.result["change"] for size in sizes)
        chosen = max((size for size in sizes if size.result["change"] <= best / 2), key=lambda size: size.tokens)
        yield _finding(case, chosen, [size for size in sizes if size is not chosen])


def _sizes(case: Case, offer: Offer) -> Iterator[_Size]:
    """Yield the sizes that are safe and pay. Where no model's window is known, they come without a setting."""
    trusted = _with_trusted_windows(case, offer)
    for name, tokens in COMPACT_AT.items():
        long = case.where(is_response & (_prompt > tokens), *_REACHING)
        if long.is_empty() or not _leaves_room(case.rows, tokens) or _is_on(case.rows, tokens):
            continue
        can_set = long.select(trusted.reached.any()).item()
        reached = trusted.reached if can_set else offer.reached
        policy = POLICIES[name].only(reached)
        change = trusted.change(policy, tokens) if can_set else None
        result = replayed(case.rows, policy)
        if is_worthwhile(result) and (change or not can_set):
            yield _Size(name, tokens, policy, result, change, reached)


def _leaves_room(rows: pl.DataFrame, size: int) -> bool:
    """Hold for each label what its real compactions left, and what those of the replay would."""
    real = _prompt.filter(_before.is_not_null())
    added = pl.col("compacts_to").filter(pl.col("peak") > size, pl.col("earlier_peak").fill_null(0) <= size)
    most = pl.max_horizontal(left.quantile(0.9, "equiprobable") for left in (real, added))
    return bool((rows.group_by("label").agg(most=most)["most"] + ROOM <= size).all())


def _is_on(rows: pl.DataFrame, size: int) -> bool:
    """Tell whether, under each label, sessions have been compacted near the size since any grew well past it."""
    last_past = pl.col("time").filter(_prompt > (1 + NEAR) * size).max()
    since = (pl.col("time") > last_past).fill_null(True) & (_before >= (1 - 2 * NEAR) * size)
    labels = rows.group_by("label").agg(long=(_prompt > size).any(), on=since.sum() >= MIN_COMPACTIONS)
    return bool(labels.filter("long")["on"].all())


def _with_trusted_windows(case: Case, offer: Offer) -> Offer:
    """Keep the models whose window the setting needs, if that is known and the logs do not contradict it.

    They do if a prompt was larger, or if compactions keep coming at the largest prompt, well under the window.
    """
    if offer.setting.window is None:
        return offer
    trusted, reached = [], pl.lit(False)
    for model in offer.models:
        window, largest = offer.setting.window(model), model.largest_prompt
        own = pl.col("provider").eq_missing(model.provider) & pl.col("model").eq_missing(model.name)
        at_largest = case.where(own & (_before >= (1 - NEAR) * largest)).height >= MIN_COMPACTIONS
        if window and largest <= window and not (at_largest and largest < WELL_UNDER * window):
            trusted.append(model)
            reached |= own
    return Offer(offer.setting, trusted, offer.reached & reached)


def _models(rows: pl.DataFrame) -> pl.Series:
    return rows["model"].fill_null("an unnamed model").unique().sort()


def _finding(case: Case, size: _Size, others: list[_Size]) -> Finding:
    policy, saving = size.policy, -size.result["change"]
    long = case.where(is_response & (_prompt > size.tokens), *_REACHING)
    every, reached = _models(long), _models(long.filter(size.reached))
    where = "" if reached.equals(every) else f" on {listed(reached)}"
    action = "Compact sooner, and watch whether the agent's work suffers."
    if size.change is None:
        action += (
            f" No number can be given, since the window that {case.agent.title} assumes for {listed(every)} is not "
            "known or does not fit these logs. To state it, give a contextWindow in --prices FILE."
        )
    return Finding(
        topic="policy",
        subject=size.name,
        title=policy.title,
        sentence=f"{policy.title.lower()}{where} would have saved up to {money(saving)}, "
        f"with {plural(size.result['compactions'], 'more compaction')}.",
        evidence=sentences(
            f"Reading the context again cost {money(summed(case.rows, PARTS['context']))}, and "
            f"{plural(long.height, 'request')} in {plural(long['session_id'].n_unique(), 'session')} sent more than "
            f"{size.tokens:,} tokens.",
            replay(size.result),
            *(f"{other.policy.title} saves up to {money(-other.result['change'])}." for other in others),
        ),
        action=action,
        except_for=elsewhere(case.rows, policy),
        dollars=saving,
        recoverable=saving,
        changes_work=True,
        assumes=policy.assumes,
        change=size.change,
        requests=long,
        of_misses=False,
    )
