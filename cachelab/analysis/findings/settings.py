"""Findings that name a setting: the policy that saves most, of those that this agent offers and has not got on."""

from collections.abc import Iterator
from string import Template
from typing import Any

import polars as pl

from cachelab.analysis import policies
from cachelab.analysis.accounting import is_response
from cachelab.analysis.findings.finding import ROLES, Case, Finding, not_counting, price, sentences, summed
from cachelab.analysis.policies import COMPACT_AT, POLICIES
from cachelab.analysis.spend import PARTS
from cachelab.text.labels import money, plural

MIN_REQUESTS = 20
MIN_SAVING, MIN_SHARE = 0.01, 0.01  # In dollars, and of the recorded cost.
_CURES = ("retention_1h", "keep_warm")
_ADVICE = {
    "retention_1h": "Turn on one-hour retention",
    "keep_warm": "Turn on cache warming",
    "retention_5m": "Go back to five-minute retention",
    "no_cache": "Writes cost more than reads save, and no cure that can be priced saves more. Turn caching off",
}
_long_writes = pl.col("cache_write_1h").sum() > pl.col("cache_write").sum() / 2
# How a session's rows show that a policy is on.
_IS_ON = {
    "retention_1h": _long_writes,
    "retention_5m": ~_long_writes,
    "keep_warm": (pl.col("kind") == "cache_warm").any(),
    "no_cache": pl.lit(False),
}

Row = dict[str, Any]


def cache_settings(case: Case) -> Iterator[Finding]:
    """Yield at most one policy for each role, since they all act on the same pauses."""
    told = {finding.role for finding in case.found if finding.topic == "retention_dropped" and finding.recoverable}
    for role in ROLES.keys() - told:
        rows, replayed = case.rows.filter(role=role), case.replayed.filter(role=role)
        cure = replayed.filter(pl.col("policy").is_in([*_CURES, "stable_prefix"]))["change"].min()
        for row in worthwhile(replayed.filter(pl.col("policy").is_in(list(_ADVICE)))):
            policy = row["policy"]
            if (
                not case.setting(policy, role)
                or is_on(policy, rows)
                or (policy == "no_cache" and cure <= row["change"])
            ):
                continue
            if policy == "keep_warm":  # No agent warms a cache whose lifetime it cannot know.
                rows = rows.filter(~pl.col("best_effort"))
                if not (exact := worthwhile(policies.what_if(rows, [], [policy]))):
                    continue
                row = exact[0]
            yield _cache_setting(case, role, row, rows)
            break


def worthwhile(replayed: pl.DataFrame) -> list[Row]:
    """Return the rows of `what_if` whose best estimate is a saving worth a change, the largest first."""
    least = (MIN_SHARE * pl.col("recorded")).clip(MIN_SAVING)
    return replayed.filter(pl.col("requests") >= MIN_REQUESTS, -pl.col("change") >= least).sort("change").to_dicts()


def is_on(policy: str, rows: pl.DataFrame) -> bool:
    """Tell whether each label's latest session that wrote to the cache shows the policy."""
    sessions = rows.group_by("label", "session_id").agg(
        pl.col("time").max(), pl.col("cache_write").sum(), on=_IS_ON[policy]
    )
    latest = sessions.filter(pl.col("cache_write") > 0).sort("time", "session_id").unique("label", keep="last")
    return bool(latest.height and latest["on"].all())


def _cache_setting(case: Case, role: str, row: Row, rows: pl.DataFrame) -> Finding:
    policy = POLICIES[row["policy"]]
    cured = rows.filter("open", policy.cures)
    return Finding(
        topic="policy",
        subject=row["policy"],
        detail=role,
        role=role,
        title=policy.title,
        sentence=f"In {case.agent.title}, {policy.title.lower()} would have saved about {money(-row['change'])} in "
        f"{ROLES[role]}.",
        evidence=sentences(
            f"It bridges the pauses before {plural(cured.height, 'expired miss')}, which cost {price(cured)}."
            if cured.height
            else None,
            replay(row),
        ),
        advice=f"{_ADVICE[row['policy']]} for {ROLES[role]}.",
        dollars=-row["change"],
        recoverable=-row["change"],
        assumes=policy.assumes,
        setting=case.setting(row["policy"], role),
        requests=cured if cured.height else rows,
        claims_misses=bool(cured.height),
    )


def replay(row: Row) -> str:
    """Word a row of `what_if`."""
    costs = " to ".join(dict.fromkeys((money(row["cost_low"]), money(row["cost_high"]))))
    return (
        f"Replayed, {plural(row['requests'], 'request')} cost {costs} against {money(row['recorded'])} as "
        f"recorded{not_counting(row['unpriced'])}."
    )


def why_no_setting(case: Case, misses: pl.DataFrame) -> str:
    """Say what the cures for expiry would have done for the role that most of these misses have."""
    role = misses["role"].mode().sort()[0]
    rows, said = case.rows.filter(role=role), []
    for row in case.replayed.filter(pl.col("policy").is_in(_CURES), role=role).drop_nulls("change").to_dicts():
        policy, title = row["policy"], POLICIES[row["policy"]].title
        if not row["offered"] or not case.setting(policy, role):
            continue
        if any((found.subject, found.role) == (policy, role) for found in case.found):
            said.append(f"{title} does not bridge these pauses.")
        elif is_on(policy, rows):
            said.append(f"{title} is on in the latest session.")
        elif row["change"] > 0:
            said.append(f"{title} would have cost about {money(row['change'])} more in {ROLES[role]}.")
        else:
            said.append(f"{title} would have saved only about {money(-row['change'])} in {ROLES[role]}.")
    return sentences(*said) or f"No setting of {case.agent.title} is known to keep these models' cache longer."


def compaction(case: Case) -> Iterator[Finding]:
    """Advise the largest size that gets half of the best saving, since each compaction costs the agent knowledge."""
    setting = case.setting("compact")
    replayed = worthwhile(policies.what_if(case.rows, [], list(COMPACT_AT))) if setting else []
    if not (setting and replayed):
        return
    row = max(
        (each for each in replayed if each["change"] <= replayed[0]["change"] / 2),
        key=lambda each: COMPACT_AT[each["policy"]],
    )
    policy, size = POLICIES[row["policy"]], COMPACT_AT[row["policy"]]
    long = case.rows.filter(is_response, pl.col("prompt_tokens") > size)
    # A model's listed window can be smaller than the one that these prompts had.
    window = long.select(pl.max_horizontal(pl.col("window").mode().max(), pl.col("prompt_tokens").max())).item()
    text = Template(setting.text).safe_substitute(tokens=size, reserve=window - size)
    others = (
        f"{POLICIES[each['policy']].title} saves about {money(-each['change'])}."
        for each in replayed
        if each is not row
    )
    yield Finding(
        topic="policy",
        subject=row["policy"],
        title=policy.title,
        sentence=f"In {case.agent.title}, {policy.title.lower()} would have saved about {money(-row['change'])}.",
        evidence=sentences(
            f"Reading the context again cost {money(summed(case.rows, PARTS['context']))}, and "
            f"{plural(long.height, 'request')} in {plural(long['session_id'].n_unique(), 'session')} sent more than "
            f"{size:,} tokens.",
            replay(row),
            *others,
        ),
        advice="Compact sooner. That also costs the agent what it knew, which no log can price, so watch its work.",
        dollars=-row["change"],
        recoverable=-row["change"],
        assumes=policy.assumes,
        setting=setting._replace(text=text),
        requests=long,
        claims_misses=False,
    )
