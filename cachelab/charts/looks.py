"""The colours and words that the charts share with the HTML trend, which has no need to import Altair."""

from typing import Any, NamedTuple

import polars as pl

from cachelab.text.wording import HIGH_FROM, MODERATE_FROM

# Each reads on a light and on a dark page.
RED, AMBER, GREEN, GRAY, BLUE, VIOLET = "#dc4a41", "#c98500", "#229a68", "#858d99", "#4285d6", "#9468d8"
# In the order of a stack. They differ in lightness too, so that any two stay apart without one kind of cone.
SOURCES = {
    "first_prompt": "#7a9bdb",
    "summary": "#95cff2",
    "tool_schemas": "#b96e41",
    "skill": "#e23cb4",
    "injected": "#9764ed",
    "user": "#23b26a",
    "reply": "#a7d89e",
    "reasoning": "#468b85",
    "tool_call": "#a98f11",
    "tool_result": "#f4ba63",
    "unlogged": "#a2a7af",
}
OUTSIDE_PROMPTS = "#cfd1d6"
ON_COLOUR = "#010101"  # Text on any of those. A page's style knows it, and leaves it dark in the dark theme.
SLOTS = 32
MAX_LABELLED = 3
BOUNDARIES = {"compaction": "Compaction", "branch_summary": "Branch summary"}
SEPARATOR = "A dashed line marks a new prefix epoch, in which the cache starts afresh."


class Band(NamedTuple):
    legend: str
    colour: str
    shape: str


_CROSS = "M-1-.6L-.6-1L0-.4L.6-1L1-.6L.4 0L1 .6L.6 1L0 .4L-.6 1L-1 .6L-.4 0Z"
BANDS = {
    "Low": Band(f"Low: 0% to under {MODERATE_FROM}%", RED, "triangle-down"),
    "Moderate": Band(f"Moderate: {MODERATE_FROM}% to under {HIGH_FROM}%", AMBER, "diamond"),
    "High": Band(f"High: {HIGH_FROM}% to 100%", GREEN, "circle"),
    "Unavailable": Band("Unavailable: unknown", GRAY, _CROSS),
}


def no_responses(unavailable: str | None) -> str:
    """Say why a branch shows no responses. One that cannot be followed is not an empty one."""
    if unavailable:
        return f"The branch is unavailable. {unavailable}"
    return "No conversational responses yet. The trend appears after a response is recorded."


def absence(trend: pl.DataFrame, unavailable: str | None = None) -> str | None:
    """Say why a trend has no axis, or return None if it has one."""
    if trend.is_empty():
        return no_responses(unavailable)
    return "Hit rate is unavailable for the recorded responses." if trend["hit_rate"].count() == 0 else None


def numbers(trend: pl.DataFrame) -> str:
    """Say which responses of its branch a trend has, unless it has them all."""
    if trend.is_empty() or trend["response"][0] == 1:
        return ""
    first, last = trend["response"][0], trend["response"][-1]
    return f" ({first:,} to {last:,})" if first < last else f" (number {last:,})"


def extremes(trend: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the last point, known or not, and the lowest known one. With none known, both are unavailable."""
    if trend.is_empty():
        return {}
    lowest = trend.sort("hit_rate", nulls_last=True, maintain_order=True)
    return {"Latest": trend.row(-1, named=True), "Minimum": lowest.row(0, named=True)}
