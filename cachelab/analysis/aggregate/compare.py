"""Tell whether two sets of requests differ. A session's requests are not independent, so sessions are the sample."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from cachelab.analysis.versions import natural
from cachelab.errors import CachelabError
from cachelab.text.wording import plural

MIN_SESSIONS = 5  # On each side.
MIX_SHIFT = 0.15  # The share of requests that must have moved for a mix to count as changed.
SIDES = ("before", "after")
_Z = 1.959964  # The normal law's bound for 95%.


class Measure(NamedTuple):
    """A ratio of two sums over the requests for which `amount` is known."""

    title: str
    amount: pl.Expr
    per: pl.Expr
    lower_is_better: bool = True


_ONE = pl.repeat(1.0, pl.len())
_miss_cost = pl.when("is_miss").then("miss_cost").when(pl.col("known") & pl.col("cost").is_not_null()).then(0.0)
MEASURES = {
    "miss_rate": Measure("Miss rate", 100 * pl.col("is_miss").cast(pl.Float64), _ONE),
    "hit_rate": Measure(
        "Hit rate", pl.when("known").then(100.0 * pl.col("cache_read")), pl.col("prompt_tokens"), lower_is_better=False
    ),
    "cost_per_request": Measure("Cost per request", pl.col("cost"), _ONE),
    "miss_cost_per_request": Measure("Miss cost per request", pl.when("conversation").then(_miss_cost), _ONE),
    "prompt_tokens_per_request": Measure("Prompt tokens per request", pl.col("prompt_tokens"), _ONE),
}


def compare(before: pl.DataFrame, after: pl.DataFrame) -> list[dict[str, Any]]:
    """Return one row for each measure."""
    mixes = list(_changed_mixes(before, after))
    found = []
    for name, measure in MEASURES.items():
        row = {"measure": name, "title": measure.title, "mix_changed": bool(mixes)} | _compare(before, after, measure)
        notes = mixes.copy()
        if "cost" in name and (unpriced := before["cost"].null_count() + after["cost"].null_count()):
            notes.append(f"This leaves out {plural(unpriced, 'request')} without a price.")
        found.append(row | {"note": " ".join(notes) or None})
    return found


def around_version(requests: pl.DataFrame, version: str) -> tuple[pl.Expr, pl.Expr]:
    """Tell the requests before a version from those since, within the agent that has it."""
    agents = requests.filter(version=version)["agent"].unique()
    if agents.is_empty():
        known = requests.select(pl.col("version").drop_nulls().unique()).sort(natural(pl.col("version")))["version"]
        raise CachelabError(f"No request has the version {version!r}. Choose from: {', '.join(known) or 'none'}.")
    own, earlier = pl.col("agent").is_in(agents.implode()), natural(pl.col("version")) < natural(pl.lit(version))
    return own & earlier, own & ~earlier


def _compare(before: pl.DataFrame, after: pl.DataFrame, measure: Measure) -> dict[str, Any]:
    sides = [_sessions(rows, measure) for rows in (before, after)]
    first, second = (float(side["amount"].sum()) / float(side["per"].sum()) if side.height else None for side in sides)
    row: dict[str, Any] = {"before": first, "after": second, "verdict": "too few sessions"}
    for name, side in zip(SIDES, sides, strict=True):
        row |= {f"sessions_{name}": side.height, f"requests_{name}": side["requests"].sum()}
    if first is None or second is None:
        return row
    row["change"] = change = second - first
    if min(side.height for side in sides) < MIN_SESSIONS:
        return row

    # The jackknife: how far leaving out each session moves the change. A session can be on both sides.
    pulls = pl.concat([sides[0].with_columns(-pl.col("pull")), sides[1]]).group_by("family").agg(pl.col("pull").sum())
    error = pulls.select(pl.col("pull").pow(2).sum().sqrt()).item()
    # A few large sessions weigh as a small sample does.
    effective = min(side.select(pl.col("per").sum() ** 2 / pl.col("per").pow(2).sum()).item() for side in sides)
    margin = _student(max(effective - 1, 2)) * error
    if abs(change) <= margin + 1e-9 * abs(first):
        verdict = "no clear change"
    else:
        verdict = "better" if (change < 0) == measure.lower_is_better else "worse"
    return row | {"change_low": change - margin, "change_high": change + margin, "verdict": verdict}


def _sessions(rows: pl.DataFrame, measure: Measure) -> pl.DataFrame:
    """Sum a measure for each session with its subagents, and give the `pull` of each on the ratio."""
    counted = rows.select("family", amount=measure.amount.cast(pl.Float64), per=measure.per.cast(pl.Float64))
    sums = counted.drop_nulls().group_by("family").agg(pl.col("amount", "per").sum(), requests=pl.len())
    amount, per = pl.col("amount"), pl.col("per")
    return sums.with_columns(pull=(amount - per * amount.sum() / per.sum()) / (per.sum() - per))


def _student(freedom: float) -> float:
    """Return the 95% bound of Student's law, by its expansion around the normal one.

    >>> round(_student(4), 2), round(_student(29), 2)
    (2.77, 2.05)
    """
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2 + third / freedom**3


def _changed_mixes(before: pl.DataFrame, after: pl.DataFrame) -> Iterator[str]:
    if before.is_empty() or after.is_empty():
        return
    for column in ("agent", "model"):
        old, new = (
            rows[column].fill_null("unknown").value_counts(normalize=True, name="share") for rows in (before, after)
        )
        shares = old.join(new, column, how="full", coalesce=True, suffix="_after").fill_null(0.0)
        shares = shares.with_columns(rise=pl.col("share_after") - pl.col("share")).sort("rise", column)
        if shares["rise"].clip(0).sum() >= MIX_SHIFT:
            most = shares.row(-1, named=True)
            went = f"went from {most['share']:.0%} to {most['share_after']:.0%}"
            yield f"The mix of {column}s changed too: {most[column]} {went} of requests."
