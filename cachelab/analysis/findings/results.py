"""Findings on tools whose large results cost much, with the agent's cap on them where it has one."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis.aggregate import capping
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import Change, Finding, sentences, summed
from cachelab.analysis.findings.following import OVER
from cachelab.analysis.findings.replays import MIN_REQUESTS, is_worthwhile, replay, replayed
from cachelab.model.settings import Cap, Setting
from cachelab.model.vocabulary import TOOLS_THAT_WAIT
from cachelab.text.wording import listed, money, plural

LARGE = 10_000  # Characters, for a tool without a cap.
MIN_RESULTS = 3  # Large ones.
DOMINANT = 1 / 3  # Of what all of the tool's results cost.
FRAMED = 1.3  # With the agent's notice around it, a capped result can be so many times the cap.
QUIET_SESSIONS = 5  # Large results come in bursts, so fewer sessions without one show nothing.
_UNITS = {"chars": "characters", "tokens": "tokens"}

_name, _is_result = pl.col("name").cast(pl.String), pl.col("source") == "tool_result"


def results(case: Case) -> Iterator[Finding]:
    """Yield one for each cap, with all the tools that it reaches, and one for each other tool."""
    left = case.pieces.filter(_is_result).drop_nulls("name")
    for offer in case.offers("cap"):
        if cap := offer.setting.cap:
            names = left.select(pl.col("name").unique()).filter(_leaves(cap).is_not_null())
            own, left = (left.join(names, "name", how, maintain_order="left") for how in ("semi", "anti"))
            if _dominate(case, own, _over(cap.unit, cap.size)) and not _is_on(case, own, cap):
                yield from _capped(case, own, offer.setting, cap)
    is_large = _over("chars", LARGE)
    for (name,), own in left.filter(is_large.any().over("name")).group_by("name", maintain_order=True):
        if _dominate(case, own, is_large):
            requests = case.carrying(_is_result & (_name == name) & is_large)
            if requests.height >= MIN_REQUESTS:
                yield _finding(case, own, "chars", LARGE, requests)


def _over(unit: str, size: int) -> pl.Expr:
    return pl.col(unit).round() > size


def _dominate(case: Case, pieces: pl.DataFrame, is_large: pl.Expr) -> bool:
    of_their_tools = pl.col("cost").filter(is_large.any().over("name")).sum()
    sums = pieces.select(count=is_large.sum(), cost=pl.col("cost").filter(is_large).sum(), whole=of_their_tools)
    count, cost, whole = sums.row(0)
    return bool(count >= MIN_RESULTS and case.is_large(cost) and cost >= DOMINANT * whole)


def _leaves(cap: Cap) -> pl.Expr:
    return pl.coalesce(pl.when(_name.str.contains(f"^(?:{tools})$")).then(left) for tools, left in cap.leaves.items())


def _is_on(case: Case, pieces: pl.DataFrame, cap: Cap) -> bool:
    """Tell whether, under each label, results over the cap have stopped for longer than chance would have it."""
    pieces = pieces.with_columns(case.around.rows.select("label", "time", "session_id")[pieces["index"]])
    is_over = pl.col(cap.unit) > FRAMED * cap.size
    since = pl.col("time") > pl.col("time").filter(is_over).max()
    chance = (1 - since.mean()) ** is_over.sum()
    stopped = (chance < OVER) & (pl.col("session_id").filter(since).n_unique() >= QUIET_SESSIONS)
    return bool(pieces.group_by("label").agg(on=~is_over.any() | stopped)["on"].all())


def _finding(case: Case, pieces: pl.DataFrame, unit: str, size: int, requests: pl.DataFrame) -> Finding:
    large = pieces.filter(_over(unit, size))
    pieces = pieces.join(large, "name", "semi")
    names = large.group_by(_name).agg(pl.col("cost").sum()).sort(-pl.col("cost"), "name")["name"]
    action = "Have the agent ask for less at a time, such as a range of lines or filtered output."
    if TOOLS_THAT_WAIT.get(names[0]) == "subagent":
        action = "Ask subagents for shorter reports."
    return Finding(
        topic="context",
        subject=names[0],
        details=("tool_result",),
        title=f"Large results of {names[0]}",
        sentence=f"{plural(large.height, 'result')} of {listed(names)} with over {size:,} {_UNITS[unit]} "
        f"{case.costing(large)}.",
        evidence=sentences(
            f"All {pieces.height:,} results of {listed(names, most=len(names))} cost "
            f"{money(summed(pieces, pl.col('cost')))}, since later requests send each one again.",
            case.around.costliest(large),
        ),
        action=action,
        dollars=summed(large, pl.col("cost")),
        changes_work=True,
        requests=requests,
        of_misses=False,
    )


def _capped(case: Case, pieces: pl.DataFrame, setting: Setting, cap: Cap) -> Iterator[Finding]:
    excess = pl.col("tokens") * (1 - _leaves(cap) / pl.col(cap.unit))
    new, carried = case.around.held(pl.when(_is_result, _over(cap.unit, cap.size)).then(excess))
    policy = capping.without(f"A cap on {cap.what}", new, carried)
    requests = case.where(policy.offered)
    if requests.height < MIN_REQUESTS:
        return
    finding, result = _finding(case, pieces, cap.unit, cap.size, requests), replayed(case.rows, policy)
    if not is_worthwhile(result) or callable(setting.values):
        yield finding
        return
    yield replace(
        finding,
        title=policy.title,
        sentence=f"{finding.sentence} A cap at that size would have saved up to {money(-result['change'])}.",
        evidence=sentences(finding.evidence, replay(result)),
        action=f"Cap {cap.what}, and watch whether the agent needs more requests.",
        recoverable=-result["change"],
        assumes=policy.assumes,
        change=Change(setting, setting.values, policy),
    )
