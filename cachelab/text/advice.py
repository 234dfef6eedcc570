"""A finding's advice and the plan's worth in words, from their rows."""

from collections.abc import Iterable, Mapping
from typing import Any

from cachelab.text.wording import money, plural

Row = Mapping[str, Any]


def _is_ceiling(finding: Row) -> bool:
    """Tell whether a finding has a saving that is not that of a free setting."""
    return bool(finding["recoverable"]) and not (finding["effect"] == "free" and finding["setting_file"])


def caveat(findings: Iterable[Row]) -> str | None:
    """Say once what the savings of some findings cannot promise."""
    ceilings = [finding for finding in findings if _is_ceiling(finding)]
    of_agent = any(finding["agent"] != "recording" for finding in ceilings)
    said = 'A saving of "up to" is a ceiling: the change may cure less'
    said += ", or the agent may then need more requests." if of_agent else "."
    if of_agent and any(finding["subject"].startswith(("compact_", "expired")) for finding in ceilings):
        said += " Compaction also costs the agent what it knew, which no log can price."
    if any(finding["topic"] == "model" for finding in ceilings):
        said += " Another model's prices predict neither the quality of its work nor how many tokens it would take."
    return said if ceilings else None


def _worth(finding: Row) -> str:
    """Word a finding's saving."""
    return f"{'up to' if _is_ceiling(finding) else 'about'} {money(finding['recoverable'])}"


def saving(finding: Row) -> str | None:
    """Say what following a finding would have saved, if that is known."""
    return f"That would have saved {_worth(finding)}{_monthly(finding)}." if finding["recoverable"] else None


def unsaid_saving(finding: Row) -> str | None:
    """Do the same, unless the finding's own sentence has the saving."""
    is_said = finding["topic"] == "policy" or (finding["topic"] in ("context", "model") and finding["setting"])
    return None if is_said else saving(finding)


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


def whole(finding: Row) -> str:
    """Put the action, the setting, its worth and its check together."""
    parts = [finding["action"]]
    if finding["setting"]:
        parts += [f"{finding['instruction']}: `{finding['setting']}`.", finding["setting_note"]]
    if finding["recoverable"] != 0:
        parts += [saving(finding), f"To see whether a change helped, put its date into `{finding['check']}`"]
    return " ".join(filter(None, parts))
