"""What a history and a session say when they are printed."""

from typing import TYPE_CHECKING

from cachelab.model.recording import AGENT
from cachelab.report import breaks, covered, headline
from cachelab.report.headline import Row
from cachelab.text.wording import marked, money, plural

if TYPE_CHECKING:
    from cachelab.history import History


def of_history(history: "History") -> str:
    """Word what a history covers and what that cost."""
    if headline.is_recording(history):
        return _of_recording(history, headline.calls(history))
    total, sessions = history.summary([]).row(0, named=True), covered.sessions(history)
    counted = headline.sessions(sessions["simulated"].to_list(), covered.loaded(history).height)
    titles = sorted(set(sessions["agent_title"]))
    lines = [f"{counted} from {', '.join(titles)}" if titles else counted]
    if selected := headline.selection(history.scope):
        lines.append(f"Selected: {selected}")
        if not total["requests"]:
            return "\n  ".join([*lines, covered.nothing(history), *_problems(history)])
    lines += [f"Hit rate: {headline.rate_scope(total, 'request')}", f"Cost at list prices: {_cost(total)}"]
    lines += _notes(total, history) + _misses_and_savings(total)
    if AGENT in sessions["agent"]:
        first, *rest = breaks.in_lines(breaks.of(history))
        lines += [f"Recordings: {first}", *rest]
    return "\n  ".join(lines + _problems(history))


def of_session(branch: "History", off_branch: "History") -> str:
    """Word one session, given its branch and its other requests."""
    row, total = branch.sessions.row(0, named=True), branch.summary([]).row(0, named=True)
    apart = off_branch.summary([]).row(0, named=True)
    elsewhere = [f"Misses on other branches: {_misses(apart)}"] if apart["misses"] else []
    incomplete = [f"Incomplete: {row['incomplete']}"] if row["incomplete"] else []
    if row["agent"] == AGENT:
        title = marked(f"Conversation {row['session_id']}", row["simulated"])
        return "\n  ".join([_of_recording(branch, title), *elsewhere, *incomplete])
    lines = [f"{'Simulated session' if row['simulated'] else 'Session'} {row['session_id']} ({row['agent_title']})"]
    if row["unavailable"]:
        lines += [
            f"Branch unavailable: {row['unavailable']}",
            f"Cost of the whole session at list prices: {_cost(row)}",
        ]
        lines += _notes(row, off_branch)
        if selected := headline.selection(branch.scope):
            lines.append(f"Selected for misses and savings: {selected}")
        return "\n  ".join(lines + _misses_and_savings(apart))
    lines.append(f"Hit rate of the active branch: {headline.rate_scope(row)}")
    if selected := headline.selection(branch.scope):
        lines.append(f"Selected for cost, misses and savings: {selected}")
    lines.append(f"Cost at list prices: {_cost(total)}")
    if row["requests"] != total["requests"]:
        lines.append(f"Cost of the whole session, on all branches: {_cost(row)}")
    lines += _notes(row, branch) + _misses_and_savings(total)
    return "\n  ".join(lines + elsewhere + incomplete)


def _of_recording(history: "History", title: str) -> str:
    """Lead with the breaks, which need no usage."""
    total, lines = history.summary([]).row(0, named=True), [title]
    if selected := headline.selection(history.scope):
        lines.append(f"Selected: {selected}")
        if not total["requests"]:
            return "\n  ".join([*lines, covered.nothing(history), *_problems(history)])
    found = breaks.of(history)
    lines += breaks.in_lines(found)
    if found.other_misses.height:
        lines.append(breaks.without_a_break(found))
    if total["known_prompt_tokens"]:
        lines += [f"Hit rate: {headline.rate_scope(total, 'request')}", f"Cost at list prices: {_cost(total)}"]
        lines += [*_notes(total, history), _savings(total)]
    elif total["requests"]:
        lines.append(headline.NO_USAGE)
    return "\n  ".join(lines + _problems(history))


def _misses_and_savings(total: Row) -> list[str]:
    notes = [f"  {note}" for note in headline.unthreaded(total)]
    return [f"Misses: {_misses(total)}", *notes, _savings(total)]


def _misses(total: Row) -> str:
    misses = total["misses"]
    lost = _sum_scope(total["known_miss_cost"], misses - total["unpriced_misses"], misses, "miss")
    none = "none found" if headline.can_miss(total) else "unknown"
    return f"{misses:,}, costing {lost}" if misses else none


def _savings(total: Row) -> str:
    saved = money(total["known_net_savings"])
    if total["net_savings"] is None and total["known_net_savings"] is not None:
        saved += " (a partial sum)"
    return f"Saved by the cache, net of the premium for writes: {saved}"


def _cost(row: Row) -> str:
    return _sum_scope(row["known_cost"], row["requests"] - row["unpriced"], row["requests"], "request")


def _sum_scope(dollars: float | None, counted: int, everything: int, noun: str) -> str:
    if dollars is None or counted == everything:
        return money(dollars)
    return f"{money(dollars)} over {counted:,} of {plural(everything, noun)} (a partial sum)"


def _notes(row: Row, history: "History") -> list[str]:
    """Say what a cost leaves out, which requests have none, and what `prices=` said to no effect."""
    unused = history.problems.filter(code="unused_price")["problem"].head(headline.MAX_LISTED)
    lines = headline.left_out_of(history, row) + [
        f"Unpriced: {line}." for line in headline.unpriced(history.unpriced.to_dicts())
    ]
    return [f"  {line}" for line in (*lines, *(f"{problem}." for problem in unused))]


def _problems(history: "History") -> list[str]:
    problems = covered.problems(history).remove(code="unused_price").height
    return [*headline.lacking(history), f"Problems in the logs: {problems:,}"] if problems else []
