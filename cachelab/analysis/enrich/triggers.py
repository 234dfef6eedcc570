"""Learn which events are followed by misses that have no cause. Nothing here claims that one caused them."""

from itertools import accumulate
from math import exp, lgamma

import polars as pl

from cachelab.analysis.enrich import phrases
from cachelab.analysis.enrich.estimates import TEAM
from cachelab.analysis.enrich.misses import is_material
from cachelab.analysis.sums import total
from cachelab.analysis.versions import natural
from cachelab.model.vocabulary import EVENTS

MIN_MISSES = 3
MIN_RATE = 25
MIN_RATIO = 3  # Over the base rate.
MAX_CHANCE = 0.01
_TRIGGER = (*TEAM, "project", "trigger")

has_no_cause = ~pl.col("is_miss") | (pl.col("cause") == "unexplained")


def learn(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the triggers of each agent under each label, with a null `project`, and those of only one project."""
    pool = rows.select(*TEAM, "project", "turn", "version", "events", "copied", "is_miss", "cause", missed=is_material)
    pool = pool.filter(~pl.col("copied"), has_no_cause)
    everywhere = _learn(pool.with_columns(project=pl.lit(None, pl.String)))
    local = _learn(pool.drop_nulls("project")).join(everywhere, [*TEAM, "trigger"], how="anti", nulls_equal=True)
    return pl.concat([everywhere, local]).sort(_TRIGGER)


def _learn(pool: pl.DataFrame) -> pl.DataFrame:
    rate, base_rate = pl.col("rate"), pl.col("base_rate")
    found = rates(pool).filter(pl.col("misses") >= MIN_MISSES, rate >= MIN_RATE, rate >= MIN_RATIO * base_rate)
    chances = pl.Series("chance", [_chance(each) for each in found["strata"].to_list()], pl.Float64)
    return found.with_columns(chances).drop("strata").filter(pl.col("chance") < MAX_CHANCE)


def rates(pool: pl.DataFrame) -> pl.DataFrame:
    """Compare the requests after each event with the other requests on the same kind of turn."""
    missed, stratum = pl.col("missed"), (*TEAM, "project", "turn")
    totals = pool.group_by(stratum).agg(all_requests=pl.len(), all_misses=missed.sum())
    strata = (
        pool.explode("events", empty_as_null=False)
        .group_by(*stratum, trigger="events")
        .agg(requests=pl.len(), misses=missed.sum(), versions=pl.col("version").filter(missed).drop_nulls().unique())
        .join(totals, stratum, nulls_equal=True)
    )
    requests, misses = pl.col("requests"), pl.col("misses")
    others_rate = (pl.col("all_misses") - misses) / (pl.col("all_requests") - requests)
    versions = pl.col("versions").explode(empty_as_null=False).cast(pl.String).unique(maintain_order=True)
    return strata.group_by(_TRIGGER).agg(
        requests.sum(),
        misses.sum(),
        rate=100 * misses.sum() / requests.sum(),
        base_rate=100 * (requests * others_rate.fill_nan(1)).sum() / requests.sum(),  # With no others, no excess.
        versions=versions.sort_by(natural(versions)),
        strata=pl.struct("requests", "misses", "all_requests", "all_misses"),
    )


def _chance(strata: list[dict[str, int]]) -> float:
    """Return how often as many misses would follow the event if it fell at random within each kind of turn."""
    strata = sorted(strata, key=lambda each: list(each.values()))  # Their order would show in the last digits.
    first, *rest = (_draws(each["requests"], each["all_requests"], each["all_misses"]) for each in strata)
    at_least = list(accumulate(reversed(rest[0] if rest else [1.0])))[::-1]
    seen = sum(each["misses"] for each in strata)
    ways = (chance * at_least[max(seen - k, 0)] for k, chance in enumerate(first) if seen - k < len(at_least))
    return min(sum(ways), 1.0)


def _draws(drawn: int, requests: int, misses: int) -> list[float]:
    """Return the chance of each number of misses among some requests drawn at random: the hypergeometric law."""
    hits, every = requests - misses, _log_choose(requests, drawn)
    return [
        exp(_log_choose(misses, k) + _log_choose(hits, drawn - k) - every) if drawn - k <= hits else 0.0
        for k in range(min(drawn, misses) + 1)
    ]


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def following(rows: pl.DataFrame, triggers: pl.DataFrame) -> pl.DataFrame:
    """Pair the `index` of each row with every trigger that it follows."""
    pairs = rows.select("index", *TEAM, own_project="project", trigger="events").explode("trigger", empty_as_null=False)
    applies = pl.col("project").is_null() | (pl.col("project") == pl.col("own_project"))
    return pairs.join(triggers, [*TEAM, "trigger"], nulls_equal=True).filter(applies)


def with_triggers(rows: pl.DataFrame, triggers: pl.DataFrame) -> pl.DataFrame:
    """Give each unexplained miss the strongest `trigger` that it follows, and say so in its evidence."""
    unexplained = rows.filter(is_material, cause="unexplained")
    strongest = following(unexplained, triggers).sort(pl.col("base_rate") - pl.col("rate"), "chance", "trigger")
    where = pl.when(pl.col("project").is_null()).then(pl.lit("")).otherwise(pl.lit(" in this project"))
    follows = pl.format(
        " It follows {}, after which {} of {} requests{} miss, against {} of the others.",
        pl.col("trigger").replace(EVENTS),
        phrases.share("rate"),
        phrases.count("requests"),
        where,
        phrases.share("base_rate"),
    )
    found = strongest.unique("index", keep="first").select("index", "trigger", follows=follows)
    rows = rows.join(found, "index", how="left", maintain_order="left")
    return rows.with_columns(evidence=pl.col("evidence") + pl.col("follows").fill_null(""))


def seen_in(rows: pl.DataFrame, triggers: pl.DataFrame) -> pl.DataFrame:
    """Keep the triggers that some of the rows follow, each with the cost of the misses that it was given."""
    pairs = following(rows, triggers).join(rows.select("index", "miss_cost", given="trigger"), "index")
    costs = pairs.group_by(_TRIGGER).agg(
        miss_cost=total(pl.col("miss_cost").filter(pl.col("given") == pl.col("trigger")))
    )
    seen = triggers.join(costs, _TRIGGER, nulls_equal=True).with_columns(description=pl.col("trigger").replace(EVENTS))
    return seen.sort(-pl.col("miss_cost"), *_TRIGGER, nulls_last=True)
