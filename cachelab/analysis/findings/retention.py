"""Findings on how long the cache is kept: the best of the policies that the agent has and has not got on."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import polars as pl

from cachelab.analysis.aggregate import policies
from cachelab.analysis.aggregate.policies import POLICIES, Policy
from cachelab.analysis.findings.case import Case, Offer
from cachelab.analysis.findings.finding import NO_CURE, ROLES, Finding, cost_of, counted, price, sentences
from cachelab.analysis.findings.replays import Row, elsewhere, is_worthwhile, replay, replayed
from cachelab.text.wording import money, plural

CURES = ("retention_1h", "keep_warm")
MIN_LONG_DAYS = 2
MIN_WRITES = 10  # On each side of a drop in retention.
_ACTIONS = {
    "retention_1h": "Turn on one-hour retention",
    "keep_warm": "Turn on cache warming",
    "retention_5m": "Go back to five-minute retention",
    "no_cache": "Writes cost more than reads save, and no cure saves more. Turn caching off",
}
_long_writes = pl.col("cache_write_1h").sum() > pl.col("cache_write").sum() / 2
_writes, _pinged = pl.col("cache_write").sum() > 0, (pl.col("kind") == "cache_warm").any()


class Trial(NamedTuple):
    """One setting, replayed on the rows of the role that it is for."""

    name: str
    offer: Offer
    policy: Policy
    rows: pl.DataFrame
    result: Row

    @property
    def role(self) -> str | None:
        roles = self.rows["role"].unique()
        return roles.item() if len(roles) == 1 else None

    @property
    def whose(self) -> str:
        role = self.offer.setting.role
        return f" for {ROLES[role]}" if role else ""

    @property
    def is_on(self) -> bool:
        """Whether each label's latest session that could show the policy does."""
        tells, shows = {
            "retention_1h": (_writes, _long_writes),
            "retention_5m": (_writes, ~_long_writes),
            "keep_warm": (_pinged | pl.col("curable").any(), _pinged),
            "no_cache": (pl.col("prompt_tokens").sum() > 0, ~pl.col("ever_cached").any()),
        }[self.name]
        rows = self.rows.lazy().with_columns(curable=self.policy.cures).filter(self.offer.reached)
        sessions = rows.group_by("label", "session_id").agg(pl.col("time").max(), tells=tells, shows=shows)
        latest = sessions.filter("tells").sort("time", "session_id").collect().unique("label", keep="last")
        return latest.height > 0 and latest["shows"].all()


def trials(case: Case, *names: str) -> Iterator[Trial]:
    """Yield each setting that the agent has for some policies. Each is replayed once, whoever asks."""
    for name in names:
        policy = policies.keep_warm(case.agent.pings_for) if name == "keep_warm" else POLICIES[name]
        for number, offer in enumerate(case.offers(name)):
            rows = case.rows.filter(role=offer.setting.role) if offer.setting.role else case.rows
            reaching = policy.only(offer.reached)
            if (name, number) not in case.replays:
                case.replays[name, number] = replayed(rows, reaching)
            yield Trial(name, offer, reaching, rows, case.replays[name, number])


def cache_settings(case: Case) -> Iterator[Finding]:
    """Yield at most one policy for each role, since they all act on the same pauses."""
    taken = {finding.role for finding in case.about("retention_dropped") if finding.change}
    worthwhile = (trial for trial in trials(case, *_ACTIONS) if is_worthwhile(trial.result))
    for trial in sorted(worthwhile, key=lambda trial: trial.result["change"]):
        roles = set(trial.rows["role"].unique())
        if roles & taken or trial.is_on or (trial.name == "no_cache" and _has_better_cure(trial)):
            continue
        taken |= roles
        yield _cache_setting(case, trial)


def _has_better_cure(trial: Trial) -> bool:
    """A cure counts at its ceiling, since a cache that is turned off can never be seen to work."""
    cures = {name: POLICIES[name] for name in (*CURES, "retention_5m", "stable_prefix")}
    return bool((policies.what_if(trial.rows, [], cures)["change_low"] <= trial.result["change"]).any())


def _cache_setting(case: Case, trial: Trial) -> Finding:
    policy, saving = trial.policy, -trial.result["change"]
    title = ("Turning caching off" if trial.name == "no_cache" else policy.title) + trial.whose
    cured = trial.rows.filter(policy.cures)
    bridges = f"It bridges the pause before {plural(cured.height, 'expired miss')}, costing {price(cured)}."
    return Finding(
        topic="policy",
        subject=trial.name,
        details=(trial.offer.setting.role,),
        role=trial.role,
        title=title,
        sentence=f"{title.lower()} would have saved about {money(saving)}.",
        evidence=sentences(bridges if cured.height else None, replay(trial.result)),
        action=f"{_ACTIONS[trial.name]}{trial.whose}.",
        except_for=elsewhere(trial.rows, policy),
        dollars=saving,
        recoverable=saving,
        assumes=policy.assumes,
        change=trial.offer.change(policy),
        requests=cured if cured.height else trial.rows,
        of_misses=cured.height > 0,
    )


def retention_dropped(case: Case) -> Iterator[Finding]:
    """Find the day since which one-hour writes have given way to five-minute ones, under any label."""
    writes = case.rows.select("label", "role", "day", "cache_write", "cache_write_1h").filter(pl.col("cache_write") > 0)
    writes = writes.drop_nulls(["day", "cache_write_1h"])
    for (label, role), own in writes.group_by("label", "role", maintain_order=True):
        days = own.group_by("day").agg(long=_long_writes, writes=pl.len()).sort("day")
        runs = days.group_by(run=pl.col("long").rle_id(), maintain_order=True).agg(
            pl.col("long", "day").first(), pl.col("writes").sum(), days=pl.len()
        )
        if runs.height < 2:
            continue
        before, after = runs.tail(2).to_dicts()
        if before["long"] and before["days"] >= MIN_LONG_DAYS and min(before["writes"], after["writes"]) >= MIN_WRITES:
            yield _dropped(case, label, role, after["day"], before["days"])


def _dropped(case: Case, label: str | None, role: str, day: date, long_days: int) -> Finding:
    is_since = pl.col("label").eq_missing(label) & (pl.col("role") == role) & (pl.col("day") >= day)
    since, policy = case.rows.filter(is_since), POLICIES["retention_1h"].only(is_since)
    lost, result = since.filter(policy.cures), replayed(since, policy)
    saving = None if result["change"] is None else max(-result["change"], NO_CURE)
    if saving == NO_CURE:
        action = f"Nothing needs changing: one-hour writes would have cost about {money(result['change'])} more."
    else:
        action = "Ask for one-hour retention by name, since a default can change with your plan or your key."
    return Finding(
        topic="retention_dropped",
        subject="retention_1h",
        details=(role, label if case.has_labels else None),
        role=role,
        title="Retention fell to five minutes",
        apart=(ROLES[role], label or "no label"),
        within=f"{case.under(label)} since {day}",
        sentence=f"{ROLES[role]} write for five minutes instead of an hour, and "
        + counted(lost, "came after a pause that an hour would have bridged"),
        evidence=f"Most writes asked for an hour on the {plural(long_days, 'active day')} before. {replay(result)}",
        action=action,
        except_for=elsewhere(case.rows.filter(role=role), POLICIES["retention_1h"]) if saving else None,
        dollars=cost_of(lost),
        recoverable=saving,
        assumes=policy.assumes,
        change=None if saving == NO_CURE else case.change_for("retention_1h", since.filter(policy.offered), policy),
        day=day,
        where={"label": label},
        requests=lost,
    )
