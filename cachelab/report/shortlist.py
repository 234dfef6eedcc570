"""Which findings a short list shows, and what it says of the rest."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from cachelab.text.wording import money, plural

if TYPE_CHECKING:
    from cachelab.history import History


def rest(history: "History", shown: Collection[str]) -> str | None:
    """Sum up the findings that a list leaves out, by the misses that none of those shown covers."""
    left = history.findings.height - len(shown)
    if not left:
        return None
    misses = history.misses
    for name in shown:
        misses = misses.join(history.misses_of(name), ["session_id", "entry_id"], how="anti")
    further, little, where = ("A further ", "less", "Outside this list") if shown else ("", "little", "In all")
    verbs = f"saves {little} or asks" if left == 1 else f"save {little} or ask"
    said = f"{further}{plural(left, 'finding')} {verbs} for nothing."
    if not misses["miss_cost"].count():
        return said
    cost = f"{'at least ' if misses['miss_cost'].has_nulls() else ''}{money(float(misses['miss_cost'].sum()))}"
    return f"{said} {where}, {plural(misses.height, 'miss')} cost {cost}."


def unplanned(history: "History", room: int) -> list[dict[str, Any]]:
    """Return the first listed findings outside the plan. The best free one is among them, however little room."""
    planned = {name for names in history.plan["findings"] for name in names}
    listed = [finding for finding in history.findings.to_dicts() if finding["listed"] and finding["id"] not in planned]
    free = next((finding for finding in listed if finding["effect"] == "free" and finding["recoverable"]), None)
    if free is None or free in listed[:room] or history.plan["free"].sum() > 0:
        return listed[:room]
    return [*listed[: max(room - 1, 0)], free]
