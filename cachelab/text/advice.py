"""A finding's advice and the plan's worth in words, from their rows."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from cachelab.text.labels import money, plural

if TYPE_CHECKING:
    from cachelab.history import History

Row = Mapping[str, Any]


def _is_ceiling(finding: Row) -> bool:
    """Tell whether a finding has a saving that is not that of a free setting."""
    return bool(finding["recoverable"]) and not (finding["effect"] == "free" and finding["setting_file"])


def caveat(findings: Iterable[Row]) -> str | None:
    """Say once what the savings of some findings cannot promise."""
    ceilings = [finding for finding in findings if _is_ceiling(finding)]
    said = 'A saving of "up to" is a ceiling: the change may cure less, or the agent may then need more requests.'
    if any(finding["subject"].startswith(("compact_", "expired")) for finding in ceilings):
        said += " Compaction also costs the agent what it knew, which no log can price."
    return said if ceilings else None


def _worth(finding: Row) -> str:
    """Word a finding's saving."""
    return f"{'up to' if _is_ceiling(finding) else 'about'} {money(finding['recoverable'])}"


def saving(finding: Row) -> str | None:
    """Say what following a finding would have saved, if that is known."""
    return f"That would have saved {_worth(finding)}{_monthly(finding)}." if finding["recoverable"] else None


def _monthly(row: Row) -> str:
    return f", or {money(row['per_30_days'])} per 30 days" if row["per_30_days"] else ""


def of_plan(row: Row) -> str:
    """Say what one file's settings would have saved together."""
    if row["saving"] is None:
        return "What that would have saved is not known."
    unpriced = f" That leaves out {plural(row['unpriced'], 'unpriced request')}." if row["unpriced"] else ""
    if not row["changes_work"]:
        return f"That would have saved about {money(row['free'])} for the same work{_monthly(row)}.{unpriced}"
    if not row["free"]:
        return f"That would have saved up to {money(row['changes_work'])}{_monthly(row)}.{unpriced}"
    return (
        f"That would have saved about {money(row['free'])} for the same work, and up to {money(row['changes_work'])} "
        f"more by changing it: {money(row['saving'])} in all{_monthly(row)}.{unpriced}"
    )


def rest(history: "History", shown: Collection[str]) -> str | None:
    """Sum up the findings that a list leaves out, by the misses that none of those shown covers."""
    left = history.findings.height - len(shown)
    if not left:
        return None
    misses = history.misses
    for name in shown:
        misses = misses.join(history.misses_of(name), ["session_id", "entry_id"], how="anti")
    little = "less" if shown else "little"
    said = f"1 finding saves {little} or asks" if left == 1 else f"{left:,} findings save {little} or ask"
    said = f"{'A further ' if shown else ''}{said} for nothing."
    if not misses["miss_cost"].count():
        return said
    cost = f"{'at least ' if misses['miss_cost'].has_nulls() else ''}{money(float(misses['miss_cost'].sum()))}"
    return f"{said} {'Outside this list' if shown else 'In all'}, {plural(misses.height, 'miss')} cost {cost}."


def unplanned(history: "History", room: int) -> list[dict[str, Any]]:
    """Return the first listed findings outside the plan. The best free one is among them, however little room."""
    planned = {name for names in history.plan["findings"] for name in names}
    listed = [finding for finding in history.findings.to_dicts() if finding["listed"] and finding["id"] not in planned]
    free = next((finding for finding in listed if finding["effect"] == "free" and finding["recoverable"]), None)
    if free is None or free in listed[:room] or history.plan["free"].sum() > 0:
        return listed[:room]
    return [*listed[: max(room - 1, 0)], free]


def whole(finding: Row) -> str:
    """Put the action, the setting, its worth and its check together."""
    parts = [finding["action"]]
    if finding["setting"]:
        parts += [f"{finding['instruction']}: `{finding['setting']}`.", finding["setting_note"]]
    if finding["recoverable"] != 0:
        parts += [saving(finding), f"To see whether a change helped, put its date into `{finding['check']}`"]
    return " ".join(filter(None, parts))
