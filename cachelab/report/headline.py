"""Rates and sums in words, each with its scope: a partial one is always labelled."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from cachelab.model.recording import AGENT
from cachelab.report import covered
from cachelab.text.wording import marked, moment, money, part_of, plural, rate, span

if TYPE_CHECKING:
    from cachelab.history import History
    from cachelab.model.scope import Scope

Row = Mapping[str, Any]

NO_USAGE = "No response counted its prompt, so tokens and costs are unknown."

MAX_LISTED = 5
_WHY_UNPRICED = {
    "model": "no price is known for this model",
    "variant": "no price is known for that variant on that date",
    "rate": "one of the model's rates is not known",
    "searches": "the price of its web searches is not known",
    "counts": "a token count is missing or unreadable",
}


def rate_scope(row: Row, noun: str = "record") -> str:
    """Word the hit rate of a row of `sessions`, or with the noun "request", of a summary.

    >>> rate_scope({"hit_rate": None, "known_hit_rate": 90.958, "records": 453, "known_records": 439})
    '90.96% over 439 of 453 records'
    """
    known, everything = row[f"known_{noun}s"], row[f"{noun}s"]
    if not everything:
        return f"unknown: no {noun}s"
    if not known:
        return f"unknown: none of {plural(everything, noun)} has cache accounting"
    return f"{rate(row['known_hit_rate'])} over {part_of(known, everything, noun)}"


def can_miss(row: Row) -> bool:
    """Tell whether a summary's count of misses means anything: that takes cache accounting and a conversation."""
    return bool(row["known_requests"]) and row["unthreaded"] < row["requests"]


def unthreaded(row: Row) -> list[str]:
    """Say how many requests of a summary are in no conversation, and how to name one."""
    if not row["unthreaded"]:
        return []
    return [
        f"No conversation is named for {part_of(row['unthreaded'], row['requests'], 'request')}, so no miss can be "
        "found among them. To name one, add session_id to each response or row, set gen_ai.conversation.id on a span, "
        "pass litellm_session_id to LiteLLM, or give Langfuse's traces a session."
    ]


def left_out(row: Row) -> list[str]:
    """Say what the cost in a row of `sessions` or of a summary leaves out, and give the agent's own total.

    >>> import cachelab
    >>> row = cachelab.demo().summary([]).row(0, named=True)
    >>> left_out(row | {"early_outputs": 3, "estimated_missing_output": None, "unlogged_side_calls": False})
    ['The cost is a lower bound: it leaves out some output of 3 requests that were logged before they ended.']
    """
    gaps = []
    if early := row["early_outputs"]:
        when = "that was logged before it ended" if early == 1 else "that were logged before they ended"
        gaps.append(f"some output of {plural(early, 'request')} {when}")
    if row["unlogged_side_calls"]:
        gaps.append("any side calls, such as compactions, whose usage is not logged")
    if unsplit := row["unsplit_writes"]:
        gaps.append(
            f"the extra price of any one-hour writes, which the log of {plural(unsplit, 'request')} cannot show"
        )
    sentences = _subagents(row) if row["subagents"] else []
    if gaps:
        opening = "It also leaves out" if sentences else "The cost is a lower bound: it leaves out"
        sentences.append(f"{opening} {', and '.join(gaps)}.")
    if row["estimated_missing_output"]:
        sentences.append(_missing_output(row))
    if row["agent_cost"] is not None:
        whose = plural(row["agent_cost_sessions"], "whole session")
        ours = "" if row["logged_cost"] is None else f", where the logs show {money(row['logged_cost'])}"
        sentences.append(f"The agent's own total for {whose} with subagents is {money(row['agent_cost'])}{ours}.")
    return sentences


def left_out_of(history: "History", row: Row) -> list[str]:
    """Do as `left_out` does. A row of `sessions` knows of no period or filter, so under one that is said."""
    sentences = left_out(row)
    if sentences and "records" in row and selection(history.scope):
        return [f"For the whole session, and not only the selection: {' '.join(sentences)}"]
    return sentences


def _missing_output(row: Row) -> str:
    estimated, cost = row["estimated_outputs"], row["estimated_missing_cost"]
    whose = "" if estimated == row["early_outputs"] else f" of {estimated:,} of those requests"
    tokens = plural(row["estimated_missing_output"], "token")
    size = tokens if cost is None else f"{money(cost)} more, for {tokens}"
    return f"The missing output{whose} is estimated at {size}, which is not added in."


def _subagents(row: Row) -> list[str]:
    theirs, ours = row["known_subagent_cost"], row["known_cost"]
    least = "at least " if row["subagent_cost"] is None else ""
    cost = "of unknown cost" if theirs is None else f"that cost {least}{money(theirs)}"
    sentences = [f"The cost leaves out {plural(row['subagents'], 'subagent')} {cost}."]
    if theirs is not None and ours is not None:
        sentences.append(f"The two together are at least {money(ours + theirs)}.")
    if row["unloaded_subagents"]:
        sentences.append("To load all subagents too, name the folder that holds the session's log.")
    return [" ".join(sentences)]


