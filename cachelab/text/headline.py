"""Rates and sums in words, each with its scope: a partial one is always labelled."""

from collections.abc import Mapping
from typing import Any

from cachelab.text.labels import marked, money, part_of, plural, rate

Row = Mapping[str, Any]


def rate_scope(row: Row, noun: str = "record") -> str:
    """Word the hit rate of a row of `sessions`, or with the noun "request", of a summary.

    >>> rate_scope({"hit_rate": None, "known_hit_rate": 90.958, "records": 453, "known_records": 439})
    '90.96% over 439 of 453 records'
    """
    known, everything = row[f"known_{noun}s"], row[f"{noun}s"]
    if not known:
        return (
            f"unknown: none of {plural(everything, noun)} has cache accounting"
            if everything
            else f"unknown: no {noun}s"
        )
    return f"{rate(row['known_hit_rate'])} over {part_of(known, everything, noun)}"


def _sum_scope(dollars: float | None, counted: int, everything: int, noun: str) -> str:
    if dollars is None or counted == everything:
        return money(dollars)
    return f"{money(dollars)} over {counted:,} of {plural(everything, noun)} (a partial sum)"


def spend(total: Row) -> list[str]:
    """Word a summary's cost and misses."""
    requests, misses = total["requests"], total["misses"]
    cost = _sum_scope(total["known_cost"], requests - total["unpriced"], requests, "request")
    lost = _sum_scope(total["known_miss_cost"], misses - total["unpriced_misses"], misses, "miss")
    found = f"{misses:,}, costing {lost}" if misses else "none found" if total["known_requests"] else "unknown"
    return [f"Cost at list prices: {cost}", f"Misses: {found}"]


def of_session(row: Row, total: Row) -> str:
    """Word a row of `sessions` and the summary of its branch."""
    lines = [f"{'Simulated session' if row['simulated'] else 'Session'} {row['session_id']} ({row['agent']})"]
    if row["unavailable"]:
        lines.append(f"Branch unavailable: {row['unavailable']}")
    else:
        lines += [f"Hit rate of the active branch: {rate_scope(row)}", *spend(total)]
        if not row["complete"]:
            lines.append("Incomplete: some of the log is unreadable; see problems")
    return "\n  ".join(lines)


def of_history(sessions: int, simulated: bool, total: Row, problems: int) -> str:
    """Word a history's summary."""
    lines = [marked(plural(sessions, "session"), simulated), f"Hit rate: {rate_scope(total, 'request')}"]
    lines += spend(total)
    if problems:
        lines.append(f"Problems in the logs: {problems:,}")
    return "\n  ".join(lines)
