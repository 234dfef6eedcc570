"""What a history's selection covers. Its `sessions` and `problems` say more, since a period does not select them."""

from typing import TYPE_CHECKING

from cachelab.text.wording import moment

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History


def loaded(history: "History") -> "pl.DataFrame":
    """Return the `session_id`, `agent`, `agent_title` and `simulated` of every session, or of the one that is shown."""
    return history._selection.active.ancestry.logs


def sessions(history: "History") -> "pl.DataFrame":
    """Return those of the `loaded` that have a selected request. Without a period or a filter, that is all."""
    return history._selection.logs


def is_session(history: "History") -> bool:
    """Tell whether this is the history of one session's branch."""
    return history._selection.log is not None


def simulated(history: "History") -> int:
    """Count the covered sessions that are simulated."""
    return int(sessions(history)["simulated"].sum())


def problems(history: "History") -> "pl.DataFrame":
    """Return the problems of the covered sessions, and those of no session, such as a file that cannot be read."""
    found, scope = history.problems, history.scope
    if is_session(history) or not (scope.since or scope.until):
        return found
    return found.filter(found["session_id"].is_in(sessions(history)["session_id"].implode()).fill_null(True))


def nothing(history: "History") -> str:
    """Say that no request is selected, and for a period, when there are some."""
    scope = history.scope
    if not (scope.since or scope.until):
        return f"No billed requests {'pass this filter' if scope.filters else 'are recorded in these logs'}."
    said = f"No billed requests {'in this period pass this filter' if scope.filters else 'fall in this period'}."
    usage = history._selection.enrichment.ancestry.usage
    times = usage.join(loaded(history).select("log"), "log", "semi")["time"].drop_nulls().sort()
    if times.is_empty():
        return said
    whose = "The session runs" if is_session(history) else "The logs run"
    return f"{said} {whose} from {moment(times[0], scope.tz)} to {moment(times[-1], scope.tz)}."
