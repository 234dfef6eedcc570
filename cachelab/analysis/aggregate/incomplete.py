"""Why a branch that can be followed is incomplete all the same."""

import polars as pl

from cachelab.model.vocabulary import Code

_LOSSES: dict[Code, str] = {
    "subagent_without_log": (
        "This subagent's own log is not loaded. It is counted from its parent's progress lines, "
        "which can lack its last request and most of its output."
    ),
    "unreadable_line": "Part of the log is damaged or cut short, and was skipped.",
    "unreadable_file": "A file of the log could not be read in full.",
    "over_limit": "The log is over one of cachelab's limits, so the rest of it was skipped.",
    "unknown_entry": "The log has entries of a kind that cachelab does not know, and any usage in them is not counted.",
    "no_usage": "The log has responses without usage, so their tokens are not counted.",
    "unrecorded_calls": "The recording lacks some of its program's calls.",
    "newer_format": "A later release of cachelab recorded some calls, which this one skipped.",
    "duplicate_id": "Two recorded calls have the same id, and only the first is counted.",
}
# As when the session that holds the problem is archived apart from this one.
_ELSEWHERE = "Something that may have held usage was left out when its log was first read."
_UNREADABLE = "are missing or unreadable"
_DOUBTS: dict[Code, str] = {
    "unreadable_usage": _UNREADABLE,
    "wrong_total": "do not add up to the total that the log gives",
    "unread_count": "include a cache count that cachelab does not read",
}


def reasons(uncounted: pl.Expr) -> pl.Expr:
    """Word the `gaps` and `faults` of a log, and how many of its records have unknown counts. Null if it is whole."""
    records = pl.when(uncounted == 1).then(pl.lit("one record")).otherwise(pl.format("{} records", uncounted))
    doubts = _worded(_DOUBTS, ", or ").fill_null(_UNREADABLE)
    counts = pl.format("The totals are unknown, because the token counts of {} {}.", records, doubts)
    losses = _worded(_LOSSES, " ").fill_null(_ELSEWHERE)
    return _joined([pl.when("gaps").then(losses), pl.when(uncounted > 0).then(counts)], " ")


def _worded(words: dict[Code, str], separator: str) -> pl.Expr:
    faults = pl.col("faults").list
    return _joined([pl.when(faults.contains(code)).then(pl.lit(text)) for code, text in words.items()], separator)


def _joined(parts: list[pl.Expr], separator: str) -> pl.Expr:
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)
