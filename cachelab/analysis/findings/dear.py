"""Findings on subagents and activities that run on a dear model."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from cachelab.analysis.findings.case import Case, Offer
from cachelab.analysis.findings.finding import NO_CURE, Change, Finding, outside, sentences, summed
from cachelab.analysis.findings.moves import move
from cachelab.analysis.findings.replays import MIN_REQUESTS, elsewhere, is_worthwhile, replay, replayed
from cachelab.model.settings import Setting, filled
from cachelab.providers.tiers import CHEAPER
from cachelab.text.wording import listed, money, plural

KEEPS = 0.75  # Of what moving just the dear requests would save, for a setting that moves the cheap ones too.
_is_dear = pl.col("base_model").is_in(list(CHEAPER))


def subagents(case: Case) -> Iterator[Finding]:
    """Yield one for each type, and one for all of them where a setting moves all or no type is large enough."""
    rows = case.rows.filter(role="subagent")
    groups = rows.drop_nulls("subagent_type").group_by("subagent_type", maintain_order=True)
    types = [finding for (name,), own in groups if (finding := _of_type(case, name, own))]
    every = _of_all(case, rows)
    if every and (every.change or not types):
        yield every
        types = [replace(each, asks=outside(each.requests, [every]).height > 0) for each in types]
    yield from types


def activities(case: Case) -> Iterator[Finding]:
    """Yield one for each command or skill. No setting is known to move both its own requests and its subagents."""
    for (name,), rows in case.rows.drop_nulls("activity").group_by("activity", maintain_order=True):
        if _is_costly(case, rows) and (finding := _finding(case, name, name, rows.filter(_is_dear))):
            uncovered = outside(finding.requests, (each for each in case.about("model") if each.recoverable))
            asks = bool(uncovered["cost"].sum() > finding.requests["cost"].sum() / 2)
            yield replace(finding, details=("activity",), apart=("the skill",), asks=asks, where={"activity": name})


def _of_type(case: Case, name: str, rows: pl.DataFrame) -> Finding | None:
    if not _is_costly(case, rows):
        return None
    who, offer = f"subagents of the type {name}", next(case.offers("type_model"), None)
    finding = _set_or_said(case, name, who, rows, offer)
    return finding and replace(finding, details=("subagent_type",), role="subagent", where={"subagent_type": name})


def _of_all(case: Case, rows: pl.DataFrame) -> Finding | None:
    if not _is_costly(case, rows):
        return None
    finding = _set_or_said(case, "subagents", "subagents", rows, next(case.offers("subagent_model"), None))
    return finding and replace(finding, role="subagent")


def _set_or_said(case: Case, subject: str, who: str, rows: pl.DataFrame, offer: Offer | None) -> Finding | None:
    """A setting is priced on all that it moves. If that spoils it, the finding has the dear requests and words."""
    said = _finding(case, subject, who, rows.filter(_is_dear))
    if said is None or not said.recoverable:
        return said
    least = KEEPS * said.recoverable
    said = replace(said, action=f"{said.action} Name it in their definition, or ask for it when one is started.")
    if offer is None:
        return said
    if (types := offer.setting.types) is not None:
        rows = rows.filter(pl.col("subagent_type").is_in(types, nulls_equal=True))
    if not _is_costly(case, rows) or not rows.select(offer.reached.all()).item():
        return said
    finding = _finding(case, subject, who, rows, offer.setting)
    return finding if finding and (finding.recoverable or 0) >= least else said


def _is_costly(case: Case, rows: pl.DataFrame) -> bool:
    """Leave out what has moved already. Under each label, the latest session with a type that was dear shows it."""
    dear = rows.filter(_is_dear)
    if dear.height < MIN_REQUESTS or not case.is_large(summed(dear, pl.col("cost"))):
        return False
    once_dear = rows.filter(_is_dear.any().over("subagent_type"))
    sessions = once_dear.group_by("label", "family").agg(pl.col("time").max(), dear=_is_dear.any())
    return bool(sessions.sort("time", "family").unique("label", keep="last")["dear"].any())


def _finding(case: Case, subject: str, who: str, rows: pl.DataFrame, setting: Setting | None = None) -> Finding | None:
    """Move some rows to the cheaper model of the latest dear one."""
    dear = rows.filter(_is_dear)
    latest = dear.sort("time", "index").row(-1, named=True)
    model = CHEAPER[latest["base_model"]]
    if (moved := move(case, rows, model, f"Running {who} on {model}")) is None:
        return None
    result, change = replayed(rows, moved.policy), None
    saving = -result["change"] if is_worthwhile(result) else NO_CURE
    if setting and isinstance(setting.values, dict):
        names = {"model": model, "provider": latest["provider"], "type": subject}
        change = Change(setting, filled(setting.values, names), moved.policy)
    moving = "those" if rows.height == dear.height else f"all {rows.height:,} that the setting reaches"
    switches = (
        f"That includes {money(moved.switching)} for {plural(moved.switches, 'request')} that would have lost the "
        "cache to a switch of model."
    )
    return Finding(
        topic="model",
        subject=subject,
        title=moved.policy.title,
        sentence=sentences(
            f"{plural(dear.height, 'request')} of {who} to {listed(dear['base_model'].unique().sort())} "
            f"{case.costing(dear)}.",
            _mostly(dear) if who == "subagents" else None,
            f"Sending {moving} to {model} would have saved up to {money(saving)}." if change else None,
        ),
        evidence=sentences(replay(result), switches if moved.switches else None),
        action=f"Try {model} for {who}, and check the quality of the work."
        if saving
        else f"Sending them to {model} would not have lowered the whole bill.",
        except_for=elsewhere(rows, moved.policy) if saving else None,
        dollars=summed(dear, pl.col("cost")),
        recoverable=saving,
        changes_work=True,
        assumes=moved.policy.assumes,
        change=change,
        requests=dear,
        of_misses=False,
    )


def _mostly(dear: pl.DataFrame) -> str | None:
    types = dear.group_by("subagent_type").agg(pl.col("cost").sum()).drop_nulls().sort("cost", "subagent_type")
    if types.is_empty():
        return None
    name, cost = types.row(-1)
    return f"The costliest type was {name}, with {money(cost)}."