def unpriced(rows: Sequence[Row], *, offers: bool = True) -> list[str]:
    """Name the models in the first rows of `history.unpriced`, each with the reason. `offers` names that frame.

    >>> unpriced([{"provider": "acme", "model": "large", "variant": "standard", "reason": "model", "requests": 2}])
    ['2 requests to large (acme): no price is known for this model']
    """
    lines = []
    for row in rows[:MAX_LISTED]:
        model = row["model"] or "an unnamed model"
        provider = f" ({row['provider']})" if row["provider"] else ""
        served = f", served as {row['variant']}" if row["reason"] == "variant" else ""
        lines.append(
            f"{plural(row['requests'], 'request')} to {model}{provider}{served}: {_WHY_UNPRICED[row['reason']]}"
        )
    if rest := sum(row["requests"] for row in rows[MAX_LISTED:]):
        lines.append(plural(rest, "more request") + (", which history.unpriced lists" if offers else ""))
    return lines


def miss_share(row: Row) -> float | None:
    """Return the percentage of a summary's priced requests that went to misses. It is partial if any has no price."""
    known = can_miss(row) and not row["unthreaded"] and row["known_cost"] and row["known_miss_cost"] is not None
    return 100 * row["known_miss_cost"] / row["known_cost"] if known else None


def limit(row: Row) -> str:
    """Word how much of a subscription's window a summary's requests had used.

    >>> limit({"limit_used": 62.0, "limit_minutes": 300})
    '62% of 5 h'
    """
    if row["limit_used"] is None:
        return "unknown"
    window = f" of {span(timedelta(minutes=row['limit_minutes']))}" if row["limit_minutes"] else ""
    return f"{row['limit_used']:.0f}%{window}"


def selection(scope: "Scope") -> str | None:
    """Word the period and filters in force, or return None if all requests are selected.

    >>> import cachelab
    >>> selection(cachelab.demo().filter(role="main").scope)
    'only requests where role = main'
    """
    ends = {"since": scope.since, "before": scope.until}
    parts = [f"{word} {moment(time, scope.tz)}" for word, time in ends.items() if time]
    if scope.filters:
        parts.append(f"where {' and '.join(scope.filters)}")
    return f"only requests {', '.join(parts)}" if parts else None


def sessions(simulated: Sequence[bool], loaded: int) -> str:
    """Count sessions, given whether each is simulated, out of all that were `loaded`.

    >>> sessions([True, True], 2), sessions([True, False, False], 5)
    ('2 sessions (simulated)', '3 of 5 sessions (1 of them simulated)')
    """
    counted = part_of(len(simulated), loaded, "session")
    if any(simulated) and not all(simulated):
        return f"{counted} ({sum(simulated):,} of them simulated)"
    return marked(counted, any(simulated))


def is_least(total: Row) -> bool:
    """Tell whether a summary's cost leaves anything out."""
    return any(
        total[name] for name in ("unpriced", "early_outputs", "unlogged_side_calls", "unsplit_writes", "subagents")
    )


def in_brief(history: "History") -> str:
    """Word what a history covers and what that cost, in one sentence."""
    total, selected = history.summary([]).row(0, named=True), selection(history.scope)
    if selected and not total["requests"]:
        return f"This takes {selected}. {covered.nothing(history)}"
    simulated = history.sessions.join(history.requests, "session_id", "semi")["simulated"]
    counted = f"{plural(total['requests'], 'request')} in {sessions(list(simulated), len(simulated))}"
    if is_recording(history):
        counted = calls(history)
    least = "at least " if is_least(total) else ""
    cost = "an unknown sum" if total["known_cost"] is None else f"{least}{money(total['known_cost'])} at list prices"
    sentences = [f"This covers {counted}, which cost {cost}."]
    if selected:
        sentences.append(f"It takes {selected}.")
    return " ".join(sentences + unthreaded(total))


def lacking(history: "History") -> list[str]:
    """Say so if a recording is not the whole of its program."""
    is_partial = "unrecorded_calls" in covered.problems(history)["code"]
    return ["A recording lacks calls, so these figures are only part of its program's."] if is_partial else []


def calls(history: "History") -> str:
    """Count a recording's calls, and say how many are simulated."""
    simulated = history.requests.join(history.sessions.select("session_id", "simulated"), "session_id")["simulated"]
    counted = plural(len(simulated), "recorded call")
    if simulated.any() and not simulated.all():
        return f"{counted} ({simulated.sum():,} of them simulated)"
    return marked(counted, simulated.any())


def is_recording(history: "History") -> bool:
    """Tell whether all that is selected was recorded from a program. Where nothing is, all that was loaded counts."""
    logs = covered.sessions(history)
    return (logs if logs.height else covered.loaded(history))["agent"].unique().to_list() == [AGENT]


def is_anonymous(history: "History") -> bool:
    """Tell whether the names are pseudonyms."""
    return history._selection.is_anonymous
