"""Findings on requests that do no work: they only poll, or only answer a notice."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.analysis.enrich.costs import premium
from cachelab.analysis.enrich.lifetimes import HOUR
from cachelab.analysis.findings.case import Case
from cachelab.analysis.findings.finding import NO_CURE, Finding, summed
from cachelab.analysis.findings.replays import MIN_REQUESTS
from cachelab.analysis.findings.surroundings import of_row
from cachelab.model.vocabulary import TOOLS_THAT_POLL
from cachelab.text.wording import listed, plural

_NOTICES = {
    "teammate": (
        "a teammate's message",
        "Shut teammates down when their work is done, or use subagents, which report once.",
    ),
    "notification": (
        "a notification",
        "Start fewer, larger background tasks, or have the agent wait for several of them at once.",
    ),
}
_WARMING = "They kept the cache warm, so doing without them would not have lowered the whole bill."
_WAIT_LONGER = "Tell the agent, in its instruction file, to wait a few minutes in one call and not to poll."
_EXPIRES = "The cache expires where they kept it warm, unless advised one-hour retention bridges that."
_idling = partial(Finding, topic="idle", changes_work=True, of_misses=False)


def notices(case: Case) -> Iterator[Finding]:
    """Find turns that a notice began, and that were one request without a call to a tool."""
    for starter, (what, action) in _NOTICES.items():
        rows = case.rows.filter(is_response, started_by=starter)
        if not _is_costly(case, rows):
            continue
        callers = case.around.calls["index"].implode()
        rows = rows.remove(pl.col("index").is_in(callers) | of_row(case.around.before).is_in(callers))
        if _is_costly(case, rows):
            saving = _saved_without(case, rows)
            yield _idling(
                subject=starter,
                title=f"Requests that only answer {what}",
                sentence=f"{plural(rows.height, 'request')} that only answered {what} {case.costing(rows)}.",
                evidence=f"Each has started_by {starter}, and neither it nor the request before it called a tool. "
                + _sizes(rows),
                action=action if saving else _WARMING,
                dollars=summed(rows, pl.col("cost")),
                recoverable=saving,
                assumes=f"None of these requests is needed. {_EXPIRES}",
                where={"started_by": starter},
                requests=rows,
            )


def polls(case: Case) -> Iterator[Finding]:
    """Find responses that call nothing but a tool that polls. One such call for each wait is needed."""
    if not case.pieces["name"].unique().cast(pl.String).is_in(TOOLS_THAT_POLL).any():
        return
    calls = case.around.calls.filter(pl.col("name").is_in(TOOLS_THAT_POLL).fill_null(False).all().over("index"))
    pollers = calls["index"].implode()
    rows = case.rows.filter(pl.col("index").is_in(pollers))
    if not _is_costly(case, rows):
        return
    names = listed(calls.join(rows, "index", "semi")["name"].unique().sort(), most=len(TOOLS_THAT_POLL))
    repeats = rows.filter(of_row(case.around.before).is_in(pollers))
    saving = _saved_without(case, repeats)
    yield _idling(
        subject="polls",
        title="Requests that only poll",
        sentence=f"{plural(rows.height, 'request')} that only called {names} {case.costing(rows)}.",
        evidence=f"Of these, {repeats.height:,} came straight after another. {_sizes(rows)}",
        action=_WAIT_LONGER if saving else "Longer waits would not have lowered the whole bill.",
        dollars=summed(rows, pl.col("cost")),
        recoverable=saving,
        assumes=f"One call does for each row of polls. {_EXPIRES}",
        requests=rows,
    )


def _is_costly(case: Case, rows: pl.DataFrame) -> bool:
    return rows.height >= MIN_REQUESTS and case.is_large(summed(rows, pl.col("cost")))


def _sizes(rows: pl.DataFrame) -> str:
    return f"The typical one sent {rows.select(pl.col('prompt_tokens').median()).item():,.0f} tokens."


def _saved_without(case: Case, dropped: pl.DataFrame) -> float:
    """What they answered is still sent, and the next request misses if the pause before it is now too long."""

    def of_last_kept(values: pl.Expr) -> pl.Expr:
        return pl.when(~is_dropped).then(values).forward_fill().shift().over("session_id")

    is_dropped, moment = pl.col("index").is_in(dropped["index"].implode()), pl.coalesce("start", "time")
    rows = case.around.rows.filter(is_response, pl.col("session_id").is_in(dropped["session_id"].implode()))
    lifetime = pl.col("lifetime")
    for finding in case.found:
        if finding.subject == "retention_1h" and finding.change:
            lifetime = pl.when(pl.col("role") == finding.role if finding.role else True).then(HOUR).otherwise(lifetime)
    lapses = ~is_dropped & is_dropped.shift().over("session_id") & (moment - of_last_kept(moment) > lifetime)
    lost = premium(pl.min_horizontal("cache_read", of_last_kept(pl.col("prompt_tokens")))).filter(lapses).sum()
    expired = pl.when(cause="expired").then("miss_cost").otherwise(0.0)
    own = pl.col("read_cost") + pl.col("output_cost") + pl.col("output") * pl.col("paid_price") + expired
    return max((summed(dropped, own) or 0) - float(rows.select(lost).item()), NO_CURE)
