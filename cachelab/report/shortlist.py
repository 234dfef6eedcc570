"""Which findings a short list shows, and what it says of the rest."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from cachelab.text.wording import money, plural

if TYPE_CHECKING:
    from cachelab.history import History

Row = dict[str, Any]


def rest(history: "History", shown: Collection[str]) -> str | None:
    """Sum up the findings that a list leaves out, by the misses that none of those shown covers."""
    left = [finding for finding in history.findings.to_dicts() if finding["id"] not in shown]
    return f"{smaller(left, bool(shown))} {outside(history, shown)}".rstrip() if left else None


def smaller(left: Sequence[Row], follows_list: bool) -> str:
    """Count the findings that a list leaves out, and say why."""
    listed = [finding for finding in left if finding["listed"]]
    # One that is too small for its own agent's bill can still save more than one that is listed for another agent.
    further, little = "A further " if follows_list else "", "less" if follows_list and listed else "little"
    if any(finding["recoverable"] is None for finding in listed):
        little += " or an unknown sum,"
    verbs = f"saves {little} or asks" if len(left) == 1 else f"save {little} or ask"
    return f"{further}{plural(len(left), 'finding')} {verbs} for nothing."


def outside(history: "History", shown: Collection[str]) -> str:
    """Say what the misses in none of the findings shown cost, if that is known."""
    misses = history.misses
    for name in shown:
        misses = misses.join(history.misses_of(name), ["session_id", "entry_id"], how="anti")
    if not misses["miss_cost"].count():
        return ""
    cost = f"{'at least ' if misses['miss_cost'].has_nulls() else ''}{money(float(misses['miss_cost'].sum()))}"
    return f"{'Outside this list' if shown else 'In all'}, {plural(misses.height, 'miss')} cost {cost}."


def unplanned(history: "History", room: int) -> list[Row]:
    """Return the first listed findings outside the plan. The best free one is among them, however little room.

    An unknown saving ranks last and need not be small, so the costliest finding of all comes next.
    """
    planned = {name for names in history.plan["findings"] for name in names}
    listed = [finding for finding in history.findings.to_dicts() if finding["listed"] and finding["id"] not in planned]
    free = [] if history.plan["free"].sum() > 0 else [f for f in listed if f["effect"] == "free" and f["recoverable"]]
    costliest = max(listed, key=lambda finding: finding["dollars"] or 0, default=None)
    unknown = [costliest] if costliest and costliest["recoverable"] is None and room > 1 else []
    wanted = dict.fromkeys(finding["id"] for finding in (*free[:1], *unknown, *listed))
    shown = list(wanted)[: max(room, len(free[:1]))]
    return [finding for finding in listed if finding["id"] in shown]
